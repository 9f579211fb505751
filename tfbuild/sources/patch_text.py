"""Find the parts of a patch that `git apply` would skip, or put in the wrong place."""

import re
from collections.abc import Iterator

_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+\d+(?:,(\d+))? @@")
_AGAIN = "Make it again with `git diff`, or `diff -ruN`, and do not edit or indent it."
_SKIPPED = (
    (re.compile(r"Only in .+: "), "names a file without its contents"),
    (re.compile(r"(Binary files|Files|Symbolic links) .+ differ$"), "leaves out a file's change"),
    (re.compile(r"[\s>]+(@@ -\d|diff --git )"), "is indented"),
    (re.compile(r"\*{15}$|\d+(,\d+)?[acd]\d+(,\d+)?$"), "is not in the unified format"),
)
_CHANGE = re.compile(r"(?!--- |-- ?$)[+-]")


def flaws(text: str) -> Iterator[tuple[str, str]]:
    """Each one's cause and remedy."""
    old = new = 0  # The lines that the hunk has still to give.
    start, ended, is_anchored = 0, -1, True
    for number, line in enumerate(text.replace("\r\n", "\n").split("\n"), 1):
        if old > 0 or new > 0:
            old -= not line.startswith(("+", "\\"))
            new -= not line.startswith(("-", "\\"))
            is_anchored |= not line.startswith(("+", "-", "\\"))
            ended = number
            if old <= 0 and new <= 0 and not is_anchored:
                yield f"the hunk at line {start} has no context", "Make it again without -U0."
        elif hunk := _HUNK.match(line):
            old, new = (int(count or 1) for count in hunk.groups()[1:])
            # With no context, git takes a hunk from the first line for the whole file.
            start, is_anchored = number, int(hunk[1]) <= bool(old)
        elif number == ended + 1 and _CHANGE.match(line):
            yield f"line {number} is past the end that its hunk states", _AGAIN
        else:
            whys = (why for pattern, why in _SKIPPED if pattern.match(line))
            yield from ((f"line {number} {why}", _AGAIN) for why in whys)
