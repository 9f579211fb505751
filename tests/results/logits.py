"""Run make_models.py's models, and compare the logits with those of PyPI's tflite-runtime."""

import json

import pytest
from results.built import HERE, output

# Of the largest logit. An int8 step is about a hundredth of it.
TOLERANCES = dict.fromkeys(("float", "lstm", "attention", "recurrent", "wide"), 1e-4)
TOLERANCES |= dict.fromkeys(("dynamic-range", "wide-dynamic-range", "dynamic-shape"), 0.04)
TOLERANCES["int8"] = 0.03


def run_models(python, models, env=None):
    return json.loads(output(*python, HERE / "run_models.py", models, env=env))


def assert_agree(logits, stock, without=()):
    assert logits.keys() == TOLERANCES.keys() - without
    for name, rows in logits.items():
        allowed = TOLERANCES[name] * max(map(abs, stock[name][0]))
        assert stock[name][0] != pytest.approx(stock[name][1], abs=3 * allowed)
        for row, expected in zip(rows, stock[name][: len(rows)], strict=True):
            assert row == pytest.approx(expected, abs=allowed)
