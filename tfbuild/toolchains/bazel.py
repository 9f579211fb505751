"""Obtain Bazel."""

import os
import shutil
import time
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version

from tfbuild.base.download import download, if_trusted
from tfbuild.base.errors import InputError
from tfbuild.base.files import atomic
from tfbuild.base.home import Home
from tfbuild.base.network import place_in
from tfbuild.inspection.elf import MAGIC
from tfbuild.plan.platforms import Architecture
from tfbuild.toolchains.conda import (
    ChannelLacksError,
    Tool,
    ask_conda,
    conda_tool,
    locked_tool,
    pins_of,
)

RELEASES = "https://github.com/bazelbuild/bazel/releases/download"
_YEAR = 365 * 24 * 3600


@dataclass(frozen=True)
class Bazel(Tool):
    version: str

    @property
    def is_official(self) -> bool:
        return not any(name.endswith((".conda", ".bz2")) for name in self.packages)

    @property
    def program(self) -> str:
        """conda-forge's `bazel` is a wrapper that splits arguments at spaces."""
        return "bin/bazel-real" if (self.folder / "bin/bazel-real").exists() else "bin/bazel"

    @property
    def user_root(self) -> str | None:
        """Where conda-forge has unpacked Bazel's helpers, which find their libraries from there."""
        return "share/bazel" if (self.folder / "share/bazel/install").is_dir() else None

    @property
    def java_home(self) -> str | None:
        """Bazel's own releases carry their Java inside."""
        homes = ("lib/jvm", ".")
        return next((home for home in homes if (self.folder / home / "bin/java").exists()), None)


def bazel_specs(version: str) -> list[str]:
    return [f"bazel=={version}"]


def obtain_bazel(home: Home, wanted: str, arch: Architecture, only_pinned: bool = False) -> Bazel:
    """From conda-forge if it has `wanted` or a later one of that major, else Bazel's release."""
    subject, is_pinned = f"bazel {wanted} {arch.conda}", pins_of(arch.conda, bazel_specs(wanted))
    version = wanted if is_pinned else home.recall(subject, str)  # "" notes that there is none.
    if version is None:
        offered = ask_conda(home, "bazel", "versions", arch.conda, "bazel")
        version = home.remember(subject, stand_in_for(wanted, offered) or "")
    if not version:
        return _official(home, wanted, arch)
    try:
        tool = conda_tool(home, arch.conda, bazel_specs(version), _date_ahead)
    except ChannelLacksError:
        # A mirror may lack this Bazel, or what it depends on. The next run asks it again.
        if is_pinned and only_pinned:
            raise
        return _official(home, wanted, arch)
    return Bazel(tool.folder, tool.packages, version)


def locked_bazel(home: Home, version: str, arch: Architecture, packages: dict[str, str]) -> Bazel:
    if sha256 := packages.get(_official_name(version, arch)):
        return _official(home, version, arch, sha256)
    tool = locked_tool(home, arch.conda, packages, _date_ahead)
    return Bazel(tool.folder, tool.packages, version)


def stand_in_for(wanted: str, offered: list[str]) -> str | None:
    """From Bazel 4, the releases of one major version stay compatible."""
    least = Version(wanted)
    fitting = [
        version
        for version in map(Version, offered)
        if version == least or (version > least and version.major == least.major >= 4)
    ]
    return str(min(fitting)) if fitting else None


def _date_ahead(folder: Path) -> dict[str, str]:
    """Bazel calls its files corrupt unless they are dated some nine years ahead."""
    future = time.time() + 50 * _YEAR
    for path in (folder / "share/bazel/install").rglob("*"):
        os.utime(path, (future, future))
    return {}


def _official_name(version: str, arch: Architecture) -> str:
    return f"bazel-{version}-linux-{'arm64' if arch.debian == 'arm64' else 'x86_64'}"


def _official(home: Home, version: str, arch: Architecture, sha256: str = "") -> Bazel:
    name = _official_name(version, arch)
    url = f"{place_in('TFBUILD_BAZEL_RELEASES', RELEASES)}/{version}/{name}"

    def check(file: Path, remedy: str) -> None:
        with file.open("rb") as opened:
            if not opened.read(4).startswith((MAGIC, b"#!")):
                raise InputError(f"The file for {name} is not a program.", remedy)

    other = "Check TFBUILD_BAZEL_RELEASES and TFBUILD_ALTERNATIVES."
    binary = download(home, name, [url], sha256, lambda f, _: check(f, other), name_is_unique=True)
    check(binary, if_trusted(home, url))
    folder = home.tool(f"bazel-{binary.name[:12]}")
    if not folder.is_dir():
        with atomic(folder) as draft:
            (draft / "bin").mkdir(parents=True)
            shutil.copyfile(binary, draft / "bin/bazel")
            (draft / "bin/bazel").chmod(0o755)
    return Bazel(folder, {name: binary.name}, version)
