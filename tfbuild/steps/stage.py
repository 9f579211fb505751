"""Give the engine its own copy of the source, with links to the tools beside it."""

import os
import re
from collections.abc import Collection
from pathlib import PurePosixPath

import msgspec

from tfbuild.base.files import sha256_of
from tfbuild.engines.engine import Command
from tfbuild.steps.build import Build

_MOST_TO_MEND = 1000  # They go on one command line.
# What tfbuild, ./configure and Bazel write into the copy for every build.
_GENERATED = re.compile(
    r"tfbuild_(early|toolchain)/|(bazel-[^/]*|\.tf[\w.]*bazelrc|MODULE\.bazel(\.lock)?)$"
    r"|tools/python_bin_path\.sh$"
)


def stage(build: Build) -> None:
    # Bazel's own logs there hold passwords, and the source may have files that are private.
    script = 'mkdir -p "$1"; chmod 700 "$1"'
    build.run("Making the build's folder", Command(["sh", "-ec", script, "sh", build.folder]))
    _copy_source(build)
    link_tools(build)
    build.tools.stage(build.tree)


def link_tools(build: Build) -> None:
    """Put `python`, `python3` and `bazel` on the build's PATH."""
    script = 'rm -rf "$1"; mkdir -p "$1" "$2"; cd "$1"; ln -s "$3" python; ln -s "$3" python3'
    script += '; ln -s "$4" bazel'
    tools = build.tools
    programs = (tools.python_folder / "bin/python", tools.bazel_folder / tools.bazel.program)
    places = (build.folder / "bin", build.environment["HOME"], *programs)
    build.run("Linking the tools", Command(["sh", "-ec", script, "sh", *places]))


class _Staged(msgspec.Struct):
    """What the engine's copy holds."""

    digest: str
    overlay: dict[str, str | None]


def _copy_source(build: Build) -> None:
    source, engine, stamp = build.source, build.engine, build.folder / "source.stamp"
    # Names are in hexadecimal, since they need not be UTF-8, and JSON must.
    laid = source.overlay.items()
    overlay = {os.fsencode(path).hex(): sha256_of(file) if file else None for path, file in laid}
    wanted = _Staged(source.digest, overlay)
    try:
        there = msgspec.json.decode(engine.read(stamp) or "", type=_Staged)
    except msgspec.MsgspecError:
        there = None
    files = dict(source.entries())
    stale = None
    if there and there.digest == source.digest:
        relaid = dict(overlay.items() ^ there.overlay.items())
        stale = _altered(build, files, stamp) | {os.fsdecode(bytes.fromhex(one)) for one in relaid}
    if stale is None or len(stale) > _MOST_TO_MEND:
        engine.remove(stamp, build.tree)
        engine.put(files.items(), build.tree)
    elif stale:
        engine.remove(stamp, *(build.tree / path for path in stale))
        engine.put([(path, files[path]) for path in stale & files.keys()], build.tree)
    else:
        return
    source.check_unchanged(build.home)
    engine.stamp(stamp, msgspec.json.encode(wanted).decode())


def _altered(build: Build, files: Collection[str], stamp: PurePosixPath) -> set[str]:
    """The paths in the copy that were added, removed or written to after it was stamped."""
    listing = bytearray()
    find = Command(["find", stamp, build.tree, "!", "-type", "d", "-printf", r"%C@ %P\0"])
    if build.engine.run(find, listing.extend):
        return set(files)
    (stamped, _), *rows = (row.split(b" ", 1) for row in listing.split(b"\0")[:-1])
    changed = {os.fsdecode(bytes(path)): float(time) > float(stamped) for time, path in rows}
    added = {path for path in changed.keys() - files if not _GENERATED.match(path)}
    return added | {path for path in files if changed.get(path, True)}
