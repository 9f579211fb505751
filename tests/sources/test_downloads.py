"""Hashes, retries, alternatives, proxies and certificates, against servers on loopback."""

import hashlib
import shutil
import socket
import ssl
import threading

import pytest
from pipeline.servers import PROXIED_HOST, closed_port, tls_proxy
from pipeline.stand_in import archive_of

from tfbuild.base import network, transfer
from tfbuild.base.download import NotFoundError, UnreachableError, download
from tfbuild.base.errors import InputError, MachineError
from tfbuild.debian.pins import Pinned, archive_file
from tfbuild.plan.platforms import architecture
from tfbuild.runs.progress import Progress
from tfbuild.toolchains import bazel


@pytest.fixture
def data(tree):
    return archive_of(tree)


@pytest.fixture
def sha256(data):
    return hashlib.sha256(data).hexdigest()


@pytest.fixture
def url(server, data):
    server.files["/tf.tar.gz"] = data
    return f"{server.url}/tf.tar.gz"


def test_a_download_is_cached_and_a_damaged_copy_is_replaced(fetch, home, server, url, sha256):
    url += f"#sha256={sha256}"
    assert fetch(url).digest == fetch(url).digest == sha256
    assert len(server.requests) == 1
    (home.path / "downloads" / sha256).write_bytes(b"rot")
    assert fetch(url).digest == sha256
    assert len(server.requests) == 2


def test_wrong_hash(fetch, url, sha256, cached):
    with pytest.raises(InputError, match=f"wrong hash: its SHA-256 is {sha256}"):
        fetch(f"{url}#sha256={'0' * 64}")
    assert cached() == []


def test_the_first_hash_is_enforced_until_another_is_given(fetch, home, server, url, tree):
    first = fetch(url).digest
    server.faults.append(503)
    assert fetch(url).digest == first
    server.files["/tf.tar.gz"] = other = archive_of(tree, "xz")
    with pytest.raises(InputError, match="#sha256=HASH"):  # The cached one is not served.
        fetch(url)
    shutil.rmtree(home.path / "downloads")
    with pytest.raises(InputError, match="#sha256=HASH"):
        fetch(url)
    sha256 = hashlib.sha256(other).hexdigest()
    assert fetch(f"{url}#sha256={sha256}").digest == sha256


def test_a_bad_first_download_records_no_hash(fetch, server, url, data, sha256, cached):
    server.files["/tf.tar.gz"] = data[:-100]
    with pytest.raises(InputError, match="truncated"):
        fetch(url)
    assert cached() == []
    server.files["/tf.tar.gz"] = data
    assert fetch(url).digest == sha256


def test_passing_faults_are_retried(fetch, server, url, sha256):
    server.faults += [503, "cut"]
    assert fetch(url).digest == sha256


def test_a_transfer_that_is_always_cut(fetch, server, url, cached):
    server.faults += ["cut"] * 3
    with pytest.raises(UnreachableError, match="cut short"):
        fetch(url)
    assert cached() == []


def test_a_missing_file_is_bad_input_and_its_password_is_not_shown(fetch, server):
    with pytest.raises(NotFoundError, match="HTTP 404") as raised:
        fetch(server.url.replace("://", "://me:sec@ret@") + "/absent.zip")
    assert f"{server.url}/absent.zip" in str(raised.value)
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("ref", "tag"), [("2.19.1", "v2.19.1"), ("v2.19", "v2.19.1"), ("2.19.1rc1", "v2.19.1-rc1")]
)
def test_an_upstream_version_is_its_tags_archive(fetch, server, data, monkeypatch, ref, tag):
    monkeypatch.setenv("TFBUILD_UPSTREAM", f"{server.url}/mirror/")
    server.files[f"/mirror/archive/refs/tags/{tag}.tar.gz"] = data
    assert fetch(None, ref).facts().version == "2.19.1"


def test_alternatives_are_tried_in_order(fetch, server, data, sha256, tmp_path, monkeypatch):
    stale, good = tmp_path / "stale", tmp_path / "予備 の場所"
    for folder, content in ((stale, b"another file"), (good, data)):
        folder.mkdir()
        (folder / "源 1.tar.gz").write_bytes(content)
    monkeypatch.setenv("TFBUILD_ALTERNATIVES", f"{server.url}/empty, {stale},{good}/")
    with closed_port() as down:
        assert fetch(f"{down}/源 1.tar.gz#sha256={sha256}").digest == sha256
    assert server.requests == ["/empty/%E6%BA%90%201.tar.gz"]


