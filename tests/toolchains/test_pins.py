"""Everything that a Lite build downloads on an x86-64 machine is pinned."""

import importlib.util
import re
from pathlib import Path

import pytest

from tfbuild.base import assets
from tfbuild.debian import pins as debian
from tfbuild.plan.platforms import platforms
from tfbuild.plan.recipe_files import named_by
from tfbuild.toolchains import conda


@pytest.fixture(scope="module")
def refresh():
    file = Path(__file__).parents[2] / "maintenance/refresh_pins.py"
    spec = importlib.util.spec_from_file_location("refresh_pins", file)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


def test_the_pins_match_the_tables(refresh):
    stale = "Run python maintenance/refresh_pins.py"
    assert all(map(debian.pins_of, refresh.debian_requests())), stale
    lacking = [asked for asked in refresh.conda_requests() if not conda.pins_of(*asked)]
    # What runs on an ARM build machine may be left to the solver.
    assert all(platform == "linux-aarch64" for platform, _ in lacking), stale
    assert not [specs for _, specs in lacking if re.match("python|sysroot", specs[0])], stale
    numpy = assets.table("numpy_pins", dict[str, dict[str, str]])
    for python, row in platforms().pythons.items():
        for arch in ("x86_64", "aarch64"):
            assert [name.split("-")[1] for name in numpy[f"{arch} {python}"]] == [row.numpy], stale
    for pin in (pin for recipe in named_by("debian") for pin in recipe.pins):
        assert pin.sha1.keys() == pin.sha256.keys() or pin.file.endswith(".whl"), stale


def test_no_pin_names_a_host():
    tables = list(assets.folder("data").glob("*_pins.toml"))
    assert len(tables) == 3 and not any("://" in table.read_text() for table in tables)
