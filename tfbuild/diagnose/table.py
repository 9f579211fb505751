"""data/diagnoses.toml, loaded and made ready to search."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from typing import Literal

import msgspec

from tfbuild.base import assets
from tfbuild.diagnose.block import squash
from tfbuild.diagnose.phrases import AnchorIndex, Phrase, spellings

# From the most telling to the least. The head of the table says what each means.
Level = Literal["cause", "symptom", "error", "summary", "notice"]


class Sign(msgspec.Struct, forbid_unknown_fields=True):
    """One way in which a cause shows in a log."""

    reason: str
    phrases: list[str] = []
    pattern: str | None = None
    level: Level = "cause"
    needs: list[str] = []
    unless: list[str] = []
    near: list[str] = []
    even_in_warnings: bool = False
    ends_line: bool = False
    fix: str | None = None


class Variant(msgspec.Struct, forbid_unknown_fields=True):
    """A cause's fix for a log that names a certain library, package or platform."""

    fix: str
    line: list[str] = []
    near: list[str] = []


class Family(msgspec.Struct, forbid_unknown_fields=True):
    summary: str
    fix: str
    signs: list[Sign]
    explains: list[str] = []
    variants: list[Variant] = []


class Diagnoses(msgspec.Struct, forbid_unknown_fields=True):
    success: list[str]
    words: dict[str, list[str]]
    causes: dict[str, Family]


@dataclass(frozen=True, eq=False)
class Rule:
    """A sign with its cause. `row` is its place in the table, which breaks ties."""

    row: int
    cause: str
    family: Family
    sign: Sign
    needs: list[bytes]
    unless: list[bytes]
    near: list[bytes]


@dataclass(frozen=True)
class Knowledge:
    index: AnchorIndex
    by_anchor: dict[bytes, list[tuple[Rule, Phrase]]]
    patterns: dict[Rule, re.Pattern[bytes]]
    success: list[bytes]


def table() -> Diagnoses:
    return assets.table("diagnoses", Diagnoses)


def _expand(phrases: list[str]) -> list[str]:
    return [spelling for phrase in phrases for spelling in spellings(phrase, table().words)]


def squashed(phrases: list[str]) -> list[bytes]:
    return [squash(spelling.encode()) for spelling in _expand(phrases)]


@cache
def knowledge() -> Knowledge:
    by_anchor = defaultdict(list)
    patterns = {}
    rows = ((name, family, s) for name, family in table().causes.items() for s in family.signs)
    for row, (cause, family, sign) in enumerate(rows):
        rule = Rule(row, cause, family, sign, *map(squashed, (sign.needs, sign.unless, sign.near)))
        for phrase in map(Phrase, _expand(sign.phrases)):
            by_anchor[phrase.anchor].append((rule, phrase))
        if sign.pattern:
            patterns[rule] = re.compile(sign.pattern.encode())
    success = squashed(table().success)
    return Knowledge(AnchorIndex([*by_anchor, *success]), dict(by_anchor), patterns, success)
