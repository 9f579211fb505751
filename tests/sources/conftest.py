import os

import pytest
from pipeline.stand_in import make_tree

from tfbuild.base import transfer
from tfbuild.base.home import Home
from tfbuild.plan.origin import parse_origin
from tfbuild.sources.fetch import fetch_source


@pytest.fixture(autouse=True)
def plain_network(monkeypatch):
    """No settings of the caller's, and no waiting between attempts."""
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name in ("TFBUILD_ALTERNATIVES", "TFBUILD_CA_BUNDLE"):
            monkeypatch.delenv(name)
    monkeypatch.setattr(transfer, "PAUSE_SECONDS", 0)


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path / "home")


@pytest.fixture
def tree(tmp_path):
    return make_tree(tmp_path / "私の ソース")


@pytest.fixture
def fetch(home, tmp_path):
    def run(source, ref=None, out=tmp_path / "out"):
        return fetch_source(home, parse_origin(source and str(source), ref), out)

    return run


@pytest.fixture
def cached(home):
    """Whatever a fetch has kept or left behind."""
    patterns = ("sources/*", "downloads/*", "patched/*", "notes/hash-*", "**/.partial-*")
    return lambda: [path for pattern in patterns for path in home.path.glob(pattern)]
