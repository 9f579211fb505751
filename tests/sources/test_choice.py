"""A request that names no source gets Debian's only where there is no route to upstream."""

import socket

import pytest
from pipeline.servers import closed_port

from tfbuild.base import download, transfer
from tfbuild.base.home import Home
from tfbuild.hardware.host import this_host
from tfbuild.plan import tables
from tfbuild.plan.profile_files import load_profile
from tfbuild.plan.request import Request
from tfbuild.sources.choice import with_source

ARCHIVE = f"v{tables.releases()[-1].version}.tar.gz"


@pytest.fixture
def choose(tmp_path, monkeypatch):
    monkeypatch.setenv("TFBUILD_HOME", str(tmp_path / "home"))

    def source(upstream, **options):
        monkeypatch.setenv("TFBUILD_UPSTREAM", upstream)
        request = Request(profile=load_profile("avx2-mkl"), **{"python": "3.11"} | options)
        return with_source(Home.find(), this_host(Home.find()), request)[0].source

    return source


def test_a_name_that_does_not_resolve(choose, monkeypatch):
    def unknown(*arguments):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", unknown)
    assert choose("http://upstream.test") == "debian"


@pytest.mark.parametrize("fault", [None, 403, 404, 500, 503])
def test_a_server_that_answers_is_a_route(choose, server, fault):
    server.files[f"/archive/refs/tags/{ARCHIVE}"] = b"source"
    server.faults.append(fault)
    assert choose(server.url) is None and len(server.requests) == 1


def test_a_time_out_is_no_reason_to_change(choose, monkeypatch):
    monkeypatch.setattr(transfer, "SILENCE_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert choose(f"http://127.0.0.1:{silent.getsockname()[1]}") is None


@pytest.mark.parametrize("options", [{"tf": "2.22"}, {"python": "3.14"}])
def test_a_request_that_debians_cannot_serve_stays(choose, options):
    with closed_port() as down:
        assert choose(down) == "debian" and choose(down, **options) is None


def test_a_copy_elsewhere_is_a_route(choose, tmp_path, monkeypatch):
    monkeypatch.setenv("TFBUILD_ALTERNATIVES", str(tmp_path))
    with closed_port() as down:
        assert choose(down) == "debian"
        (tmp_path / ARCHIVE).write_text("source")
        assert choose(down) is None
        download.download(
            Home.find(), ARCHIVE, [f"{down}/archive/refs/tags/{ARCHIVE}"], name_is_unique=True
        )
        (tmp_path / ARCHIVE).unlink()
        assert choose(down) is None  # The cache has it now.


def test_the_first_lines_say_which_and_why(tfbuild, tmp_path):
    options = ("--profile", "avx2-mkl", "--python", "3.11", "--engine", "local")
    with closed_port() as down:
        env = {"TFBUILD_UPSTREAM": down, "TFBUILD_DEBIAN_MIRROR": tmp_path.as_uri()}
        done = tfbuild("wheel", *options, home=tmp_path / "home", cwd=tmp_path, env=env)
    first = " ".join(done.stderr.splitlines()[:2])
    assert "2.14.1 from --source debian" in first and f"no route to upstream: {down}" in first
    assert done.returncode and "tensorflow_2.14.1+dfsg" in done.stderr
