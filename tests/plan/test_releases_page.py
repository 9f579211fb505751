"""docs/reference/releases.md says what the tables say."""

import runpy
from pathlib import Path

import pytest

from tfbuild.plan import tables


@pytest.fixture(scope="module")
def generator():
    return runpy.run_path(str(Path(__file__).parents[2] / "maintenance/generate_releases.py"))


def test_the_page_is_current(generator):
    page = generator["PAGE"].read_text("utf-8")
    assert generator["refreshed"](page) == page, "Run python maintenance/generate_releases.py"


def test_every_release_has_a_row_and_only_one_is_more_than_planned(generator):
    table = generator["refreshed"]("<!-- generated: upstream -->\nstale\n<!-- end -->")
    rows = [line.strip("| ").split(" | ") for line in table.splitlines()[3:-1]]
    assert {row[0] for row in rows} == {release.version for release in tables.releases()}
    assert [row[:2] for row in rows if row[1] != "planned"] == [["2.14.1", "**configured**"]]
    assert {row[2] for row in rows} == {"planned", "refused"}
