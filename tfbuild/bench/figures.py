"""From timings to the figures that are reported."""

import statistics
from collections.abc import Sequence
from typing import Literal

import msgspec

from tfbuild.bench.calls import Call

LEAST_DIFFERENCE = 1.03
LEAST_MEAN_DIFFERENCE = 1.02

Difference = Literal["faster", "slower", "none"]
Round = Sequence[tuple[float, float]]  # Seconds for the wheel and for its peer, back to back.


class Timing(msgspec.Struct, frozen=True):
    median_ms: float
    spread: float  # The interquartile range, over the median.
    peak_mb: float


class ModelResult(msgspec.Struct, kw_only=True):
    name: str
    speedup: float | None = None
    difference: Difference | None = None
    rounds: list[float] = []  # The speedup in each.
    agrees: bool | None = None
    deviation: float | None = None
    wheel: Timing | None = None
    against: Timing | None = None
    notes: list[str] = []
    error: str | None = None
    only_wheel_fails: bool = False  # The peer runs this model.


class Comparison(msgspec.Struct, kw_only=True):
    wheel: str
    against: str
    threads: int
    call: Call = "invoke"
    cpus: int | None = None
    settings: dict[str, dict[str, str]]
    models: list[ModelResult]
    geomean: float | None
    difference: Difference | None


def timing(seconds: Sequence[float], peak_bytes: int) -> Timing:
    low, median, high = statistics.quantiles(seconds, n=4)
    return Timing(
        round(median * 1e3, 5), round((high - low) / median, 3), round(peak_bytes / 2**20, 1)
    )


def speedup_in(turns: Round) -> float:
    """Of neighbours in time, which the machine's other work has slowed alike."""
    return statistics.median(theirs / ours for ours, theirs in turns)


def difference(rounds: Sequence[float], least: float = LEAST_DIFFERENCE) -> Difference:
    """One that is large enough, and that at most one round in nine contradicts."""
    ordered, spare = sorted(rounds), len(rounds) // 9
    middle = statistics.median(ordered)
    if middle >= least and ordered[spare] > 1:
        return "faster"
    return "slower" if middle <= 1 / least and ordered[-1 - spare] < 1 else "none"


def overall(models: Sequence[ModelResult]) -> tuple[float | None, Difference | None]:
    """A wrong answer is no gain, however fast it comes."""
    timed = [model for model in models if model.speedup and model.agrees is not False]
    if not timed:
        return None, None
    by_round = map(statistics.geometric_mean, zip(*(model.rounds for model in timed), strict=True))
    mean = statistics.geometric_mean(model.speedup for model in timed if model.speedup)
    return round(mean, 3), difference(list(by_round), LEAST_MEAN_DIFFERENCE)
