"""The stand-in for ai-edge-litert, installed by real pip beside a Lite wheel."""

import subprocess
import sys

import pytest

from tfbuild.base.errors import InputError
from tfbuild.base.home import Home
from tfbuild.hardware.host import this_host
from tfbuild.lockfile.delivery import Outbox
from tfbuild.packages.provides import parse_provided, write_provided
from tfbuild.plan.planner import make_plan
from tfbuild.plan.profile_files import load_profile
from tfbuild.plan.request import Request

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
        parse_provided(text, plan()),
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
        ("ai-edge-litert", "lite-c", "--package lite"),
    ],
)
def test_what_cannot_be_provided(plan, text, package, said):
    with pytest.raises(InputError, match=said):
        parse_provided(text, plan(package))
