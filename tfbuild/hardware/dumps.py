"""Read a CPU from pasted /proc/cpuinfo, lscpu or py-cpuinfo output, or TensorFlow's warnings."""

import re

from tfbuild.base.errors import InputError
from tfbuild.hardware.cpu import Board, Cpu, cpu_table, known_arm_features, with_implied
from tfbuild.hardware.cpu_warnings import cpu_from_warnings
from tfbuild.hardware.features import known_x86_features
from tfbuild.hardware.flag_lists import ELIDED, shared_flags, tidy, word_runs
from tfbuild.hardware.other_systems import (
    cpu_from_apple_silicon,
    cpu_from_coreinfo,
    cpu_from_cpu_z,
    with_plain_lists,
)

_PARTIAL = "The dump has only part of the CPU's flags; /proc/cpuinfo from that machine has all."
_NO_FLAGS = "The dump lists no CPU flags; /proc/cpuinfo from that machine does."
# Words that come after the place of `lm`: flags, and what follows them in cpuinfo and lshw.
_PAST_LM = {"pni", "constant_tsc", "cpuid", "bts", "cpufreq", "bugs", "bogomips", "configuration"}


def read_dump(pasted: str, name: str) -> Cpu:
    text = tidy(pasted)
    if other := cpu_from_coreinfo(text) or cpu_from_apple_silicon(text):
        return other
    arch = _stated_arch(text)
    # macOS spreads one list, in capitals, over several lines.
    sysctl = " ".join(re.findall(r"machdep\.cpu\.\w*features ?[:=](.*)", text))
    plain = with_plain_lists(text)
    runs = word_runs(f"{sysctl.lower().replace('avx1.0', 'avx')} lm" if sysctl else plain)
    cpu = (
        _x86(runs, arch)
        or _arm(runs, arch, text)
        or cpu_from_warnings(text)
        or cpu_from_cpu_z(text)
        or _x86_fragment(plain, arch)
    )
    if cpu:
        return cpu
    if arch:
        # Every 64-bit ARM CPU that runs Linux has NEON.
        return Cpu(arch, ("neon",) if arch == "aarch64" else (), caveat=_NO_FLAGS)
    raise InputError(
        f"Found no CPU flags in {name}." if text.strip() else f"There is nothing in {name}.",
        "Give the whole output of `cat /proc/cpuinfo`, `lscpu` or `python -m cpuinfo --json` "
        "from that machine, with its `flags` or `Features` line.",
    )


def _stated_arch(text: str) -> str | None:
    for row in cpu_table().architectures:
        # A field's whole value, so that a kernel's or a wheel's name does not count.
        field = rf"""[:=][ \t]*["']?(?:{row.names})(?=["']|[ \t]*$|[ \t]+CPU)"""
        if re.search(field, text, re.I | re.M) or (row.signs and re.search(row.signs, text, re.I)):
            return row.arch
    return "i686" if re.search(r"[56]86-class CPU", text) else None  # FreeBSD's words.


def _x86(runs: list[list[str]], arch: str | None) -> Cpu | None:
    lists = [run for run in runs if len(cpu_table().x86_marks.intersection(run)) >= 3]
    if not lists:
        return None
    flags = shared_flags(lists)
    whole = "fpu" in flags and not any(ELIDED in run[:-1] for run in lists)
    if arch not in ("x86_64", "i686"):
        # `lm` is long mode. A list that stops before its place says nothing of it.
        arch = "i686" if whole and flags & _PAST_LM and "lm" not in flags else "x86_64"
    if whole:
        return Cpu(arch, known_x86_features(flags))
    return Cpu(arch, with_implied(flags), caveat=_PARTIAL)


def _x86_fragment(text: str, arch: str | None) -> Cpu | None:
    """A few flags: what `grep -o` leaves, alone or after their label."""
    labelled = re.search(r"""\bflags["']?\s*[:=][\s\[]*([^\]\n]*)""", text, re.I)
    fragment = (labelled[1] if labelled else text).lower()
    runs = word_runs(fragment)
    only_flags = len(runs) == 1 and cpu_table().prose.isdisjoint(re.findall(r"\w+", fragment))
    if only_flags and (features := with_implied(runs[0])):
        return Cpu("i686" if arch == "i686" else "x86_64", features, caveat=_PARTIAL)
    return None


def _arm(runs: list[list[str]], arch: str | None, text: str) -> Cpu | None:
    lists = [run for run in runs if len(cpu_table().arm_marks.intersection(run)) >= 2]
    if not lists:
        return None
    flags = shared_flags(lists)
    if arch not in ("armv5l", "armv6l", "armv7l", "aarch64"):
        arch = "aarch64" if "asimd" in flags else "armv7l"
    features = known_arm_features(flags)
    return Cpu(arch, features, _board(text, features))


def _board(text: str, features: tuple[str, ...]) -> Board | None:
    table = cpu_table()
    for board in table.boards:
        if re.search(board.names, text, re.I):
            return board
    # Old Pi kernels call every board BCM2835 or BCM2709.
    if re.search(r"^\W*Hardware\s*:(?!\s*BCM2)", text, re.M):
        return None
    parts = re.findall(r"CPU part\s*:\s*(0x\w+)", text)
    cores = {table.arm_cores.get(part, part) for part in parts}
    cores = cores or set(re.findall(r"cortex-[ax]\d+", text.lower()))
    for board in table.boards:
        if cores == {board.core} and not set(board.lacks) & set(features):
            return board
    return None
