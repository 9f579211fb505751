"""The remote cache and executor that a build may use. They never change what is built."""

from urllib.parse import urlsplit, urlunsplit

import msgspec

from tfbuild.base.errors import InputError
from tfbuild.plan.conditions import Situation, in_range

PORTS = {"http": 80, "https": 443, "grpc": 80, "grpcs": 443}
_USUAL_JOBS = 64
_SCHEMES = {"cache": tuple(PORTS), "executor": ("grpc", "grpcs")}


class Remote(msgspec.Struct, frozen=True):
    cache: str | None = None
    executor: str | None = None
    jobs: int | None = None  # Actions at a time, while the executor answers.

    def urls(self) -> dict[str, str]:
        return {role: url for role in _SCHEMES if (url := getattr(self, role))}

    def public(self) -> "Remote":
        addresses = {role: bare(url) for role, url in self.urls().items()}
        return msgspec.structs.replace(self, **addresses)

    def without_executor(self) -> "Remote":
        return Remote(cache=self.cache)

    def given(self, jobs: int | None) -> "Remote":
        """--jobs is the executor's, if there is one. Its queue holds what no worker is free for."""
        return msgspec.structs.replace(self, jobs=jobs or _USUAL_JOBS) if self.executor else self


def bare(url: str) -> str:
    """Without its user and password."""
    parts = urlsplit(url)
    return urlunsplit(parts._replace(netloc=parts.netloc.rpartition("@")[2]))


def endpoint(url: str) -> tuple[str, int]:
    parts = urlsplit(url)
    return parts.hostname or "", parts.port or PORTS[parts.scheme]


def check_remote(remote: Remote, situation: Situation) -> None:
    bazel = situation.bazel
    for role, url in remote.urls().items():
        if not _is_usable(url, _SCHEMES[role]):
            # The address is not repeated: there is no telling which part is a password.
            raise InputError(
                f"--remote-{role} is not an address that Bazel can use.",
                f"Write it as SCHEME://[USER:PASSWORD@]HOST[:PORT], with one of "
                f"{', '.join(_SCHEMES[role])}. Percent-encode any / ? # or space in a password.",
            )
        if not in_range(bazel, ">=5"):
            raise InputError(
                f"--remote-{role} needs Bazel 5 or later, and this source takes {bazel}.",
                "Leave it out, or give that Bazel's own flags in the profile's bazel_flags.",
            )
    if remote.executor and situation.cross and not situation.pinned:
        raise InputError(
            "Only the pinned cross compilers can be sent to a remote executor's workers.",
            "Use --set compiler=pinned, or --remote-cache.",
        )
    if remote.cache and remote.executor and not remote.cache.startswith("grpc"):
        raise InputError(
            "Bazel cannot use an HTTP cache together with a remote executor.",
            "Leave out --remote-cache: the executor has a cache of its own.",
        )


def _is_usable(url: str, schemes: tuple[str, ...]) -> bool:
    try:
        parts = urlsplit(url)
        plain = url.isprintable() and " " not in url and not (parts.query or parts.fragment)
        whole = bool(parts.hostname) and parts.port != 0 and "@" not in parts.path
    except ValueError:
        return False
    return plain and whole and parts.scheme in schemes
