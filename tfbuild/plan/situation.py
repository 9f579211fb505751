"""Describe a request in the words that the tables' conditions test."""

import re

from packaging.version import Version

from tfbuild.hardware.host import Host
from tfbuild.plan.conditions import Situation, in_range
from tfbuild.plan.platforms import HOST_OS
from tfbuild.plan.profile import Profile
from tfbuild.plan.recipes import Recipe
from tfbuild.plan.tables import Package, Release, pinned_compiler


def situation_of(
    profile: Profile,
    release: Release,
    recipe: Recipe,
    package: Package,
    python: str,
    host: Host,
) -> Situation:
    cross, has_wheel_rule = profile.arch != host.arch, release.packaging in package.targets
    is_native = profile.os == HOST_OS and profile.features == host.features
    pinned = profile.compiler == "pinned"
    compiler = (
        pinned_compiler(profile.arch, recipe.pinned_family).family if pinned else profile.compiler
    )
    return Situation(
        tensorflow=release.version,
        bazel=release.bazel,
        python=python,
        package=package.name,
        packaging=release.packaging if has_wheel_rule else package.name,
        arch=profile.arch,
        compiler=compiler or ("gcc" if cross else release.compiler),
        mkl=profile.mkl,
        cuda=profile.cuda,
        cross=cross,
        pinned=pinned,
        crosstool=pinned or cross,
        imports=bool(package.imports),
        vendored=recipe.vendored,
        sse4_2="sse4_2" in profile.features,
        native_without_avx512=is_native and "avx512f" not in host.features,
        avx512=bool({"avx512bw", "avx512dq"} & set(profile.features)),
        openmp=profile.mkl and not recipe.vendored and in_range(release.version, "<2.15"),
        # With CUDA, 2.19 is reported to fail in analysis under these rules.
        pywrap=has_wheel_rule and in_range(release.version, ">=2.20" if profile.cuda else ">=2.19"),
        downloads_compiler=release.downloads_compiler,
        candidate=Version(release.version).pre is not None,
        gpu_beyond_clang=_is_beyond_clang(profile),
    )


def _is_beyond_clang(profile: Profile) -> bool:
    """Whether the profile names a GPU past capability 9, and no other compiler for it."""
    numbers = [int(re.sub(r"\D", "", name)) for name in profile.cuda_compute_capabilities]
    other = re.search("nvcc|LLVM_VERSION", " ".join(profile.bazel_flags)) or (
        profile.configure.keys() & {"TF_CUDA_CLANG", "CLANG_CUDA_COMPILER_PATH"}
    )
    return profile.cuda and max(numbers, default=0) >= 100 and not other
