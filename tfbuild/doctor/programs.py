"""The programs that a build takes from this machine."""

import shutil
from collections.abc import Collection
from typing import Literal

from tfbuild.base import assets
from tfbuild.engines.engine import Engine
from tfbuild.hardware.check import Check
from tfbuild.plan.model import Plan
from tfbuild.plan.recipe_files import choose_recipe
from tfbuild.plan.tables import Package, Row

Need = Literal["local", "local-upstream", "git"]


class Program(Row, frozen=True):
    name: str
    any_of: tuple[str, ...]
    package: str
    needed_for: tuple[Need, ...]
    why: str
    instead: str = ""
    fatal: bool = False


def needs_of_package(package: Package, engine: Engine) -> list[Need]:
    """For a build from the package's default source."""
    recipe = choose_recipe(package.name, None, None)
    needed: dict[Need, bool] = {
        "local": not engine.is_isolated and not recipe.pinned_compiler,
        "local-upstream": not engine.is_isolated and not recipe.vendored,
        "git": True,
    }
    return [need for need, holds in needed.items() if holds]


def needs_of(plan: Plan, engine: Engine) -> list[Need]:
    """Not "local": the engine itself tries the very compiler that the source turns out to need."""
    needed: dict[Need, bool] = {
        "local-upstream": not engine.is_isolated and not plan.recipe.vendored,
        "git": plan.source.kind == "git" or bool(plan.recipe.patches),
    }
    return [need for need, holds in needed.items() if holds]


def program_checks(needs: Collection[Need]) -> list[Check]:
    rows = assets.table("programs", dict[str, list[Program]])["rows"]
    return [_check(row) for row in rows if any(need in needs for need in row.needed_for)]


def _check(row: Program) -> Check:
    if found := next(filter(None, map(shutil.which, row.any_of)), None):
        return Check(row.name, True, found, "")
    fix = f"Run `sudo apt install {row.package}`, or your system's like"
    return Check(
        row.name,
        False,
        f"{row.any_of[0]} is missing. {row.why}.",
        f"{fix}, or {row.instead}." if row.instead else f"{fix}.",
        fatal=row.fatal,
    )
