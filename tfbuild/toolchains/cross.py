"""Debian's cross compiler, unpacked from its packages. The engine's own makes the build tools."""

from tfbuild.base.files import digest_of
from tfbuild.debian.pins import PackageSet
from tfbuild.plan.platforms import Architecture
from tfbuild.toolchains.conda import Tool
from tfbuild.toolchains.crosstool import Crosstool, Kit

GCC = "12"


def cross_compiler(here: Architecture, target: Architecture) -> PackageSet:
    """It is a program of the engine, and takes its own C and C++ libraries from there."""
    engines_own = ("libc6", "libgcc-s1", "libstdc++6")
    return PackageSet(
        "bookworm", here.debian, (f"g++-{GCC}-{target.triplet}",), without=engines_own
    )


class CrossTools(Crosstool):
    @property
    def part_names(self) -> tuple[str, ...]:
        return ("cross_compiler", "cross_python")

    def obtain_part(self, name: str, locked: dict[str, str] | None = None) -> Tool:
        if name == "cross_python":
            return self.python_part(locked)
        return self.debian_part(cross_compiler(self.here, self.plan.arch), locked)

    @property
    def target_digest(self) -> str:
        return digest_of(self.parts["cross_compiler"].packages)

    def kits(self) -> list[Kit]:
        root, triplet = self.shared["cross_compiler"], self.plan.arch.triplet
        kit = Kit(
            arch=self.plan.arch,
            family="gcc",
            root=root,
            sysroot=root,
            program=f"usr/bin/{triplet}-gcc-{GCC}",
            binutils=f"usr/bin/{triplet}-{{}}",
            options='--sysroot="$root"',
            link_flags=("-lstdc++", "-lm", "-l:libatomic.a"),  # A minimal system has no libatomic.
            libraries=(f"usr/lib/{self.here.triplet}", f"lib/{self.here.triplet}"),
        )
        return [kit]
