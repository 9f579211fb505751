"""The example workflow's own scripts, run in folders that stand in for GitHub's."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest
import typer

from tfbuild.base.home import Home
from tfbuild.cli import app

EXAMPLES = Path(__file__).parents[2] / "examples"
WORKFLOW = (EXAMPLES / "github-actions.yml").read_text()
DAY = 86400


def block_after(pattern):
    """The lines of the first literal block below a match."""
    found = re.search(rf"{pattern}.*?\|\n(( +)[^\n]*\n(?:\2[^\n]*\n)*)", WORKFLOW, re.S)
    return textwrap.dedent(found[1])


class Runner:
    def __init__(self, folder):
        self.folder, self.origin = folder, folder / "origin.git"
        self.job = folder / "job"
        self.home, self.site, self.temp = (self.job / name for name in ("home", "site", "temp"))
        self.shell(f"git init --quiet --bare {self.origin}", folder)
        self.start_job()

    def start_job(self):
        """Nothing of the last job is left."""
        shutil.rmtree(self.job, ignore_errors=True)
        self.temp.mkdir(parents=True)
        self.shell(f"git clone --quiet {self.origin.as_uri()} checkout", self.job)
        shutil.copy(EXAMPLES / "matrix.toml", self.job / "checkout")

    def step(self, name):
        return self.shell(block_after(f"name: {name}\n"), self.job / "checkout")

    def shell(self, script, cwd):
        env = os.environ | dict(re.findall(r"^  ([A-Z_]+): (\S+)$", WORKFLOW, re.M))
        env |= {"TFBUILD_HOME": self.home, "SITE": self.site, "RUNNER_TEMP": self.temp}
        env |= {"PATH": f"{Path(sys.executable).parent}:{env['PATH']}", "TFBUILD_OFFLINE": "1"}
        command = ["bash", "-eo", "pipefail", "-c", script]
        return subprocess.run(command, cwd=cwd, env=env, stdout=subprocess.PIPE, check=True).stdout

    def next_night(self):
        """Through tar, as the cache action does it."""
        paths = block_after("path: &cached").replace("/nightly/", "").split()
        self.shell(f"tar --posix -cf ../cache.tar {' '.join(paths)}", self.job)
        self.start_job()
        self.shell("tar -xf ../cache.tar", self.job)
        self.step("Restore access times")


@pytest.fixture
def runner(tmp_path):
    return Runner(tmp_path.resolve())


def put(file, days_old=0):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(file.name)
    os.utime(file, (time.time() - days_old * DAY,) * 2)
    return file


def test_its_tfbuild_commands_parse():
    text = WORKFLOW.replace("\\\n", " ").replace('"${shards[@]}"', "--merge=shard")
    lines = re.findall(r"^ +tfbuild ([^>|\n]+)", re.sub(r"\$(KEEP|SHARD)", "1", text), re.M)
    commands = typer.main.get_command(app).commands
    parsed = [commands[name].make_context(name, rest) for name, *rest in map(shlex.split, lines)]
    assert [context.info_name for context in parsed] == ["nightly", "cache", "nightly"]
    assert [context.params["engine"] for context in parsed] == ["local"] * 3


def test_it_prunes_what_no_night_has_used(runner):
    actions = runner.home / "work/local/caches/actions/cas"
    stale, read, recent = put(actions / "a", 20), put(actions / "b", 20), put(actions / "c", 3)
    download = put(runner.home / "downloads/old")
    Home(runner.home).claim(download)
    for date in (runner.home / "locks/used").iterdir():
        put(date, 20)

    runner.next_night()
    # As a read does, on any mount that records them.
    os.utime(read, (time.time(), read.stat().st_mtime))
    runner.step("Prune the cache")
    assert [file.exists() for file in (stale, download, read, recent)] == [False, False, True, True]

    runner.next_night()
    runner.step("Prune the cache")
    assert read.exists() and recent.exists()


def test_the_site_outlives_the_cache_and_a_lost_shard(runner):
    runner.step("Fetch the site")  # The first night has no branch.
    wheel = put(runner.site / "avx2/builds/1/large.whl")
    os.truncate(wheel, 101 << 20)
    runner.step("Store the site")
    listing = runner.shell("git ls-tree -rl nightly-site", runner.origin).splitlines()
    assert max(int(line.split()[3]) for line in listing) < 100 << 20

    runner.start_job()
    runner.step("Fetch the site")
    put(runner.temp / "shards/index.html")
    runner.step("Merge the shards")
    assert (runner.site / "index.html").is_file()
    assert list(wheel.parent.iterdir()) == [wheel] and wheel.stat().st_size == 101 << 20
    with wheel.open("rb") as file:
        assert file.read(9) == b"large.whl"

    wheel.unlink()
    runner.step("Store the site")
    assert b"large" not in runner.shell("git rev-list --objects nightly-site", runner.origin)


def test_a_repository_that_does_not_answer_is_not_an_empty_site(runner):
    shutil.rmtree(runner.origin)
    with pytest.raises(subprocess.CalledProcessError):
        runner.step("Fetch the site")


def test_a_site_too_large_for_pages_is_not_deployed(runner):
    wheel = put(runner.site / "large.whl")
    runner.step("Check the site's size")
    os.truncate(wheel, 1 << 30)
    with pytest.raises(subprocess.CalledProcessError) as failure:
        runner.step("Check the site's size")
    assert b"Lower KEEP" in failure.value.stdout
