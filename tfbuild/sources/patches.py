"""Apply patches to copies of just the files that they touch."""

import os
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

import msgspec

from tfbuild.base.errors import InputError
from tfbuild.base.files import atomic, digest_of, discard, sha256_of, write_json
from tfbuild.base.home import Home
from tfbuild.base.programs import ProgramError, call
from tfbuild.base.text import read_text
from tfbuild.sources.folder import is_intact, seal
from tfbuild.sources.patch_text import flaws

MAX_BYTES = 64 << 20


def check_readable(patches: Sequence[Path]) -> None:
    for patch in patches:
        if patch.exists() and not patch.is_file():  # A pipe could be read only once.
            raise InputError(f"The patch {patch} is not a file.", "Give --patch each saved file.")
        for cause, remedy in flaws(read_text(patch, "patch", MAX_BYTES, errors="replace")):
            raise InputError(f"The patch {patch} cannot be applied whole: {cause}.", remedy)


def apply_patches(
    home: Home, root: Path, root_digest: str, patches: Sequence[Path]
) -> dict[str, Path | None]:
    """For each touched path, the patched file, or None where it was deleted."""
    if not patches:
        return {}
    folder = home.cached("patched", digest_of(root_digest, [sha256_of(each) for each in patches]))
    if folder.is_dir() and not is_intact(home, folder):
        discard(folder)
    if not folder.is_dir():
        with atomic(folder, private=True) as draft:
            (draft / "files").mkdir(parents=True)
            touched: set[str] = set()
            for patch in patches:
                _apply(patch, root, draft, touched)
            write_json(draft / "touched.json", sorted(touched))
        seal(home, folder)
    names = msgspec.json.decode((folder / "touched.json").read_bytes(), type=list[str])
    files = {name: folder / "files" / name for name in names}
    return {name: file if os.path.lexists(file) else None for name, file in files.items()}


def _apply(patch: Path, root: Path, draft: Path, touched: set[str]) -> None:
    files = draft / "files"
    # Editors and shells re-encode patches, and pasting drops the last line end.
    text = read_text(patch, "patch", MAX_BYTES, errors="surrogateescape")
    tidied = draft / "tidied.patch"
    tidied.write_text(text.removesuffix("\n") + "\n", "utf-8", "surrogateescape")
    strip = "-p0" if _has_bare_paths(text, root) else "-p1"
    complaints = []
    # The file as it came is for sources that themselves have CRLF line ends.
    for candidate in (tidied, patch.absolute()):
        try:
            for name in _names(files, strip, candidate) - touched:
                _copy_original(root, name, files)
                touched.add(name)
            _git_apply(files, strip, "--whitespace=nowarn", candidate)
            return
        except ProgramError as error:
            complaints.append(str(error))
    try:
        _git_apply(files, strip, "--reverse", "--check", tidied)
        remedy = "The source already has this change, so leave out that --patch."
    except ProgramError:
        remedy = "Make it with `git diff` at the top of this same version of TensorFlow."
    raise InputError(f"The patch {patch} does not apply:\n{complaints[0]}", remedy)


def _has_bare_paths(text: str, root: Path) -> bool:
    """Plain `diff -u` writes no a/ and b/, and `diff -ru` may write tensorflow/ in their place."""
    for name in re.findall(r"^\+\+\+ (?!\.?/)([^\t\n]{1,250})", text, re.M):
        whole, stripped = root / name, root / name.partition("/")[2]
        if os.path.isfile(whole) or (os.path.isdir(whole.parent) and not os.path.isfile(stripped)):
            return True
    return False


def _names(files: Path, strip: str, patch: Path) -> set[str]:
    # Read in reverse too, for the old names of renamed files.
    listing = _git_apply(files, strip, "--numstat", "-z", patch)
    listing += _git_apply(files, strip, "--numstat", "-z", "--reverse", patch)
    return {os.path.normpath(row.split("\t", 2)[2]) for row in listing.split("\0") if row}


def _copy_original(root: Path, name: str, files: Path) -> None:
    # The build's copy keeps links, so a file laid below one would be written to wherever it leads.
    for top in (root, files):
        if (top / name).parent.resolve() != top.resolve() / Path(name).parent or name[0] == "/":
            raise ProgramError(f"{name} is outside the source tree, or beyond a link")
    if (root / name).is_file():
        (files / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(root / name, files / name)


def _git_apply(files: Path, *arguments: str | Path) -> str:
    # Git must neither find a repository above this folder nor read the user's settings.
    environment = {
        "PATH": os.environ.get("PATH", os.defpath),
        "GIT_CEILING_DIRECTORIES": str(files.parent),
        "GIT_CONFIG_NOSYSTEM": "1",
    }
    return call(["git", "apply", *arguments], cwd=files, env=environment)
