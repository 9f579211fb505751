"""`wheel` and `cross`."""

import shlex
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tfbuild.cli import options
from tfbuild.cli.output import JsonOption, print_json
from tfbuild.cli.runs import start_long_run

if TYPE_CHECKING:
    from tfbuild.pipeline import Outcome
    from tfbuild.plan.request import Request


def _command(chooser: Any, as_target: bool, summary: str) -> Callable[..., None]:
    """`wheel` and `cross` differ only in the option that names the profile."""

    def command(
        context: typer.Context,
        profile: Annotated[str, chooser],
        package: options.Package = None,
        tf: options.Tf = None,
        source: options.Source = None,
        python: options.Python = None,
        settings: options.Settings = None,
        patches: options.Patches = None,
        tune: options.Tune = None,
        flex: options.Flex = None,
        provides: options.Provides = None,
        jobs: options.Jobs = None,
        cpus: options.Cpus = None,
        memory: options.Memory = None,
        engine: options.Engine = options.EngineChoice.auto,
        image: options.Image = None,
        remote_cache: options.RemoteCache = None,
        remote_executor: options.RemoteExecutor = None,
        out: options.Out = options.DEFAULT_OUT,
        offline: options.Offline = False,
        detach: options.Detach = False,
        as_json: JsonOption = False,
    ) -> None:
        from tfbuild.base.network import go_offline
        from tfbuild.cli.request import request_from

        if offline:  # Before the choice of source, which may ask upstream.
            go_offline()
        request = request_from(context, profile, as_target)
        _build(request, provides or [], engine.value, out.expanduser().absolute(), detach, as_json)

    command.__doc__ = summary
    return command


wheel = _command(options.PROFILE, False, "Build a wheel for a profile, and prove that it runs.")
cross = _command(
    options.TARGET, True, "Build for a Raspberry Pi or another ARM machine; lite by default."
)


def _build(
    request: "Request", provides: list[str], engine: str, out: Path, detach: bool, as_json: bool
) -> None:
    from tfbuild.base.home import Home
    from tfbuild.hardware.host import this_host
    from tfbuild.lockfile.delivery import Outbox
    from tfbuild.packages.provides import parse_provided, write_provided
    from tfbuild.pipeline import build_wheel
    from tfbuild.sources.choice import with_source
    from tfbuild.steps.preflight import check_request

    home = Home.find()
    request, choice = with_source(home, this_host(home), request)
    plan = check_request(home, request, out)
    provided = parse_provided(provides, plan)
    if request.package is None and plan.package.when_default:
        print(plan.package.when_default, file=sys.stderr)
    with start_long_run(home, detach, as_json) as run:
        if choice:
            run.progress.note(choice)
        outcome = build_wheel(home, run, request, plan, engine, out)
        outbox, built = Outbox(home, out, run.progress.note), outcome.result.version
        small = [write_provided(one, outcome.plan, built, outbox) for one in provided]
        result, verdict, summary = outcome.result, outcome.verdict, _summary(outcome, small)
        if verdict.verdict == "unproven":
            run.progress.warn("The result is not proven to run. " + " ".join(verdict.reasons))
        run.journal.wheel, run.journal.sha256 = str(result.wheel), result.sha256
        run.progress.record(summary)
    print(summary, file=sys.stderr if as_json else sys.stdout)
    if as_json:
        print_json(
            {
                "run": run.name,
                "wheel": result.wheel,
                "sha256": result.sha256,
                "lock": result.lock,
                "provenance": result.provenance,
                "reused": outcome.reused,
                "steps": run.progress.steps,
                "verdict": verdict.verdict,
                "reasons": verdict.reasons,
                "files": result.kept if outcome.plan.profile.keep else None,
                "provides": small[0] if small else None,
                "provided": small,
                "tuning": outcome.tuning,
                "log": run.progress.log,
                "warnings": run.progress.warnings,
            }
        )


def _summary(outcome: "Outcome", small: list[Path]) -> str:
    wheel = outcome.result.wheel
    lines = [*outcome.verdict.reasons] if outcome.verdict.verdict == "runs" else []
    if outcome.plan.profile.keep:
        lines.append(f"Kept files: {outcome.result.kept}")
    lines.append(f"{'Reused' if outcome.reused else 'Built'} {wheel}")
    files = [wheel, *small]
    there = outcome.plan.situation.cross
    command = "pip install" if wheel.suffix == ".whl" else "tar --one-top-level -xf"
    if there:
        lines.append(f"Copy {'them' if small else 'it'} to the target, and there run:")
    paths = shlex.join(f"./{file.name}" if there else str(file) for file in files)
    return "\n".join([*lines, f"{command} {paths}"])
