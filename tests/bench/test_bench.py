"""With PyPI's real tflite-runtime, and copies of it that are made wrong or slow."""

import platform
import struct
import subprocess
import sys
import zipfile

import pytest

from tfbuild.base.home import Home
from tfbuild.bench.side import describe_wheel
from tfbuild.hardware.host import this_host
from tfbuild.verify.models import write_samples

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the wheel is for x86")

STOCK = "tflite-runtime==2.14.0"
FAULTS = """
import os as _os, time as _time
_real = Interpreter

class Interpreter(_real):
    def __init__(self, model_path, **options):
        self._name = _os.path.basename(model_path)
        _real.__init__(self, model_path, **options)

    def invoke(self):
        if self._name == "crash.tflite":
            _os.abort()
        _time.sleep(0.002)
        _real.invoke(self)

    def get_tensor(self, index):
        return _real.get_tensor(self, index) * (1.01 if self._name == "float.tflite" else 1)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("bench")
    options = ["--quiet", "--no-deps", "--python-version=3.11", f"--dest={made}"]
    subprocess.run([sys.executable, "-m", "pip", "download", *options, STOCK], check=True)
    write_samples(made)
    return made


@pytest.fixture
def stock(folder):
    return next(folder.glob("*.whl"))


@pytest.fixture
def bench(tfbuild, folder):
    def run(wheel, against, *models, text=False, more=()):
        options = [*more, *(f"--model={folder / model}.tflite" for model in models)]
        return tfbuild(
            "bench", wheel, "--against", against, "--rounds=5", *options, *["--json"] * (not text)
        )

    return run


def test_models_that_cannot_run_get_a_line_each_and_the_rest_still_run(bench, stock, folder):
    good = (folder / "float.tflite").read_bytes()
    (folder / "text.tflite").write_text("version https://git-lfs.test/spec/v1")
    (folder / "cut.tflite").write_bytes(good[: len(good) // 2])
    # The convolution's operator code and version, with a version that no runtime has.
    assert good.count(struct.pack("<ii", 3, 1)) >= 1
    (folder / "newer.tflite").write_bytes(
        good.replace(struct.pack("<ii", 3, 1), struct.pack("<ii", 3, 99), 1)
    )
    done = bench(stock, STOCK, "text", "cut", "newer", "float")
    assert done.returncode == 0, done.stderr
    text, cut, newer, fine = done.json["models"]
    assert "not a TensorFlow Lite model" in text["error"]
    assert cut["error"] and cut["speedup"] is None
    assert "CONV_2D" in newer["error"]
    assert not any(model["only_wheel_fails"] for model in done.json["models"])
    assert fine["agrees"] and fine["deviation"] == 0 and not fine["notes"]
    assert done.json["geomean"] == fine["speedup"]
    assert fine["wheel"]["peak_mb"] > 10


def test_a_wrong_slow_or_crashing_wheel_is_caught(bench, stock, folder, tmp_path):
    faulty = tmp_path / stock.name
    with zipfile.ZipFile(stock) as old, zipfile.ZipFile(faulty, "w") as new:
        for member in old.infolist():
            added = FAULTS.encode() * member.filename.endswith("/interpreter.py")
            new.writestr(member, old.read(member) + added)
    (folder / "crash.tflite").write_bytes((folder / "float.tflite").read_bytes())
    done = bench(faulty, stock, "crash", "float", "int8", text=True)
    assert done.returncode == 1
    crash, wrong, right = done.stdout.splitlines()[2:5]
    assert "SIGABRT" in crash and "ONLY THIS WHEEL FAILS" in crash
    assert "THIS WHEEL CANNOT RUN crash" in done.stdout
    assert "OUTPUTS DIFFER by 1.0%" in wrong
    assert "slower" in right and "outputs agree" in right

    lenient = bench(faulty, stock, "crash", "int8")
    assert [model["only_wheel_fails"] for model in lenient.json["models"]] == [True, False]
    assert lenient.returncode == 1 == bench(faulty, stock, "int8", more=["--strict"]).returncode


def test_emulated_time_is_refused(bench, make):
    files = {"tflite_runtime/module.so": make.library(arch="aarch64")}
    done = bench(make.wheel(files, "cp311-cp311-linux_aarch64"), STOCK, "float")
    assert done.returncode == 2 and "emulated" in done.json["error"]


@pytest.mark.parametrize(("against", "model"), [("no such thing", "float"), (STOCK, "absent")])
def test_bad_input_is_refused(bench, stock, against, model):
    assert bench(stock, against, model).returncode == 2


@pytest.mark.parametrize(("version", "numpy"), [("2.14.0", "numpy<2"), ("2.22.1", "numpy>=2")])
def test_each_tensorflow_gets_the_numpy_that_it_was_built_for(make, tools_home, version, numpy):
    wheel = make.wheel({"tensorflow/__init__.py": ""}, "py3-none-any", version, name="tensorflow")
    assert describe_wheel(this_host(Home(tools_home)), wheel).numpy == numpy
