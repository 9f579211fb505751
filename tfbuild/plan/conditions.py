"""The `when` of a row in a data table."""

from collections.abc import Iterable
from typing import TypeVar

import msgspec
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import Version


class Situation(msgspec.Struct, frozen=True, kw_only=True):
    """What is being built, in the words that a `when` may test."""

    tensorflow: str
    bazel: str
    python: str  # The one that it is compiled with.
    package: str
    packaging: str
    arch: str
    compiler: str
    mkl: bool
    cuda: bool
    cross: bool
    pinned: bool  # tfbuild brings the compiler, for the build tools too.
    crosstool: bool  # tfbuild describes the compiler to Bazel, as it does a pinned or a cross one.
    imports: bool  # The result is a Python package.
    vendored: bool  # The recipe lays every dependency in the tree.
    sse4_2: bool
    native_without_avx512: bool
    avx512: bool
    openmp: bool  # oneDNN runs on OpenMP's threads, and not on TensorFlow's.
    pywrap: bool  # The Python modules are stubs beside one common library.
    downloads_compiler: bool  # The tree brings its own Clang, unless it is told not to.
    candidate: bool  # A release candidate.
    gpu_beyond_clang: bool
    abi3: bool = False  # The wheel keeps to Python's stable ABI.
    flex: bool = False  # TensorFlow's own operators are linked in.


# A boolean must be equal, a list must hold the value, and a string is a version range.
When = dict[str, bool | str | list[str]]


class Rule(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A row that applies in some situations, with its reason."""

    why: str
    when: When = {}


class FlagRow(Rule, frozen=True):
    flags: tuple[str, ...]


AnyRule = TypeVar("AnyRule", bound=Rule)


def in_range(version: str, versions: str) -> bool:
    """A release candidate counts as the release that it leads to."""
    return SpecifierSet(versions).contains(Version(version).base_version)


def holds(when: When, situation: Situation) -> bool:
    for key, wanted in when.items():
        value = getattr(situation, key)
        if isinstance(wanted, str):
            met = in_range(value, wanted)
        else:
            met = value in wanted if isinstance(wanted, list) else value == wanted
        if not met:
            return False
    return True


def fault_in(when: When, choices: dict[str, set[str]]) -> str | None:
    """What is wrong with a `when`. `choices` has the values of the keys that are no versions."""
    kinds = {field.name: field.type for field in msgspec.structs.fields(Situation)}
    for key, wanted in when.items():
        if key not in kinds:
            return f"`{key}` is not a key"
        if kinds[key] is bool:
            if not isinstance(wanted, bool):
                return f"`{key}` takes true or false"
        elif key in choices:
            if not (isinstance(wanted, list) and set(wanted) <= choices[key]):
                return f"`{key}` takes a list from {', '.join(sorted(choices[key]))}"
        elif not _is_versions(wanted):
            return f'`{key}` takes a range such as ">=2.14", or a list of versions'
    return None


def _is_versions(wanted: bool | str | list[str]) -> bool:
    ranges = [f"=={one}" for one in wanted] if isinstance(wanted, list) else [str(wanted)]
    try:
        return all(map(SpecifierSet, ranges))
    except InvalidSpecifier:
        return False


def holding(rows: Iterable[AnyRule], situation: Situation) -> list[AnyRule]:
    return [row for row in rows if holds(row.when, situation)]


def flags_of(rows: Iterable[FlagRow], situation: Situation, **values: object) -> list[str]:
    return [flag.format(**values) for row in holding(rows, situation) for flag in row.flags]
