"""The things in the cache that can go one by one, in the home and in each engine."""

import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath, PurePosixPath

from tfbuild.base.errors import InputError, MachineError
from tfbuild.base.files import discard
from tfbuild.base.home import Home
from tfbuild.engines.engine import Command, Engine
from tfbuild.runs.journal import all_runs, read_journal

_DAY = 86400
_REMOVED = "removed-"
_STARTING_SECONDS = 60  # A run's folder comes a moment before its journal.
_IN_HOME = {
    "results": "results",
    "sources": "sources",
    "patched": "sources",
    "workspaces": "sources",
    "downloads": "downloads",
    "models": "models",
    "tuning": "results",
}
_IN_WORK = {"tools/*": "tools", "apt/*": "downloads", "conda": "downloads"}
_SIZES = """
for one in builds/* tools/* caches/repositories caches/supplied; do
    [ ! -d "$one" ] || echo "$(du -sk "$one" 2>/dev/null | cut -f1) $(stat -c '%Y %n' "$one")"
done
"""
# Out of the way first, and Bazel leaves folders that cannot be written to.
_REMOVE = 'rm -f "$1.done" && mv -T "$1" "$2" && chmod -R u+rwX "$2" && rm -rf "$2"'


@dataclass(frozen=True)
class Item:
    kind: str
    name: str
    size: int
    used: float
    claim: PurePath  # What a run claims to keep it.
    remove: Callable[[], object]
    live: bool = False


def in_home(home: Home) -> Iterator[Item]:
    """Only what a run has claimed, since the home may be a folder that its user has files in."""
    seen: set[int] = set()  # Tools are hard links to conda's packages.
    places = [(home.work, pattern, kind) for pattern, kind in _IN_WORK.items()]
    places += [(home.path, f"{folder}/*", kind) for folder, kind in _IN_HOME.items()]
    for top, pattern, kind in places:
        for path in sorted(top.glob(pattern)):
            if (used := home.claims.last_used(path)) and path.exists():
                name = str(path.relative_to(top))
                yield Item(kind, name, _size(path, seen), used, path, partial(discard, path))
    for run in all_runs(home):
        used = run.stat().st_mtime
        try:
            live = read_journal(run).status == "running"
        except InputError:
            live = time.time() - used < _STARTING_SECONDS
        name = f"runs/{run.name}"
        yield Item("runs", name, _size(run, seen), used, run, partial(discard, run), live)


def in_engine(home: Home, engine: Engine) -> Iterator[Item]:
    caches = engine.root / "caches"
    kinds = {"builds": "build trees", "tools": "tools", "caches": "downloads"}
    for line in _ask(engine, _SIZES):
        kilobytes, changed, name = line.split(" ", 2)
        path, top = engine.root / name, name.partition("/")[0]
        claim = caches if top == "caches" else path
        used = home.claims.last_used(claim)
        if not (used or engine.is_isolated or path.name.startswith(_REMOVED)):
            continue  # Not ours. All that a container's volume holds is.
        used = used or float(changed)
        remove = partial(_remove, engine, path)
        yield Item(kinds[top], f"{engine.name}:{name}", int(kilobytes) << 10, used, claim, remove)
    yield from _actions(engine, caches)


def _actions(engine: Engine, caches: PurePosixPath) -> Iterator[Item]:
    """Bazel's cache has too many files to list, so they go by the day when they were last read."""
    days: dict[int, list[tuple[float, int]]] = defaultdict(list)
    for line in _ask(engine, "find caches/actions -type f -printf '%A@ %k\\n' 2>/dev/null || :"):
        read, kilobytes = line.split()
        days[int(float(read) // _DAY)].append((float(read), int(kilobytes) << 10))
    for day, files in sorted(days.items()):
        used = max(read for read, _ in files)
        name = f"{engine.name}:caches/actions of {time.strftime('%Y-%m-%d', time.gmtime(used))}"
        script = f"find caches/actions -type f ! -newerat @{(day + 1) * _DAY - 1}.999999999 -delete"
        size = sum(size for _, size in files)
        yield Item("compiled work", name, size, used, caches, partial(_ask, engine, script))


def _remove(engine: Engine, path: PurePosixPath) -> None:
    _ask(engine, _REMOVE, path, path.with_name(f"{_REMOVED}{time.time_ns()}"))


def _ask(engine: Engine, script: str, *arguments: PurePosixPath) -> list[str]:
    output = bytearray()
    command = Command(["sh", "-c", script, "sh", *arguments], cwd=engine.root)
    status, lines = engine.run(command, output.extend), output.decode(errors="replace").splitlines()
    if status:
        raise MachineError(
            f"Could not read or prune the {engine.name} engine's files: {' '.join(lines[-2:])}",
            f"Check the permissions of {engine.root}.",
        )
    return [line for line in lines if line[:1].isdigit()]  # A live build's files come and go.


def _size(path: Path, seen: set[int]) -> int:
    below = (f"{top}/{name}" for top, folders, files in os.walk(path) for name in folders + files)
    size = 0
    for file in (str(path), *below):
        try:
            facts = os.lstat(file)
        except OSError:
            continue
        size += 0 if facts.st_ino in seen else facts.st_blocks * 512
        if facts.st_nlink > 1:
            seen.add(facts.st_ino)
    return size
