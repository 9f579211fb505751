"""Read a log once, keeping the first sighting of each sign."""

import re
from collections import Counter
from pathlib import Path
from typing import IO

from tfbuild.base.errors import InputError
from tfbuild.diagnose import context, details, reader
from tfbuild.diagnose.block import Block, blocks
from tfbuild.diagnose.phrases import Phrase
from tfbuild.diagnose.ranking import Sighting, findings_from
from tfbuild.diagnose.report import Finding
from tfbuild.diagnose.table import Rule, knowledge

# Judging a line is slow. A phrase that was only mentioned this often is noise in this log, and is
# not looked for again until the log's last lines.
MAX_MENTIONS = 10_000

_Sightings = dict[Rule, Sighting]
_Mentions = Counter[Phrase | re.Pattern[bytes]]


def diagnose_file(path: Path) -> list[Finding]:
    """The causes that the log shows, root cause first. A healthy log has none."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(
            f"Cannot read the log {path}: {error.strerror}.",
            "Name a log file, or pipe the log to `tfbuild diagnose`.",
        ) from error
    with file:
        return diagnose_stream(file, f"the log {path}")


def diagnose_stream(stream: IO[bytes], name: str = "the log") -> list[Finding]:
    """The same for an open binary stream, which errors call `name`."""
    # What a later step's success has outlived is not why the log ends in failure.
    outlived: _Sightings = {}
    latest: _Sightings = {}
    mentions: _Mentions = Counter()
    for block in blocks(reader.chunks(stream, name)):
        anchors = knowledge().index.present_in(block.squashed)
        success = _last_success(block, anchors)
        if success is not None:
            outlived = latest | outlived
            _search(block, anchors, range(block.start, success), outlived, mentions)
            latest = {}
        _search(block, anchors, range(success or block.start, block.end), latest, mentions)
    return findings_from(latest.values(), outlived.values())


def _last_success(block: Block, anchors: set[bytes]) -> int | None:
    places = (
        block.squashed.rfind(phrase, block.start, block.end + len(phrase) - 1)
        for phrase in anchors.intersection(knowledge().success)
    )
    return max((place for place in places if place >= 0), default=None)


def _search(
    block: Block, anchors: set[bytes], span: range, seen: _Sightings, mentions: _Mentions
) -> None:
    """Add the first sighting within `span` of each rule not yet seen."""
    first: dict[Rule, int] = {}
    for anchor in anchors:
        for rule, phrase in knowledge().by_anchor.get(anchor, ()):
            if rule in seen or (mentions[phrase] > MAX_MENTIONS and not block.is_last):
                continue
            for position in phrase.positions(
                block.squashed, span.start, first.get(rule, span.stop)
            ):
                if context.is_report(block, position, rule, anchor):
                    first[rule] = position
                    break
                mentions[phrase] += 1
    for rule, pattern in knowledge().patterns.items():
        if rule in seen or (mentions[pattern] > MAX_MENTIONS and not block.is_last):
            continue
        for position in block.positions(pattern):
            if span.start <= position < first.get(rule, span.stop):
                if context.is_report(block, position, rule, b""):
                    first[rule] = position
                    break
                mentions[pattern] += 1
    for rule, position in first.items():
        line = details.heading_of(block, block.line_at(position))
        message = details.message_after(block, line)
        fix = details.fix_for(rule, line.text + message, block.around(line))
        seen[rule] = Sighting(rule, line.text, block.number_of(line), message, fix)
