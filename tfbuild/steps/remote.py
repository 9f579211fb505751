"""Reach a remote cache or executor while compiling."""

import base64
import math
import os
import re
import shlex
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from tfbuild.base import assets
from tfbuild.base.errors import InputError
from tfbuild.base.network import is_offline
from tfbuild.engines.engine import Command
from tfbuild.plan import tables
from tfbuild.plan.conditions import flags_of
from tfbuild.plan.remote import Remote, bare, endpoint
from tfbuild.steps.build import Build

_CONNECTIONS_FOR_FILES = 3
_HEADERS = "TFBUILD_REMOTE_HEADER"
# Bazel's flag for each file of a client's certificate, and the setting that names it.
_CERTIFICATE_FILES = {
    "tls_client_certificate": "TFBUILD_REMOTE_CERTIFICATE",
    "tls_client_key": "TFBUILD_REMOTE_KEY",
}
_HEADER_SCOPES = {"cache": "cache_", "executor": "exec_"}


def usable_remote(build: Build) -> Remote | None:
    remote = build.plan.remote
    if remote.executor and build.plan.situation.pinned and build.outside:
        lacking = next(iter(build.outside))
        build.progress.warn(f"Workers would not see {lacking}, so all is compiled here.")
        remote = remote.without_executor()
    return remote if remote.urls() and not is_offline() else None


def remote_flags(build: Build, remote: Remote) -> list[str]:
    """They hold passwords, so they must stay off command lines and out of logs."""
    flags = [f"--remote_header={header}" for header in headers()]
    connections = _CONNECTIONS_FOR_FILES + math.ceil((remote.jobs or 0) / 100)
    for role, url in remote.urls().items():
        rows = tables.bazel_flags()[role]
        flags += flags_of(rows, build.plan.situation, url=bare(url), connections=connections)
        parts = urlsplit(url)
        if parts.username or parts.password:
            login = unquote(f"{parts.username}:{parts.password or ''}").encode()
            scope = _HEADER_SCOPES[role] if len(remote.urls()) > 1 else ""
            flags.append(
                f"--remote_{scope}header=Authorization=Basic {base64.b64encode(login).decode()}"
            )
    return flags


def headers() -> list[str]:
    found = []
    for line in filter(str.strip, os.environ.get(_HEADERS, "").splitlines()):
        header = re.fullmatch(r"([\w-]+) *[=:] *([ -~]+)", line.strip(), re.ASCII)
        if not header:
            raise InputError(f"{_HEADERS} is not a header.", "Write NAME=VALUE, one on a line.")
        found.append(f"{header[1]}={header[2]}")
    return found


def certificate_files() -> dict[str, Path]:
    """Of the certificate that this machine shows a server, by Bazel's flags. Empty for none."""
    named = {flag: os.environ.get(setting, "") for flag, setting in _CERTIFICATE_FILES.items()}
    if not any(named.values()):
        return {}
    files = {flag: Path(name).expanduser() for flag, name in named.items()}
    certificate, key = files.values()
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_cert_chain(certificate, key, password=b"")
    except OSError as error:
        raise InputError(
            f"{' and '.join(_CERTIFICATE_FILES.values())} do not name a certificate and its key: "
            f"{error.strerror}.",
            "Set both to PEM files. The key must have no password.",
        ) from None
    if b"BEGIN PRIVATE KEY" not in key.read_bytes():
        raise InputError(
            f"Bazel reads a key only as PKCS#8, and {key} is in an older form.",
            f"Run `openssl pkey -in {shlex.quote(str(key))} -out new.key`, and name that file.",
        )
    return files


@contextmanager
def certified(build: Build) -> Iterator[list[str]]:
    """Bazel's flags for the certificate, whose files are in the engine only within the block."""
    files = certificate_files()
    try:
        for flag, file in files.items():
            build.engine.write(build.folder / flag, file.read_text("utf-8-sig", "replace"))
        yield [f"--{flag}={build.folder / flag}" for flag in files]
    finally:
        if files:
            build.engine.remove(*(build.folder / flag for flag in files))


@contextmanager
def relayed(build: Build, remote: Remote) -> Iterator[PurePosixPath | None]:
    """A socket that leads to the server alone. None where Bazel needs the network itself."""
    endpoints = set(map(endpoint, remote.urls().values()))
    if not build.engine.is_isolated or len(endpoints) > 1:
        yield None
        return
    program, path = build.folder / "relay.py", build.folder / "relay.socket"
    build.engine.write(program, (assets.folder("scripts") / "relay.py").read_text())
    host, port = endpoints.pop()
    python = build.tools.python_folder / "bin/python"
    with build.engine.serving(Command([python, program, path, host, str(port)], network=True)):
        yield path
