"""Architectures and operating systems that a wheel can be for."""

import re

import msgspec
from packaging.version import Version

from tfbuild.base import assets
from tfbuild.base.errors import suggest

HOST_OS = "host"


class Architecture(msgspec.Struct, frozen=True):
    name: str
    debian: str
    conda: str
    triplet: str
    bazel_cpu: str
    qemu: str
    loader: str
    baseline: tuple[str, ...]
    default_package: str
    target_package: str = ""


class System(msgspec.Struct, frozen=True):
    title: str
    glibc: str
    glibcxx: str
    python: str
    suite: str = ""
    numpy: str = ""
    sysroot: str = ""
    sysroot_x86_needs: str = ""


class PythonRow(msgspec.Struct, frozen=True):
    numpy: str
    glibc: str
    but: tuple[str, ...] = ()


class Platforms(msgspec.Struct, frozen=True):
    glibc_steps: tuple[str, ...]
    portable: tuple[str, ...]
    usual: str
    architectures: dict[str, Architecture]
    same_systems: dict[str, str]
    other_glibcs: dict[str, str]
    systems: dict[str, System]
    pythons: dict[str, PythonRow]

    def pythons_for(self, arch: str) -> list[str]:
        """Those on which tfbuild can run a wheel."""
        if not self.architectures[arch].conda:
            return list(self.shipping())
        return [python for python, row in self.pythons.items() if arch not in row.but]

    def shipping(self) -> dict[str, str]:
        """For each Python that a Debian release has, the name of such a system."""
        return {row.python: name for name, row in reversed(self.systems.items()) if row.suite}


def platforms() -> Platforms:
    return assets.table("platforms", Platforms)


def architecture(name: str) -> Architecture:
    return platforms().architectures[name]


def system_name(written: str) -> str:
    """The table's name for a system, which may be written as a wheel's tag."""
    name = re.sub(f"_({'|'.join(platforms().architectures)})$", "", written)
    return platforms().same_systems.get(name, name)


def instead_of_system(name: str) -> str:
    """The remedy for a name that the table lacks. A wheel for an older glibc runs on a newer."""
    known = platforms()
    if re.match("musl|alpine", name, re.I):
        return (
            "tfbuild builds for glibc only. Run the wheel in an image that has it, like Debian's."
        )
    tagged = re.fullmatch(r"manylinux_2_(\d{1,3})", name)
    if not (glibc := f"2.{tagged[1]}" if tagged else known.other_glibcs.get(name.lower())):
        return suggest(name, [*known.systems, HOST_OS])
    floors = {key: Version(row.glibc) for key, row in known.systems.items()}
    if older := [key for key in floors if floors[key] <= Version(glibc)]:
        return f"Use os={max(older, key=floors.__getitem__)}, whose wheels run on glibc {glibc}."
    return f"Its glibc is {glibc}, and tfbuild reaches none older than {min(floors.values())}."
