"""Read what other systems and tools say of a CPU, where it is not a plain list like Linux's."""

import re
from collections.abc import Callable

from tfbuild.hardware.cpu import Cpu, cpu_table, with_implied
from tfbuild.hardware.features import known_x86_features
from tfbuild.hardware.flag_lists import word_runs

# A feature's name, then * if the CPU has it or - if not, and then a sentence.
_COREINFO_ROW = re.compile(r"(?<!\S)([A-Z0-9][\w.-]{1,20})\s+\\?([*-])\s+(?:Supports|Implements)\b")
_WINDOWS = "This is what Windows sees. WSL may get less, so run `tfbuild detect` there to be sure."
_APPLE = (
    "tfbuild's wheels are for Linux, so on this Mac they run in a container or virtual machine."
)
_REGISTER = r"Features\d?=0x\w+<[^<>]*>"
_CPU_Z = "CPU-Z names only some features."
# libcpuid uses Arm's own names.
_LIBCPUID_ARM = {
    "advsimd": "asimd",
    "dotprod": "asimddp",
    "fp16": "asimdhp",
    "lse": "atomics",
    "rdm": "asimdrdm",
    "sha256": "sha2",
}


def _found(pattern: str) -> Callable[[str], list[str]]:
    return re.compile(pattern).findall


def _libcpuid_arm(words: str) -> list[str]:
    return [_LIBCPUID_ARM.get(word, word) for word in words.split()]


# Where each tool has one CPU's flags, and what takes their names from there.
_LISTS: tuple[tuple[str, Callable[[str], list[str]]], ...] = (
    # lshw -json, -xml and -html, whose flags come with descriptions.
    (r'"capabilities"\s*:\s*\{([^{}]*)\}', _found(r'"([\w-]+)"\s*:\s*(?:true|")')),
    (r"((?:<capability id=[^<>]*>(?:[^<>]*</capability>)?\s*)+)", _found(r'id="([\w-]+)"')),
    (r"((?:<dfn\b[^<]*</dfn>\s*)+)", _found(r"([\w-]+)</dfn>")),
    # FreeBSD's boot messages, with a line for each register.
    (
        rf"({_REGISTER}(?:\s*(?:AMD |Structured Extended |(?=Features2)){_REGISTER})*)",
        _found(r"[<,]\s*([\w.]+)"),
    ),
    # Lists in capitals, as from LIKWID and Go's cpuid.
    (
        r"^[ \t]*(?i:(?:cpu )?(?:features|flags))[ \t]*:\s*((?:[A-Z0-9][A-Z0-9_.]*\b[,\s]*){4,})",
        _found(r"[\w.]+"),
    ),
    # libcpuid on 64-bit ARM. On 32 bits it lists Thumb.
    (r"^[ \t]*features[ \t]*:(?!.*\bthumb)(.*\badvsimd\b.*)", _libcpuid_arm),
)


def with_plain_lists(text: str) -> str:
    """The text, with other tools' lists of flags written as Linux writes them."""
    for pattern, names in _LISTS:
        pieces = re.split(pattern, text, flags=re.M)  # Every second one is a list.
        pieces[1::2] = [f"\nflags: {' '.join(names(one)).lower()};\n" for one in pieces[1::2]]
        text = "".join(pieces)
    return text


def cpu_from_cpu_z(text: str) -> Cpu | None:
    lines = re.findall(r"Instructions sets\s+(MMX\b(?:.*,[ \t]*\n)*.*)", text)
    if not lines:
        return None
    names = set.intersection(*map(_cpu_z_names, lines))
    arch = "x86_64" if names & {"em64t", "lm"} else "i686"
    return Cpu(arch, with_implied(names), caveat=f"{_CPU_Z} {_WINDOWS}")


def _cpu_z_names(line: str) -> set[str]:
    names = {name for run in word_runs(line.lower()) for name in run}
    if subsets := re.search(r"avx-?512 ?\((.*?)\)", line.lower(), re.S):
        names |= {f"avx512{subset}" for subset in ("f", *re.findall(r"\w+", subsets[1]))}
    return names


def cpu_from_coreinfo(text: str) -> Cpu | None:
    rows = {name.lower().replace("-", ""): mark for name, mark in _COREINFO_ROW.findall(text)}
    # On ARM, an x86 Coreinfo lists the features of Windows' emulator.
    if "ARMv8 (64-bit) Family" in text:
        return Cpu("aarch64", ("neon",), caveat=_WINDOWS)
    has, lacks = ([name for name in rows if rows[name] == mark] for mark in "*-")
    if not (rows.keys() & {"x64", "em64t"} or known_x86_features(rows)):
        return None
    features = tuple(name for name in with_implied(has) if name not in known_x86_features(lacks))
    return Cpu("i686" if {"x64", "em64t"} & {*lacks} else "x86_64", features, caveat=_WINDOWS)


def cpu_from_apple_silicon(text: str) -> Cpu | None:
    present = set(re.findall(r"hw\.optional\.(?:arm\.)?(\w+) ?[:=] ?1\b", text))
    # Under Rosetta the brand may be VirtualApple, with the features of an x86 CPU.
    brand = re.search(r"(?:^|cpu\.brand_string ?[:=] ?)(?:Apple [AM]\d|VirtualApple)", text, re.M)
    if not brand and not any(name == "arm64" or name.startswith("FEAT_") for name in present):
        return None
    listed = [name for name, keys in cpu_table().apple_features.items() if present & {*keys}]
    return Cpu("aarch64", ("neon", *listed), caveat=_APPLE)
