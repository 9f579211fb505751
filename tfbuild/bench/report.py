"""A comparison, as a table with bars."""

from tfbuild.bench.compare import as_shell
from tfbuild.bench.figures import Comparison, ModelResult, Timing

_BAR = 20
_WORDS = {"faster": "faster", "slower": "slower", "none": "no difference", None: ""}
_CALLS = {
    "invoke": "",
    "signature": ", through the signature runner",
    "resize": ", with a new length at every call",
}


def as_table(comparison: Comparison) -> str:
    models, threads = comparison.models, comparison.threads
    width = max(len(name) for name in ("geometric mean", *(model.name for model in models)))
    longest = max(1, *(model.speedup or 0 for model in models))

    def speed(speedup: float, difference: str | None) -> str:
        bar = "#" * max(1, round(speedup / longest * _BAR))
        return f"{speedup:6.2f}x {bar:<{_BAR}} {_WORDS[difference]:<13}"

    lines = [
        _title(comparison),
        f"{'':{width}} {'this wheel':>26} {'the other':>26} speedup",
    ]
    for model in models:
        if model.wheel and model.against and model.speedup:
            times = f"{_timing(model.wheel)} {_timing(model.against)}"
            row = f"{times} {speed(model.speedup, model.difference)} {_agreement(model)}"
        else:
            said = "ONLY THIS WHEEL FAILS" if model.only_wheel_fails else "not compared"
            row = f" {said}. {model.error}"
        lines += [f"{model.name:{width}} {row}", *(f"  {note}" for note in model.notes)]
    if comparison.geomean:
        mean = speed(comparison.geomean, comparison.difference).rstrip()
        lines.append(f"{'geometric mean':{width + 54}} {mean}")
    if lacking := [model.name for model in models if model.only_wheel_fails]:
        lines.append(
            f"THIS WHEEL CANNOT RUN {', '.join(lacking)}, which {comparison.against} runs. "
            "The mean leaves those out."
        )
    for role, title in (("wheel", comparison.wheel), ("against", comparison.against)):
        if settings := comparison.settings[role]:
            lines.append(f"{title} is fastest with OMP_NUM_THREADS={threads} {as_shell(settings)}")
    return "\n".join(lines)


def _title(comparison: Comparison) -> str:
    def counted(count: int, noun: str) -> str:
        return f"{count} {noun}" if count == 1 else f"{count} {noun}s"

    place = counted(comparison.threads, "thread")
    if comparison.cpus:
        place += f" and {counted(comparison.cpus, 'CPU')}"
    return f"{comparison.wheel} against {comparison.against}, on {place}{_CALLS[comparison.call]}"


def _timing(timing: Timing) -> str:
    return f"{timing.median_ms:9.3f} ms ±{timing.spread / 2:<4.0%}{timing.peak_mb:5.0f} MB"


def _agreement(model: ModelResult) -> str:
    if model.agrees:
        return "outputs agree"
    by = "in shape, or in NaN" if model.deviation is None else f"by {model.deviation:.1%}"
    return f"OUTPUTS DIFFER {by}, so the mean leaves it out"
