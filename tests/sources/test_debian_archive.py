"""Debian's pinned files, from a mirror or from a stand-in for the snapshot archive."""

import hashlib
import json
import re
import subprocess

import pytest
from pipeline.servers import file_server

from tfbuild.base.errors import TfbuildError
from tfbuild.base.home import Home
from tfbuild.debian import pins
from tfbuild.debian.mirror import debian_mirror, security_mirror, snapshot_archive
from tfbuild.debian.pins import Pinned, archive_file
from tfbuild.debian.root import locked_root
from tfbuild.plan.recipe_files import named_by
from tfbuild.sources.pinned import pinned_file

DATA = b"a package"
PIN = Pinned("z/zlib", hashlib.sha256(DATA).hexdigest(), hashlib.sha1(DATA).hexdigest())
NAME, IN_POOL = "zlib_1+dfsg.tar.xz", "/pool/main/z/zlib/zlib_1%2Bdfsg.tar.xz"


@pytest.fixture
def mirror(server, monkeypatch):
    monkeypatch.setenv("TFBUILD_DEBIAN_MIRROR", server.url)
    return server


@pytest.fixture
def snapshots(monkeypatch):
    with file_server() as running:
        monkeypatch.setenv("TFBUILD_DEBIAN_SNAPSHOT", running.url)
        yield running


def test_the_mirror_and_the_alternatives_come_first(home, mirror, snapshots, tmp_path, monkeypatch):
    mirror.files[IN_POOL] = DATA
    assert archive_file(home, NAME, PIN).read_bytes() == DATA
    mirror.files.clear()
    (tmp_path / NAME).write_bytes(DATA)
    monkeypatch.setenv("TFBUILD_ALTERNATIVES", str(tmp_path))
    assert archive_file(Home(tmp_path / "other"), NAME, PIN).read_bytes() == DATA
    assert snapshots.requests == []


def test_with_no_setting_the_snapshots_are_where_their_client_says(monkeypatch):
    monkeypatch.delenv("TFBUILD_DEBIAN_SNAPSHOT")
    assert re.fullmatch(r"https://[\w.]+", snapshot_archive())


def test_a_machine_with_no_mirror_takes_the_snapshots(home, snapshots, tmp_path, monkeypatch):
    monkeypatch.delenv("TFBUILD_DEBIAN_MIRROR", raising=False)
    monkeypatch.setattr(pins, "debian_mirror", lambda: debian_mirror(tmp_path))
    snapshots.files[f"/file/{PIN.sha1}"] = DATA
    snapshots.faults = [429]  # The real one limits the rate of requests.
    assert archive_file(home, NAME, PIN).read_bytes() == DATA


def test_a_snapshot_is_held_to_the_sha256(home, mirror, snapshots, cached):
    snapshots.files[f"/file/{PIN.sha1}"] = b"another package"
    with pytest.raises(TfbuildError, match="wrong hash"):
        archive_file(home, NAME, PIN)
    assert cached() == []


def test_a_file_that_is_nowhere_is_the_machines_fault(home, mirror, snapshots):
    with pytest.raises(TfbuildError, match=r"(?s)zlib_1\+dfsg.*TFBUILD_DEBIAN_SNAPSHOT") as error:
        archive_file(home, NAME, PIN)
    assert error.value.exit_status == 3


def test_the_recipes_own_files_come_by_hash_once_the_mirror_drops_them(home, tools_home, request):
    recipe = named_by("debian")[0]
    rows = [recipe.tensorflow, *(row for row in recipe.dependencies if row.package == "oourafft")]
    real = [pinned_file(Home(tools_home.resolve()), row, "amd64") for row in rows]
    mirror, snapshots = map(request.getfixturevalue, ("mirror", "snapshots"))
    snapshots.files = {
        f"/file/{hashlib.sha1(file.read_bytes()).hexdigest()}": file for file in real
    }
    assert [pinned_file(home, row, "amd64").name for row in rows] == [file.name for file in real]
    assert mirror.requests[0].startswith("/pool/main/t/tensorflow/") and len(mirror.requests) == 2


def test_a_locks_package_is_looked_up_by_its_version(home, mirror, snapshots, tmp_path):
    (tmp_path / "tree/DEBIAN").mkdir(parents=True)
    (tmp_path / "tree/DEBIAN/control").write_text(
        "Package: demo\nVersion: 1:2+b1\nArchitecture: armhf\nMaintainer: -\nDescription: -\n"
    )
    (tmp_path / "tree/file").write_text("here")
    (tmp_path / "tree/link").symlink_to("/file")
    subprocess.run(["dpkg-deb", "--build", tmp_path / "tree", tmp_path / "deb"], check=True)
    rows = [{"architecture": "amd64", "hash": "11"}, {"architecture": "armhf", "hash": "22"}]
    listing = json.dumps({"binary": "demo", "result": rows}).encode()
    snapshots.files = {"/mr/binary/demo/1%3A2%2Bb1/binfiles": listing, "/file/22": tmp_path / "deb"}
    sha256 = hashlib.sha256((tmp_path / "deb").read_bytes()).hexdigest()
    root = locked_root(home, "bookworm", "armhf", {"demo_1%3a2+b1_armhf.deb": sha256})
    assert (root / "link").read_text() == "here"


@pytest.mark.parametrize(
    ("listed", "first"),
    [
        ("https://one.test/debian\nhttps://two.test/debian\n", "https://one.test/debian"),
        (
            "# Ours\nhttp://one.test/d/\tpriority:2\nhttp://two.test/d\tpriority:1\n",
            "http://two.test/d",
        ),
        ("http://one.test/d\nhttp://two.test/d\tarch:amd64 priority:9\n", "http://two.test/d"),
    ],
)
def test_a_cloud_images_list_of_mirrors(tmp_path, monkeypatch, listed, first):
    for setting in ("TFBUILD_DEBIAN_MIRROR", "TFBUILD_DEBIAN_SECURITY_MIRROR"):
        monkeypatch.delenv(setting, raising=False)
    stanza = "Types: deb deb-src\nURIs: mirror+file:///etc/apt/mirrors/{}\nSuites: {}\n\n"
    for name, text in {
        "os-release": "ID=debian\n",
        "apt/sources.list.d/debian.sources": stanza.format("debian.list", "bookworm")
        + stanza.format("security.list", "bookworm-security"),
        "apt/mirrors/debian.list": listed,
        "apt/mirrors/security.list": "https://security.test/debian-security\n",
    }.items():
        (tmp_path / "etc" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "etc" / name).write_text(text)
    assert debian_mirror(tmp_path) == first
    assert security_mirror(tmp_path) == "https://security.test/debian-security"
