"""After any nights, failures and merges, pip and uv take the wheel that the page calls current."""

import json
import random
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from packaging.version import Version
from pipeline.packed_nights import ENTRY, INSTALLERS, Nights
from workshop import Workshop

from tfbuild.base.errors import InputError
from tfbuild.lockfile.lock import read_lock
from tfbuild.lockfile.withheld import restored


@pytest.fixture
def nights(tmp_path, monkeypatch):
    return Nights(tmp_path, monkeypatch)


@pytest.mark.parametrize("seed", range(4))
def test_any_sequence_of_nights(nights, seed):
    chance, contents, proven = random.Random(seed), {}, False
    for step in range(12):
        nights.edition, nights.version = chance.choice("ABC"), chance.choice(["2.14.1", "2.17.1"])
        nights.verdict = chance.choice(["runs", "runs", "unproven", "fails"])
        if chance.random() < 0.2:  # The entry leaves the matrix, and another takes its place.
            nights.write(ENTRY + chance.choice(["", 'source = "debian"\ntf = "2.14.1"\n']))
            proven = False
        nights.run(place := chance.choice(["site", "site", "one", "other"]))
        if place != "site":
            nights.site().merge([nights.folder / place])
        for wheel in nights.folder.glob("*/avx2/builds/*/*.whl"):
            assert contents.setdefault(wheel.name, wheel.read_bytes()) == wheel.read_bytes()
        good = nights.site().histories()[nights.cells[0].label].good
        assert not proven or good.wheel.is_proven
        proven = bool(good and good.wheel.is_proven)
        for installer in ["uv", "pip"][: 2 if step % 6 == 5 else 1] if good else ():
            assert nights.installed(installer) == nights.current() == good.wheel.version


def test_versions_rise_through_a_and_b_and_a_again(nights):
    versions = []
    for nights.edition in "ABA":
        versions.append(nights.run().version)
    assert [Version(one) for one in versions] == sorted(set(map(Version, versions)))
    assert nights.installed("pip", "tflite-runtime==2.14.1") == versions[-1]
    assert nights.installed("uv", f"tflite-runtime=={versions[0]}") == versions[0]
    tomorrow = f"--exclude-newer={datetime.now(UTC) + timedelta(days=1):%Y-%m-%dT%H:%M:%SZ}"
    assert nights.installed("uv", tomorrow, "tflite-runtime") == versions[-1]


@pytest.mark.parametrize(("later", "status"), [("runs", "built"), ("fails", "failed")])
def test_an_unproven_wheel_is_tried_again(nights, later, status):
    nights.verdict = "unproven"
    first = nights.run()
    assert nights.run().status == "unchanged"
    nights.verdict = later
    assert nights.run().status == status
    index = nights.folder / "site/avx2/simple/tflite-runtime/index.html"
    assert (first.wheel.name in index.read_text()) == (later == "runs")
    assert nights.current() == (first.version if later == "runs" else None)


def test_a_site_of_an_earlier_release_offers_one_file_of_a_version(nights):
    """Those gave each wheel of a source one version, whatever its tag."""
    files = []
    for nights.edition in "AB":
        files.append(nights.run().wheel)
        record = json.loads(files[-1].with_name("record.json").read_text())
        record["wheel"]["version"] = "2.14.1+avx2"
        files[-1].with_name("record.json").write_text(json.dumps(record))
    assert nights.run().status == "unchanged"
    index = (nights.folder / "site/avx2/simple/tflite-runtime/index.html").read_text()
    assert [file.name in index for file in files] == [False, True]
    nights.edition = "C"
    assert Version(nights.run().version) > Version("2.14.1+avx2")


def test_shards_that_clash_are_refused(nights):
    nights.write("".join(f'{ENTRY}source = "file:///{name}.git"\n' for name in "AB"))
    for number, nights.edition in enumerate("AB", 1):
        assert nights.run(f"shard{number}", f"{number}/2").status == "built"
    with pytest.raises(InputError, match="cannot serve both"):
        nights.site().merge([nights.folder / "shard1", nights.folder / "shard2"])
    assert not list(nights.folder.glob("site/**/*.whl"))


def test_patches_and_answers_are_not_published(nights, tmp_path):
    patch = tmp_path / "my.patch"
    patch.write_text("--- /dev/null\n+++ b/key\n@@ -0,0 +1 @@\n+s3cret\n")
    nights.write(ENTRY + 'patch = "my.patch"\nset = ["configure.KEY=s3cret", "configure.ON=1"]\n')
    lock = read_lock(Path(f"{nights.run().wheel}.lock.json"))
    files = filter(Path.is_file, (nights.folder / "site").rglob("*"))
    assert [file for file in files if b"s3cret" in file.read_bytes()] == []
    assert lock.request.patches[0].content == b"" and lock.request.profile.configure["ON"] == "1"
    with pytest.raises(InputError, match=r"--patch my\.patch --set configure\.KEY=VALUE"):
        restored(lock, [], [])
    whole = restored(lock, [patch], ["configure.KEY=s3cret"])
    (original,) = (read_lock(file) for file in tmp_path.glob("tmp*/*.lock.json"))
    assert whole == original


def resolved(nights, installer, requirement):
    """What an installer takes for Python 3.11, by project. NumPy comes from beside the site."""
    Workshop(nights.folder).wheel((), "py3-none-any", "1.26.4", "Metadata-Version: 2.1\n", "numpy")
    target = nights.folder / f"target-{random.getrandbits(32)}"
    options = [f"--index-url={(nights.folder / 'site/avx2/simple').as_uri()}", f"--target={target}"]
    options += [f"--find-links={nights.folder}", "--python-version=3.11", "--only-binary=:all:"]
    command = [sys.executable, "-m", *INSTALLERS[installer], "-q", *options, requirement]
    subprocess.run(command, check=True)
    return dict(info.stem.split("-") for info in target.glob("*.dist-info"))


def test_another_name_leads_to_the_current_wheel_of_each_python(nights):
    entry = ENTRY.replace('"3.11"', '["3.11", "3.9"]') + 'out = "more"\n'
    nights.write(entry)
    nights.run()
    nights.write(entry + 'provides = ["tflite-runtime-nightly", "ai-edge-litert==1.4.0"]')
    assert nights.run().status == "built"
    for nights.edition in "BCD":
        current = nights.run().version
    assert nights.run().status == "unchanged"
    for installer, name in (("pip", "tflite-runtime-nightly"), ("uv", "ai-edge-litert==1.4.0")):
        assert resolved(nights, installer, name)["tflite_runtime"] == current
    assert len(list(nights.folder.glob("site/avx2/builds/*/*"))) == 2 * 3 * 10  # Three are kept.
    assert len(list(nights.folder.glob("more/*.whl"))) == 2 * 3


@pytest.mark.parametrize("name", ["tensorflow", "tensorflow==2.20"])
def test_a_small_tensorflow_never_wins_over_a_real_one(nights, name):
    real = ENTRY + 'set = "wheel_name=tensorflow"\n'  # Any wheel of that name will do.
    nights.write(f'{ENTRY}provides = "{name}"\n')
    nights.run()
    assert "forwarding" in resolved(nights, "uv", "tensorflow")["tensorflow"]
    nights.write(f'{real}{ENTRY}provides = "{name}"\n')
    version = nights.run().version
    assert [resolved(nights, one, "tensorflow")["tensorflow"] for one in INSTALLERS] == [
        version
    ] * 2
