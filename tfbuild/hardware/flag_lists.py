"""Find lists of CPU flags in pasted text by their words, since labels get translated or lost."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache

from tfbuild.hardware.cpu import cpu_table
from tfbuild.hardware.features import x86_features

ELIDED = "..."

_FLAG = re.compile(r"[a-z0-9_]+(?:\.\d)?|\.\.\.")
_TOKEN = re.compile(r"\w+(?:\.\d)?|\.\.\.|\n|[^\s,\"'`*|]")
_BREAK = re.compile(r"\b(\w{1,20})[ \t]*\n\s*(?=(\w+))")
# Quoted mail, comments, line numbers and the time stamps of CI logs.
_MARGIN = re.compile(r"^[ \t]*(?:[>#][> \t]*|\d+\t|\d{4}-\d\d-\d\dT[\d:.]+Z )", re.M)
# Other tools' words, and Linux's. Few of the tools name themselves, so these hold in any list.
_SPELLINGS = {"fma3": "fma", "sse41": "sse4_1", "sse42": "sse4_2"}
# The same for flags whose punctuation would end a list. A line may be wrapped inside them.
_PUNCTUATED = {"x86-64": "lm", "sm3/4": "sm3"}


def tidy(text: str) -> str:
    """Undo what terminals, Markdown, HTML and JSON strings do to a dump."""
    text = unicodedata.normalize("NFKC", text)  # No-break spaces, full-width colons.
    text = re.sub(r"\x1b\[[0-9;]*[A-Za-z]|[\0\u200b\ufeff]|\\(?=[_\"])", "", text)
    text = re.sub(r"\r\n?|\\r\\n|\\n|<br ?/?>", "\n", text)
    text = re.sub(r"\\t|&nbsp;|\bu(?=')", " ", text)
    return _MARGIN.sub("", text.replace("[...]", ELIDED))


def word_runs(text: str) -> list[list[str]]:
    """Each distinct stretch of words that could all be flags, with wrapped lines joined."""
    for word, linux in _PUNCTUATED.items():
        wrapped = r"(?:[ \t]*\n\s*)?".join(map(re.escape, word))
        text = re.sub(rf"(?<![\w-]){wrapped}(?![\w-])", linux, text)
    return [list(run) for run in dict.fromkeys(map(tuple, _runs(text))) if run]


def shared_flags(lists: list[list[str]]) -> set[str]:
    """What every core has. A list that is only another one cut short does not count."""

    def is_cut(short: list[str]) -> bool:
        kept = [word for word in short if word != ELIDED][:-1]  # The cut may fall inside a word.
        return any(other[: len(kept)] == kept for other in lists[:-1])

    # Only the last can be cut. An earlier, shorter list is another core or machine.
    whole = lists[:-1] if is_cut(lists[-1]) else lists
    return set.intersection(*map(set, whole))


def _runs(text: str) -> Iterator[list[str]]:
    run: list[str] = []
    above = 0  # How much of the run stands on earlier lines.
    for token in _TOKEN.findall(_BREAK.sub(_mend, text)):
        if token == "\n":
            above = len(run)
        elif _FLAG.fullmatch(token) and token not in cpu_table().prose:
            run.append(_SPELLINGS.get(token, token))
        else:
            # "avx2 is missing" below a list is a remark on it, not more of it.
            yield run[:above] if above and token in cpu_table().prose else run
            run, above = [], 0
    yield run


def _mend(match: re.Match[str]) -> str:
    """Terminals break lines inside words. The break goes before the word instead."""
    return f"\n{match[1]}" if match[1] + match[2] in _vocabulary() else match[0]


@cache
def _vocabulary() -> set[str]:
    table = cpu_table()
    x86 = {word for name, row in x86_features().items() for word in (name, *row.aliases)}
    arm = {word for words in table.arm_features.values() for word in words}
    marks = table.x86_marks | table.arm_marks
    return {*x86, *arm, *_SPELLINGS, *marks, *table.lookalikes, *table.hiding_prose}
