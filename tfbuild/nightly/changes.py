"""Whether a build is due, and the version that it gets."""

from dataclasses import replace
from datetime import UTC, datetime

import msgspec

from tfbuild.base.errors import TfbuildError
from tfbuild.base.files import digest_of, sha256_of
from tfbuild.base.home import Home
from tfbuild.base.programs import ProgramError
from tfbuild.lockfile.lock import asked_of, hidden_digest, locked_flags
from tfbuild.lockfile.own_files import recipe_hashes
from tfbuild.nightly.cells import Cell
from tfbuild.nightly.records import History, Record
from tfbuild.nightly.site import Site
from tfbuild.sources.fetch import peek
from tfbuild.sources.freshness import branch_time
from tfbuild.steps.build import Build


def settings_of(home: Home, cell: Cell) -> str:
    """All that decides a wheel, but for the source and the tools."""
    plan, request = cell.plan, cell.request
    given = (*request.patches, *request.tune, *request.must_run)
    files = [sha256_of(file) for file in (*plan.recipe.patch_files(plan.situation), *given)]
    profile = asked_of(request, plan).profile
    flags = (*locked_flags(plan), hidden_digest(plan))
    own = recipe_hashes(home, plan)
    return digest_of(profile, flags, plan.toolchain, files, own, *cell.provided, *cell.shared_by)


def inputs_digest(cell: Cell, build: Build) -> str:
    models = (*cell.request.tune, *cell.request.must_run)  # A new one must be verified on.
    hashes = sorted(map(sha256_of, models))
    return digest_of(build.inputs(), hashes, *cell.provided, *cell.shared_by)


def forecast(home: Home, site: Site, cell: Cell, history: History) -> str | None:
    """Why it will be built, or None. It downloads nothing, so it cannot see a new compiler."""
    good = history.good
    if not (good and good.wheel):
        return "it has no wheel yet"
    if not site.is_whole(good):
        return "its published wheel is damaged"
    if good.wheel.settings != settings_of(home, cell):
        return "its settings, its patches or tfbuild have changed"
    try:
        digest = peek(home, cell.plan.source, site.path)
    except (ProgramError, TfbuildError):
        return "its source cannot be looked up"
    return None if digest in (None, good.wheel.source) else "its source has changed"


def numbered(build: Build, history: History, rivals: list[Record]) -> Build:
    """Give it a version above those of its earlier wheels, so that `pip install -U` takes it.

    A branch's goes by the commit's time, as far as that rises.
    """
    committed = branch_time(build.home, build.plan.source, build.source)
    if committed is None:
        serials = [record.wheel.serial or 0 for record in history.records if record.wheel]
        serial = max(serials) + 1 if serials else None
        return replace(build, plan=msgspec.structs.replace(build.plan, serial=serial))
    earlier = [record.wheel.dev_number or 0 for record in history.records if record.wheel]
    stamp = int(f"{datetime.fromtimestamp(committed, UTC):%Y%m%d%H%M%S}")
    number = max(stamp, max(earlier, default=0) + 1)
    while number in (rival.wheel.dev_number for rival in rivals if rival.wheel):
        number += 1  # Two branches may be at one commit.
    return replace(build, plan=msgspec.structs.replace(build.plan, dev_number=number))
