import json
import struct
import subprocess
import sys
from pathlib import Path

import pytest
from packaging.version import Version
from pipeline.stand_in import borrow_interpreter, make_tree, serve_dependency, unstamped

from tfbuild.base.home import Home
from tfbuild.nightly.budget import Budget
from tfbuild.nightly.cells import read_cells
from tfbuild.nightly.night import Night
from tfbuild.nightly.site import Site
from tfbuild.verify.models import write_samples

INSTALLERS = {
    "pip": ["pip", "install", "--no-cache-dir", "--python-version=3.11"],
    "uv": [
        "uv",
        "pip",
        "install",
        "--no-cache",
        f"--python={sys.executable}",
        "--python-version=3.11",
    ],
}


def installed(installer, index, target):
    options = ["--no-deps", f"--index-url={index}", f"--target={target}", "tensorflow"]
    subprocess.run([sys.executable, "-m", *INSTALLERS[installer], *options], check=True)
    return next(target.glob("*.dist-info")).stem.partition("-")[2]


@pytest.mark.long
def test_a_branch_through_a_change_a_failure_and_a_repair(nights, served, tmp_path):
    (first,) = nights.run()
    assert (first["status"], first["verdict"]) == ("built", "unproven")  # It has no model to run.
    assert unstamped(first["version"]) == "2.19.1.dev20260102030405+avx2.mkl"
    assert [row["status"] for row in nights.run() + nights.run("--dry-run")] == ["unchanged"] * 2

    nights.commit("2026-01-03T00:00:00Z", "#define EDITION 1", "#error <script>alert(1)</script>")
    assert nights.run("--dry-run")[0]["reason"] == "its source has changed"
    (failed,) = nights.run(status=1)
    assert (failed["status"], failed["wheel"], failed["last_good"]) == (
        "failed",
        None,
        first["wheel"],
    )
    page = (nights.site / "index.html").read_text()
    assert "&lt;script&gt;alert(1)" in page and "<script>alert" not in page
    assert f"tensorflow=={first['version']}" in page
    assert "#error" in Path(failed["log"]).read_text()

    # Dated before the first, as after a rewrite of the branch.
    nights.commit("2025-01-01T00:00:00Z", "#error <script>alert(1)</script>", "#define EDITION 2")
    (second,) = nights.run()
    assert Version(second["version"]) > Version(first["version"])
    assert "alert(1)" not in (nights.site / "index.html").read_text()
    with served(nights.site) as server:
        for installer in INSTALLERS:
            for number, top in enumerate((server.url, nights.site.as_uri())):
                target = tmp_path / f"{installer}{number}"
                assert installed(installer, f"{top}/avx2/simple/", target) == second["version"]
        assert any(path.endswith(".whl.metadata") for path in server.paths)

    nights.run("--keep", "1")
    assert list(nights.site.rglob("*.whl")) == [Path(second["wheel"])]
    Path(second["wheel"]).write_bytes(b"damaged")
    assert nights.run("--dry-run")[0]["reason"] == "its published wheel is damaged"


def test_one_failure_does_not_stop_the_others(nights):
    nights.matrix.write_text(
        "".join(
            f'[[build]]\nprofiles = "avx2"\nsource = "{nights.tree.as_uri()}"\ntf = "{branch}"\n'
            'python = "3.11"\nengine = "local"\n'
            for branch in ("absent", "gone")
        )
    )
    builds = nights.run(status=1)
    assert [build["status"] for build in builds] == ["failed", "failed"]
    assert "no branch or tag 'gone'" in builds[1]["reason"]


@pytest.mark.long
def test_a_full_out_and_a_second_source_of_one_version_fail_alone(nights, tmp_path):
    nights.git("tag", "one")
    nights.commit("2026-01-03T00:00:00Z", "EDITION 1", "EDITION 2")
    nights.git("tag", "two")
    entry = nights.matrix.read_text()
    first, second = (entry.replace('tf = "main"', f'tf = "{tag}"') for tag in ("one", "two"))
    nights.matrix.write_text(f'{first}out = "more"\n{second}')
    # With no folder to move a changed file to, the copy stops, as it would on a full disk.
    (built, _) = nights.run(status=1)
    blocked = tmp_path / "more" / f"{Path(built['wheel']).name}.lock.json"
    blocked.write_text("Changed.")
    (tmp_path / "more/replaced").symlink_to(blocked)
    full, clash = nights.run(status=1)
    assert (full["status"], full["last_good"]) == ("failed", built["wheel"])
    assert "`out`" in full["reason"] and "TFBUILD_HOME" not in full["reason"]
    assert clash["status"] == "failed" and "one index cannot serve both" in clash["reason"]
    assert "cannot serve both" in (nights.site / "index.html").read_text()


