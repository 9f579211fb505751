"""The software that stands in for a profile's machine: a system, a Python and QEMU."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from tfbuild.base.files import atomic, digest_of
from tfbuild.base.home import Home
from tfbuild.debian.pins import PackageSet
from tfbuild.debian.root import debian_root
from tfbuild.engines.engine import Engine
from tfbuild.hardware.host import Host
from tfbuild.plan.platforms import Architecture, System, architecture
from tfbuild.toolchains.conda import conda_tool
from tfbuild.toolchains.python import obtain_python
from tfbuild.verify.cpus import TrialCpu

_ROOT_PACKAGES = ("python3", "python3-numpy", "libstdc++6", "libatomic1", "zlib1g")
_IN_FOLDER = 'cd "$0" && export LD_LIBRARY_PATH="$1" && shift && exec "$@"'


@dataclass(frozen=True)
class Machine:
    arch: Architecture
    python: str
    host_python: Path  # That version, for this machine. Its pip installs for the target.
    target_python: Path | None  # None is the system's own.
    system: System | None  # None is the engine's own.
    root: Path | None
    qemu: Path | None
    starter: Path | None  # A copy of Python that starts with a sysroot's loader.

    def launcher(self, engine: Engine, cpu: TrialCpu) -> list[str]:
        """Put before a program, these words run it on this machine."""
        words = self._emulator(engine, cpu)
        if not self.root or not self.system:
            return words
        loader = engine.share(self.root) / _loader(self.root, self.system, self.arch)
        libraries = self._libraries(engine)
        if cpu.model and self.arch.qemu == "arm":
            # Run as a program, the 32-bit loader would be put where Python has to be.
            return [*words, "-L", str(loader.parents[2]), "-E", f"LD_LIBRARY_PATH={libraries}"]
        return [*words, str(loader), "--inhibit-cache", "--library-path", libraries]

    def python_command(self, engine: Engine, cpu: TrialCpu) -> list[str]:
        """These words run Python on this machine, where PYTHONHOME is `python_home`."""
        if not self.starter:
            python = f"{self.python_home(engine)}/bin/python{self.python}"
            return [*self.launcher(engine, cpu), python]
        places = [str(engine.share(self.starter)), self._libraries(engine)]
        return ["/bin/sh", "-c", _IN_FOLDER, *places, *self._emulator(engine, cpu), "./python"]

    def _emulator(self, engine: Engine, cpu: TrialCpu) -> list[str]:
        if not cpu.model:
            return []
        assert self.qemu
        return [str(engine.share(self.qemu) / _qemu_program(self.arch)), "-cpu", cpu.model]

    def _libraries(self, engine: Engine) -> str:
        assert self.root and self.system
        root = engine.share(self.root)
        folders = [str(root / folder) for folder in _library_folders(self.system, self.arch)]
        # A sysroot has no C++ library.
        return ":".join(folders + [f"{self.python_home(engine)}/lib"] * (not self.system.suite))

    def python_home(self, engine: Engine) -> str:
        if self.target_python:
            return str(engine.share(self.target_python))
        assert self.root
        return str(engine.share(self.root) / "usr")


def system_packages(system: System, arch: Architecture) -> PackageSet:
    return PackageSet(system.suite, arch.debian, _ROOT_PACKAGES)


def sysroot_specs(system: System, arch: Architecture) -> list[str]:
    return [f"sysroot_{arch.conda}={system.sysroot}"]


def emulator(here: Architecture) -> PackageSet:
    """Debian 13's QEMU is one static file. 12's misaligns the stack of x86 signal handlers."""
    return PackageSet("trixie", here.debian, ("qemu-user",), alone=True)


def obtain_machine(
    home: Home, host: Host, arch: str, system: System | None, python: str | None, emulated: bool
) -> Machine:
    here, target = architecture(host.arch), architecture(arch)
    python = python or (system.python if system else host.python)
    has_python = system and system.suite and system.python == python
    target_python = None if has_python else obtain_python(home, python, target).folder
    root = starter = None
    if system and system.suite:
        root = debian_root(home, system_packages(system, target))
    elif system and target_python:
        root = conda_tool(home, target.conda, sysroot_specs(system, target)).folder
        starter = _starter(home, target_python, root, _loader(root, system, target))
    return Machine(
        target,
        python,
        host_python=obtain_python(home, python, here).folder,
        target_python=target_python,
        system=system,
        root=root,
        qemu=debian_root(home, emulator(here), only=_qemu_program(target)) if emulated else None,
        starter=starter,
    )


def _starter(home: Home, python: Path, root: Path, loader: Path) -> Path:
    """Make a folder with the loader, and a copy of Python that names it as `./ld.so`.

    Run as a program, glibc 2.17's loader skips the relocations that give Python its `stdin`.
    """
    folder = home.tool(f"starter-{digest_of(python.name, root.name)[:12]}")
    if not folder.is_dir():
        from elftools.elf.elffile import ELFFile  # Slow to import, and needed only once.

        with atomic(folder) as draft:
            draft.mkdir()
            shutil.copy(root / loader, draft / "ld.so")
            with open(shutil.copy(python / "bin/python", draft), "r+b") as file:
                (name,) = ELFFile(file).iter_segments("PT_INTERP")
                file.seek(name["p_offset"])
                file.write(b"./ld.so".ljust(name["p_filesz"], b"\0"))
    return folder


def _library_folders(system: System, arch: Architecture) -> list[str]:
    if not system.suite:
        return [f"{arch.name}-conda-linux-gnu/sysroot/lib64"]
    # An unpacked root lacks the links that choose a BLAS.
    usr = f"usr/lib/{arch.triplet}"
    return [f"lib/{arch.triplet}", usr, f"{usr}/blas", f"{usr}/lapack"]


def _loader(root: Path, system: System, arch: Architecture) -> Path:
    """The path of the system's dynamic loader, below `root`."""
    paths = (Path(folder, arch.loader) for folder in _library_folders(system, arch))
    return next(path for path in paths if (root / path).exists())


def _qemu_program(arch: Architecture) -> str:
    return f"usr/bin/qemu-{arch.qemu}"
