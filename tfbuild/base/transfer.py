"""Copy one file from a URL or a path, and say why when that fails."""

import errno
import re
import shutil
import socket
import ssl
import time
from collections.abc import Callable, Iterator
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from tfbuild.base.home import Home
from tfbuild.base.trust import BUNDLE, trust_folder
from tfbuild.base.units import show_size

if TYPE_CHECKING:
    import requests

ATTEMPTS = 3
PAUSE_SECONDS = 1
LONGEST_PAUSE_SECONDS = 120  # Of those that a server asks for.
CONNECT_SECONDS = 10
SILENCE_SECONDS = 30
TELL_SECONDS = 5
MAX_BYTES = 4 << 30
CHECK_NETWORK = "Check the network, HTTPS_PROXY and TFBUILD_CA_BUNDLE."
_SIGN_IN = "Put a login in the address, as USER:PASSWORD@HOST, or sign in to the network."
_TRY_LATER = "The server is in trouble. Try again later."
_SLOW_DOWN = "The server limits how much it is asked. Try again later, or name a mirror."
_REMEDIES = {401: _SIGN_IN, 403: _SIGN_IN, 429: _SLOW_DOWN} | dict.fromkeys(
    (500, 502, 503, 504), _TRY_LATER
)
_NO_ROUTE = (errno.ENETUNREACH, errno.EHOSTUNREACH, errno.ECONNREFUSED)
_WEB_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype|!--|\?xml|html|head|body|meta|script)", re.I)

listeners: list[Callable[[str], None]] = []  # Each is told how far a slow download has got.


class LocationError(Exception):
    """One place did not give the file. The message says why."""

    def __init__(
        self,
        reason: str,
        remedy: str = CHECK_NETWORK,
        *,
        absent: bool = False,
        no_route: bool = False,
    ) -> None:
        super().__init__(reason)
        self.remedy, self.absent, self.no_route = remedy, absent, no_route


def is_remote(location: str) -> bool:
    return location.startswith(("http://", "https://"))


def local_file(location: str) -> Path:
    path = Path(unquote(urlsplit(location).path) if "://" in location else location)
    if not path.is_file():
        raise LocationError("no such file", absent=True)
    return path


def transfer(
    home: Home, location: str, file: Path, attempts: int = ATTEMPTS, unless: str | None = None
) -> str:
    """Returns the server's ETag, and writes nothing if that is `unless`."""
    if not is_remote(location):
        shutil.copyfile(local_file(location), file)
        return ""
    import urllib3

    for _ in range(attempts):  # urllib3 tries a request again, but not a body that breaks off.
        with ask(home, location, attempts) as response:
            edition = response.headers.get("ETag", "")
            try:
                if not edition or edition != unless:
                    _save(response, unquote(urlsplit(location).path.rpartition("/")[2]), file)
            except urllib3.exceptions.HTTPError:
                continue
            return edition
    raise LocationError("the download was cut short")


def ask(home: Home, location: str, attempts: int) -> "requests.Response":
    """A good response, whose body has not been read."""
    import requests
    import urllib3

    try:
        response = _session(attempts, PAUSE_SECONDS).get(
            location,
            stream=True,
            timeout=(CONNECT_SECONDS, SILENCE_SECONDS),
            verify=str(trust_folder(home) / BUNDLE),
        )
    except requests.exceptions.ProxyError:
        raise LocationError("the proxy refused it, or did not answer") from None
    except (ValueError, urllib3.exceptions.LocationValueError, requests.TooManyRedirects):
        raise LocationError("it is, or redirects to, a bad address", "Check the address.") from None
    except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
        raise _explained(list(_causes(error))) from None
    if (status := response.status_code) != 200:
        response.close()
        remedy = _REMEDIES.get(status, CHECK_NETWORK)
        raise LocationError(f"HTTP {status}", remedy, absent=status in (404, 410))
    return response


@cache
def _session(attempts: int, pause: float) -> "requests.Session":
    """One for every file, as Debian's snapshot archive asks, and with our own name."""
    import requests
    import urllib3

    class Retry(urllib3.Retry):
        def parse_retry_after(self, retry_after: str) -> float:
            return min(super().parse_retry_after(retry_after), LONGEST_PAUSE_SECONDS)

    passing = [status for status, remedy in _REMEDIES.items() if remedy != _SIGN_IN]
    retry = Retry(
        attempts - 1, status_forcelist=passing, backoff_factor=pause, raise_on_status=False
    )
    session = requests.Session()
    session.headers["User-Agent"] = f"tfbuild/{version('tfbuild')}"
    session.headers["Accept-Encoding"] = "identity"
    for scheme in ("http://", "https://"):
        session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retry))
    return session


def _causes(error: BaseException) -> Iterator[BaseException]:
    yield error
    wrapped = (part for part in error.args if isinstance(part, BaseException))
    if earlier := error.__cause__ or next(wrapped, error.__context__):
        yield from _causes(earlier)


def _explained(causes: list[BaseException]) -> LocationError:
    first = causes[-1]
    if isinstance(first, socket.gaierror):
        return LocationError("its host name does not resolve", no_route=True)
    if any(isinstance(cause, ssl.SSLCertVerificationError) for cause in causes):
        return LocationError("its certificate is not trusted")
    if any(isinstance(cause, ssl.SSLError) for cause in causes):
        return LocationError("the TLS handshake broke off")
    if isinstance(first, TimeoutError):
        return LocationError("no answer in time")
    return LocationError("no connection", no_route=getattr(first, "errno", None) in _NO_ROUTE)


def _save(response: "requests.Response", name: str, file: Path) -> None:
    size, told = response.raw.length_remaining, time.monotonic()
    with file.open("wb") as output:
        # Raw, because some servers label a .tar.gz as gzip-encoded.
        while chunk := response.raw.read1(1 << 20, decode_content=False):
            if not output.tell() and _WEB_PAGE.match(chunk):
                raise LocationError("it gave a web page, perhaps one to sign in on", _SIGN_IN)
            output.write(chunk)
            if output.tell() > MAX_BYTES:
                raise LocationError(f"larger than the limit of {show_size(MAX_BYTES)}")
            if time.monotonic() - told >= TELL_SECONDS:
                told, whole = time.monotonic(), f" of {show_size(size)}" if size else ""
                for tell in listeners:
                    tell(f"Downloading {name}: {show_size(output.tell())}{whole}.")
