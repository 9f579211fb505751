"""The docs' generated tables say what tfbuild's own say."""

import re
import runpy
from pathlib import Path

import pytest
from msgspec.structs import replace

from tfbuild.plan import tables
from tfbuild.plan.recipe_files import recipes
from tfbuild.plan.status import status_rows, unproven_warnings


@pytest.fixture(scope="module")
def generator():
    return runpy.run_path(str(Path(__file__).parents[2] / "maintenance/generate_tables.py"))


def test_the_pages_are_current(generator):
    for page in (file.read_text("utf-8") for file in generator["PAGES"]):
        assert generator["refreshed"](page) == page, "Run python maintenance/generate_tables.py"


def test_a_plan_warns_of_what_the_status_table_calls_never_compiled(generator, plan):
    table = generator["refreshed"]("<!-- generated: status -->\n<!-- end -->")
    assert plan("avx2-mkl", source="debian").unproven == ()
    for made in (
        plan("x86-64", source="debian"),
        plan("avx2-mkl", source="debian", python="3.10"),
        plan("rpi5", package="lite-c"),
        plan("avx2", "compiler=clang", package="lite"),
        plan("avx2", package="lite", tf="2.19"),
    ):
        (warning,) = made.unproven
        assert re.search(r"never compiled (.*?)\.(?: |$)", warning)[1] in table


def test_a_recipe_with_no_row_is_unproven(plan):
    made = plan(package="lite")
    assert {name for row in status_rows() for name in row.recipes} == set(recipes())
    (warning,) = unproven_warnings(replace(made.recipe, name="lite-new"), made.situation)
    assert warning.endswith("never compiled lite-new.")


def test_every_release_has_a_row_and_only_one_is_more_than_planned(generator):
    table = generator["refreshed"]("<!-- generated: upstream -->\nstale\n<!-- end -->")
    rows = [line.strip("| ").split(" | ") for line in table.splitlines()[3:-1]]
    assert {row[0] for row in rows} == {release.version for release in tables.releases()}
    assert [row[:2] for row in rows if row[1] != "planned"] == [["2.14.1", "**configured**"]]
    assert {row[2] for row in rows} == {"planned", "refused"}
