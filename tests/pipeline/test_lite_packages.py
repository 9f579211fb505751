"""`lite-c` and --tune from end to end, with real Bazel and GCC on the stand-in tree."""

import json
import re
import subprocess
import tarfile
import zipfile
from pathlib import Path

import pytest
from pipeline.stand_in import append, borrow_interpreter, edit, make_tree, serve_dependency

from tfbuild.verify.models import write_samples

NATIVE = ("--profile", "native", "--python", "3.11", "--set", "compiler=gcc")


@pytest.fixture
def tree(server, tmp_path):
    serve_dependency(make_tree(tmp_path / "source", "2.17.1"), server)
    return tmp_path / "source"


@pytest.mark.long
def test_lite_c_is_packed_for_pkg_config_and_then_tried(build, tree, tmp_path):
    failure = build(tree, "--package", "lite-c", what=NATIVE, status=1).json
    # The stand-in's library loads no model, and the smoke test must notice.
    assert "TfLiteModelCreateFromFile returned NULL" in failure["error"]
    with tarfile.open(re.search(r"kept as (\S+),", failure["fix"])[1]) as tar:
        tar.extractall(tmp_path)
    (top,) = tmp_path.glob("tensorflowlite_c-2.17.1+native.*.h*-linux_x86_64")
    assert (top / "bin/label_image").is_file() and (top / "share/sboms/tfbuild.cdx.json").is_file()

    (tmp_path / "use.c").write_text(
        '#include "tensorflow/lite/c/c_api.h"\n'
        'int main(void) { return TfLiteModelCreateFromFile("") ? 1 : 7; }'
    )
    asked = ["pkg-config", "--cflags", "--libs", top / "lib/pkgconfig/tensorflowlite_c.pc"]
    flags = subprocess.check_output(asked, text=True).split()
    subprocess.run(["gcc", "use.c", *flags], cwd=tmp_path, check=True)
    assert subprocess.run(tmp_path / "a.out", env={"LD_LIBRARY_PATH": top / "lib"}).returncode == 7


@pytest.mark.long
def test_tune_counts_optimises_and_compares(build, tree, official_wheel, tmp_path):
    borrow_interpreter(tree, official_wheel("tflite-runtime==2.14.0"))
    write_samples(tmp_path)
    done = build(tree, "--package", "lite", "--tune", tmp_path / "float.tflite", what=NATIVE)
    assert "Optimising the 1 files" in done.stderr
    assert "-fprofile-use=" in Path(done.json["log"]).read_text()
    tuning = done.json["tuning"]
    assert [model["agrees"] for model in tuning["comparison"]["models"]] == [True]
    # Both wheels run the same interpreter, so which is faster is chance.
    lock = json.loads(Path(done.json["lock"]).read_text())
    assert (
        ("+native.tuned." in lock["wheel"]) == ("profile_data" in lock["inputs"]) == tuning["kept"]
    )


@pytest.mark.slow
@pytest.mark.docker
def test_the_pinned_compiler_gives_the_same_bytes_on_both_engines(build, tree, docker_client):
    what = ("--profile", "avx2", "--python", "3.11", "--set", "compiler=pinned")
    kept = []
    for engine in ("local", "docker"):
        # The stand-in's library loads no model, so its result is only kept.
        failure = build(tree, "--package", "lite-c", what=what, engine=engine, status=1).json
        assert "on glibc 2.17: RuntimeError: TfLiteModelCreateFromFile" in failure["error"]
        kept.append(Path(re.search(r"kept as (\S+),", failure["fix"])[1]))
    assert kept[0] != kept[1] and kept[0].read_bytes() == kept[1].read_bytes()


@pytest.mark.long
def test_a_changed_header_is_compiled_in_by_the_pinned_compiler(build, tree, official_wheel):
    borrow_interpreter(tree, official_wheel("tflite-runtime==2.14.0"))
    folder = tree / "tensorflow/lite/python/interpreter_wrapper"
    edit(folder / "BUILD", '["wrapper.c"]', '["wrapper.c", "edition.h"]')
    append(folder / "wrapper.c", '#include "edition.h"\n')
    for edition in ("first edition", "other edition"):
        (folder / "edition.h").write_text(f'const char edition[] = "{edition}";\n')
        done = build(tree, "--package", "lite", "--set", "compiler=pinned", what=NATIVE[:4])
        with zipfile.ZipFile(done.json["wheel"]) as wheel:
            (module,) = (name for name in wheel.namelist() if name.endswith(".so"))
            assert edition.encode() in wheel.read(module)
