"""Choose the toolchain for a release."""

import re

import msgspec
from packaging.version import Version

from tfbuild.base.errors import InputError
from tfbuild.debian.pins import PackageSet
from tfbuild.plan import tables
from tfbuild.plan.conditions import Situation, holding
from tfbuild.plan.model import Toolchain
from tfbuild.plan.platforms import System, architecture, platforms

DEBIAN_CROSS_GLIBC = "2.36"
_DOWNLOADED_GLIBC = "2.27"  # Of the sysroot that comes with the Clang that newer trees download.


def choose_toolchain(release: tables.Release, situation: Situation, base: str | None) -> Toolchain:
    """`base` is the user's own image, if any."""
    if base is not None and not re.fullmatch(r"[A-Za-z0-9][\w.:/@-]*", base, re.ASCII):
        raise InputError(f"{base!r} is not an image name.", "Write it like --image debian:12.")
    image = tables.images()[release.image]
    is_usual = base in (None, image.base)
    toolchain = Toolchain(
        kind="own",
        compiler=situation.compiler,
        base=base or image.base,
        base_glibc=image.glibc if is_usual else "",
        suite=image.suite if is_usual else "",
        packages=image.packages,
        python_requirements=tuple(
            requirement.format(numpy=release.numpy_range(situation.python))
            for row in holding(tables.requirements(), situation)
            for requirement in row.requirements
        ),
        python_headers=_debians_headers(situation),
    )
    if situation.pinned:
        row = tables.pinned_compiler(situation.arch, situation.compiler)
        return msgspec.structs.replace(
            toolchain,
            kind="pinned",
            title=f"the pinned {row.title}",
            glibc=row.glibc,
            packages=() if situation.vendored else image.packages,
        )
    if situation.compiler not in image.compilers:
        raise InputError(
            f"tfbuild has no {situation.compiler} for TensorFlow {release.version}.",
            f"Use --set compiler={release.compiler}.",
        )
    if situation.compiler == "clang" and release.clang:
        return _with_upstreams_clang(toolchain, release.clang, situation)
    compiler = image.compilers[situation.compiler]
    return msgspec.structs.replace(
        toolchain,
        kind="cross" if situation.cross else toolchain.kind,
        title=compiler.program,
        program=compiler.program,
        glibc=DEBIAN_CROSS_GLIBC if situation.cross else "",
        packages=(*image.packages, *compiler.packages),
    )


def _with_upstreams_clang(toolchain: Toolchain, version: str, situation: Situation) -> Toolchain:
    major = Version(version).major
    openmp = [f"llvm-openmp={major}"] * situation.openmp
    return msgspec.structs.replace(
        toolchain,
        kind="upstream",
        title=f"clang-{major}" + ", upstream's download," * situation.downloads_compiler,
        program=f"clang-{major}",
        glibc=_DOWNLOADED_GLIBC if situation.downloads_compiler else "",
        clang=(f"clang-{major}={version}", f"lld={major}", *openmp),
    )


def takes_debians_python(situation: Situation) -> bool:
    """Whether a cross build's Python headers come from Debian, and not from conda-forge."""
    return situation.cross and not (situation.pinned and architecture(situation.arch).conda)


def python_headers(system: System, arch: str) -> PackageSet:
    names = (f"libpython{system.python}-dev",)
    return PackageSet(system.suite, architecture(arch).debian, names, alone=True)


def _debians_headers(situation: Situation) -> PackageSet | None:
    if not takes_debians_python(situation):
        return None
    known = platforms()
    name = known.shipping().get(situation.python, known.usual)  # A C library needs none.
    return python_headers(known.systems[name], situation.arch)
