"""Reword a message for a matrix, which has keys where the commands have options."""

import re

# Each option, its key, and what its value looks like in a message.
_OPTIONS = {
    "profile": ("profiles", r"native|wsl|x86-64|(?:avx|sse|rpi|arm)[\w-]*"),
    "target": ("profiles", r"(?:rpi|arm)[\w-]*"),
    "package": ("package", r"libtensorflow|tensorflow|lite-c|lite"),
    "tf": ("tf", r"VERSION|v?\d+(?:\.\w+)+"),
    "source": ("source", r"debian|\w+://\S*[\w/]"),
    "python": ("python", r"\d\.\d+"),
    "set": ("set", r"[\w.]+=(?:[\w.=/+-]*\w)?"),
    "patch": ("patch", r"FILE"),
    "tune": ("tune", r"MODEL"),
    "flex": ("flex", r"MODEL"),
    "provides": ("provides", r"NAME"),
    "jobs": ("jobs", r"\d+"),
    "cpus": ("cpus", r"\d+(?:\.\d+)?"),
    "memory": ("memory", r"\d+[\w%]*"),
    "engine": ("engine", r"auto|docker|local"),
    "image": ("image", r"NAME"),
    "remote-cache": ("remote-cache", r"URL"),
    "remote-executor": ("remote-executor", r"URL"),
    "out": ("out", r"DIR"),
}
# Whole commands and lines of a log stay as they are.
_QUOTED = r"`(?!--)[^`\n]*`|tfbuild \w+ --.*|^  (?:Line \d+:|\|).*"
_OPTION = "|".join(rf"{name}(?![\w=-])(?: (?:{row[1]}))?" for name, row in _OPTIONS.items())
_WORDS = re.compile(rf"{_QUOTED}|(`)?(?<![\w-])--({_OPTION})(?(1)`)", re.M)


def in_matrix_words(message: str) -> str:
    return _WORDS.sub(_as_key, message)


def _as_key(match: re.Match[str]) -> str:
    if not match[2]:
        return match[0]
    option, _, value = match[2].partition(" ")
    key = _OPTIONS[option][0]
    return f'`{key} = "{value}"`' if value else f"`{key}`"
