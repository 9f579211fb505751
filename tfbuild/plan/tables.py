"""The planner's data tables, typed. Each TOML file says what its keys mean."""

from functools import cache

import msgspec

from tfbuild.base import assets
from tfbuild.base.errors import InputError, suggest
from tfbuild.debian.pins import PackageSet
from tfbuild.plan.conditions import FlagRow, Rule, When


class Row(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Release(Row, frozen=True):
    version: str
    bazel: str
    python: tuple[str, ...]
    numpy: str
    compiler: str
    image: str
    cxx11_abi: bool
    packaging: str
    clang: str = ""
    downloads_compiler: bool = False
    numpy_for: dict[str, str] = {}  # In place of `numpy`, for some Pythons.
    abi3: str = ""  # From this Python on, one wheel serves all.

    def numpy_range(self, python: str) -> str:
        return self.numpy_for.get(python, self.numpy)


class Package(Row, frozen=True):
    name: str
    file: str
    distribution: str
    job_mb: int
    disk_gb: int
    since: str
    targets: dict[str, tuple[str, ...]]
    made_by: dict[str, tuple[str, ...]]
    imports: str = ""
    requires: tuple[str, ...] = ()
    provides: tuple[str, ...] = ()
    binaries: tuple[str, ...] = ()
    portable: bool = False
    tunable: bool = False
    when_default: str = ""  # What to tell someone who did not ask for it.


class ImageCompiler(Row, frozen=True):
    program: str
    packages: tuple[str, ...] = ()


class Image(Row, frozen=True):
    base: str
    glibc: str
    compilers: dict[str, ImageCompiler]
    suite: str = ""
    packages: tuple[str, ...] = ()


class PinnedCompiler(Row, frozen=True):
    family: str
    title: str
    glibc: str
    conda: tuple[str, ...]
    program: str
    binutils: str
    options: str = ""
    sysroot: PackageSet | None = None
    conda_sysroot: tuple[str, ...] = ()

    @property
    def has_sysroot(self) -> bool:
        """Whether the target's libraries are a download apart from the compiler."""
        return bool(self.sysroot or self.conda_sysroot)


class Prompt(Row, frozen=True):
    variable: str
    asks: str
    answer: str
    typed: str | None = None
    otherwise: str = ""
    releases: str = ""
    when: When = {}


class Requirements(Rule, frozen=True):
    requirements: tuple[str, ...]


def releases() -> list[Release]:
    return assets.table("releases", dict[str, list[Release]])["releases"]


@cache
def packages() -> dict[str, Package]:
    rows = assets.table("packages", dict[str, dict[str, object]])
    return {name: msgspec.convert(row | {"name": name}, Package) for name, row in rows.items()}


def package(name: str) -> Package:
    if name not in packages():
        raise InputError(f"There is no package {name!r}.", suggest(name, packages()))
    return packages()[name]


def images() -> dict[str, Image]:
    return assets.table("images", dict[str, Image])


def pinned_compilers() -> dict[str, PinnedCompiler]:
    return assets.table("compilers", dict[str, PinnedCompiler])


def pinned_compiler(arch: str, family: str = "") -> PinnedCompiler:
    """The architecture's usual one, unless it has another of that family."""
    rows = pinned_compilers()
    return rows.get(f"{arch}-{family}", rows[arch])


def compiler_inputs() -> dict[str, tuple[str, ...]]:
    return assets.table("compiler_inputs", dict[str, tuple[str, ...]])


def prompts() -> list[Prompt]:
    return assets.table("prompts", dict[str, list[Prompt]])["rows"]


def bazel_flags() -> dict[str, list[FlagRow]]:
    return assets.table("bazel", dict[str, list[FlagRow]])


def requirements() -> list[Requirements]:
    return assets.table("requirements", dict[str, list[Requirements]])["rows"]
