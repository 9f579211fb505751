"""Real results of `lite` and `lite-c` from the pinned compilers, against PyPI's tflite-runtime."""

import io
import json
import re
import sys
import zipfile
from pathlib import Path

import pytest
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from elftools.elf.elffile import ELFFile
from results.built import RESULTS, STAND_IN, STOCK, each, output
from results.c_programs import Unpacked, by_cmake, by_pkg_config
from results.logits import TOLERANCES, assert_agree, run_models

GLIBC = {"libc", "libm", "libdl", "libpthread", "librt"}


@pytest.fixture(scope="module")
def assert_operators_agree(python_with, made_by):
    operators = made_by("make_operators.py")
    stock = run_models(python_with(*STOCK), operators)["logits"]
    # PyPI's answer to this one is 60% off.
    mended = stock | {"matmul-constant.dynamic-range": stock["matmul-constant.float"]}

    def check(python, env=None, is_pypis=False):
        found = run_models(python, operators, env)["logits"]
        assert len(found) == len(stock) > 200
        for name, rows in (stock if is_pypis else mended).items():
            share = 1e-5 if name.endswith((".float", ".float16", ".sparse")) else 0.02
            for mine, row in zip(found[name], rows, strict=True):
                allowed = share * max(map(abs, row))
                wrong = sum(not abs(a - b) <= allowed for a, b in zip(mine, row, strict=True))
                assert not wrong, name

    return check


@each("tflite_runtime-*-abi3-*x86_64.whl")
@pytest.mark.parametrize("numpy", ["1.26", "2"])
def test_an_x86_wheel_agrees_on_its_oldest_glibc(
    result, numpy, floor, models, stock, assert_operators_agree, tmp_path
):
    zipfile.ZipFile(result).extractall(tmp_path)
    python, env = floor.python(tmp_path, f"numpy=={numpy}.*")
    assert_operators_agree(python, env)
    found = run_models(python, models, env)
    assert found["numpy"].startswith(numpy) and found["glibc"] == f"glibc {floor.system.glibc}"
    assert_agree(found["logits"], stock)


@each("tflite_runtime-*-abi3-*x86_64.whl")
@pytest.mark.parametrize(
    "order", ["tensorflow, tflite_runtime.interpreter", "tflite_runtime.interpreter, tensorflow"]
)
def test_it_shares_a_process_with_tensorflow(result, order, python_with, models, stock, tmp_path):
    zipfile.ZipFile(result).extractall(tmp_path)
    script = (
        f"import runpy, sys, {order}; assert tensorflow.add(1, 2) == 3; sys.argv.pop(0); "
        "runpy.run_path(sys.argv[0]); assert tensorflow.add(2, 2) == 4"
    )
    python = [*python_with("tensorflow-cpu==2.14.1"), "-c", script]
    assert_agree(run_models(python, models, {"PYTHONPATH": str(tmp_path)})["logits"], stock)


@each("tflite_runtime-*.whl")
def test_it_needs_only_glibc_and_exports_only_its_entry_point(result):
    shown = json.loads(output(sys.executable, "-m", "auditwheel", "show", "--json", result))
    assert result.name.endswith(f"{shown['overall_tag']}.whl")
    assert re.search(
        r"manylinux(2014_\w+\.manylinux_2_17_(x86_|aarch)64|_2_(2\d|3[01])_armv7l)", result.name
    )
    with zipfile.ZipFile(result) as wheel:
        (module,) = [name for name in wheel.namelist() if name.endswith(".so")]
        elf = ELFFile(io.BytesIO(wheel.read(module)))
    tags = list(elf.get_section_by_name(".dynamic").iter_tags())
    needed = {tag.needed.partition(".so")[0] for tag in tags if tag["d_tag"] == "DT_NEEDED"}
    assert {name for name in needed if not name.startswith("ld-")} <= GLIBC
    searched = ":".join(getattr(tag, "rpath", "") + getattr(tag, "runpath", "") for tag in tags)
    assert not re.search("(^|:)/", searched)  # No folder of the machine that built it.
    symbols = elf.get_section_by_name(".dynsym").iter_symbols()
    exported = {row.name for row in symbols if isinstance(row["st_shndx"], int) and row.name}
    assert exported == {"PyInit__pywrap_tensorflow_interpreter_wrapper"}


@each("tflite_runtime-*-abi3-*x86_64.whl")
def test_bench_says_how_it_ran_a_dynamic_shape(result, models, tfbuild):
    options = (f"--model={models}/dynamic-shape.tflite", "--rounds=5", "--json")
    done = tfbuild("bench", result, "--against", "tflite-runtime==2.14.0", *options)
    (model,) = done.json["models"]
    assert model["agrees"] and model["notes"] == ["dynamic shape ?x?x6x8, run as 1x1x6x8"]


@each("tflite_runtime-*_a[ar]*.whl", STAND_IN)
def test_an_arm_wheel_agrees_under_emulation(
    result, floor, models, stock, assert_operators_agree, tmp_path
):
    zipfile.ZipFile(result).extractall(tmp_path)
    python, env = floor.python(tmp_path)
    assert_agree(run_models(python, models, env)["logits"], stock)
    assert_operators_agree(python, env, is_pypis=result.parent != RESULTS)  # As the stand-in's is.


@each("tensorflowlite_c-*.tar.gz")
@pytest.mark.parametrize("link", [by_pkg_config, by_cmake])
def test_a_c_program_links(result, link, models, stock, tools_home, tmp_path):
    program = link(Unpacked(result, tmp_path, tools_home), "infer.c")

    def infer(name):
        files = (models / f"{name}.tflite", models / f"{name}.npy")
        return [*map(float, output(*program, *files, env={}).split())]

    resized = {"dynamic-shape"}
    assert_agree({name: [infer(name)] for name in TOLERANCES.keys() - resized}, stock, resized)


@each("tflite_runtime-*.whl")
def test_the_bill_of_materials_is_valid_and_true(result):
    with zipfile.ZipFile(result) as wheel:
        files = {Path(name).name: wheel.read(name) for name in wheel.namelist()}
    text = files["tfbuild.cdx.json"].decode()
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(text) is None
    listed = {row["name"] for row in json.loads(text)["components"]}
    assert not listed & {"bazel-skylib", "bazel-rules-cc"}  # Fetched, and never linked.
    (binary,) = [data for name, data in files.items() if name.endswith(".so")]
    # Each library leaves its own names in the binary, if it is there.
    marks = {
        "xnnpack": b"xnn_",
        "ruy": b"3ruy",
        "cpuinfo": b"cpuinfo_",
        "eigen3": b"5Eigen",
        "pthreadpool": b"pthreadpool_",
    }
    for name, mark in marks.items():
        assert name in listed and mark in binary and files[f"LICENSE.{name}"]
    if "x86_64" not in result.name:
        assert "neon-2-sse" not in listed
