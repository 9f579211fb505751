"""Real Bazel, of each major version, takes the flags planned for it and obeys the caps."""

import os
import platform
import re
import subprocess

import msgspec
import pytest
from plan.bare_bazel import bare_bazel

from tfbuild.base.download import NotFoundError
from tfbuild.base.home import Home
from tfbuild.base.render import render
from tfbuild.engines.engine import SYSTEM_PATH
from tfbuild.plan import tables
from tfbuild.plan.conditions import flags_of
from tfbuild.plan.flags import resource_flags
from tfbuild.plan.platforms import architecture
from tfbuild.plan.request import TreeFacts
from tfbuild.toolchains.bazel import obtain_bazel

ERAS = [
    pytest.param("2.8.4", "4.2.1", marks=pytest.mark.slow),
    pytest.param("2.12.1", "5.3.0", marks=pytest.mark.slow),
    ("2.19.1", "6.5.0"),
    pytest.param("2.20.0", "7.4.1", marks=pytest.mark.slow),
    # No release uses 8 yet, but a tree's .bazelversion may ask for it. Bazel 9 is not here, as
    # it cannot load even an empty workspace without its module registry.
    pytest.param("2.22.0", "8.7.0", marks=pytest.mark.slow),
]
CONFIGS = ("mkl", "monolithic", "clang_local", "cuda", "cuda_wheel")
ACTIONS = 4

# Each action notes how many are running as it ends. A rule of its own needs nothing downloaded.
RULE = """
def _impl(ctx):
    out = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.run_shell(
        outputs = [out],
        command = "touch %s/$1; sleep 1; ls %s | wc -l > $2; rm %s/$1" % ((ctx.attr.folder,) * 3),
        arguments = [ctx.label.name + "-running", out.path],
    )
    return DefaultInfo(files = depset([out]))

counter = rule(_impl, attrs = {"folder": attr.string()})
"""

# What Bazel 8 loads into every workspace, and would download: each file and a function in it.
STUBS = {
    "bazel_features/deps.bzl": "bazel_features_deps",
    "com_google_protobuf/protobuf_deps.bzl": "protobuf_deps",
    "rules_cc/cc/private/toolchain/cc_configure.bzl": "cc_configure",
    "rules_cc/cc/toolchains/toolchain_config_utils.bzl": "MSVC_ENVVARS",
    "rules_java/java/repositories.bzl": "rules_java_toolchains",
    "rules_java/java/rules_java_deps.bzl": "rules_java_dependencies",
    "rules_python/python/repositories.bzl": "py_repositories",
}


def stub_repositories(folder):
    """Returns the WORKSPACE that names them."""
    for name, function in STUBS.items():
        file = folder / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"def {function}():\n    pass\n")
        file.with_name("BUILD").touch()
    roots = sorted(folder.iterdir())
    for root in roots:
        (root / "WORKSPACE").touch()
    return "".join(f'local_repository(name = "{root.name}", path = "{root}")\n' for root in roots)


@pytest.fixture
def bazel(wanted, tools_home, tmp_path, monkeypatch):
    """Builds the counters with some flags, and returns the most that ran at once."""
    home, arch = Home(tools_home), architecture(platform.machine())
    monkeypatch.setenv("TFBUILD_BAZEL_RELEASES", str(tmp_path))  # Leaves only conda-forge.
    try:
        tool = obtain_bazel(home, wanted, arch)
    except NotFoundError:
        tool = bare_bazel(home, wanted, arch.conda)
    assert tool.version.split(".")[0] == wanted.split(".")[0]
    workspace, running = tmp_path / "workspace", tmp_path / "running"
    workspace.mkdir()
    running.mkdir()
    (workspace / "WORKSPACE").touch()
    (workspace / "counter.bzl").write_text(RULE)
    own = ["--spawn_strategy=local", "--host_platform=//:here", "--platforms=//:here"]
    own += ["--experimental_repository_disable_download"]
    if int(tool.version.split(".")[0]) >= 7:
        own += ["--noenable_bzlmod"]  # As in TensorFlow's own .bazelrc.
    if int(tool.version.split(".")[0]) >= 8:
        own += ["--enable_workspace", "--incompatible_autoload_externally="]
        (workspace / "WORKSPACE").write_text(stub_repositories(tmp_path / "stubs"))
    lines = [f"build {flag}" for flag in own] + [f"build:{c} --define={c}=1" for c in CONFIGS]
    (workspace / ".bazelrc").write_text("\n".join(lines))
    environment = {"PATH": SYSTEM_PATH, "HOME": str(tmp_path), "USER": "tfbuild"}
    if tool.java_home:
        environment["JAVA_HOME"] = str(tool.folder / tool.java_home)

    def build(name, situation, flags):
        (workspace / "BUILD").write_text(
            'load(":counter.bzl", "counter")\nplatform(name = "here")\n'
            f'[counter(name = "{name}%d" % n, folder = "{running}") for n in range({ACTIONS})]\n'
        )
        caches = flags_of(
            tables.bazel_flags()["caches"],
            situation,
            caches=tmp_path / "caches",
            toolchain="a",
            host_toolchain="b",
        )
        caches += flags_of(tables.bazel_flags()["offline"], situation, distdir=tmp_path / "absent")
        (workspace / "planned").write_text(render("bazelrc.j2", flags=[*caches, *flags]))
        startup = ["--batch", f"--output_base={tmp_path / 'base'}", "--bazelrc=planned"]
        startup += flags_of(tables.bazel_flags()["startup"], situation)
        if tool.user_root:
            startup.append(f"--output_user_root={tool.folder / tool.user_root}")
        done = subprocess.run(
            [tool.folder / tool.program, *startup, "build", "//:all"],
            cwd=workspace,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert done.returncode == 0, done.stderr
        assert not re.search("Option '(jobs|local_).* is deprecated", done.stderr), done.stderr
        assert os.listdir(tmp_path / "caches/actions")
        return max(int((workspace / f"bazel-bin/{name}{n}").read_text()) for n in range(ACTIONS))

    return build


@pytest.fixture
def planned(plan, tensorflow, wanted):
    tree = TreeFacts(version=tensorflow, bazel=wanted, python=("3.11",), configs=frozenset(CONFIGS))
    return lambda *profile, **options: plan(
        *profile, tree=tree, tf=tensorflow, python="3.11", **options
    )


@pytest.mark.parametrize(("tensorflow", "wanted"), ERAS)
def test_the_flags_are_accepted_and_cap_the_jobs(bazel, planned):
    made = planned("avx2-mkl", "cuda=true", jobs=3)
    lite = planned("rpi3-64", package="lite", jobs=3)
    # The platform that upstream's trees define is not in this workspace.
    flags = [*made.all_flags, *lite.bazel.flags, "--platforms=//:here"]
    assert bazel("jobs", made.situation, flags) == 3


@pytest.mark.slow
@pytest.mark.parametrize(("tensorflow", "wanted"), ERAS)
def test_cores_and_memory_each_cap_without_the_job_count(bazel, planned):
    made = planned("avx2", cpus=1)
    assert bazel("cores", made.situation, [*made.all_flags, f"--jobs={ACTIONS}"]) == 1
    # Bazel reckons 250 MB an action.
    roomy = planned("avx2", jobs=ACTIONS).resources
    flags = resource_flags(msgspec.structs.replace(roomy, memory_mb=400), made.situation)
    assert bazel("memory", made.situation, flags) <= 2
