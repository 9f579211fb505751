"""A real full wheel from Debian's source, against PyPI's tensorflow-cpu."""

import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from results.built import HERE, each, output

STOCK = "tensorflow-cpu==2.14.1"
PAGE = Path(__file__).parents[2] / "docs/reference/full-wheel.md"
pytestmark = each("tensorflow-2.14.1+*.whl")

ONEDNN_OPERATORS = (
    "Mkl|Quantized(Conv2D.|MatMulWith|Depthwise|ConcatV2|MaxPool3D)|Requantiz.*PerChannel|"
    "^_Fused(Conv3D|BatchNormEx|Depthwise|Quantized)"
)
# Of these operators, only the kernel for that type is oneDNN's.
ONEDNN_KERNELS = [
    ("L2Loss", "BFLOAT16"),
    ("QuantizedAvgPool", "QINT8"),
    ("QuantizedConv2D", "QINT8"),
    ("QuantizedMaxPool", "QINT8"),
    ("_FusedConv2D", "BFLOAT16"),
    ("_FusedMatMul", "BFLOAT16"),
]
OPERATORS = """
import json
from tensorflow.python.framework import kernels
import tensorflow
types = {}
for kernel in kernels.get_all_registered_kernels().kernel:
    if kernel.device_type == "CPU":
        limits = sorted(str(one) for one in kernel.constraint)
        types.setdefault(kernel.op, []).append(kernel.label + "".join(limits))
print(json.dumps(types))
"""
DOUBLE = "tf.function(lambda x: 2 * x, jit_compile=True, input_signature=[tf.TensorSpec([])])"
LEFT_OUT = [
    ("XLA", f"{DOUBLE}(1.0)"),
    ("XLA", f"f = {DOUBLE}; tf.function(lambda x, f=f: f(x))(tf.constant(1.0))"),
    ("XLA", f"m = tf.Module(); m.f = {DOUBLE}; tf.saved_model.save(m, 'm'); load('m').f(1.0)"),
    ("XLA", "m = dense(); m.compile('sgd', 'mse', jit_compile=True); m.fit([[1.0]], [[1.0]])"),
    ("converter", "tf.lite.TFLiteConverter.from_keras_model(dense()).convert()"),
    ("gRPC", "tf.distribute.Server.create_local_server().join()"),
    (
        "gRPC",
        "tf.distribute.Server({'worker': ['localhost:1', 'elsewhere.invalid:1']}, 'worker', 0)",
    ),
    ("gRPC", "tf.compat.v1.Session(tf.distribute.Server(PAIR, 'worker', 0).target).list_devices()"),
    ("gRPC", "tf.compat.v1.Session('grpc://127.0.0.1:1')"),
    ("gRPC", "tf.data.experimental.service.DispatchServer()"),
    ("gRPC", "tf.profiler.experimental.server.start(0)"),
    ("TPUs", "tf.distribute.cluster_resolver.TPUClusterResolver('local')"),
    ("gRPC", "tf.config.experimental_connect_to_cluster(tf.train.ClusterSpec(PAIR))"),
]
TRY_EACH = """
import json, sys
import tensorflow as tf
load = tf.saved_model.load
PAIR = {"worker": ["localhost:2", "localhost:3"]}
def dense():
    return tf.keras.Sequential([tf.keras.layers.Dense(1, input_shape=[1])])
errors = []
for program in sys.argv[1:]:
    try:
        exec(program)
        errors.append("")
    except Exception as error:
        errors.append(str(error))
print(json.dumps(errors))
"""
INTERPRET = """
import json, sys
import numpy, tensorflow as tf
interpreter = tf.lite.Interpreter(sys.argv[1]).get_signature_runner()
print(json.dumps(interpreter(x=numpy.linspace(-1, 1, 5, dtype="float32"))["output_0"].tolist()))
"""
CONVERT = """
import tensorflow as tf
module = tf.Module()
module.f = tf.function(lambda x: tf.math.erf(x) + x, input_signature=[tf.TensorSpec([5])])
tf.saved_model.save(module, "saved", module.f)
converter = tf.lite.TFLiteConverter.from_saved_model("saved")
converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS, tf.lite.OpsSet.SELECT_TF_OPS]
open("erf.tflite", "wb").write(converter.convert())
"""


def python_of(wheel):
    return "3." + re.search(r"-cp3(\d+)-", wheel.name)[1]


