"""Notice when a remote server has gone, or has no worker."""

import re
import socket
import ssl
import time
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from tfbuild.plan.remote import Remote, endpoint

ASK_EVERY_SECONDS = 4
ANSWER_SECONDS = 5
MISSES = 3
UNSERVED_MINUTES = 3
STALLED_MINUTES = 30  # An action whose worker has died still counts as running.
_ALL_QUEUED = re.compile(r"\[Sched\](?!.*[1-9]\d* running)")
_HTTP2_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n" + bytes([0, 0, 0, 4, 0, 0, 0, 0, 0])


class RemoteGoneError(Exception):
    """Bazel itself would wait for ever, or retry for every single action."""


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
            silent = next(url for url in urls if url not in answering)
            raise RemoteGoneError(f"{silent} does not answer.")
        return cls(answering)

    def check(self) -> None:
        if time.monotonic() - self._asked < ASK_EVERY_SECONDS:
            return
        silent = [url for url in self.urls if not answers(url)]
        self._asked, self._misses = time.monotonic(), self._misses + 1 if silent else 0
        if self._misses >= MISSES:
            raise RemoteGoneError(f"{silent[0]} does not answer.")


@dataclass
class Queue:
    """Notices an executor that answers, and has no worker."""

    _done: str = ""
    _since: float = field(default_factory=time.monotonic)

    def check(self, count: str) -> None:
        """`count` is Bazel's latest line of progress."""
        done = count.partition("/")[0]
        if done != self._done:
            self._done, self._since = done, time.monotonic()
        minutes = UNSERVED_MINUTES if _ALL_QUEUED.search(count) else STALLED_MINUTES
        if done and time.monotonic() - self._since > minutes * 60:
            raise RemoteGoneError(f"The executor has finished no action in {minutes} minutes.")


def answers(url: str) -> bool:
    """Whether it says anything at all. A hung server still accepts connections."""
    parts = urlsplit(url)
    question = f"HEAD {parts.path or '/'} HTTP/1.0\r\nHost: {parts.netloc}\r\n\r\n".encode()
    try:
        with socket.create_connection(endpoint(url), ANSWER_SECONDS) as connection:
            if parts.scheme.endswith("s"):
                context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # Loading authorities is slow.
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
