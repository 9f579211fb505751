"""Put results in the user's folder. Nothing there is deleted, or overwritten with other bytes."""

import filecmp
import glob
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from packaging.version import Version

from tfbuild.base.errors import InputError, writing_to
from tfbuild.base.files import atomic, digest_of, lock_for, sha256_of
from tfbuild.base.home import Home
from tfbuild.lockfile.lock import Lock, read_lock
from tfbuild.lockfile.results import LOCK_SUFFIX, Result


@dataclass(frozen=True)
class Outbox:
    home: Home
    folder: Path
    note: Callable[[str], None]

    @property
    def replaced(self) -> Path:
        return self.folder / "replaced"

    def deliver(self, result: Result) -> Result:
        """The wheel comes last, so that it is never there without its lock."""
        delivered = Result(self.folder / result.wheel.name, result.sha256)
        with self.writing():
            # Copied before anything is moved, since this is where a disk fills.
            with self._replacing(delivered.wheel, result.wheel):
                for file in sorted(filter(Path.is_file, result.kept.rglob("*"))):
                    self.put(file, delivered.kept / file.relative_to(result.kept))
                for file in result.companions:
                    self.put(file, self.folder / file.name)
            # So that a pattern such as dist/*.whl goes on naming one wheel.
            for earlier in self._earlier(delivered):
                for path in (earlier.wheel, *earlier.companions):
                    self.set_aside(path)
        return delivered

    @contextmanager
    def writing(self) -> Iterator[None]:
        place = os.fsencode(self.folder.resolve()).hex()
        lock = lock_for(self.home.path / "locks" / f"out-{digest_of(place)[:16]}")
        with lock, writing_to(self.folder):
            yield

    def put(self, source: Path, destination: Path) -> None:
        with self._replacing(destination, source):
            pass

    def set_aside(self, path: Path) -> None:
        if os.path.lexists(path):
            name = path.relative_to(self.folder)
            places = (self.replaced / str(number or "") / name for number in count())
            place = next(place for place in places if not os.path.lexists(place))
            place.parent.mkdir(parents=True, exist_ok=True)
            path.rename(place)
            self.note(f"Moved {name} to {place.parent}.")

    @contextmanager
    def _replacing(self, destination: Path, source: Path) -> Iterator[None]:
        if destination.is_file() and filecmp.cmp(source, destination, shallow=False):
            yield
            return
        with atomic(destination) as draft:
            shutil.copy(source, draft)
            yield
            self.set_aside(destination)

    def _earlier(self, new: Result) -> Iterator[Result]:
        """The results of the same request that are still as their locks describe them."""
        newer = read_lock(new.lock)
        start = glob.escape(new.wheel.name.partition("+")[0])
        for file in sorted(set(self.folder.glob(f"{start}+*{LOCK_SUFFIX}")) - {new.lock}):
            with suppress(InputError):
                lock = read_lock(file)
                old = Result(self.folder / lock.wheel, lock.sha256)
                is_same = old.lock == file and _replaces(newer, lock)
                if is_same and old.wheel.is_file() and sha256_of(old.wheel) == old.sha256:
                    yield old


def _replaces(new: Lock, old: Lock) -> bool:
    """An abi3 wheel also takes the place of those that were for one of its Pythons."""
    kinds = {(one.package, one.local_version, one.arch) for one in (new.inputs, old.inputs)}
    is_served = new.is_abi3 and Version(old.inputs.python) >= Version(new.inputs.python)
    return len(kinds) == 1 and (is_served or old.inputs.python == new.inputs.python)
