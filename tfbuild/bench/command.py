"""Compare a wheel with another, or with what pip offers."""

import os
from collections.abc import Sequence
from pathlib import Path

from tfbuild.base.errors import InputError
from tfbuild.base.home import Home
from tfbuild.bench import side
from tfbuild.bench.calls import Call, check_call
from tfbuild.bench.compare import Bench
from tfbuild.bench.figures import Comparison
from tfbuild.bench.suite import keras_models, suite
from tfbuild.hardware.host import this_host
from tfbuild.inspection.feeds import Feed, feeds_for
from tfbuild.runs.manage import list_runs
from tfbuild.runs.run import Run


def bench_wheels(
    wheel: Path,
    against: str,
    models: Sequence[Path],
    threads: int | None,
    rounds: int,
    shapes: Sequence[str] = (),
    arrays: Path | None = None,
    strict: bool = False,
    peer_settings: dict[str, str] | None = None,
    call: Call = "invoke",
    cpus: int | None = None,
) -> Comparison:
    """`call` is how each Lite model is called, and `cpus` how many CPUs a side may run on."""
    home = Home.find()
    host, peer = this_host(home), side.parse_peer(against)
    side.refuse_emulation(host)
    for file in (wheel, peer):
        if isinstance(file, Path):
            side.describe_wheel(host, file)
    for model in models:
        if not model.exists() and model not in (*keras_models("train"), *keras_models("infer")):
            raise InputError(f"There is no model at {model}.", "Check the path.")
    feeds = feeds_for(models, shapes, arrays)
    if call == "resize" and not models:
        raise InputError(
            "--call resize needs a model with an open size, and the built-in suite has none.",
            "Give one with --model, and its longest length with --shape.",
        )
    for model in models:
        check_call(call, model, feeds.get(model, Feed()))
    pinned = _first_cpus(cpus) if cpus else ()
    busy = [run.run for run in list_runs(home) if run.status == "running"]
    with Run(home) as run:
        progress = run.progress
        progress.note("This runs both wheels' code on this machine, as you.")
        if busy:
            progress.warn(f"Run {busy[0]} is going on, and will disturb the times.")
        with progress.step("install"):
            ours = side.of_wheel(home, host, wheel)
            theirs = side.of_peer(home, host, peer, ours.python)
            full = ours.module == theirs.module == "tensorflow"
            beyond_lite = full and call == "invoke"
            models = list(dict.fromkeys(models)) or suite(home, host, beyond_lite, progress)
        # As each kind of runtime has it when nobody says.
        cores = cpus or max(1, int(host.capacity.cpus))
        threads = threads or (cores if full else 1)
        with progress.step("bench"):
            settings = peer_settings or {}
            bench = Bench(home, host, progress, threads, rounds, feeds, settings, call, pinned)
            comparison = bench.compare(ours, theirs, models)
        if problem := failure_of(comparison, strict):
            run.fail(problem)
    return comparison


def _first_cpus(count: int) -> tuple[int, ...]:
    allowed = sorted(os.sched_getaffinity(0))
    if count > len(allowed):
        raise InputError(
            f"--cpus is {count}, and tfbuild may use only {len(allowed)} here.",
            f"Give at most {len(allowed)}. --threads may be higher.",
        )
    return tuple(allowed[:count])


def failure_of(comparison: Comparison, strict: bool) -> str | None:
    if wrong := [model.name for model in comparison.models if model.agrees is False]:
        return f"The outputs differ for {', '.join(wrong)}."
    if lacking := [model.name for model in comparison.models if model.only_wheel_fails]:
        return f"This wheel cannot run {', '.join(lacking)}, and its peer can."
    behind = [model.name for model in comparison.models if model.difference == "slower"]
    if strict and behind:
        return f"The wheel is slower on {', '.join(behind)}."
    return None if comparison.geomean else "No model ran on both sides."
