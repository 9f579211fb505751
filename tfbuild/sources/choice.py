"""Choose the source of a request that names none: the newest that this machine can get."""

import msgspec

from tfbuild.base.download import missing_route
from tfbuild.base.errors import InputError
from tfbuild.base.home import Home
from tfbuild.hardware.host import Host
from tfbuild.plan import tables
from tfbuild.plan.planner import make_plan, recipe_for
from tfbuild.plan.recipe_files import recipes
from tfbuild.plan.request import Request
from tfbuild.sources.fetch import release_url


def with_source(home: Home, host: Host, request: Request) -> tuple[Request, str | None]:
    """The request, with another source where there is no route to upstream, and what to tell."""
    if request.tf is not None or request.source is not None:
        return request, None
    usual = recipe_for(request, host)
    others = [row for row in recipes().values() if row.source and row.packages == usual.packages]
    if usual.source or not others:
        return request, None
    other = msgspec.structs.replace(request, source=others[0].source)
    try:
        plan = make_plan(other, host)
    except InputError:
        return request, None
    newest = tables.releases()[-1].version
    reason = missing_route(home, release_url(newest))
    if reason is None:
        return request, f"Building upstream's newest release, TensorFlow {newest}."
    return other, (
        f"Building TensorFlow {plan.tensorflow} from --source {other.source}, which has no XLA, "
        f"since there is no route to upstream: {reason}. --tf {newest} insists on upstream's."
    )
