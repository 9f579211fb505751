"""What has been run, and the warnings for a build of a kind that was never compiled."""

from tfbuild.base import assets
from tfbuild.plan.conditions import Situation, When, holds
from tfbuild.plan.recipes import Recipe
from tfbuild.plan.tables import Row


class Uncompiled(Row, frozen=True):
    when: When
    what: str
    advice: str = ""


class StatusRow(Row, frozen=True):
    what: str
    run: str
    not_run: str
    target: str = ""
    engine: str = ""
    recipes: tuple[str, ...] = ()
    uncompiled: tuple[Uncompiled, ...] = ()


def status_rows() -> list[StatusRow]:
    return assets.table("status", dict[str, list[StatusRow]])["rows"]


def unproven_warnings(recipe: Recipe, situation: Situation) -> list[str]:
    rows = [row for row in status_rows() if recipe.name in row.recipes]
    gaps = [gap for row in rows for gap in row.uncompiled if holds(gap.when, situation)]
    if not rows:  # Nothing is on record for a new recipe.
        gaps = [Uncompiled({}, recipe.name)]
    return [
        f"This recipe is unproven: tfbuild has never compiled {gap.what}. {gap.advice}".rstrip()
        for gap in gaps
    ]
