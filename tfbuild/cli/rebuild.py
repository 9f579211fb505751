"""`rebuild`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from tfbuild.cli import options
from tfbuild.cli.output import JsonOption, print_json
from tfbuild.cli.runs import start_long_run


def rebuild(
    path: Annotated[Path, typer.Argument(metavar="LOCK", help="The .lock.json beside a wheel.")],
    source: Annotated[
        str | None, typer.Option("--source", metavar="WHERE", help="Where the source is now.")
    ] = None,
    patches: Annotated[
        list[Path] | None,
        typer.Option("--patch", metavar="FILE", help="One that a published lock leaves out."),
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="An answer that it leaves out."),
    ] = None,
    jobs: options.Jobs = None,
    cpus: options.Cpus = None,
    memory: options.Memory = None,
    engine: Annotated[
        options.EngineChoice | None, typer.Option("--engine", help="By default, the lock's.")
    ] = None,
    offline: options.Offline = False,
    detach: options.Detach = False,
    as_json: JsonOption = False,
) -> None:
    """Build a lock's wheel again from nothing, and compare the bytes."""
    import msgspec

    from tfbuild import rebuild as work
    from tfbuild.base.home import Home
    from tfbuild.base.network import go_offline
    from tfbuild.lockfile.lock import read_lock
    from tfbuild.lockfile.results import LOCK_SUFFIX
    from tfbuild.lockfile.withheld import restored
    from tfbuild.sources.patches import check_readable
    from tfbuild.steps.preflight import check_request

    wheel = path if path.name.endswith((".whl", ".tar.gz")) else None
    path = wheel.with_name(wheel.name + LOCK_SUFFIX) if wheel else path
    check_readable(patches or ())
    home, lock = Home.find(), restored(read_lock(path), patches or (), settings or ())
    if wheel:
        work.check_wheel(wheel, lock, path)
    request = work.request_of(lock, path, source)
    request = msgspec.structs.replace(request, jobs=jobs, cpus=cpus, memory=memory)
    plan, counts = check_request(home, request, home.path), work.counts_of(lock, path)
    if offline:
        go_offline()
    with start_long_run(home, detach, as_json) as run:
        found = work.rebuild(home, run, lock, request, plan, engine or lock.inputs.engine, counts)
        summary = found.summary(lock.sha256)
        run.journal.wheel, run.journal.sha256 = str(found.result.wheel), found.result.sha256
        run.progress.record(summary)
        if not found.identical:
            run.fail("The bytes differ from the lock's.")
    print(summary, file=sys.stderr if as_json else sys.stdout)
    if as_json:
        print_json(
            {
                "run": run.name,
                "identical": found.identical,
                "sha256": found.result.sha256,
                "expected": lock.sha256,
                "files": found.files,
                "inputs": found.inputs,
                "wheel": found.result.wheel,
                "steps": run.progress.steps,
                "warnings": run.progress.warnings,
            }
        )
    raise typer.Exit(0 if found.identical else 1)
