"""Load a profile from its TOML file, the files that it extends, and `--set`."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from tfbuild.base import assets
from tfbuild.base.errors import InputError, suggest
from tfbuild.base.text import as_utf8
from tfbuild.base.toml_files import check_format, parse_toml, read_toml
from tfbuild.plan.platforms import system_name
from tfbuild.plan.profile import Profile, check, refuse_armv6

Layer = dict[str, Any]

FORMAT = 1
MAX_DEPTH = 32
_HERE = Path()
_KEYS = [key for key in Profile.__struct_fields__ if key != "name"]
_TABLES = ("configure", "prompts")
_ADDED_TO = ("copts", "bazel_flags", "targets", "keep")
_LISTS = (*_ADDED_TO, "features", "cuda_compute_capabilities")
_NOT_KEYS = {
    "name": "Remove it: a profile takes its file's name.",
    "extends": "Only a file can extend. Give that profile to --profile.",
    "format": "Only a file has a format.",
    **{option: f"Use the option --{option}." for option in ("package", "python", "source", "tf")},
}
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def builtin_names() -> list[str]:
    return sorted(path.stem for path in assets.folder("profiles").glob("*.toml"))


def load_profile(reference: str, settings: Sequence[str] = (), beside: Path = _HERE) -> Profile:
    """`reference` is a built-in name or a path; each setting is KEY=VALUE."""
    path = _locate(reference, beside)
    merged: Layer = {"name": "".join(filter(str.isprintable, as_utf8(path.stem)))}
    for origin, layer in (*_lineage(path, ()), *map(_setting, settings)):
        merged = _merge(merged, _tidy(layer, origin))
        # Checked layer by layer, so that an error names the file or option at fault.
        profile = _convert(merged, origin)
        check(profile, origin)
    return profile


def _locate(reference: str, beside: Path) -> Path:
    if reference.lower().endswith(".toml") or "/" in reference:
        if "\0" in reference:
            raise InputError(f"{reference!r} is not a path.", "Remove the invisible character.")
        return beside / os.path.expanduser(reference)
    if reference not in builtin_names():
        refuse_armv6(reference)
        remedy = f"{suggest(reference, builtin_names())} Your own is a path ending in .toml."
        raise InputError(f"There is no profile named {reference!r}.", remedy)
    return assets.folder("profiles") / f"{reference}.toml"


def _lineage(path: Path, children: tuple[Path, ...]) -> list[tuple[str, Layer]]:
    """The file's ancestors and then the file."""
    layer = _parse(path)
    chain = (*children, path.resolve())
    if path.resolve() in children or len(chain) > MAX_DEPTH:
        raise InputError(
            f"`extends` runs in a cycle, or more than {MAX_DEPTH} deep: "
            + " -> ".join(step.name for step in chain),
            "Make one of them extend a built-in profile, or nothing.",
        )
    check_format(path, "profile", layer.pop("format", FORMAT), FORMAT)
    parent = layer.pop("extends", None)
    if parent is None:
        return [(str(path), layer)]
    if not isinstance(parent, str) or not parent.isprintable():
        raise InputError(f"In {path}, `extends` is not one name.", 'Write extends = "avx2".')
    return [*_lineage(_locate(parent, path.parent), chain), (str(path), layer)]


def _parse(path: Path) -> Layer:
    layer = read_toml(path, "profile", 'extends = "avx2"')
    if not layer:
        raise InputError(f"The profile {path} is empty.", 'Start it with extends = "avx2".')
    return layer


def _setting(setting: str) -> tuple[str, Layer]:
    origin = f"--set {setting}"
    key, equals, text = (part.strip() for part in setting.partition("="))
    if not equals:
        raise InputError(f"{origin} has no value.", "Write --set KEY=VALUE, as in --set mkl=true.")
    table, dot, name = key.partition(".")
    if dot and table in _TABLES:
        return origin, {table: {name.strip('"'): text}}
    try:
        if key in _LISTS and text.startswith("["):
            return origin, {key: parse_toml(f"list = {text}")["list"]}
        if key in _ADDED_TO:
            return origin, {key: shlex.split(text)}
    except (ValueError, RecursionError) as error:
        raise InputError(f"{origin} is not a list: {error}.", "Close each quote.") from None
    if key in _LISTS:
        return origin, {key: text.replace(",", " ").split()}
    if key in ("mkl", "cuda", "cxx11_abi"):
        return origin, {key: _BOOLEANS.get(text.lower(), text)}
    return origin, {key: text}


def _tidy(layer: Layer, origin: str) -> Layer:
    """Refuse unknown keys, and take numbers and booleans where they can only mean text."""
    for key in layer:
        if key not in _KEYS:
            remedy = _NOT_KEYS.get(key) or suggest(key, [*_KEYS, "extends", "format"])
            raise InputError(f"In {origin}, {key!r} is not a profile key.", remedy)
    for table in _TABLES:
        if isinstance(entries := layer.get(table), dict):
            if stray := [name for name in entries if name in (*_KEYS, "extends")]:
                raise InputError(
                    f"In {origin}, `{stray[0]}` stands inside the [{table}] table.",
                    "Move it above the first line in square brackets.",
                )
            layer[table] = {name: _as_text(value) for name, value in entries.items()}
    if isinstance(system := layer.get("os"), str):
        layer["os"] = system_name(system)
    if "memory" in layer:
        layer["memory"] = _as_text(layer["memory"])
    if isinstance(capabilities := layer.get("cuda_compute_capabilities"), list):
        layer["cuda_compute_capabilities"] = [_as_text(value) for value in capabilities]
    return layer


def _as_text(value: object) -> object:
    if isinstance(value, int):  # A boolean too: ./configure reads only 0 and 1 in every release.
        return str(int(value))
    return str(value) if isinstance(value, float) else value


def _merge(base: Layer, layer: Layer) -> Layer:
    merged = {**base, **layer}
    for key, value in layer.items():
        if key in _ADDED_TO and isinstance(value, list):
            merged[key] = [*base.get(key, []), *value]
        elif key in _TABLES and isinstance(value, dict):
            merged[key] = {**base.get(key, {}), **value}
    # An inherited CPU model stands for the inherited features, and proves nothing about others.
    if layer.keys() & {"features", "arch"} and "emulate" not in layer:
        merged["emulate"] = ""
    return merged


def _convert(merged: Layer, origin: str) -> Profile:
    try:
        return msgspec.convert(merged, Profile, strict=False)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$.")
        key = re.split(r"[`.\[]", place)[0]
        example = {"compiler": '"gcc" or "clang"', "jobs": "4", "cpus": "2"}.get(key)
        example = example or ('["one", "two"]' if key in _LISTS else None)
        raise InputError(
            f"In {origin}, `{key}` has the wrong kind of value: {problem}.",
            f"Write {key} = {example}." if example else "`tfbuild profiles avx2` shows every key.",
        ) from None
