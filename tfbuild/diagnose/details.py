"""What the text around a failing line adds: the rest of its message, and which fix suits."""

import re
from itertools import islice

from tfbuild.diagnose.block import Block, Line, shown, squash
from tfbuild.diagnose.table import Rule, squashed

_MESSAGE_LINES = 8
_HEADING = re.compile(
    r"(?<!call last\)):$|terminate called after|FATAL EXCEPTION|No solution found when"
    r"|Exception encountered when calling|Could not solve for environment"
)
# CMake names the place in its heading, and uv wraps the package's name away from the complaint.
_TELLING_HEADING = re.compile(r"CMake Error.*:$|No solution found when")
# TensorFlow ends a graph's error with the node, on the line after the message.
_NODE = re.compile(r"\[\[.*\]\] \[Op:")
# What Docker, a CI service or BitBake puts before every line.
_PREFIX = re.compile(rb"^(?:(?:#\d+ )?\d+\.\d+|\d{4}-[\d-]+T[\d:.]+Z|\|)(?: |$)")


def heading_of(block: Block, line: Line) -> Line:
    """The line at which this line's message begins, where that tells more. Or else the line."""
    if _NODE.match(line.text):
        return next((earlier for earlier in block.lines_before(line) if earlier.text), line)
    if not _is_indented(line):
        return line
    for earlier in islice(block.lines_before(line), _MESSAGE_LINES):
        if _TELLING_HEADING.search(earlier.text):
            return earlier
        if not _is_indented(earlier):
            break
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
