"""Read the recipes that ship with tfbuild, join each with its components, and choose one."""

import tomllib
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any

import msgspec

from tfbuild.base import assets
from tfbuild.base.errors import InputError
from tfbuild.plan import tables
from tfbuild.plan.conditions import fault_in
from tfbuild.plan.platforms import platforms
from tfbuild.plan.recipes import VENDOR, Recipe

_SHARED_RULES = ("flags", "refusals", "early")  # The tables whose rows every recipe has.
_REMEDY = "docs/internals/development.md explains the keys."

Fields = dict[str, Any]


@cache
def recipes() -> dict[str, Recipe]:
    files = sorted(assets.folder("recipes").glob("*/recipe.toml"))
    return {file.parent.name: read_recipe(file) for file in files}


def read_recipe(file: Path) -> Recipe:
    """Rows add up, in the order of the components. Of other values, the last one stands."""
    own, name = dict(_checked(file)), file.parent.name
    joined: Fields = {}
    for table in _SHARED_RULES:
        _add(joined, _checked(assets.folder("data") / f"{table}.toml"))
    components = []
    for row in own.pop("components", []):
        folder = file.parents[1] / "components" / row["name"]
        if not (folder / "component.toml").is_file():
            raise InputError(f"{file}: there is no component {row['name']!r}.", _REMEDY)
        components.append(row | {"folder": str(folder)})
        _add(joined, _placed(_checked(folder / "component.toml"), components[-1]))
    components.append({"name": name, "folder": str(file.parent)})
    _add(joined, _placed(own, components[-1]))
    return msgspec.convert(joined | {"name": name, "components": components}, Recipe)


@cache  # Recipes share files, so callers must not change the result.
def _checked(file: Path) -> Fields:
    try:
        fields = tomllib.loads(file.read_text("utf-8"))
        msgspec.convert(fields, Recipe)
    except (tomllib.TOMLDecodeError, msgspec.ValidationError) as error:
        raise InputError(f"{file}: {error}.", _REMEDY) from None
    choices = {
        "package": set(tables.packages()),
        "packaging": {way for row in tables.packages().values() for way in row.targets},
        "arch": set(platforms().architectures),
        "compiler": {"gcc", "clang"},
    }
    for key, row in _rows(fields):
        if fault := fault_in(row.get("when", {}), choices):
            raise InputError(f"{file}: in a `when` of `{key}`, {fault}.", _REMEDY)
    if unknown := set(fields.get("packages", ())) - choices["package"]:
        raise InputError(f"{file}: `packages` names {min(unknown)!r}, which is none.", _REMEDY)
    return fields


def _rows(fields: Fields) -> list[tuple[str, Fields]]:
    lists = ((key, rows) for key, rows in fields.items() if isinstance(rows, list))
    return [(key, row) for key, rows in lists for row in rows if isinstance(row, dict)]


def _placed(fields: Fields, component: Fields) -> Fields:
    """Give each row its component's condition, and each file's name its component's place."""
    fields, package = deepcopy(fields), f"//{VENDOR}/{component['name']}:"
    for key, row in _rows(fields):
        row["when"] = component.get("when", {}) | row.get("when", {})
        if key == "patches":
            row["files"] = [f"{component['folder']}/patches/{name}" for name in row["files"]]
        if key == "dependencies":
            row["patches"] = [package + name for name in row.get("patches", ())]
            row["script"] = package + row["script"] if "script" in row else ""
    return fields


def _add(joined: Fields, fields: Fields) -> None:
    for key, value in fields.items():
        if isinstance(value, list):
            value = joined.get(key, []) + value
        elif key == "release":
            value = joined.get(key, {}) | value
        joined[key] = value


def named_by(source: str | None) -> list[Recipe]:
    """The recipes whose own source this --source names, such as `debian`."""
    return [row for row in recipes().values() if source and row.source == source]


def choose_recipe(package: str, source: str | None, ref: str | None) -> Recipe:
    """By the source that is named, else the default if none is asked for, else upstream's."""
    able = [row for row in recipes().values() if package in row.packages]
    if named := named_by(source):
        if fitting := [row for row in named if row in able]:
            return fitting[0]
        raise InputError(
            f"The {source} source cannot build {package}.",
            f"Use --package {named[0].packages[0]}, or leave out --source.",
        )
    defaults = [row for row in able if row.default and source is None and ref is None]
    for recipe in (*defaults, *(row for row in able if not row.source)):
        return recipe
    raise InputError(
        f"tfbuild builds {package} only from Debian's source.", "Leave out --tf and --source."
    )
