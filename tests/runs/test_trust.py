"""A result is reused only while all that made it is the same, and only while it is whole."""

import json
import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from pipeline.stand_in import edit

from tfbuild.base.errors import BuildError, MachineError
from tfbuild.base.home import Home
from tfbuild.debian.pins import PackageSet
from tfbuild.debian.root import debian_root, packages_in
from tfbuild.lockfile.own_files import hash_of_meaning
from tfbuild.steps.failure import needing
from tfbuild.toolchains.conda import conda_tool

OLD_LOCK = Path(__file__).parents[1] / "released/files/rpi3.lock.json"
ASCII = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


@pytest.mark.long
def test_a_change_outside_the_tree_is_built(project, tmp_path):
    linked, header, nested = (tmp_path / name for name in ("native.c", "mine.h", "nested.h"))
    shutil.move(project.tree / "tensorflow/native.c", linked)
    (project.tree / "tensorflow/native.c").symlink_to(linked)
    edit(linked, "#define EDITION 1", "#define EDITION (10 + MINE)")
    header.write_text('#include "nested.h"\n')
    nested.write_text("#define MINE 1\n")
    # Bazel allows headers from the compiler's own folders, and does not watch them.
    settings = (f"copts=-include{header}", f"bazel_flags=--repo_env=CPATH={tmp_path}")
    options = [word for setting in settings for word in ("--set", setting)]

    def edition():
        built = project.build(*options).json
        return built["reused"], project.facts_of(built)["edition"]

    assert edition() == (False, 11)
    edit(linked, "(10 +", "(20 +")
    assert edition() == (False, 21)
    nested.write_text("#define MINE 2\n")
    assert edition() == (False, 22)
    assert edition() == (True, 22)


@pytest.mark.long
@pytest.mark.parametrize(
    "engine",
    ["local", pytest.param("docker", marks=[pytest.mark.docker, pytest.mark.slow])],
    indirect=True,
)
def test_damage_in_the_cache_is_not_delivered(project, engine, tmp_path):
    options = ("--set", "keep=bazel-bin//tensorflow/_native.so")
    first = project.build(*options).json
    kept = Path(first["files"]) / "tensorflow/_native.so"
    whole = kept.read_bytes()
    (cached,) = (
        lock.parent
        for lock in project.home.glob("results/*/*.lock.json")
        if first["sha256"] in lock.read_text()
    )
    os.truncate(next(cached.rglob("_native.so")), 10)
    log = Path(first["log"]).read_text()
    copy = log.partition("--output_base=")[2].partition("/bazel-")[0] + "/source/tensorflow"
    project.in_engine(f"cd {copy}; sed -i 's/EDITION 1/EDITION 7/' native.c; rm release.bzl")

    project.out = tmp_path / os.fsdecode("出力".encode() + b"\xe9")
    again = project.build(*options, env=ASCII).json
    assert not again["reused"] and again["sha256"] == first["sha256"]
    assert next(project.out.rglob("_native.so")).read_bytes() == whole

    project.out = tmp_path / "out"
    os.truncate(next(cached.glob("*.intoto.json")), 10)
    assert json.loads(Path(project.build(*options).json["provenance"]).read_text())["subject"]


@pytest.mark.parametrize(
    ("name", "text", "reworded", "changed"),
    [
        ("a.py", 'x = "#1"\n', '"""Why."""\n\n# So.\nx = "#1"  # Thus.\n', 'x = "#2"\n'),
        ("a.toml", "x = 1\n", "# Why.\nx = 1\n", "x = 2\n"),
    ],
)
def test_only_a_change_of_meaning_discards_results(tmp_path, name, text, reworded, changed):
    hashes = []
    for version in (text, reworded, changed):
        (tmp_path / name).write_text(version)
        hashes.append(hash_of_meaning(tmp_path / name))
    assert hashes[0] == hashes[1] != hashes[2]


def test_a_tool_whose_list_is_cut_short_is_installed_again(tmp_path):
    home, wanted = Home(tmp_path), PackageSet("bookworm", "amd64", ("mawk",), alone=True)
    for obtain in (
        lambda: conda_tool(home, "linux-64", ["tzdata"]).folder,
        lambda: debian_root(home, wanted),
    ):
        packages = packages_in(folder := obtain())
        os.truncate(folder / "tfbuild-packages.json", 10)
        assert packages and packages_in(obtain()) == packages


