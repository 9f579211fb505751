"""TensorFlow 2.14.1 itself, from Debian's archive. Nothing here compiles it."""

import platform
import re
import shutil
import sys
from dataclasses import replace
from pathlib import Path, PurePosixPath

import pytest

from tfbuild.base.errors import BuildError
from tfbuild.base.home import Home
from tfbuild.base.render import render
from tfbuild.engines.engine import SYSTEM_PATH, Command
from tfbuild.engines.local import LocalEngine
from tfbuild.hardware.host import this_host
from tfbuild.plan.model import Configure
from tfbuild.plan.origin import Origin
from tfbuild.plan.planner import make_plan
from tfbuild.plan.platforms import architecture
from tfbuild.plan.profile_files import load_profile
from tfbuild.plan.request import Request
from tfbuild.runs.progress import Progress
from tfbuild.sources.fetch import fetch_source
from tfbuild.sources.vendoring import with_dependencies
from tfbuild.steps.bazel import BAZELRC, bazel_command
from tfbuild.steps.build import Build
from tfbuild.steps.configure import RESULT, configure, run_configure, with_paths
from tfbuild.steps.image import obtain_tools
from tfbuild.steps.stage import stage
from tfbuild.toolchains.bazel import obtain_bazel

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the flagship is for x86")

AVX2 = {"-mavx", "-mavx2", "-mfma"}


@pytest.fixture(scope="module")
def home(tools_home):
    return Home(tools_home.resolve())


@pytest.fixture(scope="module")
def source(home, tmp_path_factory):
    return fetch_source(home, Origin("debian"), tmp_path_factory.mktemp("out"))


def flagship(home, source, *settings):
    request = Request(profile=load_profile("avx2-mkl", settings), python="3.11")
    return make_plan(request, this_host(home), tree=source.facts())


@pytest.fixture
def real_configure(home, source, tmp_path):
    """Runs it in a folder with just the files that it needs. Returns its result and its output."""
    for name in ("configure", "configure.py"):
        shutil.copy(source.locate(name), tmp_path)
    (tmp_path / "tools").mkdir()
    bazel = obtain_bazel(home, "6.5.0", architecture("x86_64"))
    (tmp_path / "tools/bazel").symlink_to(bazel.folder / bazel.program)
    (tmp_path / "tools/python3").symlink_to(sys.executable)
    setting = Command([], PurePosixPath(tmp_path), {"PATH": f"{tmp_path}/tools:{SYSTEM_PATH}"})

    def run(answers):
        said = bytearray()
        run_configure(LocalEngine(home), setting, answers, said.extend)
        return (tmp_path / RESULT).read_text().splitlines(), said.decode()

    return run


def test_configure_by_environment_and_through_its_prompts(home, source, real_configure):
    answers = with_paths(flagship(home, source, "compiler=gcc").configure, sys.executable, "gcc")

    by_environment, said = real_configure(Configure(answers.env, prompts=()))
    assert "You have bazel 6.5.0" in said and "[y/N]" not in said
    assert f'build --action_env PYTHON_BIN_PATH="{sys.executable}"' in by_environment
    assert not [line for line in by_environment if re.search("clang|cuda|copt=-m", line)]

    by_prompts, said = real_configure(Configure({}, answers.prompts))
    for words in ("location of python", "library path", "ROCm", "CUDA", "Clang", "Android"):
        assert words in said
    # It reads the variable for XLA, and has no prompt for it.
    assert by_prompts == [line for line in by_environment if "xla" not in line]


def test_configure_refusing_an_answer_names_the_key(home, source, real_configure):
    answers = with_paths(flagship(home, source).configure, sys.executable, "/no/such/clang")
    with pytest.raises(BuildError, match="did not take the answer '/no/such/clang'") as raised:
        real_configure(answers)
    assert "configure.CLANG_COMPILER_PATH" in raised.value.remedy


def compile_commands(build, flags, log):
    """From `bazel aquery`: the words of each command for the target, and of each for a tool."""
    query = f'mnemonic("CppCompile", deps({build.plan.bazel.targets[0]}))'
    build.engine.write(build.tree / BAZELRC, render("bazelrc.j2", flags=flags))
    querying = replace(build, progress=Progress(log))
    querying.run(
        f"The query in {log}", bazel_command(build, ["aquery", "--noinclude_artifacts", query])
    )
    target, tools = [], []
    for action in re.split(r"^action 'Compiling ", log.read_text(), flags=re.M)[1:]:
        configuration = re.search(r"Configuration: (\S+)", action)[1]
        for_tool = "-exec-" in configuration or configuration == "host"
        words = action.partition("Command Line:")[2].replace("'", "").split()
        (tools if for_tool else target).append(set(words))
    return target, tools


def lite_build(home, source, profile, log):
    host, engine, progress = this_host(home), LocalEngine(home), Progress(log)
    plan = make_plan(Request(profile=load_profile(profile), package="lite", python="3.11"), host)
    tools = obtain_tools(home, host, plan, engine, progress)
    offline = with_dependencies(home, source, plan)
    return Build(home, host, plan, offline, tools, engine, progress)


@pytest.mark.slow
def test_lite_adds_no_sse4_of_its_own_to_the_baseline(home, source, tmp_path):
    build = lite_build(home, source, "x86-64", tmp_path / "log")
    with build.exclusive():
        stage(build)
        configure(build)
        for_target, _ = compile_commands(build, build.plan.bazel.flags, tmp_path / "query")
    own = [words for words in for_target if any(re.match(r"tensorflow/.*\.cc$", w) for w in words)]
    assert len(own) > 100 and not any("-msse4.2" in words for words in own)


@pytest.mark.slow
def test_instruction_flags_reach_the_target_and_not_the_build_tools(home, source, tmp_path):
    build = lite_build(home, source, "avx2", tmp_path / "log")
    plan = build.plan
    # Lite has no MKL, so the flagship's flags are laid over Lite's, less its instruction flags.
    rest = [flag for flag in plan.bazel.flags if not flag.startswith("--copt=-m")]
    mkl = flagship(home, source, "compiler=gcc").bazel.flags
    assert "--config=mkl" in mkl
    with build.exclusive():
        stage(build)
        configure(build)
        assert Path(build.tree, RESULT).is_file()
        for name, flags in (("avx2", plan.bazel.flags), ("avx2-mkl", [*rest, *mkl])):
            wanted = {flag.removeprefix("--copt=") for flag in flags if "--copt=-m" in flag}
            assert wanted >= AVX2
            for_target, for_tools = compile_commands(build, flags, tmp_path / name)
            assert len(for_target) > 500 and len(for_tools) > 10
            assert all(wanted <= words for words in for_target)
            assert not any(wanted & words for words in for_tools)
