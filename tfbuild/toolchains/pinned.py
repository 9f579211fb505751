"""The pinned compilers, for the target and the build tools. They need nothing of the engine's."""

from pathlib import Path

from tfbuild.base.files import digest_of
from tfbuild.plan import tables
from tfbuild.plan.platforms import Architecture
from tfbuild.toolchains.conda import Tool, conda_tool, locked_tool
from tfbuild.toolchains.crosstool import Crosstool, Kit

# The C++ runtime is linked in and hidden: an old system has an old one, and other libraries in the
# process may bring their own. Before glibc 2.34, threads and dlopen are libraries apart.
_LINK_FLAGS = (
    "-l:libstdc++.a",
    "-l:libatomic.a",
    "-static-libgcc",
    "-Wl,--exclude-libs=libstdc++.a:libatomic.a:libgcc.a:libgcc_eh.a",
    "-Wl,--strip-debug",  # The runtime's debugging information is half of a wheel.
    "-Wl,--undefined-version",  # Lite's version script also names Python 2's entry point.
    "-lm",
    "-lpthread",
    "-ldl",
)


class PinnedTools(Crosstool):
    @property
    def part_names(self) -> tuple[str, ...]:
        cross = ("cross_compiler", "cross_python") * self.plan.situation.cross
        has_sysroot = self._row(self.plan.arch).has_sysroot
        return ("compiler", *cross, *(["sysroot"] if has_sysroot else []))

    def obtain_part(self, name: str, locked: dict[str, str] | None = None) -> Tool:
        row = self._row(self.here if name == "compiler" else self.plan.arch)
        if name == "cross_python":
            return self.python_part(locked)
        if name == "sysroot" and row.sysroot:
            return self.debian_part(row.sysroot, locked)
        if locked:
            return locked_tool(self.home, self.here.conda, locked, _without_rpath)
        specs = row.conda_sysroot if name == "sysroot" else row.conda
        return conda_tool(self.home, self.here.conda, specs, _without_rpath)

    @property
    def compiler_path(self) -> str:
        kit = self._kit(self.here, "compiler")
        return str(kit.root / kit.program)

    @property
    def host_digest(self) -> str:
        if self._row(self.here).has_sysroot:
            return self.target_digest
        return digest_of(self.parts["compiler"].packages)

    @property
    def target_digest(self) -> str:
        return digest_of([self.parts[name].packages for name in self.parts if "python" not in name])

    def kits(self) -> list[Kit]:
        cross = [self._kit(self.plan.arch, "cross_compiler")] if self.plan.situation.cross else []
        return [*cross, self._kit(self.here, "compiler")]

    def _kit(self, arch: Architecture, part: str) -> Kit:
        row, root = self._row(arch), self.shared[part]
        return Kit(
            arch=arch,
            family=row.family,
            root=root,
            sysroot=self.shared["sysroot"] if row.has_sysroot else root,
            program=f"bin/{row.program}",
            binutils=f"bin/{row.binutils}",
            options=row.options,
            link_flags=_LINK_FLAGS,
            libraries=("lib",),  # A worker gets a copy for a link, whose RPATH then leads astray.
            compiles_with=tables.compiler_inputs()[row.family],
        )

    def _row(self, arch: Architecture) -> tables.PinnedCompiler:
        """A cross build's tools take the usual compiler, so only the target needs a sysroot."""
        family = self.plan.recipe.pinned_family if arch == self.plan.arch else ""
        return tables.pinned_compiler(arch.name, family)


def _without_rpath(folder: Path) -> dict[str, str]:
    """Remove the specs with which conda-forge's GCC writes its folder into all that it links."""
    for specs in folder.glob("lib/gcc/*/*/specs"):
        specs.unlink()
    return {}
