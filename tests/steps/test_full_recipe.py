"""The runtime's recipes on the real tree: all but the long compile."""

import platform
import re
from contextlib import contextmanager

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

pytestmark = [
    pytest.mark.long,
    pytest.mark.skipif(platform.machine() != "x86_64", reason="the compilers run on x86"),
]


@contextmanager
def configured(tools_home, out, profile, **options):
    home = Home(tools_home.resolve())
    request = Request(profile=load_profile(profile), source="debian", **options)
    plan = make_plan(request, this_host(home))
    with (
        Run(home) as run,
        prepared(home, run, request, plan, "local", out) as build,
        build.exclusive(),
    ):
        stage(build)
        configure(build)
        write_rc(build)
        yield build


def files_to_compile(build):
    query = f'mnemonic("CppCompile", deps({" + ".join(build.plan.bazel.targets)}))'
    build.run("Querying", bazel_command(build, ["aquery", "--output=summary", query]))
    return int(re.findall(r"CppCompile: (\d+)", build.progress.log.read_text())[-1])


def test_bazel_analyses_the_full_wheel_and_compiles_its_early_targets(tools_home, tmp_path):
    with configured(tools_home, tmp_path, "avx2-mkl", python="3.13") as build:
        build.run("Compiling", bazel_command(build, ["build", *early.prepare(build)]))
        assert files_to_compile(build) > 3000
    objects = build.home.work / build.tree / "bazel-bin/external/tensorflow_core/_objs"
    for name in ("python_header_library", "onednn_header_library", "early_kernels"):
        assert list(objects.glob(f"{name}/*.o")), name


def test_bazel_analyses_the_c_library_for_a_pi(tools_home, tmp_path):
    with configured(tools_home, tmp_path, "rpi3", package="libtensorflow") as build:
        assert files_to_compile(build) > 2000
