"""One night: build what has changed, and publish each result as it comes."""

import sys
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from tfbuild.base.errors import BuildError, InputError, MachineError, TfbuildError
from tfbuild.base.home import Home
from tfbuild.lockfile.delivery import Outbox
from tfbuild.lockfile.results import Result
from tfbuild.lockfile.withheld import without_answers
from tfbuild.nightly import changes, publish
from tfbuild.nightly.budget import Budget, OutOfTime
from tfbuild.nightly.cells import RENAME, Cell
from tfbuild.nightly.publish import Made
from tfbuild.nightly.records import LOG, History, Label, Published, Record
from tfbuild.nightly.site import Site
from tfbuild.nightly.wording import in_matrix_words
from tfbuild.packages.provides import make_forwarder, write_provided
from tfbuild.packages.versions import version_of
from tfbuild.pipeline import finish, prepared
from tfbuild.runs.run import Run
from tfbuild.steps.build import Build
from tfbuild.verify import Verdict, Verifier


class Report(msgspec.Struct, kw_only=True):
    """Unless the status is `built` or `unchanged`, there is no `wheel`."""

    profile: str
    package: str
    python: str
    source: str
    status: str
    reason: str | None = None
    run: str | None = None
    log: Path | None = None
    seconds: float = 0
    wheel: Path | None = None
    version: str | None = None
    verdict: str | None = None
    last_good: Path | None = None
    index: Path
    warnings: tuple[str, ...]  # Those of its plan.


class _RefutedError(BuildError):
    def __init__(self, sha256: str, reasons: list[str]) -> None:
        super().__init__(
            f"The published wheel was unproven, and now fails. {' '.join(reasons)}",
            "It has been withdrawn. Mend what the reason names.",
        )
        self.sha256 = sha256


