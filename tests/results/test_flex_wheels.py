"""Real --flex wheels against TensorFlow's own answers."""

import json
import shutil
import zipfile

import pytest
from results.built import each
from results.turns import disagreements, run

from tfbuild.inspection.model_files import custom_operators
from tfbuild.lockfile.lock import read_lock

every_wheel = each("tflite_runtime-*.flex.*-abi3-*.whl")


@pytest.fixture(scope="module")
def models(made_by):
    return made_by("make_flex.py", needs="tensorflow-cpu==2.21.*")


@every_wheel
@pytest.mark.parametrize("threads", [1, 2])
def test_each_model_whose_operators_it_has_agrees(result, threads, models, floor, tmp_path):
    has = {f"Flex{name}" for name in read_lock(result.with_suffix(".whl.lock.json")).inputs.flex}
    answers, expected = json.loads((models / "answers.json").read_text()), {}
    for name in answers:
        if set(custom_operators([models / f"{name}.tflite"])) <= has:
            expected[name] = answers[name]
            for file in models.glob(f"{name}.*"):
                shutil.copy(file, tmp_path)
    assert {"lstm.float", "gru.float"} <= expected.keys()
    zipfile.ZipFile(result).extractall(tmp_path / "site")
    python, env = floor.python(tmp_path / "site")
    found = run(python, "tflite_runtime", tmp_path, threads, env=env)
    assert list(disagreements(found, expected)) == []


@every_wheel
def test_it_names_and_licenses_what_the_core_brings(result):
    with zipfile.ZipFile(result) as wheel:
        names = wheel.namelist()
        bill = json.loads(wheel.read(next(name for name in names if name.endswith(".cdx.json"))))
    brought = {"protobuf", "eigen3", "eigen3-flex", "nsync", "double-conversion", "ml_dtypes"}
    assert brought <= {row["bom-ref"] for row in bill["components"] if "licenses" in row}
    assert brought <= {name.rpartition("/LICENSE.")[2] for name in names}
