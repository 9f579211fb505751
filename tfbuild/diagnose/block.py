"""A window on the log: squashed text to search, and the way back to its lines."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from tfbuild.base.redaction import redacted

# Blocks overlap by twice this, so that every match has this much text on each side.
MARGIN = 4096
# Of a longer line, only this much on each side of the match is judged and shown.
_REACH = 1000
_STEP = 512
# Enough for a traceback's last frames, and little of another step's output.
_NEAR = 1500

_LOWER = bytes(range(256)).lower()
# Squashing works on bytes, so typographic quotes and spaces are dropped a byte at a time. That
# also clips some other characters, but in the same way in the log and in the table.
_DROPPED = bytes(range(33)) + "'\"`‘’“”„«»\u00a0".encode()

_ESCAPE = re.compile(rb"\x1b(?:\[[0-9;?]{0,32}[A-Za-z]|\][^\x07\x1b\n]{0,500}(?:\x07|\x1b\\)|\(B)")
# Pasting from a terminal often loses the escape character, or spells it out.
_BARE_RESET = re.compile(rb"\[0{0,2}m")
_BARE_ESCAPE = re.compile(rb"\[(?:[0-9;]{0,32}m|K)")
_SPELLED_ESCAPES = (b"^[[", b"\\x1b[", b"\\033[", b"\\u001b[", b"\xef\xbf\xbd[")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ufeff]")


def squash(text: bytes) -> bytes:
    """Drop case, quotes and white space, so that neither wrapping nor locale hides a phrase."""
    return text.translate(_LOWER, _DROPPED)


def _without_colours(text: bytes) -> bytes:
    if b"\x1b" in text:
        return _ESCAPE.sub(b"", text)
    if not _BARE_RESET.search(text):
        return text
    for spelling in _SPELLED_ESCAPES:
        text = text.replace(spelling, b"[")
    return _BARE_ESCAPE.sub(b"", text)


def shown(text: bytes) -> str:
    return redacted(_CONTROL.sub("", text.decode(errors="replace"))).strip()


@dataclass(frozen=True)
class Line:
    """A line of the log, divided at the place of a match."""

    before: bytes
    after: bytes
    offset: int

    @property
    def text(self) -> str:
        return shown(self.before + self.after)


class Block:
    """Matches that begin in `squashed[start:end]` are this block's; the rest is margin."""

    def __init__(self, text: bytes, own_start: int, own_end: int, first_line: int) -> None:
        self._text = text
        self._first_line = first_line
        self.is_last = own_end == len(text)
        self.squashed = squash(text)
        self.start = len(squash(text[:own_start]))
        self.end = len(self.squashed) - len(squash(text[own_end:]))

    def line_at(self, position: int) -> Line:
        """The line that holds this position of the squashed text."""
        return self._line_around(self._offset_of(position))

    def lines_before(self, line: Line) -> Iterator[Line]:
        """The lines that come closely before, nearest first."""
        limit = max(0, line.offset - _NEAR)
        end = self._text.rfind(b"\n", limit, line.offset)
        while end > 0:
            yield self._line_around(end - self._text.endswith(b"\r", 0, end))
            end = self._text.rfind(b"\n", limit, end)

    def _line_around(self, offset: int) -> Line:
        before = self._text[max(0, offset - _REACH) : offset]
        after = self._text[offset : offset + _REACH]
        # A carriage return starts a new line on the screen, though not in the count.
        before = before.rpartition(b"\n")[2].rpartition(b"\r")[2]
        after = after.partition(b"\n")[0].partition(b"\r")[0]
        return Line(before, after, offset)

    def lines_after(self, line: Line) -> list[bytes]:
        """The whole lines that follow closely."""
        end = line.offset + _NEAR
        lines = self._text[line.offset : end].splitlines()[1:]
        return lines if end >= len(self._text) and self.is_last else lines[:-1]

    def around(self, line: Line) -> bytes:
        return self._text[max(0, line.offset - _NEAR) : line.offset + _NEAR]

    def positions(self, pattern: re.Pattern[bytes]) -> Iterator[int]:
        """Where in the squashed text the pattern matches the text as it was written."""
        for match in pattern.finditer(self._text):
            step = match.start() // _STEP
            yield self._squashed_sizes[step] + len(squash(self._text[step * _STEP : match.start()]))

    def number_of(self, line: Line) -> int:
        return self._first_line + self._text.count(b"\n", 0, line.offset)

    def _offset_of(self, position: int) -> int:
        step = bisect_right(self._squashed_sizes, position) - 1
        piece = self._text[step * _STEP : (step + 1) * _STEP]
        kept = position - self._squashed_sizes[step]
        inside = bisect_right(range(_STEP), kept, key=lambda i: len(squash(piece[: i + 1])))
        return step * _STEP + inside

    @cached_property
    def _squashed_sizes(self) -> list[int]:
        """How much squashed text lies before each step of the text."""
        starts = range(0, len(self._text), _STEP)
        return [0, *accumulate(len(squash(self._text[i : i + _STEP])) for i in starts)]


def blocks(chunks: Iterable[bytes]) -> Iterator[Block]:
    """Overlapping blocks whose own parts cover the log exactly once."""
    text, own_start, first_line = b"", 0, 1
    for chunk in chunks:
        text = _without_colours(text + chunk)
        if len(text) > 2 * MARGIN:
            yield Block(text, own_start, len(text) - MARGIN, first_line)
            first_line += text.count(b"\n", 0, -2 * MARGIN)
            text, own_start = text[-2 * MARGIN :], MARGIN
    yield Block(text, own_start, len(text), first_line)