@dataclass(frozen=True)
class Night:
    home: Home
    site: Site
    budget: Budget

    def build(self, cells: list[Cell]) -> list[Report]:
        with self.site.publishing():  # Shows what is to come, and that the site can be written.
            pass
        reports = {}
        try:
            for number, cell in enumerate(self._in_order(cells), 1):
                print(f"\n== {number} of {len(cells)}: {cell.label}", file=sys.stderr)
                reports[cell.label] = self._attempt(cell)
        finally:
            self.site.catch_up()
        return [report for cell in cells for report in reports[cell.label]]

    def forecast(self, cells: list[Cell]) -> dict[Label, list[Report]]:
        self.site.histories()
        reports = {}
        for cell in cells:
            history = self.site.history_for(cell.label, cell.plan.python)
            reason = changes.forecast(self.home, self.site, cell, history)
            reports[cell.label] = self._reports(cell, "planned" if reason else "unchanged", reason)
        return reports

    def state(self, cells: list[Cell]) -> list[Report]:
        """As the site has it."""
        self.site.histories()
        reports = []
        for cell in cells:
            for python in cell.pythons:
                latest = self.site.history_for(cell.label, python).latest
                status, reason = (latest.status, latest.error) if latest else ("deferred", None)
                reports.append(self._report(cell, python, status, reason))
        return reports

    def _in_order(self, cells: list[Cell]) -> list[Cell]:
        """With a budget: the quick first, and then whichever has gone longest without a turn."""
        if not self.budget.is_limited or self.budget.is_spent:
            return cells

        def urgency(cell: Cell) -> tuple[bool, float]:
            history = self.site.known[cell.label]
            turns = [r.started.timestamp() for r in history.records if r.status != "deferred"]
            due = changes.forecast(self.home, self.site, cell, history) is not None
            return due, max(turns, default=0)

        return sorted(cells, key=urgency)

    def _attempt(self, cell: Cell) -> list[Report]:
        started, clock = datetime.now(UTC), time.monotonic()
        record = Record(label=cell.label, started=started, status="deferred")
        run = None if self.budget.is_spent else Run(self.home)
        made = None
        try:
            if run:
                with run, self.budget.enforced():
                    made = self._make(cell, run)
                record = msgspec.structs.replace(record, status="built" if made else "unchanged")
                record = made.in_record(record) if made else record
        except OutOfTime:
            pass
        except (TfbuildError, OSError) as failure:
            assert run
            error = without_answers(_told(run.journal.error), cell.plan.profile)
            refutes = failure.sha256 if isinstance(failure, _RefutedError) else None
            record = msgspec.structs.replace(record, status="failed", error=error, refutes=refutes)
        record = msgspec.structs.replace(record, seconds=round(time.monotonic() - clock, 1))
        record = self._publish(cell, record, run, made)
        reports = self._reports(cell, record.status, record.error)
        for report in reports:
            report.run, report.seconds = run.name if run else None, record.seconds
        if reports[0].wheel and (good := self.site.known[cell.label].good):
            try:
                self._deliver(cell, good)
            except MachineError as full:  # The site has the wheel, and the next night tries again.
                failed = {"status": "failed", "wheel": None, "reason": _told(str(full))}
                reports = [msgspec.structs.replace(report, **failed) for report in reports]
        return reports

    def _deliver(self, cell: Cell, good: Record) -> None:
        for out in cell.outs:
            outbox = Outbox(self.home, out, lambda text: print(text, file=sys.stderr))
            delivered = outbox.deliver(publish.result_of(self.site, good))
            for provided in cell.provided:
                write_provided(provided, cell.plan, delivered.version, outbox)

    def _make(self, cell: Cell, run: Run) -> Made | None:
        """None when the site has this very wheel."""
        settings = changes.settings_of(self.home, cell)
        with prepared(
            self.home, run, cell.request, cell.plan, cell.engine, self.site.path
        ) as build:
            inputs, label = changes.inputs_digest(cell, build), cell.label
            good = self._good_with(self.site.known[label], inputs)
            # Only a build is worth a fresh look at the whole site.
            good = good or self._good_with(self.site.histories()[label], inputs)
            rivals = self.site.rivals_of(label) if build.plan.package.imports else []
            if good and good.wheel:
                _refuse_rival(good.wheel.version, [r for r in rivals if r.started > good.started])
                return None if good.wheel.is_proven else self._proven_now(cell, build, good)
            build = changes.numbered(build, self.site.known[label], rivals)
            _refuse_rival(version_of(build.plan), rivals)
            self.site.catch_up()
            outcome = finish(build, run, cell.request)
        _refuse_unproven(outcome.verdict, self.site.replaced_by(label))
        run.journal.wheel, run.journal.sha256 = str(outcome.result.wheel), outcome.result.sha256
        source = build.source.digest
        described = publish.describe(outcome, inputs=inputs, settings=settings, source=source)
        return _made(cell, build, outcome.result, described)

    def _proven_now(self, cell: Cell, build: Build, good: Record) -> Made | None:
        """Try an unproven wheel again, since the machine may have got what it lacked."""
        assert good.wheel
        result = publish.result_of(self.site, good)
        verifier = Verifier.of(self.home, build.host, build.plan, build.engine, build.progress)
        found = verifier.verify_build(result.wheel, result.sha256, cell.request.must_run)
        if found.verdict == "fails":
            raise _RefutedError(result.sha256, found.reasons)
        proven = msgspec.structs.replace(
            good.wheel, verdict=found.verdict, reasons=found.reasons, reused=True
        )
        return _made(cell, build, result, proven) if proven.is_proven else None

    def _good_with(self, history: History, inputs: str) -> Record | None:
        """The latest wheel's record, if the wheel is whole and has these inputs."""
        good = history.good
        is_same = good and good.wheel and good.wheel.inputs == inputs and self.site.is_whole(good)
        return good if is_same else None

    def _publish(self, cell: Cell, record: Record, run: Run | None, made: Made | None) -> Record:
        """Only a new wheel changes the pages at once, since they take long on a large site."""
        with self.site.publishing(at_once=bool(record.wheel or record.refutes)):
            label, wheel = record.label, record.wheel
            same = wheel and self._good_with(self.site.histories()[label], wheel.inputs)
            if wheel and same and same.wheel and same.wheel.verdict == wheel.verdict:
                # Another night has published it meanwhile.
                record = msgspec.structs.replace(
                    record, status="unchanged", wheel=None, forwarders=()
                )
            history, profile = self.site.known[label], cell.plan.profile
            if record.status in ("built", "failed") and run:
                publish.add(self.site, record, profile, run.progress.log, made)
            elif record.status == "deferred" or history.latest != history.good:
                # `unchanged` ends a failure or a wait.
                publish.add(self.site, record, profile, None, None)
        return record

    def _reports(self, cell: Cell, status: str, reason: str | None) -> list[Report]:
        """One for each Python that the matrix lists, though they may share a wheel."""
        return [self._report(cell, python, status, reason) for python in cell.pythons]

    def _report(self, cell: Cell, python: str, status: str, reason: str | None) -> Report:
        history = self.site.history_for(cell.label, python)
        label, good, top = cell.label, history.good, self.site.path
        report = Report(
            profile=label.profile,
            package=label.package,
            python=python,
            source=label.source,
            status=status,
            reason=reason,
            last_good=self.site.wheel_of(good),
            index=top / label.profile / "simple",
            warnings=tuple(map(in_matrix_words, cell.plan.warnings)),
        )
        if status in ("built", "unchanged") and good and good.wheel:
            report.wheel, report.log = report.last_good, top / good.folder / LOG
            report.version, report.verdict = good.wheel.version, good.wheel.verdict
        elif status == "failed" and history.latest:
            report.log = top / history.latest.folder / LOG
        return report


def _made(cell: Cell, build: Build, result: Result, described: Published) -> Made:
    forwarders = [make_forwarder(one, build.plan, result.version) for one in cell.provided]
    return Made(result, described, forwarders)


def _told(error: str | None) -> str:
    error = in_matrix_words(error or "")
    print(f"error: {error}", file=sys.stderr)
    return error


def _refuse_unproven(verdict: Verdict, current: list[Record]) -> None:
    if verdict.verdict != "runs" and any(one.wheel and one.wheel.is_proven for one in current):
        raise MachineError(
            f"The new wheel is unproven, so the proven one stays. {' '.join(verdict.reasons)}",
            "It is in the cache, and the next night verifies it again.",
        )


def _refuse_rival(version: str, rivals: list[Record]) -> None:
    version = version.partition("+")[0]
    for rival in rivals:
        if rival.wheel and rival.wheel.public_version == version:
            raise InputError(
                f"{rival.label} is version {version} too, and one index cannot serve both.",
                RENAME,
            )
