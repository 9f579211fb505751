"""With PyPI's real tflite-runtime, and copies of it that are made wrong or slow."""

import os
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
from tfbuild.verify.probes import write_probes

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
# Writes down how it is used. Its signature runner is wrong, and so is `invoke` at a length of 7.
SPY = """
import os as _os
_call, _allocate = SignatureRunner.__call__, Interpreter.allocate_tensors
_get = Interpreter.get_tensor

def _note(what):
    with open({log!r}, "a") as file:
        print(what, "on", len(_os.sched_getaffinity(0)), file=file)

def _noted_call(self, **inputs):
    _note("runner %d" % len(inputs["input0"]))
    return {{name: 2 * values for name, values in _call(self, **inputs).items()}}

def _noted_allocate(self):
    _note("allocate %d" % self.get_input_details()[0]["shape"][0])
    _allocate(self)

SignatureRunner.__call__, Interpreter.allocate_tensors = _noted_call, _noted_allocate
Interpreter.get_tensor = lambda self, i: _get(self, i) * (2 if len(_get(self, i)) == 7 else 1)
"""
DENSE = "dynamic-range-dense"


def altered(stock, folder, code):
    """A copy of the wheel, with more code at the end of its interpreter.py."""
    with zipfile.ZipFile(stock) as old, zipfile.ZipFile(folder / stock.name, "w") as new:
        for member in old.infolist():
            added = code.encode() if member.filename.endswith("/interpreter.py") else b""
            new.writestr(member, old.read(member) + added)
    return folder / stock.name


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("bench")
    options = ["--quiet", "--no-deps", "--python-version=3.11", f"--dest={made}"]
    subprocess.run([sys.executable, "-m", "pip", "download", *options, STOCK], check=True)
    write_samples(made)
    write_probes(made)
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
    faulty = altered(stock, tmp_path, FAULTS)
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


@pytest.fixture
def spy(stock, tmp_path):
    log = tmp_path / "uses.txt"
    return altered(stock, tmp_path, SPY.format(log=str(log))), log


def test_a_call_through_the_signature_runner_alone_on_one_cpu(bench, stock, spy):
    wheel, log = spy
    more = ["--call=signature", "--shape=9,67", "--threads=2", "--cpus=1"]
    done = bench(wheel, stock, DENSE, text=True, more=more)
    assert set(log.read_text().splitlines()) == {"runner 9 on 1"}
    assert "on 2 threads and 1 CPU, through the signature runner" in done.stdout
    assert done.returncode == 1 and "OUTPUTS DIFFER by 50.0%" in done.stdout


def test_a_call_at_a_new_length_each_time_is_compared_at_each(bench, stock, spy):
    wheel, log = spy
    done = bench(wheel, stock, DENSE, more=["--call=resize", "--shape=9,67"])
    lengths = [int(line.split()[1]) for line in log.read_text().splitlines()]
    assert lengths[1:17] == [9, 8, 7, 6] * 4  # Two sweeps are for the answers, and the rest timed.
    assert (done.json["call"], done.json["cpus"]) == ("resize", None)
    assert done.returncode == 1 and done.json["models"][0]["deviation"] == pytest.approx(0.5)


@pytest.mark.parametrize("call", ["signature", "resize"])
def test_a_call_with_several_inputs_agrees(bench, stock, call):
    shapes = ["--shape=input0=1,2,3,16", "--shape=input1=1,2,16,3", "--shape=input2=1,2,3,16"]
    (model,) = bench(stock, stock, "attention", more=[f"--call={call}", *shapes]).json["models"]
    assert model["agrees"] and not model["notes"]


@pytest.mark.parametrize(
    ("models", "more", "said"),
    [
        (["float"], ["--call=signature"], "float.tflite has no signature"),
        (["float"], ["--call=resize"], "float.tflite has no input with an open size"),
        ([DENSE], ["--call=resize"], "--shape tensor0=?,67"),
        ([DENSE], ["--call=resize", "--shape=1,67"], "needs the longest length"),
        ([], ["--call=resize"], "the built-in suite has none"),
        (["saved"], ["--call=signature"], "is for .tflite files"),
        (["float"], [f"--cpus={os.cpu_count() + 1}"], "tfbuild may use only"),
    ],
)
def test_a_call_that_cannot_be_made_is_refused(bench, stock, folder, models, more, said):
    (folder / "saved.tflite").mkdir(exist_ok=True)
    done = bench(stock, stock, *models, text=True, more=more)
    assert done.returncode == 2 and said in done.stderr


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
