"""Recipes: each is one way to build packages from one kind of source, in a folder of its own."""

from pathlib import Path
from typing import Any

import msgspec

from tfbuild.plan.conditions import FlagRow, Rule, Situation, When, holding, holds
from tfbuild.plan.tables import Package

VENDOR = "tfbuild_vendor"  # The folder of the source tree that takes a recipe's own files.


class Pin(msgspec.Struct, forbid_unknown_fields=True, frozen=True, kw_only=True):
    """A file with its hashes, from `url`, or else PyPI for a wheel and Debian for the rest."""

    file: str
    sha256: dict[str, str]
    sha1: dict[str, str] = {}  # Debian's snapshot archive knows a file by this.
    package: str = ""  # The source package, in whose folder of the archive it is.
    url: str = ""

    def kind_for(self, arch: str) -> str:
        """The key of its hashes: `source`, `all` or the architecture."""
        return next((kind for kind in ("source", "all") if kind in self.sha256), arch)

    def hash_for(self, arch: str) -> str:
        return self.sha256[self.kind_for(arch)]


class Dependency(Pin, frozen=True, kw_only=True):
    repository: str
    when: When = {}
    title: str = ""  # In the SBOM and licences, where `package` is empty or is taken.
    strip: str = ""
    files: dict[str, str] = {}
    patches: tuple[str, ...] = ()
    script: str = ""
    license: str = ""
    license_file: str = ""


class Placeholder(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    repository: str
    macros: dict[str, list[str]]
    forward: list[str] = []
    when: When = {}


class PatchRow(Rule, frozen=True):
    files: tuple[str, ...]


class EarlyRow(Rule, frozen=True):
    compile: tuple[str, ...] = ()
    link: tuple[str, ...] = ()


class NeedRow(Rule, frozen=True):
    name: str
    test: str
    package: str
    mentioned_in: tuple[str, ...] = ()


class Objection(Rule, frozen=True):
    instead: str = ""
    feature: str = ""


class Component(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    """A folder of rules and files that a recipe takes in. The recipe's own folder is one too."""

    name: str
    when: When = {}
    folder: str = ""

    def files(self) -> dict[str, Path]:
        """Its files for Bazel, by their places in the source tree."""
        places = {"bazel": f"{VENDOR}/{self.name}", "src": f"{VENDOR}/src"}
        return {
            f"{place}/{file.relative_to(Path(self.folder, name))}": file
            for name, place in places.items()
            for file in sorted(Path(self.folder, name).rglob("*"))
            if file.is_file()
        }


class Recipe(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    name: str = ""
    revision: int = 1
    packages: tuple[str, ...] = ()
    components: tuple[Component, ...] = ()
    source: str = ""
    default: bool = False
    pinned_compiler: bool = False
    pinned_family: str = ""
    flex: bool = False
    custom_operators: tuple[str, ...] = ()
    release: dict[str, Any] = {}
    package: dict[str, Any] = {}
    tensorflow: Pin | None = None
    python_files: Pin | None = None
    dependencies: tuple[Dependency, ...] = ()
    placeholders: tuple[Placeholder, ...] = ()
    patches: tuple[PatchRow, ...] = ()
    flags: tuple[FlagRow, ...] = ()
    early: tuple[EarlyRow, ...] = ()
    needs: tuple[NeedRow, ...] = ()
    refusals: tuple[Objection, ...] = ()
    omissions: tuple[Objection, ...] = ()
    warnings: tuple[Rule, ...] = ()

    @property
    def vendored(self) -> bool:
        """Whether tfbuild lays every dependency in the tree, so that Bazel downloads nothing."""
        return bool(self.dependencies)

    @property
    def pins(self) -> list[Pin]:
        return [*filter(None, (self.tensorflow, self.python_files)), *self.dependencies]

    def adapted(self, package: Package) -> Package:
        """The package's row, with this recipe's own targets, requirements and code."""
        return msgspec.convert(msgspec.structs.asdict(package) | self.package, Package)

    def components_for(self, situation: Situation) -> list[Component]:
        return [row for row in self.components if holds(row.when, situation)]

    def file(self, name: str) -> Path:
        """The file of that name, in the last component that has one."""
        places = (Path(row.folder, name) for row in reversed(self.components))
        return next(place for place in places if place.exists())

    def patch_files(self, situation: Situation) -> list[Path]:
        return [Path(file) for row in holding(self.patches, situation) for file in row.files]
