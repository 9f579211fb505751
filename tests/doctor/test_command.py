"""Every address here is on loopback or in the test's own folder."""

import gzip
import json
import lzma
import socket
import socketserver
import tarfile
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

import pytest

from tfbuild.base.errors import MachineError
from tfbuild.doctor import reach
from tfbuild.doctor.reach import reach_checks

PLACES = ("TFBUILD_DEBIAN_MIRROR", "TFBUILD_CONDA_CHANNEL", "TFBUILD_UPSTREAM")
OTHER_MIRRORS = (
    "TFBUILD_DEBIAN_SNAPSHOT",
    "TFBUILD_DEBIAN_SECURITY_MIRROR",
    "TFBUILD_BAZEL_RELEASES",
    "TFBUILD_ALTERNATIVES",
)
TAR = tarfile.TarInfo("tensorflow/configure").tobuf()
DOCKER = {"ApiVersion": "1.44", "NCPU": 3, "MemTotal": 2 << 30, "Name": "elsewhere"}
# By a part of the path.
FILES = {
    "/dists/sid/Release": b"Origin: Debian\nLabel: Debian\nSuite: unstable\nCodename: sid\n",
    "/noarch/repodata.json": b'{\n "info": {"subdir": "noarch"},\n "packages": {}}',
    "/archive/refs/tags/": gzip.compress(TAR),
    "/file/": lzma.compress(TAR),
}
PAGE = b'<!DOCTYPE html>\n<title>Sign in</title>\nSuite: 12\n<script>{"packages": 1}</script>'
# What stands in front of a mirror, by the path's first folder: status, headers and body.
GATES = {
    "portal": (200, {"Content-Type": "text/html"}, PAGE),
    "mislabelled": (200, {"Content-Type": "application/octet-stream"}, PAGE),
    "packed-portal": (200, {"Content-Encoding": "gzip"}, gzip.compress(PAGE)),
    "to-login": (302, {"Location": "/portal/login?token=hunter2"}, b""),
    "json-login": (200, {}, b'{"error": "sign in first"}'),
    "empty": (200, {}, b""),
    "loop": (302, {"Location": "/loop/"}, b""),
    "shut": (403, {}, b""),
}


class Handler(BaseHTTPRequestHandler):
    """Mirrors of everything, things in their way, and as much of Docker as `doctor` asks."""

    def do_GET(self):
        status, headers, body = self.answer()
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    def answer(self):
        if self.path.endswith(("/version", "/info")):
            return 200, {}, json.dumps(DOCKER).encode()
        top = self.path.split("/")[1]
        file = next((body for part, body in FILES.items() if part in self.path), b"")
        packed = file if file.startswith(b"\x1f\x8b") else gzip.compress(file)
        mirrors = {
            "good": (200, {}, file),
            "packed": (200, {"Content-Encoding": "gzip"}, packed),
            "moved": (302, {"Location": self.path.replace("moved", "good")}, b""),
        }
        return (GATES | mirrors).get(top, (404, {}, b""))

    def log_message(self, *arguments):
        pass


@contextmanager
def serving(server):
    with server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture(autouse=True)
def site(monkeypatch, tmp_path):
    with serving(socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)) as server:
        address = f"http://127.0.0.1:{server.server_address[1]}"
        for name in (*PLACES, *OTHER_MIRRORS):
            monkeypatch.setenv(name, f"{address}/good")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/d")
        monkeypatch.setenv("DOCKER_CONFIG", str(tmp_path))
        monkeypatch.setenv("APT_CONFIG", str(tmp_path / "apt.conf"))
        (tmp_path / "apt.conf").write_text('Dir::Etc "/nonexistent";')  # So that it has no proxy.
        yield address


@pytest.fixture
def doctor(tfbuild, tmp_path_factory):
    def run(*arguments, home=None, **env):
        home = home or tmp_path_factory.getbasetemp() / "doctor-home"
        done = tfbuild("doctor", "--json", *arguments, home=home, env=env)
        checks = {check["name"]: check for check in done.json["checks"]}
        assert all(check["ok"] != bool(check["fix"]) for check in checks.values())
        return done.returncode, checks

    return run


def test_a_working_machine(doctor):
    status, checks = doctor("--engine", "local")
    assert status == 0
    assert {"disk", "memory", "swap", "temperature", "git"} < checks.keys()
    for name in ("engine", "compiler", "debian-mirror", "conda-forge", "upstream"):
        assert checks[name]["ok"], checks[name]


@pytest.mark.parametrize(("choice", "expected"), [("auto", 0), ("docker", 3)])
def test_no_docker_is_fatal_only_when_asked_for(doctor, choice, expected):
    status, checks = doctor("--engine", choice, "--offline")
    assert status == expected
    assert "Start Docker" in checks["engine"]["fix"]
    assert "upstream" not in checks


