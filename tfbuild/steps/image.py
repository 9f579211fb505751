"""Get the compiler, Bazel and Python."""

from dataclasses import replace

from tfbuild.base.errors import MachineError
from tfbuild.base.home import Home
from tfbuild.engines.engine import Engine
from tfbuild.hardware.host import Host
from tfbuild.plan.model import Plan, ToolchainKind
from tfbuild.plan.platforms import architecture
from tfbuild.plan.systems import for_older_systems, needed_glibc, oldest_reached, reaches
from tfbuild.runs.progress import Progress
from tfbuild.steps.build import Build
from tfbuild.toolchains.bazel import obtain_bazel
from tfbuild.toolchains.cross import CrossTools
from tfbuild.toolchains.own import Tools
from tfbuild.toolchains.pinned import PinnedTools
from tfbuild.toolchains.python import obtain_python
from tfbuild.toolchains.upstream import UpstreamTools

_TOOLS: dict[ToolchainKind, type[Tools]] = {
    "own": Tools,
    "cross": CrossTools,
    "pinned": PinnedTools,
    "upstream": UpstreamTools,
}


def obtain_tools(home: Home, host: Host, plan: Plan, engine: Engine, progress: Progress) -> Tools:
    here = architecture(host.arch)
    compiler = engine.prepare(plan.toolchain.of_engine(), progress)
    bazel = obtain_bazel(home, plan.bazel.version, here, only_pinned=plan.recipe.vendored)
    if bazel.is_official:
        progress.warn(
            f"conda-forge does not give Bazel {bazel.version}; using Bazel's own release."
        )
    if bazel.version != plan.bazel.version:
        progress.warn(f"conda-forge has no Bazel {plan.bazel.version}; using {bazel.version}.")
    python = obtain_python(home, plan.compiled_with, here, plan.toolchain.python_requirements)
    tools = _TOOLS[plan.toolchain.kind](home, plan, engine, here, compiler, bazel, python, {})
    return replace(tools, parts={name: tools.obtain_part(name) for name in tools.part_names})


def check_glibc(build: Build) -> None:
    """Refuse an engine whose results would need a newer glibc than the profile's system has."""
    plan, built_on = build.plan, build.plan.toolchain.glibc or build.tools.compiler.glibc
    floor = plan.system.glibc if plan.system else build.host.glibc
    if not floor or not built_on or reaches(built_on, floor):
        return
    is_docker_enough = plan.toolchain.base_glibc and reaches(plan.toolchain.base_glibc, floor)
    is_local_enough = build.host.glibc and reaches(build.host.glibc, floor)
    ways = ["--engine docker"] if is_docker_enough else ["--engine local"] * bool(is_local_enough)
    raise MachineError(
        f"The {build.engine.name} engine has glibc {built_on}, so the wheel would need "
        f"glibc {needed_glibc(built_on)}, and the profile's system has {floor}.",
        f"Use {' or '.join([*ways, '--set os=' + oldest_reached(built_on)])}"
        f"{for_older_systems(plan.situation)}.",
    )
