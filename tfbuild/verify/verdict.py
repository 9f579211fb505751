"""The answer."""

from typing import Literal

import msgspec

_WORST_FIRST = ("fails", "unproven", "runs")


class Verdict(msgspec.Struct, frozen=True):
    verdict: Literal["runs", "fails", "unproven"]
    reasons: list[str]

    def and_also(self, other: "Verdict") -> "Verdict":
        worst = min(self.verdict, other.verdict, key=_WORST_FIRST.index)
        return Verdict(worst, self.reasons + other.reasons)


class UnprovenError(Exception):
    """The wheel cannot be tried, through no fault of its own. The message says why."""
