"""What is known of a CPU, and the table by which it is recognised."""

from collections.abc import Iterable

import msgspec

from tfbuild.base import assets
from tfbuild.hardware.features import known_x86_features


class Board(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    title: str
    names: str
    core: str
    profiles: dict[str, str]
    lacks: tuple[str, ...] = ()


class Cpu(msgspec.Struct, frozen=True):
    arch: str
    features: tuple[str, ...] = ()
    board: Board | None = None
    caveat: str = ""  # Why the CPU may have more than `features`.


class ArchitectureSigns(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    arch: str
    names: str
    signs: str = ""


class CpuTable(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    architectures: list[ArchitectureSigns]
    x86_marks: frozenset[str]
    arm_marks: frozenset[str]
    lookalikes: frozenset[str]
    prose: frozenset[str]
    hiding_prose: frozenset[str]
    implies: dict[str, list[str]]
    arm_features: dict[str, list[str]]
    apple_features: dict[str, list[str]]
    arm_cores: dict[str, str]
    arm_fallback: dict[str, str]
    boards: list[Board]


def cpu_table() -> CpuTable:
    return assets.table("cpus", CpuTable)


def in_32_bits(cpu: Cpu) -> Cpu:
    """As a 32-bit system on a 64-bit kernel sees it, which Raspberry Pi OS often is."""
    if cpu.arch == "aarch64":  # ARMv8 includes VFPv4.
        return Cpu("armv7l", (*cpu.features, "vfpv4"), cpu.board)
    return Cpu("i686", cpu.features) if cpu.arch == "x86_64" else cpu


def known_arm_features(reported: Iterable[str]) -> tuple[str, ...]:
    words = set(reported)
    return tuple(name for name, linux in cpu_table().arm_features.items() if words & set(linux))


def with_implied(reported: Iterable[str]) -> tuple[str, ...]:
    """The x86 features among `reported`, and those that no CPU with them lacks."""
    features = list(known_x86_features(reported))
    for feature in features:  # The list grows as it is walked.
        features += [more for more in cpu_table().implies.get(feature, ()) if more not in features]
    return known_x86_features(features)
