"""What the text around a failing line adds: the rest of its message, and which fix suits."""

import re
from itertools import islice

from tfbuild.diagnose.block import Block, Line, shown, squash
from tfbuild.diagnose.table import Rule, squashed

_MESSAGE_LINES = 8
_HEADING = re.compile(r"(?<!call last\)):$|terminate called after|FATAL EXCEPTION")
_CMAKE_HEADING = re.compile(r"CMake Error.*:$")
# What Docker, a CI service or BitBake puts before every line.
_PREFIX = re.compile(rb"^(?:(?:#\d+ )?\d+\.\d+|\d{4}-[\d-]+T[\d:.]+Z|\|)(?: |$)")


def heading_of(block: Block, line: Line) -> Line:
    """The "CMake Error" that this line is part of, since that names the place. Or else the line."""
    if not _is_indented(line):
        return line
    for earlier in islice(block.lines_before(line), _MESSAGE_LINES):
        if not _is_indented(earlier):
            return earlier if _CMAKE_HEADING.search(earlier.text) else line
    return line


def _is_indented(line: Line) -> bool:
    return not _PREFIX.sub(b"", line.before + line.after)[:1].strip()


def message_after(block: Block, line: Line) -> str:
    """The indented text under a heading such as "CMake Error at FILE (COMMAND):"."""
    if not _HEADING.search(line.text):
        return ""
    parts: list[str] = []
    for following in block.lines_after(line):
        text = _PREFIX.sub(b"", following)
        # Pasting may lose the indent, so the first line counts without one.
        if parts and text[:1].strip():
            break
        if text.strip():
            parts.append(shown(text))
    return " ".join(parts[:_MESSAGE_LINES])


def fix_for(rule: Rule, own_text: str, nearby: bytes) -> str:
    own, near = squash(own_text.encode()), squash(nearby)
    for variant in rule.family.variants:
        if _names(own, variant.line) and _names(near, variant.near):
            return variant.fix
    return rule.sign.fix or rule.family.fix


def _names(text: bytes, phrases: list[str]) -> bool:
    return not phrases or any(phrase in text for phrase in squashed(phrases))
