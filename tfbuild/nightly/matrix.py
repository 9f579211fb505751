"""Read a matrix file into entries whose values have the right shapes."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, product
from pathlib import Path
from typing import Any

from tfbuild.base.errors import InputError, suggest
from tfbuild.base.toml_files import check_format, read_toml
from tfbuild.nightly.wording import in_matrix_words

FORMAT = 1
MAX_BUILDS = 1000
MAX_EXCLUSIONS = 100
AXES = ("profiles", "package", "tf", "python")  # A list makes a build of each.
LISTS = ("set", "patch", "tune", "flex", "models", "provides")
SINGLE = (
    "source",
    "jobs",
    "cpus",
    "memory",
    "engine",
    "image",
    "remote-cache",
    "remote-executor",
    "out",
)
_KEYS = (*AXES, *LISTS, *SINGLE, "exclude")
_TABLES = ("build", "defaults", "exclude")
_SYNONYMS = {"profile": "profiles", "patches": "patch", "model": "models"}
_EXAMPLE = 'profiles = ["avx2"]'

Values = dict[str, list[str]]


@dataclass(frozen=True, eq=False)
class Table:
    """One table of the file. Every value is a list of texts."""

    file: Path
    title: str
    values: Values = field(default_factory=dict)
    exclusions: list["Table"] = field(default_factory=list)

    def mistake(self, key: str, cause: str, remedy: str) -> InputError:
        place = f"In {self.file}, {self.title}, key `{key}`"
        return InputError(f"{place}: {in_matrix_words(cause)}", in_matrix_words(remedy))

    def matches(self, build: Values) -> bool:
        return all(set(build.get(key, ())) & set(texts) for key, texts in self.values.items())


@dataclass(frozen=True)
class Entry:
    """One [[build]], with the [defaults] for the keys that it lacks."""

    number: int
    own: Table
    defaults: Table

    @property
    def values(self) -> Values:
        return self.defaults.values | self.own.values

    @property
    def exclusions(self) -> list[Table]:
        return [*self.defaults.exclusions, *self.own.exclusions]

    def combinations(self) -> Iterator[Values]:
        """Each has one value on every axis. Exclusions are not yet taken out."""
        values = self.values
        axes = [key for key in AXES if key in values]
        for choice in product(*(values[key] for key in axes)):
            yield values | {key: [text] for key, text in zip(axes, choice, strict=True)}

    def builds(self) -> Iterator[Values]:
        for build in self.combinations():
            if not any(exclusion.matches(build) for exclusion in self.exclusions):
                yield build

    def mistake(self, key: str, cause: str, remedy: str) -> InputError:
        is_inherited = key in self.defaults.values and key not in self.own.values
        title = f"[defaults] for entry {self.number}" if is_inherited else self.own.title
        return Table(self.own.file, title).mistake(key, cause, remedy)


def read_matrix(path: Path) -> list[Entry]:
    # Kept as written, or python = 3.10 would mean 3.1.
    document = read_toml(path, "matrix", _EXAMPLE, parse_float=str)
    check_format(path, "matrix", document.pop("format", FORMAT), FORMAT)
    for key in sorted(document.keys() - _TABLES):
        remedy = "Move it below [[build]] or [defaults]." if key in _KEYS else suggest(key, _TABLES)
        raise InputError(f"In {path}, `{key}` stands outside any [[build]].", remedy)
    if not (builds := _tables(document.get("build"))):
        raise InputError(
            f"{path} has no [[build]] entry.", f"Write [[build]], and then {_EXAMPLE}."
        )
    if len(shared := _tables(document.get("defaults", {}))) != 1:
        raise InputError(f"In {path}, `defaults` is not one table.", "Write [defaults], once.")
    defaults = _read(Table(path, "[defaults]"), shared[0], _KEYS)
    defaults.exclusions.extend(_exclusions(Table(path, "the top"), document.get("exclude", [])))
    entries = [
        Entry(number, _read(Table(path, f"[[build]] entry {number}"), table, _KEYS), defaults)
        for number, table in enumerate(builds, 1)
    ]
    _check_builds(path, entries)
    return entries


def _tables(value: object) -> list[dict[str, Any]]:
    """None of them, unless the value is a table or a list of tables."""
    listed: list[Any] = value if isinstance(value, list) else [value]
    return listed if all(isinstance(row, dict) for row in listed) else []


def _read(table: Table, written_values: dict[str, Any], keys: Sequence[str]) -> Table:
    for written, value in written_values.items():
        key = _SYNONYMS.get(written, written.replace("_", "-"))
        if key not in keys:
            raise table.mistake(written, "There is no such key.", suggest(written, keys))
        if key in table.values:
            raise table.mistake(written, f"It repeats `{key}`.", "Keep one of the two.")
        if key == "exclude":
            table.exclusions.extend(_exclusions(table, value))
        else:
            table.values[key] = _texts(table, written, key, value)
    return table


def _texts(table: Table, written: str, key: str, value: object) -> list[str]:
    if key == "set" and isinstance(value, dict):
        value = _settings(value)
    values = value if isinstance(value, list) else [value]
    if key in SINGLE and len(values) != 1:
        raise table.mistake(written, "It takes one value.", "Write a [[build]] for each.")
    if key in AXES and not values:
        raise table.mistake(written, "The list is empty.", "Put a value in it.")
    if any(type(one) not in (str, int) for one in values):
        raise table.mistake(written, "A value is not text or a number.", "Put it in quotes.")
    texts = [str(one).strip() for one in values]
    if not all(text and text.isprintable() for text in texts):
        cause = "A value is empty, or has an invisible character."
        raise table.mistake(written, cause, "Type it again.")
    return texts if key in LISTS else list(dict.fromkeys(texts))


def _exclusions(owner: Table, value: object) -> list[Table]:
    rows = _tables(value)
    if value != [] and not (rows and all(rows)):
        remedy = 'Write exclude = [{ profile = "rpi3", python = "3.13" }].'
        raise owner.mistake("exclude", "It takes tables of the values to leave out.", remedy)
    if len(rows) > MAX_EXCLUSIONS:
        cause = f"It has more tables than the limit of {MAX_EXCLUSIONS}."
        raise owner.mistake("exclude", cause, "Give each a list of values.")
    return [
        _read(Table(owner.file, f"exclusion {number} of {owner.title}"), row, AXES)
        for number, row in enumerate(rows, 1)
    ]


def _check_builds(path: Path, entries: list[Entry]) -> None:
    for entry in entries:
        if "profiles" not in entry.values:
            raise entry.mistake("profiles", "It is missing.", f"Add {_EXAMPLE}.")
    every = ((entry, build) for entry in entries for build in entry.combinations())
    if len(builds := list(islice(every, MAX_BUILDS + 1))) > MAX_BUILDS:
        raise InputError(
            f"{path} makes more builds than the limit of {MAX_BUILDS:,}.", "Split the matrix."
        )
    used = {one for entry, build in builds for one in entry.exclusions if one.matches(build)}
    for idle in (one for entry in entries for one in entry.exclusions if one not in used):
        remedy = "Spell each value as an entry or [defaults] does, or remove it."
        raise idle.mistake(next(iter(idle.values)), "It leaves out no build.", remedy)
    if not any(build for entry in entries for build in entry.builds()):
        raise InputError(f"In {path}, `exclude` leaves out every build.", "Remove some of it.")


def _settings(table: dict[str, Any], prefix: str = "") -> list[str]:
    """A table, as the KEY=VALUE that --set takes."""
    settings = []
    for key, value in table.items():
        if isinstance(value, dict):
            settings += _settings(value, f"{prefix}{key}.")
        elif isinstance(value, str):
            settings.append(f"{prefix}{key}={value}")
        else:
            # ./configure reads only 0 and 1.
            value = int(value) if prefix and isinstance(value, bool) else value
            settings.append(f"{prefix}{key}={json.dumps(value, default=str, ensure_ascii=False)}")
    return settings
