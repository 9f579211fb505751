"""Read a matrix file into entries whose values have the right shapes."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tfbuild.base.errors import InputError, suggest
from tfbuild.base.toml_files import check_format, read_toml
from tfbuild.nightly.wording import in_matrix_words

FORMAT = 1
AXES = ("profiles", "package", "tf", "python")  # A list makes a build of each.
LISTS = ("set", "patch", "tune", "flex")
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
_KEYS = (*AXES, *LISTS, *SINGLE)
_SYNONYMS = {"profile": "profiles", "patches": "patch"}
_EXAMPLE = 'profiles = ["avx2"]'


@dataclass(frozen=True)
class Entry:
    """One [[build]]. Every value is a list of texts."""

    file: Path
    number: int
    values: dict[str, list[str]]

    def mistake(self, key: str, cause: str, remedy: str) -> InputError:
        place = f"In {self.file}, [[build]] entry {self.number}, key `{key}`"
        return InputError(f"{place}: {in_matrix_words(cause)}", in_matrix_words(remedy))


def read_matrix(path: Path) -> list[Entry]:
    # Kept as written, or python = 3.10 would mean 3.1.
    document = read_toml(path, "matrix", _EXAMPLE, parse_float=str)
    check_format(path, "matrix", document.pop("format", FORMAT), FORMAT)
    tables = document.pop("build", [])
    for key in document:
        remedy = "Move it below a [[build]] line." if key in _KEYS else suggest(key, ["build"])
        raise InputError(f"In {path}, `{key}` stands outside any [[build]].", remedy)
    tables = [tables] if isinstance(tables, dict) else tables
    if not (isinstance(tables, list) and tables and all(isinstance(row, dict) for row in tables)):
        raise InputError(
            f"{path} has no [[build]] entry.", f"Write [[build]], and then {_EXAMPLE}."
        )
    return [_entry(Entry(path, number, {}), table) for number, table in enumerate(tables, 1)]


def _entry(entry: Entry, table: dict[str, Any]) -> Entry:
    for written, value in table.items():
        key = _SYNONYMS.get(written, written.replace("_", "-"))
        if key not in _KEYS:
            raise entry.mistake(written, "There is no such key.", suggest(written, _KEYS))
        if key in entry.values:
            raise entry.mistake(written, f"It repeats `{key}`.", "Keep one of the two.")
        if key == "set" and isinstance(value, dict):
            value = _settings(value)
        values = value if isinstance(value, list) else [value]
        if key in SINGLE and len(values) != 1:
            raise entry.mistake(written, "It takes one value.", "Write a [[build]] for each.")
        if key in AXES and not values:
            raise entry.mistake(written, "The list is empty.", "Put a value in it.")
        if any(type(one) not in (str, int) for one in values):
            raise entry.mistake(written, "A value is not text or a number.", "Put it in quotes.")
        texts = [str(one).strip() for one in values]
        if not all(text and text.isprintable() for text in texts):
            cause = "A value is empty, or has an invisible character."
            raise entry.mistake(written, cause, "Type it again.")
        entry.values[key] = texts if key in LISTS else list(dict.fromkeys(texts))
    if "profiles" not in entry.values:
        raise entry.mistake("profiles", "It is missing.", f"Add {_EXAMPLE}.")
    return entry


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
