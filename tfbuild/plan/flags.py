"""The flags for Bazel."""

import math

from tfbuild.base.errors import InputError
from tfbuild.hardware.features import x86_features
from tfbuild.plan import tables
from tfbuild.plan.conditions import Situation, flags_of, in_range
from tfbuild.plan.platforms import architecture
from tfbuild.plan.profile import Profile
from tfbuild.plan.recipes import Recipe
from tfbuild.plan.request import TreeFacts
from tfbuild.plan.resources import Resources


def output_flags(
    recipe: Recipe, profile: Profile, situation: Situation, tree: TreeFacts | None, **values: object
) -> list[str]:
    """The flags that decide what is built."""
    arch = architecture(profile.arch)
    flags = flags_of(
        recipe.flags, situation, python=situation.python, bazel_cpu=arch.bazel_cpu, **values
    )
    # Before 2.0, ./configure itself writes some of the configs.
    if tree and in_range(tree.version, ">=2"):
        defined = {f"--config={name}" for name in tree.configs}
        undefined = {flag for flag in flags if flag.startswith("--config=")} - defined
        if "--config=mkl" in undefined:
            raise InputError(
                "This source tree's .bazelrc defines no `mkl` config.", "Use --set mkl=false."
            )
        flags = [flag for flag in flags if flag not in undefined]
    copts = [*arch.baseline]
    if profile.arch == "x86_64":
        copts += [row.flag for name, row in x86_features().items() if name in profile.features]
    # --copt only: build tools take --host_copt, and must run on the build machine.
    flags += [f"--copt={copt}" for copt in (*copts, *profile.copts)]
    return [*flags, *profile.bazel_flags]


def resource_flags(
    resources: Resources, situation: Situation, remote_jobs: int | None = None
) -> list[str]:
    return flags_of(
        tables.bazel_flags()["resources"],
        situation,
        jobs=remote_jobs or resources.jobs,
        memory_mb=resources.memory_mb,
        cpus=f"{resources.cpus:g}".removeprefix("0"),
        # Bazel counts a core an action, so fewer cores than jobs would overrule --jobs.
        whole_cpus=max(resources.jobs, math.ceil(resources.cpus)),
    )
