"""Recipes: each is one way to build packages from one kind of source, in a folder of its own."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from tfbuild.base import assets
from tfbuild.base.errors import InputError
from tfbuild.plan.conditions import FlagRow, Rule, Situation, When, holding

_SHARED_RULES = ("flags", "refusals", "early")  # The tables whose rows every recipe has.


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


class Recipe(msgspec.Struct, forbid_unknown_fields=True, frozen=True):
    name: str
    packages: tuple[str, ...]
    source: str = ""
    default: bool = False
    pinned_compiler: bool = False
    actions: int = 0
    flex: bool = False
    custom_operators: tuple[str, ...] = ()
    release: dict[str, Any] = {}
    tensorflow: Pin | None = None
    dependencies: tuple[Dependency, ...] = ()
    placeholders: tuple[Placeholder, ...] = ()
    patches: tuple[PatchRow, ...] = ()
    flags: tuple[FlagRow, ...] = ()
    early: tuple[EarlyRow, ...] = ()
    needs: tuple[NeedRow, ...] = ()
    refusals: tuple[Objection, ...] = ()
    omissions: tuple[Objection, ...] = ()
    warnings: tuple[Rule, ...] = ()
    unproven: tuple[Rule, ...] = ()

    @property
    def folder(self) -> Path:
        return assets.folder("recipes") / self.name

    @property
    def vendored(self) -> bool:
        """Whether tfbuild lays every dependency in the tree, so that Bazel downloads nothing."""
        return bool(self.dependencies)

    def patch_files(self, situation: Situation) -> list[Path]:
        rows = holding(self.patches, situation)
        return [self.folder / "patches" / name for row in rows for name in row.files]


@cache
def recipes() -> dict[str, Recipe]:
    found = {}
    for file in sorted(assets.folder("recipes").glob("*/recipe.toml")):
        fields = tomllib.loads(file.read_text("utf-8"))
        fields["name"] = file.parent.name
        for table in _SHARED_RULES:
            for kind, rows in assets.table(table, dict[str, list[object]]).items():
                fields[kind] = rows + fields.get(kind, [])
        found[file.parent.name] = msgspec.convert(fields, Recipe)
    return found


def named_by(source: str | None) -> Recipe | None:
    """The recipe that this --source names, such as `debian`."""
    return next((row for row in recipes().values() if source and row.source == source), None)


def choose_recipe(package: str, source: str | None, ref: str | None) -> Recipe:
    """The one that --source names, else the default if no source is asked for, else upstream's."""
    able = [row for row in recipes().values() if package in row.packages]
    defaults = [row for row in able if row.default and source is None and ref is None]
    for recipe in (named_by(source), *defaults, *(row for row in able if not row.source)):
        if recipe:
            return recipe
    raise InputError(
        f"No recipe builds {package} from this source.", "Leave out --tf and --source."
    )
