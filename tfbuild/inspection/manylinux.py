"""What a manylinux tag lets a wheel ask of the system, and the tag that a wheel has earned."""

import re
from collections.abc import Iterable
from functools import cache

from msgspec import Struct

from tfbuild.base import assets
from tfbuild.inspection.report import Inspection

_LOADER = re.compile(r"ld-linux[\w-]*\.so\.\d|ld64\.so\.\d")


class _Table(Struct, frozen=True, forbid_unknown_fields=True):
    aliases: dict[str, int]
    libraries: dict[str, int]
    named_versions: dict[str, str]
    newest: dict[str, dict[str, dict[str, str]]]  # By architecture, N and family.


def platform_tag(inspection: Inspection) -> str:
    """The most widely installable tag that the binaries satisfy, whatever the wheel's name says."""
    arch, needs = inspection.arch, inspection.symbol_versions
    if arch is None:
        return "any"
    one_arch = all(binary.arch == arch for binary in inspection.binaries)
    if one_arch and arch in _table().newest and not inspection.missing_libraries:
        minors = sorted(map(int, _table().newest[arch]))
        if (glibc := _numbers(needs.get("GLIBC", "2.0"))) > (2, minors[-1]):
            minors.append(glibc[-1])  # A glibc that is newer than the table.
        since = [_table().libraries.get(name, 0) for name in inspection.system_libraries]
        for minor in minors:
            if minor >= max(since, default=0) and not excesses(needs, arch, minor):
                return f"manylinux_2_{minor}_{arch}"
    return f"linux_{arch}"


def with_aliases(platform: str) -> list[str]:
    """The tag, after any older name for it. pip before 20.3, as in RHEL 8, knows only those."""
    arch, minor = parse_platform(platform)
    return [*(f"{name}_{arch}" for name, its in _table().aliases.items() if its == minor), platform]


def parse_platform(platform: str) -> tuple[str | None, int | None]:
    """A Linux platform tag's architecture, and the N of its promise to run on glibc 2.N."""
    if match := re.fullmatch(r"manylinux_2_(\d{1,4})_(.+)", platform):
        return match[2], int(match[1])
    if match := re.fullmatch(r"(manylinux\d+|musllinux_\d+_\d+|linux)_(.+)", platform):
        return match[2], _table().aliases.get(match[1])
    return None, None


def excesses(needs: dict[str, str], arch: str, glibc_minor: int) -> dict[str, str]:
    """The families in which `needs` is too new for a tag, each with the newest allowed, or ""."""
    rows = _table().newest.get(arch, {})
    nearest = max((minor for minor in map(int, rows) if minor <= glibc_minor), default=0)
    allowed = {"GLIBC": "", **rows.get(str(nearest), {})}
    # A row may allow more than its name says: CentOS 7 has glibc 2.18 symbols on aarch64.
    allowed["GLIBC"] = max(allowed["GLIBC"], f"2.{glibc_minor}", key=_numbers)
    return {
        family: newest
        for family, newest in allowed.items()
        if family in needs and _numbers(needs[family]) > _numbers(newest)
    }


def is_system_library(name: str) -> bool:
    return name in _table().libraries or bool(_LOADER.fullmatch(name))


def newest_versions(names: Iterable[str]) -> dict[str, str]:
    """["GLIBC_2.4", "GLIBC_2.17"] gives {"GLIBC": "2.17"}."""
    newest: dict[str, str] = {}
    for name in names:
        name = _table().named_versions.get(name, name)
        if match := re.fullmatch(r"([A-Z]+)_(\d+(?:\.\d+)+)", name, re.ASCII):
            family, version = match.groups()
            newest[family] = max(version, newest.get(family, version), key=_numbers)
    return dict(sorted(newest.items()))


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in version.split(".") if part)


@cache
def _table() -> _Table:
    return assets.table("manylinux", _Table)
