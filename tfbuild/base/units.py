"""Durations and sizes, as people write and read them."""

import re

from tfbuild.base.errors import InputError

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
_PREFIXES = "kmgt"
_PART = r"(\d{1,7}(?:\.\d+)?) ?((?:second|sec|minute|min|hour|day|week)s?|[smhdw]) ?"


def parse_duration(text: str, option: str) -> float:
    """Seconds, from 90s, 5h30m or 2 weeks."""
    if re.search(r"\d ?M(?![A-Za-z])", text):
        raise InputError(
            f"{option} {text!r} could mean minutes or months.", "Write 6m for minutes, or 180d."
        )
    plain = text.strip().lower()
    if plain != "0" and not re.fullmatch(f"(?:{_PART}){{1,5}}", plain, re.ASCII):
        raise InputError(
            f"{option} {text!r} is not a length of time.", "Give a unit, as in 45m, 5h30m or 30d."
        )
    return sum(float(number) * _SECONDS[unit[0]] for number, unit in re.findall(_PART, plain))


def parse_size(text: str, option: str, bare_unit: str = "") -> int:
    """Bytes, from 500M or 20 GiB. A number other than 0 needs a unit, or else `bare_unit`."""
    plain = text.strip().lower()
    if plain == "0":
        return 0
    match = re.fullmatch(r"(\d{1,12}(?:\.\d+)?) ?([kmgt]?)(?:i?b)?", plain)
    if not match or not (unit := match[2] or bare_unit):
        raise InputError(f"{option} {text!r} is not a size.", "Give a unit, as in 500M or 20G.")
    return int(float(match[1]) * (1024 << 10 * _PREFIXES.index(unit)))


def show_size(size: float) -> str:
    for prefix in _PREFIXES:
        size /= 1024
        if size < 1000 or prefix == _PREFIXES[-1]:
            break
    return f"{size:.1f} {prefix.upper()}B"


def show_duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{minutes} min" if minutes < 90 else f"{minutes // 60} h {minutes % 60} min"


def megabytes(meminfo: str, key: str) -> int:
    """The megabytes that /proc/meminfo gives for `key`, or 0 if it has no such line."""
    line = re.search(rf"^{key}:\s*(\d+) kB", meminfo, re.M)
    return int(line[1]) // 1024 if line else 0
