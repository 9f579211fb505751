"""Install a wheel and what it requires, with real pip, for a machine that may not be this one."""

from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version

from tfbuild.base import assets
from tfbuild.base.files import atomic, digest_of, lock_for
from tfbuild.base.home import Home
from tfbuild.base.programs import ProgramError
from tfbuild.plan.platforms import platforms
from tfbuild.sources.archive import unpack
from tfbuild.toolchains.python import pip
from tfbuild.verify.machine import Machine
from tfbuild.verify.subject import Subject
from tfbuild.verify.verdict import UnprovenError

# Only wheels: building a source package would run its code on this machine.
_INSTALL = ("install", "--no-compile", "--only-binary=:all:")


def install_subject(home: Home, machine: Machine, subject: Subject, folder: Path) -> None:
    """Raises ProgramError when pip refuses the wheel."""
    if subject.is_archive:
        unpack(subject.path, folder, subject.path.name)
        return
    options = ["--no-deps", "--no-index", f"--target={folder}"]
    options += [f"--platform={platform}" for platform in subject.platforms]
    pip(home, machine.host_python, *_INSTALL, *options, subject.path.absolute())


def requirements_folder(
    home: Home, machine: Machine, arch: str, requirements: list[Requirement]
) -> Path | None:
    """Install what a wheel requires, with the pinned NumPy where the wheel allows it.

    Returns None when the system has everything.
    """
    known = platforms()
    system = machine.system or known.systems[known.usual]
    target = {"python_version": machine.python, "platform_machine": arch, "extra": ""}
    wanted = [row for row in requirements if not row.marker or row.marker.evaluate(target)]
    if addressed := [row for row in wanted if row.url]:
        raise UnprovenError(f"It requires {addressed[0].name} from an address of its own choosing.")
    if not wanted or (not machine.target_python and _is_enough(system.numpy, wanted)):
        return None
    names = sorted(str(row).partition(";")[0].strip() for row in wanted)
    attempts, glibc = [names], system.glibc
    if usual := known.pythons.get(machine.python):
        attempts.insert(0, [*names, f"numpy=={usual.numpy}"])
        pins = assets.table("numpy_pins", dict[str, dict[str, str]]).get(f"{arch} {machine.python}")
        if pins and _is_enough(usual.numpy, wanted):
            hashes = " ".join(f"--hash=sha256:{sha256}" for sha256 in pins.values())
            attempts, glibc = [[f"numpy=={usual.numpy} {hashes}"]], usual.glibc
    folder = home.tool(f"requirements-{digest_of(attempts, target, glibc)[:12]}")
    with lock_for(folder):
        for lines in attempts:
            try:
                if not folder.is_dir():
                    _install_into(folder, home, machine, lines, platform_options(glibc, arch))
            except ProgramError as error:
                if lines is attempts[-1]:
                    raise UnprovenError(f"pip could not get what it requires: {error}") from None
    return folder


def platform_options(glibc: str, arch: str) -> list[str]:
    """pip's options for wheels that run on this glibc."""
    minors = range(Version(glibc).minor, 4, -1)
    names = [*(f"manylinux_2_{minor}" for minor in minors), "manylinux2014"]
    return [f"--platform={name}_{arch}" for name in names]


def _is_enough(numpy: str, wanted: list[Requirement]) -> bool:
    return all(row.name.lower() == "numpy" and numpy in row.specifier for row in wanted)


def _install_into(
    folder: Path, home: Home, machine: Machine, lines: list[str], options: list[str]
) -> None:
    """Through a file, which is the only place where pip takes a hash."""
    with atomic(folder) as draft:
        listed = draft.with_name("requirements.txt")
        listed.write_text("\n".join(lines), "utf-8")
        pip(home, machine.host_python, *_INSTALL, *options, f"--target={draft}", "-r", listed)
