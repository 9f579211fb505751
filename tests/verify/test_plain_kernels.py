"""The comparison with a wheel's plain kernels, on PyPI's wheel and on spoilt copies of it."""

import json
import platform
import zipfile
from types import SimpleNamespace

import pytest

from tfbuild.inspection.model_files import operators_of
from tfbuild.packages.sbom import SBOM, _own_code
from tfbuild.plan.recipe_files import recipes
from tfbuild.verify.probes import write_probes

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the wheel is for x86")

# Added to the stock wheel's interpreter. It does `fault` to the default path's `output`.
SPOILER = """
import os as _os
_init, _get, _call = Interpreter.__init__, Interpreter.get_tensor, SignatureRunner.__call__

def _remember(self, model_path, **options):
    self.is_spoilt = model_path.endswith("/{model}.tflite") and "num_threads" in options
    self.outputs = 0
    if model_path.endswith("/loop.tflite"):  # The stock wheel resizes a loop without XNNPACK.
        plain = OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
        options["experimental_op_resolver_type"] = plain
    _init(self, model_path, **options)

def _spoil(interpreter, output, by_signature):
    is_resized = interpreter.outputs > 0
    interpreter.outputs += 1
    if interpreter.is_spoilt:
        {fault}
    return output

Interpreter.__init__ = _remember
Interpreter.get_tensor = lambda self, index: _spoil(self, _get(self, index), False)
SignatureRunner.__call__ = lambda self, **inputs: {{
    name: _spoil(self._interpreter, output, True) for name, output in _call(self, **inputs).items()
}}
"""
STALE = "if is_resized: output = output[:3]"
CRASH = "if is_resized: _os.abort()"
EXCUSE = "Like stock Lite 2.14, it cannot resize a loop that has run"


def bill_of(recipe, folder):
    """The part of a bill of materials that names a recipe's own code."""
    (code := folder / "mend.cc").touch()
    plan = SimpleNamespace(recipe=recipes()[recipe], own_files={code.name: code})
    return json.dumps({"components": _own_code(plan)})


@pytest.fixture
def verify(tfbuild, official_wheel, tmp_path):
    def run(code="", recipe=None):
        stock = official_wheel("tflite-runtime==2.14.0")
        with zipfile.ZipFile(stock) as old, zipfile.ZipFile(tmp_path / stock.name, "w") as new:
            for name in old.namelist():
                added = code.encode() if name.endswith("/interpreter.py") else b""
                new.writestr(name, old.read(name) + added)
            if recipe:
                new.writestr(f"tflite_runtime-2.14.0.dist-info/{SBOM}", bill_of(recipe, tmp_path))
        options = ("--profile", "native", "--engine", "local", "--json")
        done = tfbuild("verify", tmp_path / stock.name, *options)
        assert done.returncode == (done.json["verdict"] == "fails")
        return done.json["verdict"], " ".join(done.json["reasons"])

    return run


def test_the_models_need_no_version_that_stock_lite_lacks(tmp_path):
    files = [tmp_path / probe["file"] for probe in write_probes(tmp_path)]
    used = {(one.name, one.version) for file in files for one in operators_of(file, "--model")}
    assert {row for row in used if row[1] > 3} == {("FULLY_CONNECTED", 9)}
    assert {("BATCH_MATMUL", 1), ("WHILE", 1), ("DEPTHWISE_CONV_2D", 3)} <= used


@pytest.mark.parametrize("recipe", [None, "lite-upstream"])
def test_stock_lites_own_fault_is_told_and_excused(verify, recipe):
    verdict, said = verify(recipe=recipe)
    assert verdict == "runs" and EXCUSE in said and "size 7, resized from 3: RuntimeError" in said
    assert "on attention, float convolution, int8 convolution and dynamic-range dense m" in said


def test_our_wheel_must_resize_a_loop(verify):
    verdict, said = verify(recipe="lite-debian")
    assert verdict == "fails" and "the loop model through invoke() at size 7, resized" in said
    verdict, said = verify(SPOILER.format(model="loop", fault=STALE), "lite-debian")
    assert verdict == "fails" and "shape (3, 5), where the plain kernels give (7, 5)" in said
    verdict, said = verify(SPOILER.format(model="loop", fault="pass"), "lite-debian")
    assert verdict == "runs" and "dense and loop models" in said and EXCUSE not in said


def test_a_crash_in_the_resized_loop_is_excused_too(verify):
    verdict, said = verify(SPOILER.format(model="loop", fault=CRASH))
    assert verdict == "runs" and EXCUSE in said and "SIGABRT" in said


@pytest.mark.parametrize(
    ("model", "fault", "said"),
    [
        ("attention", "output.flat[-1] += 0.001", "1 of 416 numbers differ"),
        ("float-convolution", "output.flat[0] = np.nan", "such as nan"),
        ("int8-convolution", "if by_signature: output += 5", "through its signature runner"),
        ("dynamic-range-dense", CRASH, "at size 1, resized from 5"),
        ("loop", "output *= 2", "the loop model through invoke() at size 3 on"),
    ],
)
def test_any_other_fault_fails_anyones_wheel(verify, model, fault, said):
    verdict, reasons = verify(SPOILER.format(model=model, fault=fault))
    assert verdict == "fails" and said in reasons


def test_a_lite_without_a_choice_of_kernels_is_not_compared(verify):
    old = """
import sys as _sys, types as _types
_sys.modules[__name__] = _types.SimpleNamespace(Interpreter=Interpreter)
"""
    verdict, said = verify(old)
    assert verdict == "runs" and "too old to be compared" in said