def test_dockers_memory_is_the_one_that_counts(doctor, tmp_path):
    with serving(socketserver.ThreadingUnixStreamServer(str(tmp_path / "d"), Handler)):
        status, checks = doctor("--offline", "--package", "tensorflow")
    assert status == 0 and checks["engine"]["ok"]
    assert "2048 MB" in checks["memory"]["detail"] and not checks["memory"]["ok"]
    assert "compiler" not in checks


def test_no_compiler(tfbuild, tmp_path):
    done = tfbuild(
        "doctor", "--engine", "local", "--offline", home=tmp_path, env={"PATH": str(tmp_path)}
    )
    assert done.returncode == 3
    assert "FAIL  compiler" in done.stdout and "apt install g++" in done.stdout
    assert "warn  git" in done.stdout


def test_a_home_that_cannot_be_made(doctor, tmp_path):
    (tmp_path / "file").touch()
    status, checks = doctor("--engine", "local", "--offline", home=tmp_path / "file/home")
    assert status == 3
    assert "TFBUILD_HOME" in checks["home"]["fix"]


@pytest.mark.parametrize(
    ("place", "address", "said"),
    [
        (0, "{site}/wrong", "HTTP 404"),
        (0, "a mirror", "not a URL"),
        (0, "file:/nonexistent", "there is no /nonexistent/dists"),
        (1, "http://[", "not a channel"),
        (1, "{secret}/wrong", "HTTP 404"),
        (2, "{site}/shut", "HTTP 403"),
        (2, "{site}/wrong", "HTTP 404"),
        (2, "{site}/loop", "redirects without end"),
        (2, "{site}/good/", ""),
        (2, "http://[", "not a valid address"),
    ],
)
def test_each_place_fails_alone(site, monkeypatch, place, address, said):
    secret = site.replace("://", "://me:hunter2@")
    monkeypatch.setenv(PLACES[place], address.format(site=site, secret=secret))
    checks = reach_checks()
    assert [check.ok for check in checks] == [index != place or not said for index in range(3)]
    assert said in checks[place].detail
    assert "hunter2" not in repr(checks)
    assert not any(check.fatal for check in checks)


@pytest.mark.parametrize(
    "gate", ["portal", "mislabelled", "packed-portal", "to-login", "json-login", "empty"]
)
def test_a_sign_in_page_is_no_mirror(site, monkeypatch, gate):
    for name in PLACES:
        monkeypatch.setenv(name, f"{site}/{gate}")
    checks = reach_checks()
    assert [not check.ok and "sign-in page" in check.detail for check in checks] == [True] * 3
    assert "hunter2" not in repr(checks)


@pytest.mark.parametrize("mirror", ["moved", "packed"])
def test_a_mirror_may_redirect_or_compress(site, monkeypatch, mirror):
    for name in PLACES:
        monkeypatch.setenv(name, f"{site}/{mirror}")
    assert [check.ok for check in reach_checks()] == [True] * 3


@pytest.mark.parametrize(("top", "ok"), [("good", True), ("portal", False), ("wrong", False)])
def test_the_snapshot_archive_where_there_is_no_mirror(site, monkeypatch, top, ok):
    def no_mirror():
        raise MachineError("This machine names no Debian mirror.", "Name one.")

    monkeypatch.setattr(reach, "debian_mirror", no_mirror)
    monkeypatch.setenv("TFBUILD_DEBIAN_SNAPSHOT", f"{site}/{top}")
    check = reach_checks()[0]
    assert check.ok == ok and f"{site}/{top}" in check.detail


def test_the_default_wheel_is_said_to_need_upstream(site, monkeypatch):
    monkeypatch.setenv("TFBUILD_UPSTREAM", f"{site}/shut")
    detail = reach_checks()[2].detail
    assert "default source" in detail and "no route" in detail and "fails the build" in detail


def test_silent_servers_are_waited_for_together(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        for name in PLACES:
            monkeypatch.setenv(name, f"http://127.0.0.1:{silent.getsockname()[1]}/x")
        started = time.monotonic()
        checks = reach_checks(seconds=1)
        assert time.monotonic() - started < 2.9
    assert ["no answer in time" in check.detail for check in checks] == [True] * 3


def test_a_bad_certificate_bundle(tmp_path, monkeypatch):
    (tmp_path / "ca.pem").write_text("not a certificate")
    monkeypatch.setenv("TFBUILD_CA_BUNDLE", str(tmp_path / "ca.pem"))
    [check] = reach_checks()
    assert check.fatal and "as PEM" in check.fix
