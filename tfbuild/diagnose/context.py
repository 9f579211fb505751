"""Tell a line that reports a failure from one that only mentions it."""

import re

from tfbuild.diagnose.block import Block, Line, squash
from tfbuild.diagnose.table import Rule

# A command as the shell or tfbuild echoes it, or source code as GCC, Clang or IPython quote it.
_QUOTATION = re.compile(rb"\s+\d+ \| |\s*(?:\$ |\++ |-+> \d+ |Step \d+/\d+ : |raise |except )")
_SEVERITY = re.compile(
    r"(?P<mild>warning ?:|warn:|note:|debug:|警告|: w |^w: |^w\d{4} )|error|fatal|エラー".encode()
)
# On one endless line, a warning further back than this is another message.
_MESSAGE_BYTES = 400


def is_report(block: Block, position: int, rule: Rule, anchor: bytes) -> bool:
    """Whether the line in which `anchor` matched, at `position`, is evidence for the rule."""
    line = block.line_at(position)
    if len(line.before) < _MESSAGE_BYTES and _QUOTATION.match(line.before):
        return False
    if not rule.sign.even_in_warnings and _is_warning(line):
        return False
    if rule.sign.ends_line and not _ends_with(line, anchor):
        return False
    whole = squash(line.before + line.after)
    if _holds(whole, rule.unless) or (rule.needs and not _holds(whole, rule.needs)):
        return False
    return not rule.near or _holds(squash(block.around(line)), rule.near)


def _holds(text: bytes, phrases: list[bytes]) -> bool:
    return any(phrase in text for phrase in phrases)


def _is_warning(line: Line) -> bool:
    """A message's first marker gives its severity, as in "WARNING: ... failed: error: 404"."""
    marker = _SEVERITY.search(line.before[-_MESSAGE_BYTES:].lower())
    return bool(marker and marker["mild"])


def _ends_with(line: Line, anchor: bytes) -> bool:
    return squash(line.after) == anchor