@pytest.fixture
def ours(result, python_with, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return python_with(result, version=python_of(result))


def answer(*command):
    return json.loads(output(*command).splitlines()[-1])


def test_it_meets_its_tag_and_needs_only_python_and_glibc(result, tmp_path):
    tag = result.stem.rpartition("-")[2].rpartition(".")[2]
    assert f'tag: "{tag}"' in " ".join(
        output(sys.executable, "-m", "auditwheel", "show", result).split()
    )
    with zipfile.ZipFile(result) as wheel:
        (name,) = (name for name in wheel.namelist() if wheel.open(name).read(4) == b"\x7fELF")
        library = wheel.extract(name, tmp_path)
    missing = re.findall(r"undefined symbol: (\S+)", output("ldd", "-r", library))
    assert missing and all(re.match("_?Py", symbol) for symbol in missing)


def test_every_module_imports_and_onednn_is_as_the_profile_says(result, ours):
    with zipfile.ZipFile(result) as wheel:
        stubs = [name for name in wheel.namelist() if b"_tfbuild.l" in wheel.open(name).read(400)]
    modules = ", ".join(name.removesuffix(".py").replace("/", ".") for name in stubs)
    program = (
        f"import {modules}, tensorflow as tf; x = tf.ones([1] * 4); tf.nn.conv2d(x, x, 1, 'SAME')"
    )
    said = output("env", "ONEDNN_VERBOSE=1", *ours, "-c", program)
    assert len(stubs) > 60 and ("exec,cpu,convolution" in said) == (".mkl" in result.name)


def test_the_docs_list_each_operator_that_it_lacks_and_no_type_is_missing(
    result, ours, python_with
):
    has, stock = (answer(*python, "-c", OPERATORS) for python in (ours, python_with(STOCK)))
    has_mkl = ".mkl" in result.name
    others = "Xla|TPU|DTensor" + ("" if has_mkl else f"|{ONEDNN_OPERATORS}")
    usual = {name for name in stock if not re.search(others, name)}
    listed = PAGE.read_text().partition("## Operators")[2]
    assert usual - has.keys() == set(re.findall(r"`(_?[A-Z]\w+)`", listed))
    assert len(usual & has.keys()) >= 0.97 * len(usual)
    missing = [
        (name, re.search(r"DT_(\w+)", kernel)[1])
        for name in sorted(usual & has.keys())
        for kernel in set(stock[name]) - set(has[name])
    ]
    assert missing == ([] if has_mkl else ONEDNN_KERNELS)


def test_keras_trains_to_the_stock_wheels_losses(ours, python_with, monkeypatch, tmp_path_factory):
    found = answer(*ours, "-B", HERE / "train_keras.py")
    monkeypatch.chdir(tmp_path_factory.mktemp("stock"))
    wanted = answer(*python_with(STOCK), "-B", HERE / "train_keras.py")
    assert len(found) == 5
    for name, model in found.items():
        assert model["losses"] == pytest.approx(wanted[name]["losses"], abs=1e-3), name
        assert model["losses"][-1] < model["losses"][0]
        assert model["logged"] == pytest.approx(model["losses"]) and model["profiles"] == 1
        assert model["drift"] < 1e-5


def test_it_suits_its_python_and_numpy(ours):
    assert answer(*ours, "-B", HERE / "check_python.py")


def test_a_real_program_hears_the_stock_wheels_notes(result, ours, python_with):
    program = ("basic-pitch==0.4.0", "setuptools<81")  # Its resampy imports pkg_resources.
    mine = python_with(result, *program, version=python_of(result))
    stock = python_with("tensorflow==2.14.1", *program)
    found, wanted = (answer(*python, "-B", HERE / "transcribe.py") for python in (mine, stock))
    assert {60, 62, 64, 65, 67, 69, 71, 72} <= {pitch for _, _, pitch, _ in wanted}
    assert [note[:3] for note in found] == [note[:3] for note in wanted]
    # With oneDNN on and off, the stock wheel's own loudness differs by 4.6e-5.
    assert [note[3] for note in found] == pytest.approx([note[3] for note in wanted], abs=5e-5)


def test_our_own_loops_agree_with_numpy(ours):
    assert answer(*ours, HERE / "check_layouts.py") > 4000


def test_our_training_loops_agree_with_tensorflows_in_doubles(ours):
    assert answer(*ours, HERE / "check_training.py") == 224


def test_what_it_leaves_out_says_so(ours):
    errors = answer(*ours, "-c", TRY_EACH, *(program for _, program in LEFT_OUT))
    for (feature, program), error in zip(LEFT_OUT, errors, strict=True):
        assert re.search(f"leaves out [^.]*{feature}.*tfbuild wheel --tf", error), (program, error)


def test_lite_runs_a_model_with_tensorflows_own_operators(ours, python_with):
    subprocess.run([*python_with(STOCK), "-c", CONVERT], check=True)
    wanted = answer(*python_with(STOCK), "-c", INTERPRET, "erf.tflite")
    assert answer(*ours, "-c", INTERPRET, "erf.tflite") == pytest.approx(wanted, abs=1e-6)
