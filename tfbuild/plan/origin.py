"""Where the source comes from, as read from --source and --tf."""

import os
import re
from pathlib import Path
from urllib.parse import urlsplit

import msgspec

from tfbuild.base.errors import InputError
from tfbuild.base.redaction import redacted
from tfbuild.plan import tables
from tfbuild.plan.recipe_files import named_by
from tfbuild.plan.recipes import Recipe
from tfbuild.plan.release import version_of_ref

_ARCHIVE = re.compile(r"\.(tar|tgz|tbz2|txz|zip|tar\.(gz|bz2|xz))(\?.*)?$", re.I)
_REMOTE = re.compile(r"[a-z+]+://|[\w.-]+@[\w.-]+:")
_LITERT = re.compile(r"[/:]google-ai-edge/LiteRT(\.git)?(/|$)", re.I)


class Origin(msgspec.Struct, frozen=True):
    kind: str  # upstream, git, archive, folder, or a recipe's word for its own source.
    location: str = ""
    ref: str = ""
    sha256: str = ""

    def __str__(self) -> str:
        return self.location or self.kind

    @property
    def folder(self) -> Path | None:
        return Path(self.location).resolve() if self.kind == "folder" else None

    def public(self) -> "Origin":
        return msgspec.structs.replace(self, location=redacted(self.location))


def parse_origin(source: str | None, ref: str | None, recipe: Recipe | None = None) -> Origin:
    if ref is not None and not re.fullmatch(r"\w[\w./+-]*", ref):
        raise InputError(
            f"{ref!r} is not a version, branch or commit.", "Write it like --tf 2.14.1."
        )
    recipe = recipe or next(iter(named_by(source)), None)
    if recipe and recipe.source:
        version = recipe.release["version"]
        if ref and version_of_ref(ref) != version:
            raise InputError(
                f"The {recipe.source} source is TensorFlow {version}, not {ref}.",
                "Leave out --tf, or leave out --source to fetch that version from upstream.",
            )
        return Origin(recipe.source)
    if source is None:
        return Origin("upstream", ref=ref or tables.releases()[-1].version)
    location, marked, sha256 = source.partition("#sha256=")
    if marked and not re.fullmatch(r"[0-9a-fA-F]{64}", sha256):
        raise InputError(
            f"{sha256!r} is not a SHA-256 hash.", "Give the 64 digits that `sha256sum` prints."
        )
    if _LITERT.search(location):
        raise InputError(
            "That source is LiteRT, whose tree has other targets than TensorFlow's.",
            "Use --package lite without --source. `--provides ai-edge-litert` gives it that name.",
        )
    if not _REMOTE.match(location):
        path = Path(os.path.expanduser(location)).absolute()
        _check_encoding(str(path))
        if marked or path.is_file() or (_ARCHIVE.search(location) and not path.is_dir()):
            return Origin("archive", str(path), sha256=sha256.lower())
        if path.suffix != ".git":
            return Origin("folder", str(path))
        location = str(path)
    _check_encoding(location)
    if marked or _ARCHIVE.search(location):
        _check_archive_url(location)
        return Origin("archive", location, sha256=sha256.lower())
    return Origin("git", location.removeprefix("git+"), ref or "HEAD")


def relative_to(folder: Path, source: str) -> str:
    """A --source that is written in a file there."""
    if named_by(source) or _REMOTE.match(source):
        return source
    return os.path.normpath(folder / os.path.expanduser(source))


def _check_encoding(location: str) -> None:
    """The lock is JSON, which cannot hold other bytes."""
    if re.search(r"[\ud800-\udfff]", location):
        raise InputError(
            f"The name {os.fsencode(location)!r} is not UTF-8.",
            "Rename it, or give --source a link to it.",
        )


def _check_archive_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        usable = parts.scheme == "file" or (
            parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        )
    except ValueError:
        usable = False
    if not usable:
        raise InputError(
            f"tfbuild cannot download {url}.",
            "Give --source an http, https or file URL, or the archive's path.",
        )
