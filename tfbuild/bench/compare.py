"""Run the rounds."""

import math
import statistics
from collections import Counter
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path

from tfbuild.base.files import scratch_folder
from tfbuild.base.home import Home
from tfbuild.bench import figures
from tfbuild.bench.calls import Call
from tfbuild.bench.figures import Comparison, ModelResult
from tfbuild.bench.side import Side, table
from tfbuild.bench.worker import Answer, ModelError, Worker, started
from tfbuild.hardware.host import Host
from tfbuild.inspection.feeds import Feed
from tfbuild.runs.progress import Progress

ROUNDS = 11
TURNS = 6
TURN_SECONDS = 0.02
WARM_SECONDS = 0.05
# Quantised layers round each value to 8 bits, and runtimes differ in how.
FLOAT_TOLERANCE, QUANTISED_TOLERANCE = 1e-3, 0.1


@dataclass(frozen=True)
class Bench:
    home: Home
    host: Host
    progress: Progress
    threads: int = 1
    rounds: int = ROUNDS
    feeds: dict[Path, Feed] = field(default_factory=dict)
    peer_settings: dict[str, str] = field(default_factory=dict)
    call: Call = "invoke"
    pinned: tuple[int, ...] = ()  # The CPUs that both sides run on. Empty is any.

    def compare(self, wheel: Side, against: Side, models: Sequence[Path]) -> Comparison:
        sides = {"wheel": wheel, "against": against}
        settings = {role: self._best_settings(side, models) for role, side in sides.items()}
        settings["against"] = settings["against"] | self.peer_settings
        stems = Counter(model.stem for model in models)
        results = []
        with ExitStack() as stack:
            ours, theirs = (stack.enter_context(self._start(sides[r], settings[r])) for r in sides)
            scratch = stack.enter_context(scratch_folder(self.home.work))
            for model in models:
                name = model.stem if stems[model.stem] == 1 else str(model)
                self.progress.note(f"Timing {name}.")
                try:
                    results.append(self._time(name, model, ours, theirs, scratch))
                except ModelError as error:
                    runs = [self._runs(worker, model, scratch) for worker in (ours, theirs)]
                    result = ModelResult(name=name, error=str(error))
                    result.only_wheel_fails = runs == [False, True]
                    results.append(result)
        geomean, difference = figures.overall(results)
        return Comparison(
            wheel=wheel.title,
            against=against.title,
            threads=self.threads,
            call=self.call,
            cpus=len(self.pinned) or None,
            settings=settings,
            models=results,
            geomean=geomean,
            difference=difference,
        )

    def exercise(
        self, side: Side, models: Sequence[Path], seconds: float, settings: dict[str, str]
    ) -> dict[Path, float | ModelError]:
        """Each model's time on one side alone."""
        times: dict[Path, float | ModelError] = {}
        with self._start(side, settings) as worker, scratch_folder(self.home.work) as scratch:
            for model in models:
                try:
                    with self._loaded(worker, model, scratch / "outputs.npz"):
                        times[model] = worker.ask(time=seconds)["seconds"]
                except ModelError as error:
                    times[model] = error
        return times

    def _loaded(self, worker: Worker, model: Path, outputs: Path) -> AbstractContextManager[Answer]:
        return worker.loaded(model, self.feeds.get(model, Feed()), outputs, self.call)

    def _runs(self, worker: Worker, model: Path, scratch: Path) -> bool:
        with suppress(ModelError), self._loaded(worker, model, scratch / "outputs.npz"):
            return True
        return False

    def _start(self, side: Side, settings: dict[str, str]) -> AbstractContextManager[Worker]:
        log = self.progress.log
        return started(self.home, self.host, side, self.threads, settings, log, self.pinned)

    def _best_settings(self, side: Side, models: Sequence[Path]) -> dict[str, str]:
        if not side.mkl:
            return {}

        def cost(settings: dict[str, str]) -> float:
            times = self.exercise(side, models, 20 * TURN_SECONDS, settings).values()
            mean = math.inf
            with suppress(statistics.StatisticsError):
                mean = statistics.geometric_mean(one for one in times if isinstance(one, float))
            self.progress.note(f"{side.title} takes {mean * 1e3:.2f} ms with {as_shell(settings)}.")
            return mean

        return min(table().mkl, key=cost)

    def _time(self, name: str, model: Path, ours: Worker, theirs: Worker, at: Path) -> ModelResult:
        """Each round has new processes, since where memory happens to lie can change a time."""
        result = ModelResult(name=name)
        seconds: dict[Worker, list[float]] = {ours: [], theirs: []}
        peaks = {ours: 0, theirs: 0}
        for number in range(self.rounds):
            order = [ours, theirs] if number % 2 else [theirs, ours]
            with ExitStack() as stack:
                for worker in order:
                    outputs = at / ("ours.npz" if worker is ours else "theirs.npz")
                    loaded = stack.enter_context(self._loaded(worker, model, outputs))
                    worker.ask(time=WARM_SECONDS)
                for _ in range(TURNS):
                    for worker in order:
                        answer = worker.ask(time=TURN_SECONDS)
                        seconds[worker].append(answer["seconds"])
                        peaks[worker] = answer["peak_bytes"]  # The first round's has late imports.
                    order.reverse()
                if not number:
                    compared = ours.ask(compare=str(at / "theirs.npz"))
                    _judge(result, compared["deviation"], loaded["quantised"])
                    same = ["its output ignores its input, so agreeing shows little"]
                    given = self.feeds.get(model, Feed()).inputs.values()
                    is_same = not compared["varies"] and not any(one.array for one in given)
                    result.notes = loaded["notes"] + same * is_same
            turns = zip(seconds[ours][-TURNS:], seconds[theirs][-TURNS:], strict=True)
            result.rounds.append(round(figures.speedup_in(list(turns)), 4))
        result.speedup = round(statistics.median(result.rounds), 3)
        result.difference = figures.difference(result.rounds)
        result.wheel, result.against = (
            figures.timing(seconds[w], peaks[w]) for w in (ours, theirs)
        )
        return result


def as_shell(settings: dict[str, str]) -> str:
    return " ".join(f"{name}={value}" for name, value in settings.items())


def tolerance_for(quantised: bool) -> float:
    return QUANTISED_TOLERANCE if quantised else FLOAT_TOLERANCE


def _judge(result: ModelResult, deviation: float | None, quantised: bool) -> None:
    tolerance = tolerance_for(quantised)
    result.deviation, result.agrees = deviation, deviation is not None and deviation <= tolerance
