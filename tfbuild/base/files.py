"""Hash files, and write them whole or not at all."""

import ctypes
import fcntl
import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

import msgspec
from filelock import FileLock

from tfbuild.base.redaction import each_text, redacted

_SCRATCH = ".partial-tfbuild-"


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def digest_of(*values: object) -> str:
    """A hash of plain data that does not depend on the order of keys."""
    return hashlib.sha256(msgspec.json.encode(values, order="sorted")).hexdigest()


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Removed afterwards or, if this process is killed, by the next that works in `parent`."""
    parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(parent)
    while True:
        folder = Path(tempfile.mkdtemp(prefix=_SCRATCH, dir=parent))
        with ExitStack() as stack:
            with suppress(OSError):  # Not every file system has locks.
                stack.enter_context(_held(folder, fcntl.LOCK_SH))
            if folder.is_dir():  # Else another process tidied it away before it was held.
                stack.callback(shutil.rmtree, folder, ignore_errors=True)
                yield folder
                return


@cache  # Once is enough, and `parent` may hold many thousands of things.
def _remove_abandoned(parent: Path) -> None:
    for other in parent.glob(f"{_SCRATCH}*"):
        with suppress(OSError), _held(other, fcntl.LOCK_EX | fcntl.LOCK_NB):
            shutil.rmtree(other)


@contextmanager
def atomic(destination: Path, private: bool = False) -> Iterator[Path]:
    """A path to make a file or folder at, which becomes `destination` if the block ends well.

    Other users cannot read a `private` one.
    """
    with scratch_folder(destination.parent) as scratch:
        draft = scratch / destination.name
        yield draft
        if private:
            draft.chmod(draft.stat().st_mode & 0o700)
        flush(draft)
        try:
            draft.replace(destination)
        except OSError:
            # Folders are named by content, so one that another run finished first is as good.
            if not (draft.is_dir() and destination.is_dir()):
                raise


def discard(path: Path) -> None:
    """It loses its name at once, so that nothing can find half of it."""
    with scratch_folder(path.parent) as scratch, suppress(FileNotFoundError):
        path.rename(scratch / path.name)


def flush(path: Path) -> None:
    """To the disk, so that a power cut cannot leave a finished name on empty files."""
    with _opened(path) as descriptor:
        if path.is_dir():
            ctypes.CDLL(None).syncfs(descriptor)
        else:
            os.fsync(descriptor)


@contextmanager
def _opened(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


@contextmanager
def _held(folder: Path, kind: int) -> Iterator[None]:
    with _opened(folder) as descriptor:
        fcntl.flock(descriptor, kind)
        yield


def write_json(path: Path, document: object) -> None:
    encoded = msgspec.json.encode(each_text(msgspec.to_builtins(document, enc_hook=str), redacted))
    with atomic(path) as draft:
        draft.write_bytes(msgspec.json.format(encoded) + b"\n")


def read_hashes(path: Path) -> dict[str, str] | None:
    """Read a list of files and their hashes. None if it is missing or damaged."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=dict[str, str])
    except (OSError, ValueError):
        return None


def lock_for(path: Path) -> FileLock:
    """Keeps two runs from making `path` at once."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(f"{path}.lock")
