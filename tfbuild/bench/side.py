"""One side of a comparison: a wheel, installed in an environment of its own."""

import re
import sys
from pathlib import Path

import msgspec
from packaging.requirements import InvalidRequirement, Requirement
from packaging.version import Version

from tfbuild.base import assets
from tfbuild.base.errors import InputError, MachineError
from tfbuild.base.files import atomic, digest_of, lock_for, scratch_folder, sha256_of
from tfbuild.base.home import Home
from tfbuild.base.network import is_offline, refuse_offline
from tfbuild.base.programs import ProgramError
from tfbuild.hardware.host import Host
from tfbuild.inspection import inspect_wheel
from tfbuild.inspection.archive import open_wheel
from tfbuild.inspection.report import Inspection
from tfbuild.plan.conditions import in_range
from tfbuild.plan.platforms import architecture, platforms
from tfbuild.toolchains.python import obtain_python, pip

_OTHER_PYTHONS = ("3.11", "3.13")
_WHEELS_ONLY = "--only-binary=:all:"
# How /proc/cpuinfo gives away an emulator. An ARM kernel never writes vendor_id.
_EMULATED = {"x86_64": r"QEMU TCG|VirtualApple", "aarch64": r"vendor_id", "armv7l": r"vendor_id"}


class Table(msgspec.Struct, frozen=True):
    runtimes: dict[str, str]
    converter: dict[str, str]
    numpy_2_from: dict[str, str]
    keras: list[str]
    mkl: list[dict[str, str]]


def table() -> Table:
    return assets.table("bench", Table)


class Side(msgspec.Struct, frozen=True):
    title: str
    module: str
    mkl: bool
    python: str
    wheel: str
    folder: str  # Its name among the home's tools.
    numpy: str  # The requirement to try first.


def refuse_emulation(host: Host) -> None:
    if re.search(_EMULATED.get(host.arch, "$^"), Path("/proc/cpuinfo").read_text()):
        raise MachineError(
            "This CPU is emulated, and emulated time says nothing of speed.",
            "Run the command on the real machine.",
        )


def python_for(home: Home, host: Host, version: str) -> Path:
    if (arch := architecture(host.arch)).conda:
        return obtain_python(home, version, arch).folder
    if version != host.python:
        raise MachineError(f"This needs Python {version}.", "Run tfbuild with that Python.")
    return Path(sys.prefix)


def describe_wheel(host: Host, wheel: Path) -> Side:
    """Refuses one that cannot be timed here."""
    found = inspect_wheel(wheel, instructions=False)
    if found.arch not in (None, host.arch):
        raise InputError(
            f"{wheel.name} is for {found.arch}, and emulated time says nothing of speed.",
            "Run `tfbuild bench` on a machine of that kind. `tfbuild verify` shows that it runs.",
        )
    with open_wheel(wheel) as archive:
        packages = {name.partition("/")[0] for name in archive.namelist()}
    modules = [module for package, module in table().runtimes.items() if package in packages]
    if not modules:
        raise InputError(
            f"{wheel.name} holds no TensorFlow runtime.",
            f"Give a wheel with one of the packages {', '.join(table().runtimes)}.",
        )
    since = table().numpy_2_from.get(modules[0])
    numpy = "numpy>=2" if since and in_range(found.version, f">={since}") else "numpy<2"
    folder = f"bench-{digest_of(sha256_of(wheel), wheel.name, numpy)[:12]}"
    title, python = f"{found.name} {found.version}", _python_for_timing(found, host)
    return Side(title, modules[0], found.mkl, python, wheel.name, folder, numpy)


def _python_for_timing(found: Inspection, host: Host) -> str:
    """An abi3 wheel gets the usual Python, for which its peers have wheels too."""
    if not (found.python and found.is_abi3):
        return found.python or host.python
    known = platforms()
    usual = known.systems[known.usual].python if architecture(host.arch).conda else host.python
    return max(found.python, usual, key=Version)


def of_wheel(home: Home, host: Host, wheel: Path) -> Side:
    side = describe_wheel(host, wheel)
    folder, python = home.tool(side.folder), python_for(home, host, side.python)
    with lock_for(folder):
        for numpy in (side.numpy, "numpy"):
            try:
                if not folder.is_dir():
                    with atomic(folder) as draft:
                        options = ("--no-compile", _WHEELS_ONLY, f"--target={draft}")
                        pip(home, python, "install", *options, wheel.absolute(), numpy)
            except ProgramError as error:
                if numpy == "numpy":
                    raise MachineError(
                        f"pip could not install {wheel.name}:\n{error}",
                        "Check that it is for this machine, and pip's network settings.",
                    ) from None
    return side


def parse_peer(text: str) -> Path | Requirement:
    if text.lower().endswith(".whl") or "/" in text or Path(text).is_file():
        return Path(text).expanduser()
    try:
        return Requirement(text)
    except InvalidRequirement:
        raise InputError(
            f"{text!r} is neither a wheel nor a requirement.",
            "Write it like tflite-runtime==2.14.0, or give the path of a .whl file.",
        ) from None


def of_peer(home: Home, host: Host, peer: Path | Requirement, python: str) -> Side:
    if isinstance(peer, Path):
        return of_wheel(home, host, peer)
    return of_requirement(home, host, peer, python)


def of_requirement(home: Home, host: Host, requirement: Requirement, python: str) -> Side:
    """For the other side's Python, if it has a wheel for that."""
    subject = f"peer {requirement} {python}"
    pinned = any(
        spec.operator == "==" and "*" not in spec.version for spec in requirement.specifier
    )
    known = home.recall(subject, Side)
    if known and (pinned or is_offline()) and home.tool(known.folder).is_dir():
        return known
    refuse_offline(str(requirement))
    complaints = []
    for version in dict.fromkeys((python, *_OTHER_PYTHONS)):
        with scratch_folder(home.work) as scratch:
            options = (
                "--no-deps",
                _WHEELS_ONLY,
                f"--python-version={version}",
                f"--dest={scratch}",
            )
            try:
                pip(home, python_for(home, host, python), "download", *options, str(requirement))
            except ProgramError as error:
                complaints.append(str(error))
                continue
            return home.remember(subject, of_wheel(home, host, next(scratch.glob("*.whl"))))
    kind = MachineError if "Retrying" in complaints[0] else InputError
    raise kind(
        f"pip found no wheel of {requirement} for this machine:\n{complaints[0]}",
        "Check the name and version, and pip's network settings.",
    )
