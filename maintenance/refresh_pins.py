"""Pin today's version of each tool that Debian's recipes use: python maintenance/refresh_pins.py.

It needs apt, Debian's archive keys and the network. It rewrites the three tables of pins in
tfbuild/data, and the sha1 lines of the recipes.
"""

import hashlib
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from tfbuild.base import assets
from tfbuild.base.files import sha256_of
from tfbuild.base.home import Home
from tfbuild.base.programs import call
from tfbuild.debian.apt import apt
from tfbuild.debian.pins import PackageSet
from tfbuild.engines.images import essential_packages
from tfbuild.plan import tables
from tfbuild.plan.platforms import Architecture, platforms
from tfbuild.plan.recipe_files import recipes
from tfbuild.plan.toolchain import python_headers
from tfbuild.sources.pinned import pinned_file
from tfbuild.toolchains.bazel import bazel_specs
from tfbuild.toolchains.conda import ChannelLacksError, ask_conda, pins_key
from tfbuild.toolchains.cross import cross_compiler
from tfbuild.toolchains.python import python_specs
from tfbuild.verify.install import platform_options
from tfbuild.verify.machine import emulator, sysroot_specs, system_packages

HEADER = "# Written by maintenance/refresh_pins.py. {}\n"
POOL_FILE = r"^Filename: pool/main/(\S+)/([^/_]+)_"
KNOWN = platforms()
TARGETS = list(KNOWN.architectures.values())
BUILDERS = [arch for arch in TARGETS if arch.conda]


def targets_of(builder: Architecture) -> list[Architecture]:
    return [arch for arch in TARGETS if arch == builder or arch.name != "x86_64"]


def conda_requests() -> Iterator[tuple[str, list[str]]]:
    sysroots = {system.sysroot: system for system in KNOWN.systems.values() if system.sysroot}
    for arch in BUILDERS:
        for recipe in recipes().values():
            if recipe.pinned_compiler:
                yield arch.conda, bazel_specs(recipe.release["bazel"])
                row = tables.pinned_compiler(arch.name, recipe.pinned_family)
                yield from (
                    (arch.conda, list(part)) for part in (row.conda, row.conda_sysroot) if part
                )
        for target in targets_of(arch):
            yield arch.conda, list(tables.pinned_compilers()[target.name].conda)
        yield from ((arch.conda, python_specs(python)) for python in KNOWN.pythons_for(arch.name))
        yield from ((arch.conda, sysroot_specs(system, arch)) for system in sysroots.values())


def debian_requests() -> Iterator[PackageSet]:
    yield from filter(None, (row.sysroot for row in tables.pinned_compilers().values()))
    for arch in BUILDERS:
        yield emulator(arch)
        yield essential_packages("bookworm", arch.debian)
        yield from (cross_compiler(arch, target) for target in targets_of(arch) if target != arch)
    for system in (system for system in KNOWN.systems.values() if system.suite):
        yield from (system_packages(system, arch) for arch in TARGETS)
        yield from (python_headers(system, arch.name) for arch in TARGETS if arch.name != "x86_64")


def sha1_of(file: Path) -> str:
    return hashlib.sha1(file.read_bytes(), usedforsecurity=False).hexdigest()


def conda_pins(home: Home) -> dict[str, dict[str, object]]:
    pins = {}
    for platform, specs in conda_requests():
        try:
            pins[pins_key(platform, specs)] = ask_conda(home, specs[0], "solve", platform, *specs)
        except ChannelLacksError:
            print(f"Not pinned, since the channel lacks it: {pins_key(platform, specs)}")
    return pins


def debian_pins(home: Home) -> dict[str, dict[str, object]]:
    pins: dict[str, dict[str, object]] = {}
    for wanted in dict.fromkeys(debian_requests()):
        with apt(home, wanted.suite, wanted.arch) as client:
            debs = {
                deb.name.partition("_")[0]: deb
                for deb in client.binaries(wanted.names, with_dependencies=not wanted.alone)
            }
            listed = call(["apt-cache", "show", *debs], env=client.environment)
            folders = {name: folder for folder, name in re.findall(POOL_FILE, listed, re.M)}
            pins[str(wanted)] = {
                deb.name: [folders[name], sha256_of(deb), sha1_of(deb)]
                for name, deb in debs.items()
                if name not in wanted.without
            }
    return pins


def numpy_pins() -> dict[str, dict[str, object]]:
    pins: dict[str, dict[str, object]] = {}
    for arch in BUILDERS:
        for python, row in KNOWN.pythons.items():
            with tempfile.TemporaryDirectory() as folder:
                options = [f"--python-version={python}", *platform_options(row.glibc, arch.name)]
                download = ["pip", "download", "--quiet", "--only-binary=:all:", f"--dest={folder}"]
                command = [sys.executable, "-m", *download, *options, f"numpy=={row.numpy}"]
                subprocess.run(command, check=True)
                files = Path(folder).iterdir()
                pins[f"{arch.name} {python}"] = {file.name: sha256_of(file) for file in files}
    return pins


def write_table(name: str, about: str, pins: dict[str, dict[str, object]]) -> None:
    lines = [HEADER.format(about)]
    for key, files in sorted(pins.items()):
        rows = (f"{json.dumps(file)} = {json.dumps(files[file])}\n" for file in sorted(files))
        lines += [f"\n[{json.dumps(key)}]\n", *rows]
    (assets.folder("data") / f"{name}.toml").write_text("".join(lines))


def add_sha1_to_recipes(home: Home) -> None:
    pins = {pin.file: pin for recipe in recipes().values() for pin in recipe.pins if pin.package}
    for file in assets.folder("recipes").rglob("*.toml"):
        text = re.sub(r"^sha1\..*\n", "", file.read_text(), flags=re.M)
        for pin in pins.values():
            for kind, sha256 in pin.sha256.items():
                if sha256 in text:
                    sha1 = sha1_of(pinned_file(home, pin, kind))
                    text = text.replace(f'"{sha256}"\n', f'"{sha256}"\nsha1.{kind} = "{sha1}"\n')
        file.write_text(text)


if __name__ == "__main__":
    home = Home.find()
    add_sha1_to_recipes(home)
    write_table("conda_pins", "Each file's path in conda-forge, and SHA-256.", conda_pins(home))
    write_table("debian_pins", "Each file's folder in the pool, SHA-256, SHA-1.", debian_pins(home))
    write_table("numpy_pins", "The NumPy that verifies a wheel, with its SHA-256.", numpy_pins())
