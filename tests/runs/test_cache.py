import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tfbuild.base.claims import _key
from tfbuild.base.home import Home
from tfbuild.cache import prune

DAY = 86400
HOLD = """
import sys
from tfbuild.base.home import Home
Home.find().cached("sources", "held")
print(flush=True)
sys.stdin.read()
"""


@pytest.fixture
def home(tmp_path):
    for name, days in (
        ("sources/old/file", 40),
        ("sources/held/file", 50),
        ("results/recent/file", 2),
        ("work/local/builds/tree/read-only/file", 20),
        ("work/local/caches/actions/cas/old", 45),
        ("work/local/caches/actions/cas/new", 0),
    ):
        file = tmp_path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(os.urandom(1 << 20))
        for path in (file, *file.parents[:2]):
            os.utime(path, (time.time() - days * DAY,) * 2)
    claims = tmp_path / "locks/used"
    for name in ("sources/old", "sources/held", "results/recent", "work/local/builds/tree"):
        claims.mkdir(parents=True, exist_ok=True)
        (note := claims / _key(tmp_path / name)).touch()
        os.utime(note, (next((tmp_path / name).iterdir()).stat().st_mtime,) * 2)
    (tmp_path / "work/local/builds/tree/read-only").chmod(0o555)
    return tmp_path


@pytest.fixture
def cache(tfbuild, home):
    return lambda *options: tfbuild("cache", "--engine", "local", "--json", *options, home=home)


def left(home):
    return {
        f"{file.parent.name}/{file.name}" for file in home.rglob("*") if file.stat().st_size >> 20
    }


def test_looking_and_a_dry_run_remove_nothing(cache, home):
    assert {kind: size >> 20 for kind, size in cache().json["kinds"].items()} == {
        "sources": 2,
        "compiled work": 2,
        "results": 1,
        "build trees": 1,
    }
    assert len(cache("--max-size", "0", "--dry-run").json["removed"]) == len(left(home)) == 6


def test_age_and_size_take_the_least_recently_used(cache, home):
    cache("--older-than", "30d")
    assert left(home) == {"recent/file", "read-only/file", "cas/new"}
    assert cache("--max-size", "2.5M").json["bytes"] < 2.5 * 2**20
    assert left(home) == {"recent/file", "cas/new"}


def test_the_users_own_files_stay(cache, home):
    tops = ("models", "results", "downloads", "sources", "work/tools", "work/local/builds", "runs")
    theirs = [home / top / name for top in tops for name in ("a.bin", "2026/notes", "f" * 64)]
    for file in theirs:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("Mine.")
        os.utime(file, (0, 0))
    assert cache("--max-size", "0", "--older-than", "0").json["removed"]
    assert all(file.read_text() == "Mine." for file in theirs) and not left(home)


def test_what_a_live_process_uses_is_spared_until_it_dies(cache, home):
    env = os.environ | {"TFBUILD_HOME": str(home)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLD], env=env, **pipes) as holder:
        holder.stdout.readline()
        assert [item["name"] for item in cache("--max-size", "0").json["spared"]] == [
            "sources/held"
        ]
        assert left(home) == {"held/file"}
        holder.kill()
    cache("--max-size", "0")
    assert not left(home)


@pytest.mark.parametrize(
    "option", ["--older-than=30", "--older-than=6M", "--max-size=20", "--max-size=-1G"]
)
def test_a_limit_needs_its_unit(cache, home, option):
    assert cache(option).returncode == 2 and len(left(home)) == 6


@pytest.mark.slow
def test_pruning_everything_does_not_harm_a_live_build(project, engine, tmp_path):
    project.home = tmp_path / "home"
    project.hook("if once hold; then hold; fi")
    process = project.start()
    project.wait_for(project.held)
    pruned = project.command("cache", "--max-size", "0", "--json").json
    assert {"build trees", "tools", "runs"} <= {item["kind"] for item in pruned["spared"]}
    project.release()
    project.assert_whole(project.finish(process))
    assert project.command("cache", "--max-size", "0", "--json").json["bytes"] == 0
    assert project.command("cache", "--json").json["bytes"] == 0


def test_pruning_says_how_far_it_is_and_lists_a_folder_once(tmp_path, monkeypatch):
    home, notes, listed, real = Home(tmp_path), [], [], Path.glob
    for number in range(20):
        home.cached("results", str(number)).mkdir(parents=True)
    monkeypatch.setattr(prune, "NOTE_SECONDS", 0)
    monkeypatch.setattr(Path, "glob", lambda path, what: listed.append(path) or real(path, what))
    assert len(prune.prune(home, "local", 0, None, False, notes.append).removed) == 20
    assert "19 of 20" in notes[-1] and listed.count(tmp_path / "results") == 1
