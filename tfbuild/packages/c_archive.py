"""What the C libraries' archives share: headers, build files, licences and label_image."""

import gzip
import re
import shutil
import tarfile
from dataclasses import dataclass
from pathlib import Path

from tfbuild.base.render import render
from tfbuild.packages.versions import stamp
from tfbuild.plan.model import Plan
from tfbuild.sources.source import Source


@dataclass(frozen=True, kw_only=True)
class Library:
    name: str  # For the linker, pkg-config and CMake.
    title: str
    headers: tuple[str, ...]  # What they include comes too.
    share: str  # The folder for licences and the SBOM.
    has_top_folder: bool


def lay_out(library: Library, plan: Plan, source: Source, collected: Path) -> Path:
    """Returns the folder that holds the archive's files."""
    top, name = collected / "contents", library.name

    def place(path: str) -> Path:
        (top / path).parent.mkdir(parents=True, exist_ok=True)
        return top / path

    for path in plan.package.binaries:
        (collected / "built" / Path(path).name).rename(place(path))
    for folder in ("licenses", "sboms"):
        (collected / folder).rename(place(f"{library.share}/{folder}"))
    for header in _with_includes(library.headers, source):
        shutil.copyfile(source.locate(header), place(f"include/{header}"))
    build_files = {
        "pkg-config": f"pkgconfig/{name}.pc",
        "cmake": f"cmake/{name}/{name}-config.cmake",
    }
    for template, path in build_files.items():
        text = render(f"c_archive/{template}.j2", plan=plan, name=name, title=library.title)
        place(f"lib/{path}").write_text(text)
    return top


def write_archive(library: Library, plan: Plan, top: Path, destination: Path) -> Path:
    name = f"{plan.wheel_name}-{stamp(plan, top)}-linux_{plan.profile.arch}"
    archive, inside = destination / f"{name}.tar.gz", Path(name if library.has_top_folder else "")
    with (
        gzip.GzipFile(archive, "wb", mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w") as tar,
    ):
        # No folders, or unpacking in /usr/local would reset the modes of those that are there.
        for file in sorted(filter(Path.is_file, top.rglob("*"))):
            tar.add(file, inside / file.relative_to(top), filter=_anonymous)
    return archive


def _with_includes(public: tuple[str, ...], source: Source) -> set[str]:
    headers: set[str] = set()
    waiting = list(public)
    while waiting:
        header = waiting.pop()
        if header not in headers and (file := source.locate(header)).is_file():
            headers.add(header)
            waiting += re.findall(r'^#include "(.+)"', file.read_text("utf-8"), re.M)
    return headers


def _anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    member.mode = 0o755 if member.mode & 0o100 else 0o644
    return member
