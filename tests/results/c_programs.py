"""Compile a C program against a C library's archive, and run it on the archive's CPU."""

import os
import tarfile

from results.built import HERE, output
from results.launching import launcher_for, profile_of

from tfbuild.base.home import Home
from tfbuild.debian.root import debian_root
from tfbuild.plan.platforms import architecture
from tfbuild.toolchains.cross import GCC, cross_compiler


class Unpacked:
    def __init__(self, archive, folder, tools_home):
        with tarfile.open(archive) as tar:
            tar.extractall(folder / "archive")
        (self.pc_file,) = folder.glob("archive/**/lib/pkgconfig/*.pc")
        self.folder, self.top = folder, self.pc_file.parents[2]
        home = Home(tools_home.resolve())
        here, target = architecture("x86_64"), architecture(profile_of(archive).arch)
        self.gcc, self.env, self.launcher = ["gcc"], dict(os.environ), launcher_for(archive, home)
        if target != here:
            root = debian_root(home, cross_compiler(here, target))
            self.gcc = [root / f"usr/bin/{target.triplet}-gcc-{GCC}", f"--sysroot={root}"]
            self.env["LD_LIBRARY_PATH"] = f"{root}/usr/lib/{here.triplet}"


def by_pkg_config(archive, source):
    """Returns the words that run the program."""
    flags = output("pkg-config", "--cflags", "--libs", archive.pc_file).split()
    output(*archive.gcc, HERE / source, "-o", archive.folder / "program", *flags, env=archive.env)
    return [*archive.launcher, archive.folder / "program"]


def by_cmake(archive, source):
    name, folder = archive.pc_file.stem, archive.folder
    (folder / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.13)\nproject(program C)\n"
        f"find_package({name} REQUIRED)\nadd_executable(program {HERE / source})\n"
        f"target_link_libraries(program {name}::{name})\n"
    )
    env = archive.env | {"CC": " ".join(map(str, archive.gcc))}
    output("cmake", "-S", folder, "-B", folder, f"-DCMAKE_PREFIX_PATH={archive.top}", env=env)
    output("cmake", "--build", folder, env=env)
    return [*archive.launcher, folder / "program"]
