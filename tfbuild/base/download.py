"""Downloads: checked by hash, cached, atomic, and with alternative locations."""

import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from tfbuild.base.errors import InputError, MachineError
from tfbuild.base.files import atomic, scratch_folder, sha256_of
from tfbuild.base.home import Home
from tfbuild.base.network import is_offline, places_in, refuse_offline
from tfbuild.base.redaction import without_login
from tfbuild.base.transfer import CHECK_NETWORK, LocationError, ask, is_remote, local_file, transfer

_ELSEWHERE = "TFBUILD_ALTERNATIVES may name a folder or URL that holds the file."
NEW_HASH = (
    "The file is damaged or has changed. Fetch it from elsewhere or, if you trust the new one, add "
    "#sha256=HASH to its --source."
)


class UnreachableError(MachineError):
    """No location answered."""


class NotFoundError(InputError):
    """Every location answered that it has no such file."""


def alternatives() -> list[str]:
    """Folders and base URLs where any download may be found under its file name."""
    return places_in("TFBUILD_ALTERNATIVES", separator=",")


def _elsewhere(name: str) -> list[str]:
    return [
        f"{place.rstrip('/')}/{quote(name) if '://' in place else name}" for place in alternatives()
    ]


def cached(home: Home, sha256: str) -> Path | None:
    path = home.cached("downloads", sha256)
    if path.is_file() and sha256_of(path) != sha256:
        path.unlink(missing_ok=True)
    return path if path.is_file() else None


def keep(home: Home, file: Path, sha256: str) -> Path:
    path = home.cached("downloads", sha256)
    with atomic(path, private=True) as draft:
        shutil.move(file, draft)
    return path


def download(
    home: Home,
    name: str,
    urls: Sequence[str],
    sha256: str = "",
    accept: Callable[[Path, str], object] = lambda file, sha256: None,
    last_resort: str = "",
    name_is_unique: bool = False,
    if_changed: str = "",
) -> Path:
    """Get a file into the cache, where it is named by its hash.

    It tries the `urls`, then the user's alternatives, and then the `last_resort`.
    With no `sha256`, the first URL's is recorded now and enforced from then on.
    Without a hash, an alternative serves only if the `name_is_unique`, unlike main.tar.gz.
    `if_changed` is the remedy for a wrong hash, where the user chose the file.
    `accept` may raise InputError to refuse a new file, and then nothing is kept or recorded.
    """
    subject = _hash_subject(urls[0]) if urls else ""
    expected = sha256 or (subject and home.recall(subject, str))
    if expected and (path := cached(home, expected)):
        return path
    others = _elsewhere(name) if expected or name_is_unique else []
    elsewhere = _ELSEWHERE
    if not (expected or name_is_unique):
        elsewhere += " For that, add #sha256=HASH to its --source."
    damaged = f"That mirror's copy is damaged. Name another mirror. {_ELSEWHERE}"
    if_changed = if_changed or (damaged if sha256 or not urls else if_trusted(home, urls[0]))
    failures: dict[str, LocationError] = {}
    refusal = None
    with scratch_folder(home.path) as scratch:
        file = scratch / "download"
        for location in filter(None, (*urls, *others, last_resort)):
            if is_offline() and is_remote(location):
                continue
            try:
                transfer(home, location, file)
            except LocationError as error:
                failures[location] = error
                continue
            actual = sha256_of(file)
            try:
                if expected and actual != expected:
                    raise wrong_hash(location, actual, expected, if_changed)
                accept(file, actual)
            except InputError as error:  # The next location may have the right file.
                refusal = refusal or error
                continue
            if subject and not expected:
                home.remember(subject, actual)
            return keep(home, file, actual)
    if not refusal:
        refuse_offline(name)
    raise refusal or _no_location(name, failures, elsewhere)


def _hash_subject(url: str) -> str:
    return f"hash {without_login(url)}"


def missing_route(home: Home, url: str) -> str | None:
    """Why this machine has no way at all to a file, or None if it may have one.

    A server that is slow or answers with an error has been reached, so that gives None.
    """
    known = home.recall(_hash_subject(url), str)
    if known and home.cached("downloads", known).is_file():
        return None
    first, *others = (_probe(home, place) for place in (url, *_elsewhere(url.rpartition("/")[2])))
    if first and first.no_route and all(one and (one.no_route or one.absent) for one in others):
        return f"{without_login(url)}: {first}"
    return None


def _probe(home: Home, location: str) -> LocationError | None:
    try:
        if not is_remote(location):
            local_file(location)
        elif is_offline():
            return LocationError("--offline forbids downloads", no_route=True)
        else:
            ask(home, location, attempts=1).close()
    except LocationError as error:
        return error
    return None


def refuse_if_changed(home: Home, url: str, sha256: str) -> None:
    """For a file that the cache has served: is `url` still the same? Silence counts as yes."""
    if is_offline() and is_remote(url):
        return
    subject = f"edition {without_login(url)} {sha256}"
    with suppress(LocationError), scratch_folder(home.path) as scratch:
        edition = transfer(home, url, scratch / "again", 1, unless=home.recall(subject, str))
        if (scratch / "again").exists() and (actual := sha256_of(scratch / "again")) != sha256:
            raise wrong_hash(url, actual, sha256)
        home.remember(subject, edition)


def wrong_hash(location: str, actual: str, expected: str, remedy: str = NEW_HASH) -> InputError:
    cause = f"{location} has the wrong hash: its SHA-256 is {actual}, not {expected}."
    return InputError(cause, remedy)


def if_trusted(home: Home, url: str) -> str:
    """The remedy for a file that differs from its first fetch."""
    return f"To forget the file that was first fetched, delete {home.note(_hash_subject(url))}."


def _no_location(
    name: str, failures: dict[str, LocationError], elsewhere: str
) -> InputError | MachineError:
    tried = "".join(f"\n  {location}: {error}" for location, error in failures.items())
    if failures and all(error.absent for error in failures.values()):
        return NotFoundError(f"Could not find {name}:{tried}", f"Check the name. {elsewhere}")
    remedies = dict.fromkeys(error.remedy for error in failures.values() if not error.absent)
    remedy = " ".join([*(remedies or [CHECK_NETWORK]), elsewhere])
    return UnreachableError(f"Could not reach any location of {name}:{tried}", remedy)
