"""Do the servers that a first build needs give their files? None is fatal: a cache may do."""

import re
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote, urlsplit

import requests

from tfbuild.base import network
from tfbuild.base.errors import MachineError, TfbuildError
from tfbuild.base.redaction import redacted
from tfbuild.base.transfer import is_remote
from tfbuild.debian.mirror import debian_mirror, snapshot_archive
from tfbuild.hardware.check import Check
from tfbuild.plan import tables
from tfbuild.plan.recipe_files import named_by
from tfbuild.sources.fetch import release_url, upstream_repository
from tfbuild.toolchains.conda import CHANNEL, channel

SECONDS = 5.0
_START_BYTES = 1024
# How each kind of file starts. A sign-in page has status 200 too, so only the content tells.
_STARTS = {
    "a Release file": rb"(?:[\w-]+:[^\n]*\n)*(?:Suite|Codename): ",
    "a package index": rb'\s*\{.*"(?:subdir|packages|packages\.conda|repodata_version)"\s*:',
    # A bare tar is what is left where the server calls the gzip a Content-Encoding.
    "an archive": rb"\x1f\x8b|\xfd7zXZ|.{257}ustar",
}


@dataclass(frozen=True)
class Place:
    address: str
    setting: str
    url: str  # Of a file that must be there.
    kind: str  # A key of _STARTS.


def _debian() -> Place:
    setting = "TFBUILD_DEBIAN_MIRROR"
    try:
        mirror = debian_mirror()
    except MachineError:  # The machine has no mirror.
        archive, source = snapshot_archive(), named_by("debian")[0].tensorflow
        assert source
        return Place(archive, setting, f"{archive}/file/{source.sha1['source']}", "an archive")
    return Place(mirror, setting, f"{mirror}/dists/sid/Release", "a Release file")


def _conda() -> Place:
    address = channel()
    return Place(address, CHANNEL, f"{address}/noarch/repodata.json", "a package index")


def _upstream() -> Place:
    address = upstream_repository()
    # A folder may be a git repository, with no archives.
    url = release_url(tables.releases()[-1].version) if is_remote(address) else address
    return Place(address, "TFBUILD_UPSTREAM", url, "an archive")


# Each check's name, its place, and what comes from there.
_PLACES: tuple[tuple[str, Callable[[], Place], str], ...] = (
    ("debian-mirror", _debian, "--source debian, Lite's default source and QEMU come from there."),
    ("conda-forge", _conda, "Compilers, Bazel and Python come from there."),
    (
        "upstream",
        _upstream,
        "The full wheel's default source and --tf come from there. With no route to it at all, "
        "the default becomes --source debian, but a time-out or an error fails the build.",
    ),
)


def reach_checks(seconds: float = SECONDS) -> list[Check]:
    try:
        certificates = network.certificates()
    except TfbuildError as error:  # This stops every build, cached or not.
        return [Check("certificates", False, error.cause, error.remedy, fatal=True)]
    with tempfile.NamedTemporaryFile("w", suffix=".pem") as bundle:
        print(*certificates, sep="\n", file=bundle, flush=True)
        pending = [_start(*row, bundle.name, seconds) for row in _PLACES]
        deadline = time.monotonic() + seconds
        return [finish(deadline) for finish in pending]


def _start(
    name: str, find: Callable[[], Place], use: str, bundle: str, seconds: float
) -> Callable[[float], Check]:
    try:
        place = find()
    except TfbuildError as error:
        unknown = Check(name, False, error.cause, error.remedy)
        return lambda deadline: unknown
    problems: list[str] = []
    # No timeout covers a name lookup, so a thread that is still waiting is left behind.
    thread = threading.Thread(
        target=lambda: problems.append(_problem(place, bundle, seconds)), daemon=True
    )
    thread.start()

    def finish(deadline: float) -> Check:
        thread.join(max(0, deadline - time.monotonic()))
        problem = problems[0] if problems else "no answer in time"
        shown = redacted(place.address)
        if not problem:
            return Check(name, True, f"{shown} answers.", "")
        fix = (
            "Check the network and any sign-in that it needs, HTTPS_PROXY and TFBUILD_CA_BUNDLE, "
            f"or set {place.setting} to a mirror."
        )
        return Check(name, False, f"Cannot use {shown}: {problem}. {use}", fix)

    return finish


def _problem(place: Place, bundle: str, seconds: float) -> str:
    """Empty when there is none."""
    try:
        if not is_remote(place.url):
            return _problem_without_http(place.url)
        with requests.get(place.url, stream=True, timeout=seconds, verify=bundle) as response:
            return _problem_with_answer(place, response)
    except requests.TooManyRedirects:
        return "it redirects without end"
    except requests.exceptions.SSLError:
        return "its certificate is not trusted"
    except requests.exceptions.ProxyError:
        return "the proxy refused it, or did not answer"
    except requests.Timeout:
        return "no answer in time"
    except ValueError:
        return "it is not a valid address"
    except OSError as error:
        return "its name does not resolve" if "NameResolution" in str(error) else "no connection"


def _problem_with_answer(place: Place, response: requests.Response) -> str:
    name = urlsplit(place.url).path.rpartition("/")[2]
    if not response.ok:
        return f"HTTP {response.status_code} for {name}"
    start = b""
    for piece in response.iter_content(_START_BYTES):  # The rest may be hundreds of megabytes.
        start += piece
        if len(start) >= _START_BYTES:
            break
    if re.match(_STARTS[place.kind], start, re.S):
        return ""
    # Only the host, since a sign-in page's address may hold a token.
    sender = urlsplit(response.url).hostname
    return f"what {sender} sent for {name} is not {place.kind}, and may be a sign-in page"


def _problem_without_http(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("", "file"):
        return "it is neither an HTTP address nor a folder"
    path = Path(unquote(parts.path))
    return "" if path.exists() else f"there is no {path}"
