"""From the signs that a log shows to its findings, root cause first."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import get_args

from tfbuild.diagnose.report import Finding
from tfbuild.diagnose.table import Level, Rule

UNKNOWN = "unknown"


@dataclass(frozen=True)
class Sighting:
    rule: Rule
    line: str
    line_number: int
    message: str
    fix: str

    @property
    def level(self) -> Level:
        return self.rule.sign.level


def findings_from(latest: Iterable[Sighting], outlived: Iterable[Sighting]) -> list[Finding]:
    """`outlived` came before the log's last success, and `latest` after it."""
    ranked = _without_vague(sorted(latest, key=_rank))
    ranked += sorted((s for s in outlived if not _is_survivable(s)), key=_rank)
    ranked.sort(key=lambda sighting: sighting.level == "notice")
    kept: list[Sighting] = []
    for sighting in ranked:
        if not any(_covers(better, sighting) for better in kept):
            kept.append(sighting)
    return [_finding(sighting) for sighting in kept]


def _rank(sighting: Sighting) -> tuple[int, int, int]:
    return get_args(Level).index(sighting.level), sighting.line_number, sighting.rule.row


def _is_survivable(sighting: Sighting) -> bool:
    """Whether a later success shows that it did no harm, as with a download's second mirror."""
    mere_warning = sighting.level == "symptom" and sighting.rule.sign.even_in_warnings
    return mere_warning or sighting.level in ("error", "summary")


def _without_vague(ranked: list[Sighting]) -> list[Sighting]:
    """An unknown failure is worth showing only when nothing more telling was seen."""
    return [s for s in ranked if s.rule.cause != UNKNOWN or s.level == ranked[0].level]


def _covers(better: Sighting, other: Sighting) -> bool:
    return (
        other.rule.cause == better.rule.cause
        # One line has one cause: "Illegal instruction" is not also an unknown error.
        or other.line_number == better.line_number
        or (other.level != "cause" and other.rule.cause in better.rule.family.explains)
    )


def _finding(sighting: Sighting) -> Finding:
    rule = sighting.rule
    return Finding(
        cause=rule.cause,
        line=sighting.line,
        fix=sighting.fix,
        line_number=sighting.line_number,
        summary=rule.family.summary,
        reason=rule.sign.reason,
        message=sighting.message,
    )
