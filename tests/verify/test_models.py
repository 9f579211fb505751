"""The user's models: each is run, compared when asked, and the right party is blamed."""

import platform
import struct
import zipfile

import pytest

from tfbuild.verify.models import write_samples

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the wheel is for x86")
STOCK = "tflite-runtime==2.14.0"
# Added to the stock wheel's interpreter. tfbuild's own samples still get the right answers.
SPOILER = """
_get, _invoke, _init = Interpreter.get_tensor, Interpreter.invoke, Interpreter.__init__
def _remember(self, model_path, **options):
    _init(self, model_path, **options)
    self.is_users = model_path.endswith("model.tflite")
    self.is_int8 = self.get_input_details()[0]["dtype"] == np.int8
def _run(self):
    if self.is_users and self.is_int8:
        raise RuntimeError("Type INT8 is currently not supported by Exp.")
    _invoke(self)
Interpreter.__init__, Interpreter.invoke = _remember, _run
Interpreter.get_tensor = lambda self, i: _get(self, i) * 2 if self.is_users else _get(self, i)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory, official_wheel):
    write_samples(folder := tmp_path_factory.mktemp("models"))
    stock = official_wheel(STOCK)
    with zipfile.ZipFile(stock) as old, zipfile.ZipFile(folder / stock.name, "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name) + SPOILER.encode() * name.endswith("/interpreter.py"))
    # The convolution's code has its version just before its number.
    whole, known = (folder / "float.tflite").read_bytes(), struct.pack("<ii", 3, 1)
    (folder / "newer.tflite").write_bytes(whole.replace(known, struct.pack("<ii", 3, 99), 1))
    (folder / "cut.tflite").write_bytes(whole[: len(whole) // 2])
    return folder


@pytest.fixture
def verify(tfbuild, official_wheel, folder):
    def run(*options, spoilt=False):
        wheel = folder / official_wheel(STOCK).name if spoilt else official_wheel(STOCK)
        where = ("--profile", "native", "--engine", "local", "--json")
        done = tfbuild("verify", wheel, *where, *options, cwd=folder)
        return done.returncode, done.json.get("verdict"), " ".join(done.json.get("reasons", ()))

    return run


def test_every_model_is_run_and_no_answer_is_vouched_for(verify):
    status, verdict, said = verify("--model", "newer.tflite", "--model", "float.tflite")
    assert (status, verdict) == (1, "fails") and "Lite lacks CONV_2D 99" in said
    assert "float.tflite: Its answers were not checked" in said
    assert "tfbuild's own float and int8 models give the right numbers" in said


def test_answers_are_compared_with_a_peers(verify, official_wheel):
    options = ("--model", "float.tflite", "--against", official_wheel(STOCK))
    status, verdict, said = verify(*options)
    assert (status, verdict) == (0, "runs") and "within 0.000% of tflite" in said
    status, verdict, said = verify(*options, spoilt=True)
    assert (status, verdict) == (1, "fails") and "by 50.00%" in said


def test_a_missing_kernel_is_the_wheels_fault_and_damage_is_not(verify):
    assert verify("--model", "int8.tflite", "--shape", "2,8,8,3", spoilt=True)[:2] == (1, "fails")
    assert verify("--model", "cut.tflite")[:2] == (2, None)


def test_inspect_lists_what_a_model_needs(tfbuild, folder):
    found = tfbuild("inspect", folder / "int8.tflite", "--json").json
    assert [(one["name"], one["version"], one["types"]) for one in found["operators"]] == [
        ("CONV_2D", 1, ["int32", "int8"]),
        ("FULLY_CONNECTED", 1, ["int32", "int8"]),
    ]
    assert found["lacking"] == [] and found["inputs"][0]["shape"] == [1, 8, 8, 3]
    assert (
        "LACKING CONV_2D 99: our Lite has only"
        in tfbuild("inspect", folder / "newer.tflite").stdout
    )
