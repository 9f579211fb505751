"""List and fingerprint a source folder, which is only ever read."""

import hashlib
import os
import time
from collections.abc import Iterator
from pathlib import Path

from tfbuild.base.files import sha256_of
from tfbuild.base.home import Home
from tfbuild.lockfile.results import COMPANION_SUFFIXES

# Left by ./configure, tfbuild or the user's own builds, and not part of the source.
_NOT_SOURCE = {
    ".tf_configure.bazelrc",
    ".tfbuild.bazelrc",
    ".bazelrc.user",
    "tools/python_bin_path.sh",
    "dist",
}
_RESULTS = (".whl", *COMPANION_SUFFIXES)  # Left by `--out .`
_SETTLED_NS = 2_000_000_000


def files_in(root: Path, without: tuple[Path, ...] = ()) -> Iterator[str]:
    """Files and links, relative to `root`, in a fixed order."""
    unwanted = {str(path) for path in without}

    def walk(folder: str, prefix: str) -> Iterator[str]:
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            name = prefix + entry.name
            bazel_output = name.startswith("bazel-") and entry.is_symlink()
            if bazel_output or name in _NOT_SOURCE or entry.name in (".git", "__pycache__"):
                continue
            if entry.is_dir(follow_symlinks=False):
                virtual_environment = os.path.exists(f"{entry.path}/pyvenv.cfg")
                if entry.path not in unwanted and not virtual_environment:
                    yield from walk(entry.path, f"{name}/")
            elif prefix.partition("/")[0] in ("", "replaced") and name.endswith(_RESULTS):
                continue
            elif entry.is_symlink() or entry.is_file():
                yield name

    return walk(str(root), "")


def fingerprint(home: Home, root: Path, without: tuple[Path, ...]) -> str:
    """A hash of the contents, which are read again only when some file's status has changed."""
    status = hashlib.sha256()
    newest = 0
    for name in files_in(root, without):
        facts = os.lstat(f"{root}/{name}")
        status.update(repr((name, facts.st_size, facts.st_ctime_ns, facts.st_ino)).encode())
        newest = max(newest, facts.st_ctime_ns)
    # A file changed just now could change again within one tick of the file system's clock.
    settled = time.time_ns() - newest > _SETTLED_NS
    subject = f"folder {os.fsencode(root).hex()}"
    known = home.recall(subject, tuple[str, str])
    if known and known[0] == status.hexdigest():
        return known[1]
    contents = hashlib.sha256()
    for name in files_in(root, without):
        path = root / name
        if path.is_symlink():
            contents.update(repr((name, "link", os.readlink(path))).encode())
        else:
            executable = bool(path.stat().st_mode & 0o100)
            contents.update(repr((name, executable, sha256_of(path))).encode())
    if settled:
        home.remember(subject, (status.hexdigest(), contents.hexdigest()))
    return contents.hexdigest()


def seal(home: Home, root: Path) -> None:
    """Record the contents of a source that tfbuild has just put in its cache."""
    home.remember(f"seal {root.name}", fingerprint(home, root, ()))


def is_intact(home: Home, root: Path) -> bool:
    return home.recall(f"seal {root.name}", str) in (None, fingerprint(home, root, ()))
