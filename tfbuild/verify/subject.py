"""What is being verified: a wheel, or an archive such as a C library's."""

import io
import re
import tarfile
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement

from tfbuild.base.errors import InputError
from tfbuild.inspection import Binary, inspect_wheel
from tfbuild.inspection.archive import files, open_wheel
from tfbuild.inspection.binary import read_binary
from tfbuild.inspection.elf import Elf
from tfbuild.inspection.manylinux import newest_versions
from tfbuild.packages.sbom import SBOM
from tfbuild.plan.tables import Package, packages

_MODULE = re.compile(
    r"(\w+)(?:/__init__)?\.py|((?:\w+/)*\w+)\.(?:cpython-[\w-]+|abi3)\.so|(\w+)\.so"
)
# How a bill of materials names the code of the recipe that mends stock Lite's faults.
_MENDS = b'"tfbuild-lite-debian"'
_MOST_BILL_BYTES = 1 << 24


@dataclass(frozen=True)
class Subject:
    path: Path
    package: Package | None  # None is a wheel that tfbuild cannot build.
    binaries: list[Binary]
    needs: dict[str, str]  # The newest symbol version in each family, such as GLIBC.
    python: str | None = None  # The oldest, of an abi3 wheel.
    is_abi3: bool = False
    platforms: list[str] = field(default_factory=list)
    requirements: list[Requirement] = field(default_factory=list)
    modules: list[str] = field(default_factory=list)
    missing_libraries: list[str] = field(default_factory=list)
    is_mended: bool = False  # If so, a fault that stock Lite has too is not excused.

    @property
    def check(self) -> str:
        """Its script in scripts/smoke."""
        return self.package.file if self.package else "imports"

    @property
    def is_archive(self) -> bool:
        return bool(self.package and self.package.binaries)

    @property
    def features(self) -> set[str]:
        return {feature for binary in self.binaries for feature in binary.features}


def read_subject(path: Path) -> Subject:
    return _read_archive(path) if path.name.endswith(".tar.gz") else _read_wheel(path)


def _read_wheel(path: Path) -> Subject:
    found = inspect_wheel(path)
    with open_wheel(path) as archive:
        matches = filter(None, (_MODULE.fullmatch(file.filename) for file in files(archive)))
        modules = sorted({match[match.lastindex or 0].replace("/", ".") for match in matches})
        is_mended = _has_our_mends(archive)
    return Subject(
        path,
        package=next((row for row in packages().values() if row.imports in modules), None),
        binaries=found.binaries,
        needs=found.symbol_versions,
        python=found.python,
        is_abi3=found.is_abi3,
        platforms=sorted({tag.rpartition("-")[2] for tag in found.tags}),
        requirements=[_requirement(text, path) for text in found.requires_dist],
        modules=modules,
        missing_libraries=found.missing_libraries,
        is_mended=is_mended,
    )


def _has_our_mends(archive: zipfile.ZipFile) -> bool:
    bills = (file for file in files(archive) if file.filename.endswith(f".dist-info/{SBOM}"))
    return any(_MENDS in archive.read(file) for file in bills if file.file_size < _MOST_BILL_BYTES)


def _requirement(text: str, path: Path) -> Requirement:
    try:
        return Requirement(text)
    except InvalidRequirement:
        raise InputError(
            f"{path.name} requires {text!r}, which pip cannot read.", "Build the wheel again."
        ) from None


def _read_archive(path: Path) -> Subject:
    binaries = []
    with tarfile.open(path) as tar:
        # Such as lib/libtensorflow.so, with or without a top folder.
        members = {"/".join(member.name.split("/")[-2:]): member for member in tar}
        known = (row for row in packages().values() if row.binaries and row.binaries[0] in members)
        if not (package := next(known, None)):
            raise InputError(
                f"{path.name} holds no library that tfbuild builds.",
                "Give a wheel, or an archive that tfbuild made.",
            )
        for name, member in members.items():
            if name in package.binaries and (file := tar.extractfile(member)):
                content = file.read()
                elf = Elf(io.BytesIO(content), len(content))
                binaries.append(read_binary(elf, name, instructions=True, sample=False))
    asked = (name for b in binaries for names in b.symbol_versions.values() for name in names)
    numpy = [Requirement("numpy")]  # For the check, which calls the library from Python.
    return Subject(path, package, binaries, newest_versions(asked), requirements=numpy)
