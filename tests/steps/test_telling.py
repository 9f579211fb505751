"""What a build says of its progress, of a failure and of its result."""

import json
import time
from pathlib import Path
from types import SimpleNamespace

import msgspec
import pytest

from tfbuild.base.download import UnreachableError
from tfbuild.base.errors import MachineError
from tfbuild.base.home import Home
from tfbuild.hardware.host import this_host
from tfbuild.lockfile.lock import read_lock
from tfbuild.lockfile.provenance import provenance_of
from tfbuild.plan.planner import make_plan
from tfbuild.plan.profile_files import load_profile
from tfbuild.plan.request import Request
from tfbuild.runs.progress import Progress
from tfbuild.runs.run import Run
from tfbuild.steps import compile as compiling
from tfbuild.steps.failure import explained


@pytest.fixture
def plan(tools_home):
    def make(**options):
        request = Request(profile=load_profile("avx2"), python="3.11", **options)
        return make_plan(request, this_host(Home(tools_home)))

    return make


def test_a_slow_start_gives_no_time_left(plan, tmp_path, monkeypatch, capsys):
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(time, "monotonic", lambda: clock.now)
    monkeypatch.setattr(compiling.early, "prepare", lambda build: [])
    for name in ("bazel_command", "write_rc"):
        monkeypatch.setattr(compiling, name, lambda *_, **__: None)
    progress = Progress(tmp_path / "log")

    def bazel(*_):
        for clock.now, count in ((30, "6 / 9"), (120, "6 / 9"), (200, "0 / 5")):
            progress.output(f"[{count}] Compiling\n".encode())

    with progress.step("compile"):
        build = SimpleNamespace(plan=plan(package="lite"), progress=progress, run=bazel)
        compiling.compile_targets(build)
    assert capsys.readouterr().err.endswith("[0:03:20] compile: 0 of 5 actions\n")


@pytest.mark.parametrize(("step", "suggested"), [("fetch", True), ("image", False)])
def test_debians_source_is_no_remedy_for_a_tool_that_it_needs_too(plan, tmp_path, step, suggested):
    progress = Progress(tmp_path / "log")
    with (
        pytest.raises(MachineError) as raised,
        explained(plan(tf="2.19"), progress),
        progress.step(step),
    ):
        raise UnreachableError("No answer.", "Check the network.")
    assert ("--package lite" in raised.value.remedy) == suggested


def test_the_provenance_names_flex_and_tuning(tmp_path):
    lock = read_lock(Path(__file__).parents[1] / "released/files/flex.lock.json")
    lock.inputs.profile_data = "0" * 64
    statement = json.loads(msgspec.json.encode(provenance_of(lock, Run(Home(tmp_path)))))
    asked = statement["predicate"]["buildDefinition"]["externalParameters"]
    assert asked["flex"] == list(lock.inputs.flex) != [] and asked["tuned"] is True
