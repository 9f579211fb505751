"""The small wheels that forward to Lite, installed by real pip beside a Lite wheel."""

import subprocess
import sys

import pytest
from packaging.version import Version
from pipeline.packing import lite_plan

from tfbuild.base.errors import InputError
from tfbuild.base.home import Home
from tfbuild.hardware.host import this_host
from tfbuild.lockfile.delivery import Outbox
from tfbuild.packages.provides import make_forwarder, parse_provided, write_provided
from tfbuild.plan.planner import make_plan
from tfbuild.plan.platforms import architecture
from tfbuild.plan.profile_files import load_profile
from tfbuild.plan.request import Request
from tfbuild.toolchains.python import obtain_python, pip
from tfbuild.verify.models import write_samples

VERSIONED = "Metadata-Version: 2.1\n"


@pytest.fixture
def plan(tools_home):
    def make(package="lite"):
        request = Request(profile=load_profile("avx2"), package=package, python="3.11")
        return make_plan(request, this_host(Home(tools_home)))

    return make


@pytest.mark.parametrize(
    ("text", "required"), [("ai-edge-litert", ">=2.0.2,<3"), ("AI_Edge_LiteRT == 1.4.0", "==1.4.0")]
)
def test_a_program_that_requires_it_installs_and_imports(plan, make, tmp_path, text, required):
    files = {"tflite_runtime/__init__.py": "", "tflite_runtime/interpreter.py": "Interpreter = 7"}
    make.wheel(files, "py3-none-any", "2.14.1+avx2", VERSIONED, "tflite_runtime")
    code = "from ai_edge_litert.interpreter import Interpreter as one\n"
    code += "import ai_edge_litert.interpreter as two\nprint(one, two.Interpreter)"
    needs = f"{VERSIONED}Requires-Dist: ai-edge-litert{required}\n"
    make.wheel({"demo.py": code}, "py3-none-any", metadata=needs)
    write_provided(
        *parse_provided([text], plan()),
        plan(),
        "2.14.1+avx2",
        Outbox(Home(tmp_path / "home"), tmp_path, print),
    )

    places = ["--no-index", f"--find-links={tmp_path}", f"--target={tmp_path}/site"]
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", *places, "demo"], check=True)
    assert subprocess.check_output([sys.executable, tmp_path / "site/demo.py"]) == b"7 7\n"
    metadata = next(tmp_path.glob("site/ai_edge_litert-*/METADATA")).read_text()
    assert "Summary: Not the real ai-edge-litert" in metadata


@pytest.mark.parametrize(
    ("text", "package", "said"),
    [
        ("litert", "lite", "ai-edge-litert"),
        ("ai-edge-litert>=2", "lite", "A version goes after =="),
        ("ai-edge-litert==new", "lite", "not a version"),
        ("tensorflow TensorFlow==2.16", "lite", "two versions"),
        ("ai-edge-litert", "lite-c", "--package lite"),
    ],
)
def test_what_cannot_be_provided(plan, text, package, said):
    with pytest.raises(InputError, match=said):
        parse_provided(text.split(), plan(package))


@pytest.fixture(scope="module")
def with_tensorflow(tmp_path_factory, tools_home, official_wheel):
    """Runs code beside the small `tensorflow`, which forwards to PyPI's real interpreter."""
    folder, home = tmp_path_factory.mktemp("tensorflow"), Home(tools_home.resolve())
    _, made = lite_plan(tools_home)
    (provided,) = parse_provided(["tensorflow"], made)
    small = write_provided(provided, made, "2.14.0+avx2", Outbox(home, folder, print))
    python = obtain_python(home, "3.11", architecture("x86_64")).folder
    wheels = (small, official_wheel("tflite-runtime==2.14.0"), official_wheel("numpy==1.26.4"))
    pip(home, python, "install", "--no-deps", "--no-compile", "--target", folder / "site", *wheels)
    write_samples(folder / "site")
    return lambda code: subprocess.run(
        [python / "bin/python", "-c", code], cwd=folder / "site", capture_output=True, text=True
    )


def test_tensorflow_runs_a_model_however_tf_lite_is_imported(with_tensorflow):
    done = with_tensorflow(
        "import tensorflow as tf\n"
        "from tensorflow.lite import Interpreter\n"
        "from tensorflow.lite.python.interpreter import Interpreter as Inner\n"
        "plain = tf.lite.experimental.OpResolverType.BUILTIN_REF\n"
        "one = tf.lite.Interpreter('float.tflite', experimental_op_resolver_type=plain)\n"
        "one.allocate_tensors(); one.invoke()\n"
        "print(one.get_tensor(6).shape, Interpreter is Inner, tf.__version__, hasattr(tf, 'nn'))"
    )
    assert done.stdout == "(1, 10) True 2.14.0 False\n", done.stderr


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("import tensorflow as tf; tf.constant(1)", "tensorflow.constant"),
        ("import tensorflow as tf; tf.lite.TFLiteConverter", "tensorflow.lite.TFLiteConverter"),
        ("from tensorflow import keras", "tensorflow.keras"),
        ("from tensorflow.keras.models import load_model", "tensorflow.keras"),
    ],
)
def test_tensorflow_explains_what_it_lacks(with_tensorflow, code, name):
    last = with_tensorflow(code).stderr.splitlines()[-1]
    assert f"{name} is not here. This is not the real TensorFlow" in last


def test_tensorflow_sorts_below_a_real_wheel_of_its_release(plan):
    small = make_forwarder(*parse_provided(["tensorflow"], plan()), plan(), "2.14.1+sse4.9.h1")
    assert Version(small.version) < Version("2.14.1+arm64.1.h0")
