"""The full wheel's recipe on the real tree: all but the long compile."""

import platform
import re

import pytest

from tfbuild.base.home import Home
from tfbuild.hardware.host import this_host
from tfbuild.pipeline import prepared
from tfbuild.plan.planner import make_plan
from tfbuild.plan.profile_files import load_profile
from tfbuild.plan.request import Request
from tfbuild.runs.run import Run
from tfbuild.steps import early
from tfbuild.steps.bazel import bazel_command, write_rc
from tfbuild.steps.configure import configure
from tfbuild.steps.stage import stage


@pytest.mark.long
@pytest.mark.skipif(platform.machine() != "x86_64", reason="the recipe is for x86")
def test_bazel_analyses_all_of_it_and_compiles_its_early_targets(tools_home, tmp_path):
    home = Home(tools_home.resolve())
    request = Request(profile=load_profile("avx2-mkl"), source="debian", python="3.11")
    plan = make_plan(request, this_host(home))
    with (
        Run(home) as run,
        prepared(home, run, request, plan, "local", tmp_path) as build,
        build.exclusive(),
    ):
        stage(build)
        configure(build)
        write_rc(build)
        build.run("Compiling", bazel_command(build, ["build", *early.prepare(build)]))
        query = f'mnemonic("CppCompile", deps({plan.bazel.targets[0]}))'
        build.run("Querying", bazel_command(build, ["aquery", "--output=summary", query]))
    assert int(re.findall(r"CppCompile: (\d+)", run.progress.log.read_text())[-1]) > 3000
    objects = home.work / build.tree / "bazel-bin/external/tensorflow_core/_objs"
    for name in ("python_header_library", "onednn_header_library", "early_kernels"):
        assert list(objects.glob(f"{name}/*.o")), name
