"""Downloads: checked by hash, cached, atomic, and with alternative locations."""

import errno
import os
import shutil
import socket
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote, urlsplit

from tfbuild.base.errors import InputError, MachineError
from tfbuild.base.files import atomic, scratch_folder, sha256_of
from tfbuild.base.home import Home
from tfbuild.base.network import is_offline, refuse_offline
from tfbuild.base.redaction import without_login
from tfbuild.base.trust import BUNDLE, trust_folder
from tfbuild.base.units import show_size

if TYPE_CHECKING:
    import requests

ATTEMPTS = 3
PAUSE_SECONDS = 1
CONNECT_SECONDS = 10
SILENCE_SECONDS = 30
MAX_BYTES = 4 << 30
_NO_ROUTE = (errno.ENETUNREACH, errno.EHOSTUNREACH, errno.ECONNREFUSED)


class UnreachableError(MachineError):
    """No location answered."""


class NotFoundError(InputError):
    """Every location answered that it has no such file."""


class _LocationError(Exception):
    def __init__(
        self, reason: str, *, retry: bool = False, absent: bool = False, no_route: bool = False
    ) -> None:
        super().__init__(reason)
        self.retry, self.absent, self.no_route = retry, absent, no_route


def alternatives() -> list[str]:
    """Folders and base URLs where any download may be found under its file name."""
    listed = os.environ.get("TFBUILD_ALTERNATIVES", "").split(",")
    return [place.strip() for place in listed if place.strip()]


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
    with atomic(path) as draft:
        shutil.move(file, draft)
    return path


def download(
    home: Home,
    name: str,
    urls: Sequence[str],
    sha256: str = "",
    accept: Callable[[Path, str], object] = lambda file, sha256: None,
    last_resort: str = "",
) -> Path:
    """Get a file into the cache, where it is named by its hash.

    It tries the `urls`, then the user's alternatives, and then the `last_resort`.
    With no `sha256`, the first URL's is recorded now and enforced from then on.
    `accept` may raise InputError to refuse a new file, and then nothing is kept or recorded.
    """
    subject = _hash_subject(urls[0]) if urls else ""
    expected = sha256 or (subject and home.recall(subject, str))
    if expected and (path := cached(home, expected)):
        return path
    others = _elsewhere(name)
    failures: dict[str, _LocationError] = {}
    refusal = None
    with scratch_folder(home.path) as scratch:
        file = scratch / "download"
        for location in filter(None, (*urls, *others, last_resort)):
            if is_offline() and _is_remote(location):
                continue
            try:
                _fetch_with_retries(home, location, file)
            except _LocationError as error:
                failures[location] = error
                continue
            actual = sha256_of(file)
            try:
                if expected and actual != expected:
                    raise wrong_hash(location, actual, expected)
                accept(file, actual)
            except InputError as error:  # Such as a proxy's login page. Try the next location.
                refusal = refusal or error
                continue
            if subject and not expected:
                home.remember(subject, actual)
            return keep(home, file, actual)
    if not refusal:
        refuse_offline(name)
    raise refusal or _no_location(name, failures)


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


def _probe(home: Home, location: str) -> _LocationError | None:
    try:
        if not _is_remote(location):
            _local_file(location)
        elif is_offline():
            return _LocationError("--offline forbids downloads", no_route=True)
        else:
            _ask(home, location).close()
    except _LocationError as error:
        return error
    return None


def refuse_if_changed(home: Home, url: str, sha256: str) -> None:
    """For a file that the cache has served: is `url` still the same? Silence counts as yes."""
    if is_offline() and _is_remote(url):
        return
    subject = f"edition {without_login(url)} {sha256}"
    with suppress(_LocationError), scratch_folder(home.path) as scratch:
        edition = _fetch(home, url, scratch / "again", unless=home.recall(subject, str))
        if (scratch / "again").exists() and (actual := sha256_of(scratch / "again")) != sha256:
            raise wrong_hash(url, actual, sha256)
        home.remember(subject, edition)


