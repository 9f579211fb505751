"""The files in files/ were written by releases 6019bc2 and 7e00dc0. Never edit them."""

import hashlib
import json
import shutil
import tomllib
from pathlib import Path

import msgspec
import pytest
from pipeline.stand_in import make_tree
from released.surface import LOCAL

from tfbuild.base.files import digest_of
from tfbuild.lockfile.lock import read_lock
from tfbuild.nightly.records import Record
from tfbuild.runs.journal import read_journal

FILES = Path(__file__).with_name("files")
RUN = "20261225-174251-145192"
ATTEMPT = "native/builds/20261225-193517-a1c956a9"
WHEEL = "tflite_runtime-2.14.1+native-cp311-cp311-manylinux_2_35_x86_64.whl"


def assert_whole(read, file):
    """Every value in the JSON file is in what tfbuild read, which may also have newer keys."""

    def trimmed(today, stored):
        if isinstance(today, dict) and isinstance(stored, dict):
            return {key: trimmed(today[key], stored[key]) for key in stored if key in today}
        return today

    stored = json.loads(file.read_text("utf-8"))
    assert trimmed(json.loads(msgspec.json.encode(read)), stored) == stored


def test_a_profile(ask):
    file = FILES / "profile.toml"
    stored, shown = tomllib.loads(file.read_text("utf-8")), ask("profiles", file)
    assert {key: shown[key] for key in stored} == stored

    plan = ask("plan", "--profile", file, "--tf", "2.14.1", "--python", "3.11", *LOCAL)
    wanted = {"--config=mkl", "--copt=-mavx2", "--copt=-mfma", "--copt=-mf16c", "--copt=-msse4.2"}
    assert wanted <= set(plan["bazel"]["flags"])
    assert not any("-mavx512" in flag for flag in plan["bazel"]["flags"])


def test_a_matrix(ask, tmp_path):
    night = ask("nightly", FILES / "matrix.toml", "--out", tmp_path / "site", "--dry-run", *LOCAL)
    (cell,) = night["builds"]
    assert (cell["profile"], cell["package"], cell["python"]) == ("native", "lite", "3.11")
    assert (cell["source"], cell["status"]) == ("debian", "planned")
    assert cell["reason"] == "it has no wheel yet"


def test_a_lock_reads_whole_and_its_inputs_keep_their_hash():
    lock = read_lock(FILES / "rpi3.lock.json")
    assert_whole(lock, FILES / "rpi3.lock.json")
    assert lock.wheel == "tflite_runtime-2.14.1+rpi3-cp311-cp311-manylinux_2_35_armv7l.whl"
    assert digest_of(lock.inputs) == lock.inputs_sha256


@pytest.mark.parametrize("name", ["flex", "lite-c", "rpi4-64"])
def test_a_lock_of_7e00dc0_reads_whole_and_is_planned(refused, name):
    file = FILES / f"{name}.lock.json"
    assert_whole(lock := read_lock(file), file)
    assert digest_of(lock.inputs) == lock.inputs_sha256
    assert "offline" in refused("rebuild", file, "--offline", *LOCAL, status=3)


def test_rebuilding_a_lock_gets_as_far_as_its_first_download(ask, refused):
    error = refused("rebuild", FILES / "rpi3.lock.json", "--offline", *LOCAL, status=3)
    assert "tensorflow_2.14.1+dfsg.orig.tar.xz" in error and "offline" in error
    (run,) = ask("runs")["runs"]
    assert (run["status"], run["step"]) == ("failed", "fetch")


def test_a_journal(ask, home):
    shutil.copytree(FILES / "runs", home / "runs")
    assert_whole(read_journal(home / "runs" / RUN), FILES / "runs" / RUN / "journal.json")
    (run,) = ask("runs")["runs"]
    stored = {
        "run": RUN,
        "status": "done",
        "step": "verify",
        "command": "tfbuild wheel --profile native --package lite",
        "started": "2026-12-25T17:42:51.145192Z",
        "ended": "2026-12-25T18:24:31.126165Z",
        "wheel": f"/home/user/project/dist/{WHEEL}",
        "error": None,
    }
    assert {key: run[key] for key in stored} == stored
    assert ask("stop", RUN)["stopped"] is False


@pytest.fixture
def site(tmp_path):
    """The stored site, with other bytes in place of the wheel that is too large to keep here.

    tfbuild ignores a record that has no file beside it.
    """
    copy = shutil.copytree(FILES / "site", tmp_path / "stored")
    (copy / ATTEMPT / WHEEL).write_bytes(b"another wheel")
    return copy


def test_a_site_record_is_matched_to_its_place_in_the_matrix(ask, site):
    record = site / ATTEMPT / "record.json"
    assert_whole(msgspec.json.decode(record.read_bytes(), type=Record), record)
    (cell,) = ask("nightly", FILES / "matrix.toml", "--out", site, "--dry-run", *LOCAL)["builds"]
    assert cell["last_good"] == str(site / ATTEMPT / WHEEL)
    assert cell["reason"] == "its published wheel is damaged"  # By the record's hash.


def test_a_site_record_is_merged_and_published(ask, refused, site, tmp_path):
    (site / "index.html").touch()
    out = tmp_path / "merged"
    merge = ("nightly", FILES / "matrix.toml", "--out", out, "--merge", site, *LOCAL)
    assert f"{WHEEL} is not the file that was built" in refused(*merge, status=2)

    # Only the hash changes, to that of the file which stands in for the wheel.
    record, sha256 = site / ATTEMPT / "record.json", hashlib.sha256(b"another wheel").hexdigest()
    stored = json.loads(record.read_text())["wheel"]
    record.write_text(record.read_text().replace(stored["sha256"], sha256))
    (cell,) = ask(*merge)["builds"]
    assert (cell["status"], cell["version"], cell["verdict"]) == ("built", "2.14.1+native", "runs")
    assert cell["wheel"] == str(out / ATTEMPT / WHEEL)
    index = (out / "native/simple/tflite-runtime/index.html").read_text()
    assert f"#sha256={sha256}" in index and stored["metadata_sha256"] in index
    assert "==3.11.*" in index


def test_a_site_of_7e00dc0_carries_on(ask, tmp_path):
    """Its pages are known for tfbuild's own, and its wheel stays current and on the index."""
    site = shutil.copytree(FILES / "site-7e00dc0", tmp_path / "site")
    (record,) = site.rglob("record.json")
    assert_whole(stored := msgspec.json.decode(record.read_bytes(), type=Record), record)
    record.with_name(stored.wheel.file).write_bytes(b"another wheel")
    make_tree(tmp_path / "tree", "2.14.1")
    (matrix := tmp_path / "matrix.toml").write_text(
        '[[build]]\nprofiles = "avx2"\npackage = "lite"\nsource = "tree"\npython = "3.11"\n'
    )
    (cell,) = ask("nightly", matrix, "--out", site, "--budget", "0", *LOCAL)["builds"]
    assert cell["last_good"] == str(record.with_name(stored.wheel.file))
    index = (site / "avx2/simple/tflite-runtime/index.html").read_text()
    assert f"#sha256={stored.wheel.sha256}" in index and "yanked" not in index
    assert "budget ran out" in (site / "index.html").read_text()
