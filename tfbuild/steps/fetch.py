"""Get the source, and plan again with what it and the engine say."""

from pathlib import Path

from tfbuild.base.home import Home
from tfbuild.engines.engine import Engine
from tfbuild.hardware.host import Host
from tfbuild.plan.model import Plan
from tfbuild.plan.planner import make_plan
from tfbuild.plan.request import Request
from tfbuild.runs.progress import Progress
from tfbuild.sources.fetch import fetch_source, refuse_crlf, with_patches
from tfbuild.sources.freshness import tell_freshness
from tfbuild.sources.source import Source
from tfbuild.sources.vendoring import with_dependencies


def fetch(
    home: Home,
    host: Host,
    request: Request,
    plan: Plan,
    engine: Engine,
    progress: Progress,
    out: Path,
) -> tuple[Plan, Source]:
    """Returns the source with its patches and dependencies, and the plan that fits it."""
    source = fetch_source(home, plan.source, out)
    refuse_crlf(source)
    tell_freshness(home, plan.source, source, progress)
    plan = make_plan(request, host, engine.capacity(), source.facts())
    source = with_patches(
        home, source, [*plan.recipe.patch_files(plan.situation), *request.patches]
    )
    plan = make_plan(request, host, engine.capacity(), source.facts())
    for warning in plan.warnings:
        progress.warn(warning)
    return plan, with_dependencies(home, source, plan)
