"""One real Lite wheel, installed by pip on each Python."""

import json
import sys

import pytest
from results.built import HERE, STOCK, each, output
from results.logits import assert_agree, run_models


@each("tflite_runtime-*-abi3-*.whl")
def test_it_keeps_to_the_stable_abi(result):
    report = json.loads(output(sys.executable, "-m", "abi3audit", "--strict", "--report", result))
    ((module,),) = (spec["wheel"] for spec in report["specs"].values())
    assert module["result"]["is_abi3"] and module["result"]["is_abi3_baseline_compatible"]


@each("tflite_runtime-*-abi3-*x86_64.whl")
@pytest.mark.parametrize("version", ["3.10", "3.13", "3.15"])
def test_it_answers_as_pypis_wheel_does(result, version, python_with, models, stock):
    python = python_with(result, version=version)
    assert_agree(run_models(python, models)["logits"], stock)
    ours, theirs = (
        json.loads(output(*one, HERE / "check_binding.py", models / "int8.tflite"))
        for one in (python, python_with(*STOCK))
    )
    assert ours == theirs and ours["a view during a run"] == "RuntimeError"
