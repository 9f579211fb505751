"""Turn an origin into a source."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote, urlsplit

from packaging.version import Version

from tfbuild.base.download import (
    NEW_HASH,
    NotFoundError,
    UnreachableError,
    download,
    if_trusted,
    refuse_if_changed,
    wrong_hash,
)
from tfbuild.base.errors import InputError
from tfbuild.base.files import atomic, sha256_of
from tfbuild.base.home import Home
from tfbuild.base.network import place_in
from tfbuild.plan.origin import Origin
from tfbuild.plan.recipe_files import named_by
from tfbuild.plan.release import version_of_ref
from tfbuild.sources.archive import unpack
from tfbuild.sources.folder import fingerprint, seal
from tfbuild.sources.git import commit_of, fetch_commit
from tfbuild.sources.patches import apply_patches
from tfbuild.sources.pinned import pinned_file
from tfbuild.sources.source import Source
from tfbuild.sources.tree import facts_of_folder, read_facts

UPSTREAM = "https://github.com/tensorflow/tensorflow"


def fetch_source(home: Home, origin: Origin, out: Path) -> Source:
    match origin.kind:
        case "folder":
            root = Path(origin.location).resolve()
            facts_of_folder(root)  # Before a walk through what may be someone's whole disk.
            without = (out.resolve(), home.path)
            return Source(str(origin), root, fingerprint(home, root, without), without, True)
        case "git":
            return Source(str(origin), *fetch_commit(home, origin.location, origin.ref))
        case "archive":
            return _archive(home, origin.location, origin.sha256)
        case "upstream":
            return _upstream(home, origin.ref, origin.sha256)
    recipe = named_by(origin.kind)[0]  # They all have the one source.
    assert recipe.tensorflow
    name, sha256 = recipe.tensorflow.file, recipe.tensorflow.hash_for("source")
    if not _folder(home, sha256).is_dir():
        _unpack_once(home, pinned_file(home, recipe.tensorflow, "source"), sha256, name)
    return Source(name, _folder(home, sha256), sha256)


def peek(home: Home, origin: Origin, out: Path) -> str | None:
    """The digest that `fetch_source` would give, where that shows without a download."""
    if origin.kind == "folder":
        return fetch_source(home, origin, out).digest
    if origin.kind == "git" or (origin.kind == "upstream" and not version_of_ref(origin.ref)):
        return commit_of(home, origin.location or upstream_repository(), origin.ref)
    file = Path(origin.location)
    return sha256_of(file) if origin.kind == "archive" and file.is_file() else None


def with_patches(home: Home, source: Source, patches: Sequence[Path]) -> Source:
    return replace(
        source,
        overlay=apply_patches(home, source.root, source.digest, patches),
        patches=[{"name": patch.name, "sha256": sha256_of(patch)} for patch in patches],
    )


def refuse_crlf(source: Source) -> None:
    with source.locate("configure").open("rb") as script:
        if script.readline().endswith(b"\r\n"):
            raise InputError(
                f"{source.name} has Windows (CRLF) line ends, so its scripts cannot run.",
                "Clone it again with `git -c core.autocrlf=false clone`, or give --source its URL.",
            )


def upstream_repository() -> str:
    return place_in("TFBUILD_UPSTREAM", UPSTREAM)


def _tag(version: str) -> str:
    return "v" + version.replace("rc", "-rc")


def release_url(version: str) -> str:
    return f"{upstream_repository()}/archive/refs/tags/{_tag(version)}.tar.gz"


def _upstream(home: Home, ref: str, sha256: str) -> Source:
    repository = upstream_repository()
    version = version_of_ref(ref)
    if version is None:
        return Source(f"{repository} {ref}", *fetch_commit(home, repository, ref))
    try:
        return _release(home, version, sha256)
    except NotFoundError as error:
        raise UnreachableError(error.cause, f"Check that {_tag(version)} is a release.") from None


def _release(home: Home, version: str, sha256: str) -> Source:
    url = release_url(version)
    name = url.rpartition("/")[2]

    def unpack_checked(file: Path, hashed: str, remedy: str) -> Source:
        _unpack_once(home, file, hashed, name)
        source = Source(name, _folder(home, hashed), hashed)
        held, wanted = Version(source.facts().version), Version(version)
        # Some trees do not say which candidate they are.
        if held.release != wanted.release or held.pre not in (None, wanted.pre):
            raise InputError(f"{name} holds TensorFlow {held}, and not {version}.", remedy)
        return source

    def accept(file: Path, hashed: str) -> None:
        unpack_checked(file, hashed, "Check TFBUILD_UPSTREAM and TFBUILD_ALTERNATIVES.")

    file = download(home, name, [url], sha256, accept, name_is_unique=True)
    return unpack_checked(file, file.name, if_trusted(home, url))


def _archive(home: Home, location: str, sha256: str) -> Source:
    name = unquote(Path(urlsplit(location).path).name) if "://" in location else location
    downloaded = []

    def accept(new: Path, hashed: str) -> None:
        _unpack_once(home, new, hashed, name)
        downloaded.append(new)

    if "://" in location:
        file = download(home, name, [location], sha256, accept, if_changed=NEW_HASH)
        actual = file.name
        if not sha256 and not downloaded:
            refuse_if_changed(home, location, actual)
    elif (file := Path(location)).is_file():
        actual = sha256_of(file)
        if sha256 and actual != sha256:
            raise wrong_hash(location, actual, sha256)
    elif sha256:  # Its hash is known, so any copy will do.
        actual = sha256
        if not _folder(home, sha256).is_dir():
            download(home, file.name, [location], sha256, accept)
    else:
        raise InputError(f"There is no archive at {file}.", "Check the path.")
    _unpack_once(home, file, actual, name)
    return Source(name, _folder(home, actual), actual)


def _folder(home: Home, sha256: str) -> Path:
    return home.cached("sources", sha256)


def _unpack_once(home: Home, archive: Path, sha256: str, name: str) -> None:
    if not _folder(home, sha256).is_dir():
        with atomic(_folder(home, sha256), private=True) as draft:
            unpack(archive, draft, name)
            read_facts(draft.joinpath, name)  # Keeps what is not TensorFlow out of the cache.
        seal(home, _folder(home, sha256))
