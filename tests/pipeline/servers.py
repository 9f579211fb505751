"""Servers on loopback: one for files, and a proxy that inspects TLS as a company's does."""

import socket
import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import trustme

PROXIED_HOST = "dependencies.test"  # Only the proxy knows it.


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        self.server.headers = self.headers
        body = self.server.files.get(self.path)
        fault = self.server.faults.pop(0) if self.server.faults else None
        if isinstance(fault, tuple):
            self.send_response(fault[0])
            for name, value in {**fault[1], "Content-Length": "0"}.items():
                self.send_header(name, value)
            self.end_headers()
            return
        if body is None or isinstance(fault, int):
            self.send_error(fault or 404)
            return
        body = body if isinstance(body, bytes) else body.read_bytes()
        self.send_response(200)
        if self.path.endswith("/"):
            self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)

    def do_CONNECT(self):
        """Answers in the host's place, and never connects onward."""
        if self.path != f"{PROXIED_HOST}:443":
            self.send_error(403)
            return
        self.send_response(200)
        self.end_headers()
        with (
            suppress(OSError),  # A client that does not trust the certificate hangs up.
            self.server.tls.wrap_socket(self.connection, server_side=True) as inner,
        ):
            _Handler(inner, self.client_address, self.server)

    def log_message(self, *arguments):
        pass


@contextmanager
def file_server():
    """Serves `files`, bytes or paths.

    Each of `faults` spoils one response: a status, a status with its headers, or "cut".
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.files, server.faults, server.requests = {}, [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def tls_proxy(bundle):
    """Writes its authority's certificate to `bundle`. `environment` sends clients through it."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(bundle)
    with file_server() as proxy:
        proxy.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(PROXIED_HOST).configure_cert(proxy.tls)
        proxy.environment = {
            "HTTPS_PROXY": proxy.url,
            "https_proxy": "",
            "NO_PROXY": "",
            "no_proxy": "",
        }
        yield proxy


@contextmanager
def closed_port():
    """A URL that refuses connections. The port is held, so that no other test takes it."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{held.getsockname()[1]}"
