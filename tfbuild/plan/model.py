"""A plan: everything about a build, resolved to one frozen value."""

from pathlib import Path
from typing import Literal

import msgspec

from tfbuild.debian.pins import PackageSet
from tfbuild.plan.conditions import Situation, holds
from tfbuild.plan.flags import resource_flags
from tfbuild.plan.origin import Origin
from tfbuild.plan.platforms import Architecture, System, architecture
from tfbuild.plan.profile import Profile
from tfbuild.plan.recipes import Dependency, Recipe
from tfbuild.plan.remote import Remote
from tfbuild.plan.resources import Resources
from tfbuild.plan.tables import Package

ToolchainKind = Literal["own", "cross", "pinned", "upstream"]


class Answer(msgspec.Struct, frozen=True):
    """What to type at a prompt that holds `asks`, and the profile key that changes it."""

    asks: str
    typed: str
    key: str


class Configure(msgspec.Struct, frozen=True):
    env: dict[str, str]
    prompts: tuple[Answer, ...]


class BazelCall(msgspec.Struct, frozen=True):
    version: str
    flags: tuple[str, ...]
    targets: tuple[str, ...]


class Toolchain(msgspec.Struct, frozen=True, kw_only=True):
    """Which compiler to get, and the image that it runs in."""

    kind: ToolchainKind
    title: str = ""
    compiler: str
    program: str = ""  # Empty where the engine needs no compiler of its own.
    glibc: str = ""  # What it links with. Empty where that is the engine's.
    base: str
    base_glibc: str  # Empty for the user's own image.
    suite: str
    packages: tuple[str, ...]
    python_requirements: tuple[str, ...]
    python_headers: PackageSet | None  # For a cross build that takes them from Debian.
    clang: tuple[str, ...] = ()  # Upstream's version, as conda-forge's packages.

    def of_engine(self) -> "Toolchain":
        """The part that the engine must have. Clang takes its C++ library from GCC."""
        return msgspec.structs.replace(self, compiler="gcc", program="gcc") if self.clang else self


class Plan(msgspec.Struct, frozen=True, kw_only=True):
    recipe: Recipe
    package: Package
    toolchain: Toolchain
    system: System | None  # None is the build machine's own.
    tensorflow: str
    python: str  # As asked for.
    abi3: str | None  # The oldest Python, of a wheel that serves every later one too.
    verified_on: tuple[str, ...]
    oldest_python: str  # That this release has wheels for.
    numpy: str
    wheel_name: str
    local_version: str
    flex: tuple[str, ...]  # TensorFlow's operators to link in.
    profile: Profile
    source: Origin
    configure: Configure
    bazel: BazelCall  # With only the flags that decide what is built.
    resources: Resources
    remote: Remote
    situation: Situation
    warnings: tuple[str, ...]
    unproven: tuple[str, ...]  # The warnings which say that this recipe was never compiled.
    dev_number: int | None = None  # For a night's build of a moving branch.
    serial: int | None = None  # For a night's build that replaces another of its version.

    @property
    def all_flags(self) -> tuple[str, ...]:
        """Bazel's, with the caps on jobs, cores and memory."""
        caps = resource_flags(self.resources, self.situation, self.remote.jobs)
        return (*caps, *self.bazel.flags)

    @property
    def compiled_with(self) -> str:
        """The Python that decides the result's bytes."""
        return self.situation.python

    @property
    def pythons(self) -> str:
        """Those that the result serves, such as 3.9 or 3.10+."""
        return f"{self.abi3}+" if self.abi3 else self.python

    @property
    def jobs(self) -> int:
        return self.remote.jobs or self.resources.jobs

    @property
    def arch(self) -> Architecture:
        return architecture(self.profile.arch)

    @property
    def dependencies(self) -> list[Dependency]:
        return [row for row in self.recipe.dependencies if holds(row.when, self.situation)]

    @property
    def own_files(self) -> dict[str, Path]:
        """The recipe's files by their places in the tree, for both staging and the lock."""
        components = self.recipe.components_for(self.situation)
        return {place: file for row in components for place, file in row.files().items()}
