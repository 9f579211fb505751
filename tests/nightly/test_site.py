"""Publishing, with made-up records."""

import hashlib
import os
import re
import shutil
import signal
from datetime import UTC, datetime
from itertools import count
from urllib.parse import unquote

import pytest
from msgspec.structs import replace

from tfbuild.base.errors import MachineError
from tfbuild.base.formats import NewerFormatError
from tfbuild.nightly.night import _refuse_unproven
from tfbuild.nightly.records import Label, Published, Record
from tfbuild.nightly.site import Site
from tfbuild.verify import Verdict

LABEL = Label(profile="avx2", package="lite", name="lite+avx2", source="debian", python="3.11")


def site_at(path, keep=1, warnings=None):
    return Site(path, [LABEL], keep, (warnings if warnings is not None else []).append)


def publish(site, day, version=None, label=LABEL):
    content = f"the wheel of day {day}".encode()
    version = version or f"1.{day}"
    wheel = Published(
        file=f"lite-{version}+avx2-py3-none-any.whl",
        sha256=hashlib.sha256(content).hexdigest(),
        project="lite",
        version=version,
        requires_python=">=3.11",
        metadata_sha256="0" * 64,
        verdict="runs",
        reasons=[],
        dev_number=None,
        inputs="",
        settings="",
        source="",
    )
    started = datetime(2026, 1, day, tzinfo=UTC)
    record = Record(label=label, started=started, status="built", wheel=wheel)
    with site.publishing(), site.adding(record) as folder:
        (folder / wheel.file).write_bytes(content)
    return site.path / record.folder


def offered(site):
    """Each link of the index, checked as pip would."""
    page = site.path / "avx2/simple/lite/index.html"
    assert page.read_text().endswith("</html>\n")
    contents = []
    for link, sha256 in re.findall(r'href="(.+?)#sha256=(\w+)"', page.read_text()):
        contents.append((page.parent / unquote(link)).read_bytes())
        assert hashlib.sha256(contents[-1]).hexdigest() == sha256
    return [int(content.split()[-1]) for content in contents]


def die_at(moment):
    calls = count()

    def dying(real):
        def call(*arguments, **options):
            if next(calls) == moment:
                os.kill(os.getpid(), signal.SIGKILL)
            return real(*arguments, **options)

        return call

    for name in ("mkdir", "replace", "rename", "unlink", "rmdir", "fsync"):
        setattr(os, name, dying(getattr(os, name)))


def test_a_kill_at_every_moment_of_publishing_leaves_a_whole_index(tmp_path):
    publish(site_at(tmp_path / "before"), 1)
    seen = set()
    for moment in count():
        site = site_at(shutil.copytree(tmp_path / "before", tmp_path / str(moment)))
        if not (child := os.fork()):
            try:
                die_at(moment)
                publish(site, 2)
            finally:
                os._exit(0)
        killed = os.WIFSIGNALED(os.waitpid(child, 0)[1])
        seen.add((killed, *offered(site)))
        publish(site, 3)
        assert offered(site) == [3]
        if not killed:
            break
    assert seen == {(True, 1), (True, 2), (False, 2)}


def test_of_two_files_with_one_name_the_newer_is_offered(tmp_path):
    site = site_at(tmp_path, keep=2)
    older = publish(site, 1, "1.0")
    publish(site, 2, "1.0")
    assert offered(site) == [2] and older.is_dir()
    assert (
        'data-requires-python="&gt;=3.11"' in (tmp_path / "avx2/simple/lite/index.html").read_text()
    )


def test_a_night_that_started_earlier_does_not_displace_a_later_one(tmp_path):
    site = site_at(tmp_path)
    publish(site, 2)
    publish(site, 1)
    assert offered(site) == [2]


def test_a_damaged_record_costs_only_its_wheel_and_a_newer_one_is_refused(tmp_path):
    warnings = []
    site = site_at(tmp_path, 5, warnings)
    record = publish(site, 1) / "record.json"
    record.write_text("{")
    publish(site, 2)
    assert offered(site) == [2] and record.exists() and "damaged" in warnings[0]
    record.write_text('{"format": 2}')
    with pytest.raises(NewerFormatError):
        site.histories()


def test_a_site_remembers_how_many_to_keep(tmp_path):
    publish(site_at(tmp_path, keep=7), 1)
    for day in range(2, 10):
        publish(site_at(tmp_path, keep=None), day)
    assert offered(site_at(tmp_path)) == [3, 4, 5, 6, 7, 8, 9]
    (tmp_path / ".tfbuild-site.json").unlink()  # As a site from before it was recorded.
    publish(site_at(tmp_path, keep=None), 10)
    assert offered(site_at(tmp_path)) == [4, 5, 6, 7, 8, 9, 10]


def test_a_build_that_has_left_the_matrix_keeps_its_wheels(tmp_path):
    for day in (1, 2, 3):
        publish(site_at(tmp_path, keep=3), day)
    with Site(tmp_path, [], 1, print).publishing():
        pass
    assert offered(site_at(tmp_path)) == [1, 2, 3]


def test_a_forecast_lists_the_wheels_that_then_go(tmp_path):
    folders = [publish(site_at(tmp_path, keep=3), day) for day in (1, 2, 3)]
    site = site_at(tmp_path, keep=2)
    assert site.surplus([]) == folders[:1]
    doomed = site.surplus([LABEL])
    publish(site, 4)
    assert sorted(doomed) == [folder for folder in folders if not folder.exists()] == folders[:2]


def test_a_night_keeps_what_the_site_has_and_a_dry_run_lists_what_would_go(tfbuild, tmp_path):
    (tmp_path / "matrix.toml").write_text(
        '[[build]]\nprofiles = ["avx2"]\npackage = "lite"\npython = "3.11"\n'
    )
    label = replace(LABEL, name="tflite_runtime+avx2")
    site = Site(tmp_path / "site", [label], 30, print)
    folders = [publish(site, day, label=label) for day in range(1, 9)]

    def night(*options):
        words = ("nightly", "matrix.toml", "--out", "site", "--json", *options)
        return tfbuild(*words, cwd=tmp_path, home=tmp_path / "home").json

    night("--budget", "0")
    assert all(folder.exists() for folder in folders)
    assert sorted(night("--dry-run", "--keep", "7")["deletions"]) == [*map(str, folders[:2])]


@pytest.mark.parametrize("page", ["index.html", "avx2/simple/index.html"])
def test_the_users_own_page_is_not_overwritten(tfbuild, tmp_path, page):
    publish(site_at(tmp_path / "web"), 1)
    (tmp_path / "web" / page).write_text("<h1>Mine</h1>")
    (tmp_path / "matrix.toml").write_text('[[build]]\nprofiles = ["avx2"]\npackage = "lite"\n')
    options = ("--out", "web", "--budget", "0", "--json")
    done = tfbuild("nightly", "matrix.toml", *options, cwd=tmp_path, home=tmp_path / "home")
    assert done.returncode == 2 and page in done.json["error"]
    assert (tmp_path / "web" / page).read_text() == "<h1>Mine</h1>"


def test_an_unproven_wheel_does_not_replace_a_proven_one(tmp_path):
    site, doubtful = site_at(tmp_path), Verdict("unproven", ["QEMU cannot be fetched."])
    _refuse_unproven(doubtful, site.replaced_by(LABEL))
    publish(site, 1)
    _refuse_unproven(Verdict("runs", []), site.replaced_by(LABEL))
    with pytest.raises(MachineError, match=r"the proven one stays\. QEMU"):
        _refuse_unproven(doubtful, site.replaced_by(LABEL))
