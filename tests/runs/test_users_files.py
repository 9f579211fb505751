"""No sequence of commands changes a file of the user's, in the home or in --out."""

import random
import shutil
from contextlib import suppress

import pytest
from pipeline.packing import lite_plan, packed
from typer.testing import CliRunner

from tfbuild.base.errors import InputError
from tfbuild.base.home import Home
from tfbuild.cli import app
from tfbuild.lockfile.delivery import Outbox
from tfbuild.packages.provides import parse_provided, write_provided

IN_HOME = ("models", "results", "downloads", "sources", "patched", "runs", "work/tools")
IN_OUT = ("", "replaced", "avx2", "avx2/simple", "avx2/builds/20260101-000000-00000000")
NAMES = ("notes.txt", "index.html", "0" * 64, "mine/model.tflite", "a-1-py3-none-any.whl")


@pytest.fixture(scope="module")
def built(tmp_path_factory, tools_home):
    request, plan = lite_plan(tools_home)
    results = [packed(tmp_path_factory.mktemp("built"), request, plan, n) for n in (1, 2)]
    results[0].kept.mkdir()
    (results[0].kept / "lib.so").write_text("Kept.")
    return plan, results


@pytest.mark.parametrize("seed", range(6))
def test_any_sequence_of_commands(seed, built, tmp_path, monkeypatch):
    chance, (plan, results) = random.Random(seed), built
    home, out, matrix = Home(tmp_path / "home"), tmp_path / "out", tmp_path / "matrix.toml"
    matrix.write_text('[[build]]\nprofiles = ["avx2"]\npackage = "lite"\n')
    monkeypatch.setenv("TFBUILD_HOME", str(home.path))
    outbox, theirs = Outbox(home, out, print), {}

    def write():
        folders = [*(home.path / name for name in IN_HOME), *(out / name for name in IN_OUT)]
        folders += [out / results[0].kept.name, *out.glob("avx2/builds/*")]
        for file in (chance.choice(folders) / chance.choice(NAMES) for _ in range(4)):
            if not file.exists():
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(theirs.setdefault(file, f"Mine, number {len(theirs)}."))

    def deliver():
        result = outbox.deliver(chance.choice(results))
        write_provided(*parse_provided(["ai-edge-litert"], plan), plan, result.version, outbox)
        assert list(out.glob("tflite_runtime-*.whl")) == [result.wheel]
        assert len(list(out.glob("ai_edge_litert-*.whl"))) == 1

    def command(*words):
        done = CliRunner().invoke(app, [*map(str, words), "--engine=local"], catch_exceptions=False)
        assert done.exit_code == 0, done.output

    def night():
        with suppress(InputError):  # The user has a page there.
            command("nightly", matrix, "--out", out, "--budget", "0", "--keep", "1")

    def prune():
        command("cache", *chance.choice([("--older-than", "0s"), ("--max-size", "0")]))

    for step in chance.choices([write, write, deliver, night, prune], k=20):
        step()
        assert {file: file.read_text() for file in theirs} == theirs


def test_a_wheel_that_the_user_has_changed_is_kept(built, tmp_path):
    (first, second), outbox = built[1], Outbox(Home(tmp_path / "home"), tmp_path / "out", print)
    outbox.deliver(first).wheel.write_text("Signed.")
    outbox.deliver(second)
    assert (outbox.folder / first.wheel.name).read_text() == "Signed."
    outbox.deliver(first)
    assert (outbox.replaced / first.wheel.name).read_text() == "Signed."
    shutil.rmtree(outbox.replaced)
    outbox.deliver(first)
    assert not outbox.replaced.exists()