def test_a_wheel_that_is_not_its_locks_is_not_vouched_for(tfbuild, tmp_path):
    wheel = tmp_path / json.loads(OLD_LOCK.read_text())["wheel"]
    wheel.write_bytes(b"Something else.")
    shutil.copyfile(OLD_LOCK, f"{wheel}.lock.json")
    done = tfbuild("rebuild", wheel, "--offline", "--json", home=tmp_path / "home")
    assert done.returncode == 1 and "is not the file that was built" in done.json["error"]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda lock: lock["inputs"]["bazel"]["flags"].append("--copt=-DA\nbuild --other"),
        lambda lock: lock["inputs"]["bazel"]["targets"].append("//a:\x1b[2Jb"),
        lambda lock: lock["inputs"]["configure"]["env"].update({"A=": "b"}),
        lambda lock: lock["inputs"].update(local_version="../../a"),
        lambda lock: lock["request"]["patches"].append({"name": "a\0b", "content": ""}),
        lambda lock: lock["request"]["patches"].append({"name": "..", "content": ""}),
    ],
)
def test_a_lock_with_unusable_text_is_refused(tfbuild, tmp_path, spoil):
    spoil(lock := json.loads(OLD_LOCK.read_text()))
    (tmp_path / "a.lock.json").write_text(json.dumps(lock))
    done = tfbuild("rebuild", tmp_path / "a.lock.json", "--offline", home=tmp_path / "home")
    assert done.returncode == 2 and "it cannot hold" in done.stderr and "\x1b" not in done.stderr


def test_a_deleted_tool_is_named_in_place_of_its_symptom(tmp_path):
    (tmp_path / "python/include").mkdir(parents=True)
    failure = BuildError("Python.h: No such file or directory", "")
    with pytest.raises(BuildError), needing(Home(tmp_path), [tmp_path / "python"]):
        raise failure
    with (
        pytest.raises(MachineError, match="include was deleted while the build ran"),
        needing(Home(tmp_path), [tmp_path / "python"]),
    ):
        (tmp_path / "python/include").rmdir()
        raise failure


@pytest.mark.long
def test_configure_ends_with_a_killed_tfbuild(project):
    holder = f"trap '' HUP; setsid sh -c 'sleep 600; :' held-{project.token}"
    (project.tree / "configure").write_text(f"#!/bin/bash\n{holder}\n")
    process = project.start()
    project.wait_for(project.held)
    process.kill()
    deadline = time.monotonic() + 60
    project.wait_for(lambda: not project.held() or time.monotonic() > deadline)
    project.assert_tidy()


@pytest.mark.long
def test_a_home_that_loses_its_run_says_so(project):
    project.hook("if once hold; then hold; fi")
    process = project.start()
    run = process.stderr.readline().split()[1].removesuffix(".")
    project.wait_for(project.held)
    shutil.rmtree(project.home / "runs" / run)
    project.release()
    output, _ = process.communicate()
    assert process.returncode == 3 and "was deleted while" in json.loads(output)["error"]


@pytest.mark.long
def test_no_other_user_can_read_a_copy_of_private_source(project, tmp_path):
    secret, patch = f"key-{project.token}", tmp_path / "private.patch"
    (project.tree / "private.txt").write_text(f"{secret}\n")
    (project.tree / "private.txt").chmod(0o600)
    patch.write_text(f"--- a/private.txt\n+++ b/private.txt\n@@ -1 +1,2 @@\n {secret}\n+more\n")
    project.build("--patch", patch, "--set", f"configure.KEY={secret}")
    places = ("patched/*", "results/*", "runs/*", "work/local/builds/*")
    open_to_all = [
        folder
        for place in places
        for folder in project.home.glob(place)
        if folder.is_dir() and folder.stat().st_mode & 0o077
    ]
    found = subprocess.run(["grep", "-rls", secret, os.devnull, *open_to_all], capture_output=True)
    assert found.stdout == b""
