"""Reach a remote cache or executor while compiling, and notice when it has gone."""

import base64
import os
import re
import socket
import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from tfbuild.base import assets
from tfbuild.base.errors import InputError
from tfbuild.engines.engine import Command
from tfbuild.plan import tables
from tfbuild.plan.conditions import flags_of
from tfbuild.plan.remote import Remote, bare, endpoint
from tfbuild.steps.build import Build

ASK_EVERY_SECONDS = 4
ANSWER_SECONDS = 5
MISSES = 3
_HEADERS = "TFBUILD_REMOTE_HEADER"
_HEADER_SCOPES = {"cache": "cache_", "executor": "exec_"}
_HTTP2_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + bytes([0, 0, 0, 4, 0, 0, 0, 0, 0])


class RemoteGoneError(Exception):
    """Holds the address. Bazel itself would wait and retry for every single action."""


def remote_flags(build: Build, remote: Remote) -> list[str]:
    """They hold passwords, so they must stay off command lines and out of logs."""
    flags = [f"--remote_header={header}" for header in headers()]
    for role, url in remote.urls().items():
        flags += flags_of(tables.bazel_flags()[role], build.plan.situation, url=bare(url))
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


@dataclass
class Pulse:
    """Of the servers that answer this machine. Another machine's engine may reach more."""

    urls: list[str]
    _asked: float = field(default_factory=time.monotonic)
    _misses: int = 0

    @classmethod
    def of(cls, remote: Remote, engine_is_here: bool) -> "Pulse":
        urls = [*remote.public().urls().values()]
        answering = [url for url in urls if answers(url) or answers(url)]
        if engine_is_here and answering != urls:
            raise RemoteGoneError(next(url for url in urls if url not in answering))
        return cls(answering)

    def check(self) -> None:
        if time.monotonic() - self._asked < ASK_EVERY_SECONDS:
            return
        silent = [url for url in self.urls if not answers(url)]
        self._asked, self._misses = time.monotonic(), self._misses + 1 if silent else 0
        if self._misses >= MISSES:
            raise RemoteGoneError(silent[0])


def answers(url: str) -> bool:
    """Whether it says anything at all. A hung server still accepts connections."""
    parts = urlsplit(url)
    question = f"HEAD {parts.path or '/'} HTTP/1.0\r\nHost: {parts.netloc}\r\n\r\n".encode()
    try:
        with socket.create_connection(endpoint(url), ANSWER_SECONDS) as connection:
            if parts.scheme.endswith("s"):
                context = ssl.create_default_context()
                context.wrap_socket(connection, server_hostname=parts.hostname).close()
                return True
            connection.sendall(_HTTP2_GREETING if parts.scheme == "grpc" else question)
            return bool(connection.recv(1))
    except ssl.SSLEOFError:
        return False
    except ssl.SSLError:  # It has answered. Whether to trust it is for Bazel to say.
        return True
    except (OSError, UnicodeError):
        return False