def test_deferred_builds_share_one_look_at_the_site(tools_home, tmp_path, monkeypatch):
    matrix, home, looks = tmp_path / "matrix.toml", Home(tools_home), []
    matrix.write_text('[[build]]\nprofiles = ["avx", "avx2", "sse4"]\npackage = "lite"\n')
    cells, real = read_cells(home, matrix, {}), Site.histories
    monkeypatch.setattr(Site, "histories", lambda site: looks.append(1) or real(site))
    site = Site(tmp_path / "site", [cell.label for cell in cells], 5, print)
    reports = Night(home, site, Budget(0)).build(cells)
    assert [report.status for report in reports] == ["deferred"] * 3
    assert (site.path / "index.html").read_text().count("budget ran out") == 3
    assert len(looks) == 2  # Before the first, and after the last.


@pytest.mark.slow
def test_a_budget_stops_cleanly_and_the_next_night_goes_on(nights, tfbuild):
    nights.write("avx2", "avx")
    assert [build["status"] for build in nights.run("--budget", "4s")] == ["deferred"] * 2
    assert "budget ran out" in (nights.site / "index.html").read_text()
    builds = nights.run("--budget", "1h")
    assert [build["status"] for build in builds] == ["built"] * 2
    assert "budget ran out" not in (nights.site / "index.html").read_text()
    assert tfbuild("rebuild", builds[0]["wheel"], "--json").json["identical"]


@pytest.mark.slow
def test_overlapping_nights_publish_one_wheel(nights):
    outputs = [night.communicate()[0] for night in [nights.start(), nights.start()]]
    one, other = (json.loads(output)["builds"][0] for output in outputs)
    assert {one["status"], other["status"]} == {"built", "unchanged"}
    assert (
        [str(wheel) for wheel in nights.site.rglob("*.whl")] == [one["wheel"]] == [other["wheel"]]
    )


@pytest.mark.slow
def test_shards_merge(nights, tmp_path):
    nights.write("avx2", "avx")
    for number in (1, 2):
        nights.run("--shard", f"{number}/2", out=tmp_path / f"shard{number}")
    builds = nights.run("--merge", tmp_path / "shard1", "--merge", tmp_path / "shard2")
    for build in builds:
        index = Path(build["index"]).as_uri()
        assert installed("pip", index, tmp_path / build["profile"]) == build["version"]
    assert [build["status"] for build in nights.run()] == ["unchanged"] * 2
    nights.run(out=tmp_path / "again")
    assert "taken from the cache" in (tmp_path / "again/index.html").read_text()
    assert "taken from the cache" not in (nights.site / "index.html").read_text()


@pytest.mark.long
def test_a_wheel_that_fails_a_model_of_the_matrix_is_not_published(
    nights, official_wheel, server, tmp_path
):
    serve_dependency(tree := make_tree(tmp_path / "lite", "2.14.1"), server)
    borrow_interpreter(tree, official_wheel("tflite-runtime==2.14.0"))
    write_samples(tmp_path)
    # The convolution's code has its version just before its number.
    whole, known = (tmp_path / "float.tflite").read_bytes(), struct.pack("<ii", 3, 1)
    (tmp_path / "newer.tflite").write_bytes(whole.replace(known, struct.pack("<ii", 3, 99), 1))
    entry = '[[build]]\nprofiles = "native"\npackage = "lite"\nsource = "lite"\n'
    entry += 'python = "3.11"\nengine = "local"\n'

    nights.matrix.write_text(entry + 'models = ["float.tflite", "newer.tflite"]')
    (failed,) = nights.run(status=1)
    assert "newer.tflite: " in failed["reason"] and not list(nights.site.rglob("*.whl"))

    nights.matrix.write_text(entry + 'models = ["float.tflite", "int8.tflite"]')
    (built,) = nights.run()
    assert (built["status"], built["verdict"]) == ("built", "runs")
    assert "int8.tflite: Your model runs" in (nights.site / "index.html").read_text()