def test_a_login_page_gives_way_to_an_alternative(fetch, server, url, sha256, monkeypatch):
    server.files["/portal/tf.tar.gz"] = b"<html>Please sign in</html>"
    monkeypatch.setenv("TFBUILD_ALTERNATIVES", server.url)
    with pytest.raises(UnreachableError, match=r"(?s)web page.*sign in.*#sha256=HASH"):
        fetch(f"{server.url}/portal/tf.tar.gz")
    assert fetch(f"{server.url}/portal/tf.tar.gz#sha256={sha256}").digest == sha256


def test_every_location_that_failed_is_listed(fetch, server, monkeypatch):
    monkeypatch.setenv("TFBUILD_ALTERNATIVES", server.url)
    with closed_port() as down, pytest.raises(UnreachableError) as raised:
        fetch(f"{down}/tf.tar.gz#sha256={'0' * 64}")
    assert f"{down}/tf.tar.gz: no connection" in raised.value.cause
    assert f"{server.url}/tf.tar.gz: HTTP 404" in raised.value.cause


@pytest.mark.parametrize("form", ["pem", "crlf", "utf-16", "der", "folder"])
def test_a_proxy_with_its_own_authority(fetch, data, sha256, tmp_path, monkeypatch, form):
    bundle = tmp_path / "証明 書" / "ca.crt"
    bundle.parent.mkdir()
    with tls_proxy(bundle) as proxy:
        pem = bundle.read_text()
        forms = {
            "crlf": pem.replace("\n", "\r\n").encode(),
            "utf-16": pem.encode("utf-16"),
            "der": ssl.PEM_cert_to_DER_cert(pem),
        }
        bundle.write_bytes(forms.get(form, pem.encode()))
        proxy.files["/tf.tar.gz"] = data
        monkeypatch.setenv("HTTPS_PROXY", proxy.url)
        with pytest.raises(UnreachableError, match="certificate is not trusted"):
            fetch(f"https://{PROXIED_HOST}/tf.tar.gz")
        monkeypatch.setenv("TFBUILD_CA_BUNDLE", str(bundle.parent if form == "folder" else bundle))
        assert fetch(f"https://{PROXIED_HOST}/tf.tar.gz").digest == sha256


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "Cannot read"),
        ("A note", "no certificate"),
        ("-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----", "a damaged certificate"),
        ("-----BEGIN CERTIFICATE-----\nM\n-----END CERTIFICATE-----", "a damaged certificate"),
    ],
)
def test_a_bad_bundle_names_its_variable(tmp_path, monkeypatch, content, cause):
    if content:
        (tmp_path / "ca.pem").write_text(content)
    monkeypatch.setenv("TFBUILD_CA_BUNDLE", str(tmp_path / "ca.pem"))
    with pytest.raises(InputError, match=cause) as raised:
        network.certificates()
    assert "TFBUILD_CA_BUNDLE" in raised.value.cause


def test_a_file_of_another_version_is_not_built(fetch, data, tmp_path, monkeypatch):
    (tmp_path / "v2.17.1.tar.gz").write_bytes(data)
    monkeypatch.setenv("TFBUILD_ALTERNATIVES", str(tmp_path))
    with pytest.raises(InputError, match=r"holds TensorFlow 2\.19\.1, and not 2\.17\.1"):
        fetch(None, "2.17.1")


def test_an_alternative_may_start_with_a_tilde(fetch, data, tmp_path, monkeypatch):
    (tmp_path / "v2.19.1.tar.gz").write_bytes(data)
    monkeypatch.setenv("TFBUILD_ALTERNATIVES", "~")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert fetch(None, "2.19.1").facts().version == "2.19.1"


def test_a_name_alone_does_not_choose_an_alternative(fetch, server, data, tmp_path, monkeypatch):
    (tmp_path / "main.tar.gz").write_bytes(data)
    monkeypatch.setenv("TFBUILD_ALTERNATIVES", str(tmp_path))
    with pytest.raises(NotFoundError, match="#sha256=HASH"):
        fetch(f"{server.url}/someones/main.tar.gz")


@pytest.mark.parametrize(
    ("status", "remedy"), [(401, "Put a login"), (429, "limits how much"), (500, "in trouble")]
)
def test_each_status_has_its_own_remedy(fetch, server, url, status, remedy):
    server.faults += [status] * 3
    with pytest.raises(UnreachableError, match=remedy):
        fetch(url)


def test_a_server_may_ask_for_a_pause(fetch, server, url, sha256, monkeypatch):
    pauses = []
    monkeypatch.setattr("time.sleep", pauses.append)
    server.faults.append((429, {"Retry-After": "7"}))
    assert fetch(url).digest == sha256 and 7 in pauses


