"""`nightly`."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from tfbuild.base.errors import InputError
from tfbuild.cli import options
from tfbuild.cli.output import JsonOption, print_json, warn

if TYPE_CHECKING:
    from tfbuild.nightly.night import Report

_DEFAULTS = ("engine", "jobs", "cpus", "memory", "image", "remote_cache", "remote_executor")


def nightly(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The matrix, in TOML.")],
    out: options.Out = options.DEFAULT_OUT,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would be built.")] = False,
    shard: Annotated[
        str | None, Option("--shard", metavar="I/N", help="Build one of N shares, from 1.")
    ] = None,
    merge: Annotated[
        list[Path] | None,
        Option(
            "--merge", metavar="DIR", help="Build nothing; take in a shard's --out. Repeatable."
        ),
    ] = None,
    budget: Annotated[
        str | None, Option("--budget", metavar="TIME", help="Stop after this long, such as 5h.")
    ] = None,
    keep: Annotated[
        int, Option("--keep", min=1, help="Wheels to keep of each build. A site remembers it.")
    ] = 5,
    jobs: options.Jobs = None,
    cpus: options.Cpus = None,
    memory: options.Memory = None,
    engine: options.Engine = options.EngineChoice.auto,
    image: options.Image = None,
    remote_cache: options.RemoteCache = None,
    remote_executor: options.RemoteExecutor = None,
    offline: options.Offline = False,
    as_json: JsonOption = False,
) -> None:
    """Build what has changed in a matrix, and publish an index that pip can use."""
    from tfbuild.base.home import Home
    from tfbuild.base.network import go_offline
    from tfbuild.base.units import parse_duration
    from tfbuild.nightly.budget import Budget
    from tfbuild.nightly.cells import read_cells, shard_of
    from tfbuild.nightly.night import Night
    from tfbuild.nightly.site import Site
    from tfbuild.runs.terminal import survive_hangup
    from tfbuild.steps.preflight import check_out

    allowed = Budget(None if budget is None else parse_duration(budget, "--budget"))
    if offline:
        go_offline()
    home, out, given = Home.find(), out.expanduser().absolute(), context.params
    defaults = {
        key.replace("_", "-"): str(given[key]) for key in _DEFAULTS if given[key] is not None
    }
    matrix = read_cells(home, file, defaults)
    cells = matrix if shard is None else shard_of(matrix, shard)
    check_out(out)
    origin = context.get_parameter_source("keep")
    stated = keep if origin and origin.name != "DEFAULT" else None
    site = Site.of(out, matrix, stated, cache(warn))
    site.refuse_others_pages()
    deletions = []
    night = Night(home, site, allowed)
    if merge:
        _check_merge(merge, dry_run or shard is not None)
        site.merge(merge)
        reports = night.state(cells)
    elif dry_run:
        forecast = night.forecast(cells)
        reports = [report for each in forecast.values() for report in each]
        deletions = site.surplus([label for label, each in forecast.items() if each[0].reason])
        for warning in dict.fromkeys(text for report in reports for text in report.warnings):
            concerned = (report.profile for report in reports if warning in report.warnings)
            warn(f"{', '.join(dict.fromkeys(concerned))}: {warning}")
    else:
        survive_hangup()
        reports = night.build(cells)
    page = None if dry_run else out / "index.html"
    if as_json:
        print_json({"builds": reports, "page": page, "deletions": deletions})
    else:
        ending = [f"Status page: {page}"] if page else [f"deletes   {one}" for one in deletions]
        print("\n".join([*map(_line, reports), *ending]))
    raise typer.Exit(int(any(report.status == "failed" for report in reports)))


def _check_merge(shards: list[Path], with_others: bool) -> None:
    if with_others:
        raise InputError("--merge does not go with --dry-run or --shard.", "Leave those out.")
    for shard in shards:
        if not (shard / "index.html").is_file():
            raise InputError(f"{shard} is not a published site.", "Give --merge a shard's --out.")


def _line(report: "Report") -> str:
    detail = report.wheel or (report.reason or "the next night goes on with it").splitlines()[0]
    line = f"{report.status:<10}{report.profile:<12} {report.package:<11}{report.python:<6}{detail}"
    return line + (" (not proven to run)" if report.verdict == "unproven" else "")
