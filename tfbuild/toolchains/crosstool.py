"""Compilers that tfbuild unpacks itself, written into the source tree as a Bazel toolchain."""

from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from tfbuild.base.render import render
from tfbuild.debian.pins import PackageSet
from tfbuild.debian.root import debian_root, locked_root, packages_in
from tfbuild.plan.platforms import Architecture
from tfbuild.toolchains.conda import Tool, locked_tool
from tfbuild.toolchains.own import Tools
from tfbuild.toolchains.python import obtain_python

FOLDER = "tfbuild_toolchain"
_PROGRAMS = ("gcc", "ar", "nm", "objcopy", "objdump", "strip")  # By Bazel's names for them.


@dataclass(frozen=True, kw_only=True)
class Kit:
    """A compiler and its libraries, for one architecture. Its paths are the engine's."""

    arch: Architecture
    family: str
    root: PurePosixPath
    sysroot: PurePosixPath
    program: str  # Below `root`, as is the pattern in `binutils`.
    binutils: str
    options: str  # For the compiler, as shell words.
    link_flags: tuple[str, ...]  # They come last.
    libraries: tuple[str, ...]  # The folders below `root` with the programs' own libraries.
    compiles_with: tuple[str, ...] = ()  # Patterns of the files that a worker needs.
    python_first: bool = False  # The target's Python.h goes ahead of all others.


class Crosstool(Tools):
    """A cross build also has the part `cross_python`, which holds the target's headers."""

    def kits(self) -> list[Kit]:
        """The target's comes first."""
        raise NotImplementedError

    def debian_part(self, wanted: PackageSet, locked: dict[str, str] | None) -> Tool:
        if locked:
            root = locked_root(self.home, wanted.suite, wanted.arch, locked)
        else:
            root = debian_root(self.home, wanted)
        return Tool(root, packages_in(root))

    def python_part(self, locked: dict[str, str] | None) -> Tool:
        if headers := self.plan.toolchain.python_headers:
            return self.debian_part(headers, locked)
        if locked:
            return locked_tool(self.home, self.plan.arch.conda, locked)
        return obtain_python(self.home, self.plan.compiled_with, self.plan.arch)

    def stage(self, tree: PurePosixPath) -> None:
        kits = self.kits()
        if self.plan.situation.cross and not self.plan.recipe.vendored:
            self._supply_python_headers(tree)
            kits[0] = replace(kits[0], python_first=True)
        build = render("toolchain/BUILD.j2", kits=kits, tools=_PROGRAMS)
        self.engine.write(tree / FOLDER / "BUILD", build)
        for kit in kits:
            folder = tree / FOLDER / kit.arch.bazel_cpu
            for program in _PROGRAMS:
                script = render("toolchain/tool.sh.j2", tool=program, kit=kit)
                self.engine.write(folder / "bin" / program, script, executable=True)
            self.engine.link(folder / "root", kit.root)
            self.engine.link(folder / "sysroot", kit.sysroot)

    def environment(self, tree: PurePosixPath) -> dict[str, str]:
        environment = super().environment(tree)
        if self.plan.situation.cross:
            environment["TFBUILD_PYTHON_INCLUDE"] = ":".join(map(str, self._python_folders()))
        return environment

    def _python_folders(self) -> list[PurePosixPath]:
        """The last one holds the real pyconfig.h, which Debian keeps for each architecture."""
        root, python = self.shared["cross_python"], f"python{self.plan.compiled_with}"
        if not self.plan.toolchain.python_headers:
            return [root / "include" / python]
        include = root / "usr/include"
        return [include / python, include / self.plan.arch.triplet / python]

    def _supply_python_headers(self, tree: PurePosixPath) -> None:
        """Put the target's Python.h ahead of the build machine's, which upstream's trees use.

        Only the names that lead to the real headers go on the include path, since others, such as
        object.h, could hide some other project's.
        """
        folders = self._python_folders()
        config = f"{self.plan.arch.triplet}/python{self.plan.compiled_with}/pyconfig.h"
        real = {"Python.h": folders[0] / "Python.h", config: folders[-1] / "pyconfig.h"}
        for name, header in real.items():
            self.engine.write(tree / FOLDER / "python" / name, f'#include "{header}"\n')