@pytest.mark.parametrize("target", ["http://[", "http://127.0.0.1:99999999/", "ftp://x/"])
def test_a_bad_redirect(fetch, server, url, target):
    server.faults.append((302, {"Location": target}))
    with pytest.raises(UnreachableError, match="bad address"):
        fetch(url)


def test_a_handshake_that_breaks_off_is_tried_again(fetch):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(10)
        calls = []

        def hang_up():
            for _ in range(transfer.ATTEMPTS):
                with listener.accept()[0] as connection:
                    calls.append(connection.recv(1 << 16))

        threading.Thread(target=hang_up, daemon=True).start()
        with pytest.raises(UnreachableError, match="handshake broke off"):
            fetch(f"https://127.0.0.1:{listener.getsockname()[1]}/tf.tar.gz")
    assert len(calls) == transfer.ATTEMPTS


def test_a_slow_download_shows_its_progress(fetch, url, tmp_path, monkeypatch):
    monkeypatch.setattr(transfer, "TELL_SECONDS", 0)
    progress = Progress(tmp_path / "log")
    with progress.step("fetch"):
        fetch(url)
    assert "Downloading tf.tar.gz: " in progress.log.read_text()


def test_a_mirrors_wrong_bytes_get_a_remedy_that_can_be_followed(home, url):
    with pytest.raises(InputError, match="Name another mirror") as raised:
        download(home, "tf.tar.gz", [url], "0" * 64)
    assert "--source" not in str(raised.value)


def test_debians_archive_of_ended_releases_is_tried(home, server, data, sha256, monkeypatch):
    monkeypatch.setenv("TFBUILD_DEBIAN_MIRROR", f"{server.url}/debian")
    server.faults += [429] * 6
    with pytest.raises(UnreachableError, match="TFBUILD_DEBIAN_MIRROR"):
        archive_file(home, "a.deb", Pinned("a/a", sha256, "0"))
    server.files["/debian-archive/debian/pool/main/a/a/a.deb"] = data
    assert archive_file(home, "a.deb", Pinned("a/a", sha256, "0")).read_bytes() == data


def test_neither_a_page_nor_another_build_stands_for_bazel(home, server, monkeypatch):
    for name in ("TFBUILD_CONDA_CHANNEL", "TFBUILD_BAZEL_RELEASES"):
        monkeypatch.setenv(name, server.url)
    x86, release = architecture("x86_64"), "/6.5.0/bazel-6.5.0-linux-x86_64"
    server.files[release] = b"\x7fELF"
    with pytest.raises(MachineError, match="whole mirror"):
        bazel.obtain_bazel(home, "6.5.0", x86, only_pinned=True)
    assert release not in server.requests
    for page in (b"<!DOCTYPE html>", b"Please sign in"):
        server.files[release] = page
        with pytest.raises((UnreachableError, InputError), match=r"web page|not a program"):
            bazel._official(home, "6.5.0", x86)
    server.files[release] = b"\x7fELF"
    assert (bazel._official(home, "6.5.0", x86).folder / "bin/bazel").read_bytes() == b"\x7fELF"


@pytest.mark.parametrize("name", ["TFBUILD_UPSTREAM", "TFBUILD_ALTERNATIVES"])
def test_a_login_with_no_scheme_is_refused_unseen(fetch, monkeypatch, name):
    monkeypatch.setenv(name, "me:s3cret@mirror.test/a")
    with pytest.raises(InputError, match="no scheme") as raised:
        fetch(None, "2.19.1")
    assert "s3cret" not in str(raised.value)


def test_no_other_user_can_read_a_fetched_source(fetch, home, url, sha256):
    fetch(url)
    copies = (home.path / "downloads" / sha256, home.path / "sources" / sha256)
    assert [copy.stat().st_mode & 0o077 for copy in copies] == [0, 0]


def test_requests_say_who_makes_them(fetch, server, url):
    fetch(url)
    assert server.headers["User-Agent"].startswith("tfbuild/")


def test_a_server_that_is_silent_is_tried_again(fetch, monkeypatch):
    monkeypatch.setattr(transfer, "SILENCE_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        with pytest.raises(UnreachableError, match="no answer in time"):
            fetch(f"http://127.0.0.1:{listener.getsockname()[1]}/tf.tar.gz")
        listener.setblocking(False)
        for _ in range(transfer.ATTEMPTS):  # Each is still waiting to be accepted.
            listener.accept()[0].close()
