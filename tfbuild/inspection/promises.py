"""Where a wheel's name promises more than its contents keep."""

import re
from collections.abc import Iterable, Iterator

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.tags import Tag
from packaging.utils import canonicalize_name, canonicalize_version, parse_wheel_filename

from tfbuild.inspection import manylinux
from tfbuild.inspection.metadata import Metadata
from tfbuild.inspection.report import Binary, Inspection

# An ELF header says only "32-bit ARM", which serves each of these tags.
_SAME_HEADER = {"armv6l": "armv7l", "armv8l": "armv7l", "i386": "i686"}
_PI_5_PAGE = 16 << 10
_FAMILY_NAMES = {"GLIBC": "glibc ", "GLIBCXX": "libstdc++ GLIBCXX_", "CXXABI": "libstdc++ CXXABI_"}


def tags_of(file: str, metadata: Metadata) -> frozenset[Tag]:
    """Installers go by the file's name. The WHEEL file stands in when that has none."""
    try:
        return parse_wheel_filename(file)[3]
    except ValueError:
        return metadata.tags


def tagged_pythons(tags: Iterable[Tag]) -> list[str]:
    """The Python versions that tags name, oldest first."""
    matches = filter(None, (re.fullmatch(r"[a-z]+(\d)(\d{1,3})", tag.interpreter) for tag in tags))
    return [f"{major}.{minor}" for major, minor in sorted({(m[1], int(m[2])) for m in matches})]


def broken_promises(wheel: Inspection, metadata: Metadata, not_elf: list[str]) -> list[str]:
    tags = tags_of(wheel.file, metadata)
    problems = [*_name(wheel), *_python(wheel, tags, metadata)]
    # Two spellings of one tag break the same promises, so the later stands for both.
    platforms = {
        (manylinux.parse_platform(platform), platform.startswith("musl")): platform
        for platform in sorted(tag.platform for tag in tags)
    }
    for platform in platforms.values():
        problems += _architecture(wheel, platform)
        problems += _system(wheel, platform)
    unloadable = [path for path in not_elf if re.search(r"\.so[.\d]*$", path)]
    if unloadable and any("linux" in tag.platform for tag in tags):
        problems.append(f"The name promises Linux, but {_first(unloadable)} is not an ELF file.")
    return [*problems, *_libraries(wheel), *_pages(wheel), *_local_version(wheel)]


def _name(wheel: Inspection) -> Iterator[str]:
    try:
        name, version, _, _ = parse_wheel_filename(wheel.file)
    except ValueError:
        yield "pip refuses this file name: a wheel's is NAME-VERSION-PYTHON-ABI-PLATFORM.whl."
        return
    if name != canonicalize_name(wheel.name):
        yield f"The file is named for {name}, but its metadata says {wheel.name}."
    if canonicalize_version(version) != canonicalize_version(wheel.version):
        yield f"The file is named version {version}, but its metadata says {wheel.version}."


def _python(wheel: Inspection, tags: frozenset[Tag], metadata: Metadata) -> Iterator[str]:
    promised = tagged_pythons(tags)
    recorded = tagged_pythons(metadata.tags)
    bound = [binary for binary in wheel.binaries if binary.pythons]
    for python in promised:
        # A wheel may carry one copy of a module for each Python.
        served = {_module(binary) for binary in bound if python in binary.pythons}
        if wrong := [binary for binary in bound if _module(binary) not in served]:
            yield (
                f"The name promises Python {python}, but {_some(wrong)} was compiled for "
                f"Python {' or '.join(wrong[0].pythons)}."
            )
        elif recorded and python not in recorded:
            yield (
                f"The name promises Python {python}, but the WHEEL file says that it was built "
                f"for Python {', '.join(recorded)}."
            )
        if not _admits(wheel.requires_python, python) and not _stable_abi(tags):
            yield (
                f"The name promises Python {python}, but the metadata requires "
                f"{wheel.requires_python}."
            )
    if len({tuple(b.pythons) for b in bound}) == 1 and (_stable_abi(tags) or not promised):
        yield (
            f"The name promises many Python versions, but {_some(bound)} loads only in "
            f"Python {' or '.join(bound[0].pythons)}."
        )


def _architecture(wheel: Inspection, platform: str) -> Iterator[str]:
    arch, _ = manylinux.parse_platform(platform)
    promised = _SAME_HEADER.get(arch, arch) if arch else None
    for actual in sorted({binary.arch for binary in wheel.binaries} - {promised}):
        wrong = [binary for binary in wheel.binaries if binary.arch == actual]
        yield (
            f"The name promises the platform {platform}, but {_some(wrong)} is for the "
            f"{actual} architecture, on Linux."
        )


def _system(wheel: Inspection, platform: str) -> Iterator[str]:
    arch, glibc_minor = manylinux.parse_platform(platform)
    if platform.startswith("musllinux") and wheel.glibc:
        yield f"{platform} promises musl, but the wheel needs glibc {wheel.glibc}."
    if arch is None or glibc_minor is None:
        return
    for family, allowed in manylinux.excesses(wheel.symbol_versions, arch, glibc_minor).items():
        label, needed = _FAMILY_NAMES.get(family, f"{family}_"), wheel.symbol_versions[family]
        users = [binary for binary in wheel.binaries if _newest(binary).get(family) == needed]
        promise = f"promises {label}{allowed}" if allowed else f"allows no {family} version"
        yield f"{platform} {promise}, but {_some(users)} needs {label}{needed}."


def _libraries(wheel: Inspection) -> Iterator[str]:
    users: dict[str, list[Binary]] = {library: [] for library in wheel.missing_libraries}
    for binary in wheel.binaries:
        for library in users.keys() & binary.needed:
            users[library].append(binary)
    for library, binaries in users.items():
        yield (
            f"{library} is missing: {_some(binaries)} needs it, and it is neither in the wheel "
            "nor on every Linux system."
        )


def _pages(wheel: Inspection) -> Iterator[str]:
    arm = (binary for binary in wheel.binaries if binary.arch == "aarch64")
    if small := [binary for binary in arm if 0 < binary.page_size < _PI_5_PAGE]:
        yield (
            f"{_some(small)} is aligned for pages of {small[0].page_size >> 10} KB, and will not "
            "load on a kernel with larger ones, such as a Pi 5's 16 KB."
        )


def _local_version(wheel: Inspection) -> Iterator[str]:
    """Instruction sets in the label are not judged: only a run shows which are needed."""
    label = wheel.version.partition("+")[2]
    has_mkl = wheel.mkl or any(binary.onednn for binary in wheel.binaries)
    if "mkl" in re.split(r"[._-]", label.lower()) and wheel.binaries and not has_mkl:
        yield f"The version +{label} promises MKL, but no binary holds oneDNN or links MKL."


def _admits(requires_python: str | None, python: str) -> bool:
    try:
        specifiers = SpecifierSet(requires_python or "")
    except InvalidSpecifier:
        return True  # pip ignores it too.
    return any(specifiers.contains(f"{python}.{patch}") for patch in range(30))


def _stable_abi(tags: frozenset[Tag]) -> bool:
    return any(tag.abi == "abi3" for tag in tags)


def _module(binary: Binary) -> str:
    return binary.path.partition(".cpython-")[0]


def _newest(binary: Binary) -> dict[str, str]:
    return manylinux.newest_versions(n for names in binary.symbol_versions.values() for n in names)


def _some(binaries: list[Binary]) -> str:
    return _first([binary.path for binary in binaries])


def _first(paths: list[str]) -> str:
    return f"{paths[0]} (and {len(paths) - 1} more)" if len(paths) > 1 else paths[0]
