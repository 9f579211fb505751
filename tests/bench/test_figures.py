import random

import pytest

from tfbuild.bench import figures
from tfbuild.bench.compare import ROUNDS, TURNS


def verdicts(speedup):
    """Of simulated runs, where each process has a pace of its own and each turn some noise."""
    noise = random.Random(0).lognormvariate

    def one_round():
        ours, theirs = noise(0, 0.02), speedup * noise(0, 0.02)
        return [(ours * noise(0, 0.1), theirs * noise(0, 0.1)) for _ in range(TURNS)]

    return [
        figures.difference([figures.speedup_in(one_round()) for _ in range(ROUNDS)])
        for _ in range(300)
    ]


@pytest.mark.parametrize(("speedup", "word"), [(1, "none"), (1.2, "faster"), (0.8, "slower")])
def test_noise_is_called_none_and_a_real_difference_is_not(speedup, word):
    assert verdicts(speedup).count(word) >= 294


def test_a_steady_but_tiny_difference_is_none():
    assert figures.difference([1.01] * ROUNDS) == "none"


def test_a_wrong_answer_is_not_counted_as_a_gain():
    right = figures.ModelResult(name="a", speedup=1.0, rounds=[1.0] * 5, agrees=True)
    wrong = figures.ModelResult(name="b", speedup=9.0, rounds=[9.0] * 5, agrees=False)
    assert figures.overall([right, wrong]) == (1.0, "none")
