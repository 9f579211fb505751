"""The one pipeline: request in, proven wheel out."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from tfbuild.base.files import atomic, write_json
from tfbuild.base.home import Home
from tfbuild.engines import open_engine
from tfbuild.hardware.host import this_host
from tfbuild.lockfile import results
from tfbuild.lockfile.delivery import Outbox
from tfbuild.lockfile.lock import Asked, asked_of, make_lock
from tfbuild.lockfile.provenance import provenance_of
from tfbuild.lockfile.results import Result
from tfbuild.plan.model import Plan
from tfbuild.plan.request import Request
from tfbuild.runs.run import Run
from tfbuild.steps import needs, preflight
from tfbuild.steps.build import Build
from tfbuild.steps.compile import compile_targets
from tfbuild.steps.configure import configure
from tfbuild.steps.failure import explained, needing
from tfbuild.steps.fetch import fetch
from tfbuild.steps.image import check_glibc, obtain_tools
from tfbuild.steps.package import package
from tfbuild.steps.prefetch import prefetch
from tfbuild.steps.stage import stage
from tfbuild.steps.verify import verify
from tfbuild.tuning.tune import Tuning, tune
from tfbuild.verify import Verdict, Verifier


@dataclass(frozen=True)
class Outcome:
    plan: Plan
    result: Result
    reused: bool
    verdict: Verdict
    tuning: Tuning | None


def build_wheel(
    home: Home, run: Run, request: Request, plan: Plan, engine_choice: str, out: Path
) -> Outcome:
    with prepared(home, run, request, plan, engine_choice, out) as build:
        outcome = finish(build, run, request)
    return replace(outcome, result=Outbox(home, out, run.progress.note).deliver(outcome.result))


@contextmanager
def prepared(
    home: Home,
    run: Run,
    request: Request,
    plan: Plan,
    engine_choice: str,
    out: Path,
    adjust: Callable[[Build], Build] = lambda build: build,
) -> Iterator[Build]:
    """Get the source and the tools, and explain any failure within the block.

    `plan` is the early one, which knows neither the engine nor the source.
    """
    host, progress = this_host(home), run.progress
    for warning in plan.unproven:
        progress.warn(warning)
    with open_engine(engine_choice, home, progress.note) as engine, explained(plan, progress):
        preflight.check_machine(home, plan, engine, progress)
        with progress.step("fetch"):
            plan, source = fetch(home, host, request, plan, engine, progress, out)
        with progress.step("image"):
            tools = obtain_tools(home, host, plan, engine, progress)
            build = adjust(Build(home, host, plan, source, tools, engine, progress))
            check_glibc(build)
        used = (tools.bazel, tools.python, *tools.parts.values())
        with needing(home, [run.folder, *(tool.folder for tool in used)]):
            yield build


def finish(build: Build, run: Run, request: Request) -> Outcome:
    """Build the result or reuse it, verify it, and tune it if asked. It stays in the cache."""
    asked = asked_of(request, build.plan)
    verifier = Verifier.of(build.home, build.host, build.plan, build.engine, build.progress)
    made: list[Result] = []

    def obtain(variant: Build) -> Result:
        folder = results.folder_for(build.home, variant.inputs())
        if result := results.finished(folder):
            return result
        with variant.exclusive():
            if result := results.finished(folder):  # By the run that this one waited for.
                return result
            made.append(make(variant, run, asked, folder, verifier))
        return made[-1]

    result, tuning = obtain(build), None
    verdict = verify(verifier, result, request.must_run)
    if request.tune:
        build, tuning = tune(build, result, request.tune, obtain)
        result = obtain(build)
        verdict = verify(verifier, result, request.must_run)
    return Outcome(build.plan, result, not made, verdict, tuning)


def make(build: Build, run: Run, asked: Asked, folder: Path, verifier: Verifier | None) -> Result:
    """Compile the result into `folder`. The caller holds `build.exclusive`."""
    step = build.progress.step
    with step("configure"):
        needs.check_programs(build)
        stage(build)
        needs.check_room(build)
        configure(build)
    with step("prefetch"):
        prefetch(build)
        if verifier:
            verifier.prefetch(build.plan)
    with step("compile"):
        compile_targets(build)
    shutil.rmtree(folder, ignore_errors=True)
    with step("package"), atomic(folder, private=True) as draft:
        draft.mkdir()
        wheel, downloads = package(build, draft)
        lock = make_lock(wheel, asked, build.inputs(), downloads)
        drafted = Result(wheel, lock.sha256)
        if build.counts:
            shutil.copyfile(build.counts, drafted.profile_data)
        write_json(drafted.lock, lock)
        write_json(drafted.provenance, provenance_of(lock, run))
        results.list_contents(draft)
    return Result(folder / wheel.name, lock.sha256)
