"""The lock, the bill of materials and the provenance, and building again from them."""

import hashlib
import json
import os
import shutil
import zipfile
from pathlib import Path

import pytest
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from pipeline.stand_in import edit

UNUSED = """
new_local_repository(
    name = "unused",
    path = "third_party/rules_cc",
    build_file_content = 'cc_library(name = "unused", visibility = ["//visibility:public"])',
)
"""


@pytest.mark.long
def test_the_records_of_a_build_and_its_rebuild(project, tmp_path):
    with (project.tree / "WORKSPACE").open("a") as workspace:
        workspace.write(UNUSED)
    edit(project.tree / "tensorflow/BUILD", '"@answer",', '"@answer", "@unused",')
    patch = tmp_path / "my.patch"
    patch.write_text(
        "--- a/tensorflow/native.c\n+++ b/tensorflow/native.c\n"
        "@@ -6,3 +6,3 @@\n \n-#define EDITION 1\n+#define EDITION 3\n \n"
    )
    built = project.build("--patch", patch).json
    answer = hashlib.sha256(project.server.files["/answer.tar.gz"]).hexdigest()

    with zipfile.ZipFile(built["wheel"]) as wheel:
        info = Path(built["wheel"]).name.partition("-cp311")[0] + ".dist-info"
        text = wheel.read(f"{info}/sboms/tfbuild.cdx.json").decode()
        assert wheel.read(f"{info}/licenses/LICENSE.answer") == b"Free to use.\n"
    validator = JsonStrictValidator(SchemaVersion.V1_6)
    assert validator.validate_str(text) is None
    assert validator.validate_str(text.replace("SHA-256", "SHA-9")) is not None
    components = {row["name"]: row for row in json.loads(text)["components"]}
    assert set(components) == {"tensorflow", "answer", "python", "local_xla", "onednn"}
    assert components["answer"]["hashes"][0]["content"] == answer

    statement = json.loads(Path(built["provenance"]).read_text())
    assert statement["subject"][0]["digest"] == {"sha256": built["sha256"]}
    used = statement["predicate"]["buildDefinition"]["resolvedDependencies"]
    assert {"name": "answer", "digest": {"sha256": answer}} in used

    # Elsewhere, with other habits, no patch file and no server.
    moved = shutil.move(project.tree, tmp_path / "moved")
    patch.unlink()
    project.server.files.clear()
    assert "--source" in project.command("rebuild", built["lock"], status=2).stderr
    umask = os.umask(0o077)
    try:
        again = project.command(
            *("rebuild", built["lock"], "--source", moved, "--offline", "--jobs", "1", "--json"),
            env={"TZ": "Asia/Tokyo"},
        ).json
    finally:
        os.umask(umask)
    assert again["identical"] and again["sha256"] == built["sha256"] and again["inputs"] == []
    assert "cache hit" not in project.command("logs", again["run"]).stdout


@pytest.mark.slow
def test_a_changed_input_and_the_files_that_it_changes_are_named(project, engine):
    built = project.build().json
    edit(project.tree / "tensorflow/native.c", "EDITION 1", "EDITION 2")
    again = project.command("rebuild", built["lock"], "--json", status=1).json
    assert not again["identical"] and again["sha256"] != built["sha256"]
    assert "stand_in/_native.so" in again["files"] and "stand_in/__init__.py" not in again["files"]
    assert [line.partition(":")[0] for line in again["inputs"]] == ["source.digest"]
    assert project.journal(again["run"]).status == "failed"


@pytest.mark.slow
def test_offline_names_a_download_that_bazel_lacks(project, engine):
    project.build()
    edit(project.tree / "third_party/server.bzl", 'SHA256 = "', 'SHA256 = "' + "0" * 64 + '" # "')
    failure = project.build("--offline", status=3).json
    assert "answer" in failure["error"] and "without --offline" in failure["fix"]
    assert len(project.server.requests) == 1


def test_offline_with_an_empty_cache(tfbuild, tmp_path):
    options = ("--profile", "native", "--package", "lite", "--engine", "local", "--offline")
    done = tfbuild("wheel", *options, "--out", tmp_path, home=tmp_path / "home")
    assert done.returncode == 3 and "The cache lacks tensorflow_2.14.1" in done.stderr


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"format": 2, "novelty": true}', "Upgrade tfbuild"),
        ('{"format": 1, "wheel": "a.whl"', "damaged"),
        ('{"format": 1}', "missing required field"),
        ("[]", "not a lock"),
        ("[" * 100_000, "not a lock"),
    ],
    ids=["newer", "cut", "hollow", "list", "deep"],
)
def test_a_lock_that_cannot_be_used(tfbuild, tmp_path, text, said):
    (tmp_path / "a.lock.json").write_text(text)
    done = tfbuild("rebuild", tmp_path / "a.lock.json", home=tmp_path / "home")
    assert done.returncode == 2 and said in done.stderr
