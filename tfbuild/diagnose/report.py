"""What a diagnosis is, and how it reads."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass

_WIDTH = 100
_LINE_CHARACTERS = 400


@dataclass(frozen=True)
class Finding:
    cause: str
    line: str
    fix: str
    line_number: int
    summary: str
    reason: str
    message: str = ""


def describe(findings: Sequence[Finding]) -> str:
    """The findings as text for a person."""
    if not findings:
        return "No failure found in this log."
    return "\n\n".join(
        "\n".join(
            (
                f"{'Also: ' if index else ''}{finding.summary} [{finding.cause}]",
                f"  Line {finding.line_number}: {_shorten(finding.line)}",
                *([f"    {_shorten(finding.message)}"] if finding.message else []),
                _paragraph("Why", finding.reason),
                _paragraph("Fix", finding.fix),
            )
        )
        for index, finding in enumerate(findings)
    )


def _shorten(line: str) -> str:
    """Keep both ends: Bazel puts the place first and the reason last."""
    if len(line) <= _LINE_CHARACTERS:
        return line
    half = _LINE_CHARACTERS // 2
    return f"{line[:half]} [...] {line[-half:]}"


def _paragraph(label: str, text: str) -> str:
    # A command stays on one line, so that it can be copied.
    parts = text.split("`")
    parts[1::2] = [command.replace(" ", "\0") for command in parts[1::2]]
    return textwrap.fill(
        "`".join(parts),
        _WIDTH,
        initial_indent=f"  {label}: ",
        subsequent_indent=" " * (len(label) + 4),
        break_long_words=False,
        break_on_hyphens=False,
    ).replace("\0", " ")