def wrong_hash(location: str, actual: str, expected: str) -> InputError:
    return InputError(
        f"{location} has the wrong hash: its SHA-256 is {actual}, not {expected}.",
        "The file is damaged or has changed. Fetch it from elsewhere or, if you trust the new "
        "one, add #sha256=HASH to its --source.",
    )


def _no_location(name: str, failures: dict[str, _LocationError]) -> InputError | MachineError:
    tried = "".join(f"\n  {location}: {error}" for location, error in failures.items())
    elsewhere = "TFBUILD_ALTERNATIVES may name a folder or URL that holds the file."
    if failures and all(error.absent for error in failures.values()):
        return NotFoundError(f"Could not find {name}:{tried}", f"Check the name. {elsewhere}")
    return UnreachableError(
        f"Could not reach any location of {name}:{tried}",
        f"Check the network, HTTPS_PROXY and TFBUILD_CA_BUNDLE. {elsewhere}",
    )


def _fetch_with_retries(home: Home, location: str, file: Path) -> None:
    for attempt in range(1, ATTEMPTS + 1):
        try:
            _fetch(home, location, file)
            return
        except _LocationError as error:
            if not error.retry or attempt == ATTEMPTS:
                raise
        time.sleep(attempt * PAUSE_SECONDS)


def _is_remote(location: str) -> bool:
    return location.startswith(("http://", "https://"))


def _local_file(location: str) -> Path:
    path = Path(unquote(urlsplit(location).path) if "://" in location else location)
    if not path.is_file():
        raise _LocationError("no such file", absent=True)
    return path


def _ask(home: Home, location: str) -> "requests.Response":
    """A good response, whose body has not been read."""
    import requests

    try:
        response = requests.get(
            location,
            stream=True,
            timeout=(CONNECT_SECONDS, SILENCE_SECONDS),
            verify=str(trust_folder(home) / BUNDLE),
            headers={"Accept-Encoding": "identity"},
        )
    except requests.exceptions.SSLError:
        raise _LocationError("its certificate is not trusted") from None
    except requests.exceptions.ProxyError:
        raise _LocationError("the proxy refused it, or did not answer") from None
    except requests.Timeout:
        raise _LocationError("no answer in time") from None
    except requests.RequestException as error:
        cause = _first_cause(error)
        unknown = isinstance(cause, socket.gaierror)
        reason = "its host name does not resolve" if unknown else "no connection"
        no_route = unknown or getattr(cause, "errno", None) in _NO_ROUTE
        raise _LocationError(reason, retry=True, no_route=no_route) from None
    if (status := response.status_code) != 200:
        response.close()
        raise _LocationError(
            f"HTTP {status}", retry=status >= 500 or status == 429, absent=status in (404, 410)
        )
    return response


def _first_cause(error: BaseException) -> BaseException:
    earlier = error.__cause__ or error.__context__
    return _first_cause(earlier) if earlier else error


def _fetch(home: Home, location: str, file: Path, unless: str | None = None) -> str:
    """Returns the server's ETag, and writes nothing if that is `unless`."""
    if not _is_remote(location):
        shutil.copyfile(_local_file(location), file)
        return ""
    import urllib3

    response = _ask(home, location)
    edition = response.headers.get("ETag", "")
    if edition and edition == unless:
        response.close()
        return edition
    with response, file.open("wb") as output:
        try:
            # Raw, because some servers label a .tar.gz as gzip-encoded.
            for chunk in response.raw.stream(1 << 20, decode_content=False):
                output.write(chunk)
                if output.tell() > MAX_BYTES:
                    raise _LocationError(f"larger than the limit of {show_size(MAX_BYTES)}")
        except urllib3.exceptions.HTTPError:
            raise _LocationError("the download was cut short", retry=True) from None
    return edition
