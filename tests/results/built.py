"""Real results take too long to build here, so TFBUILD_TEST_RESULTS names a folder of them."""

import os
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
RESULTS = Path(os.environ["TFBUILD_TEST_RESULTS"]).resolve()
STAND_IN = Path("stand-in")
LITERT = "ai-edge-litert==2.4.1"
PLAIN = "BUILTIN_WITHOUT_DEFAULT_DELEGATES"
STOCK = ("tflite-runtime==2.14.0", "numpy<2")


def each(pattern, *otherwise):
    """Run a test on each result that fits the pattern. With none it skips, and so fails in CI."""
    found = sorted(RESULTS.glob(pattern)) or otherwise
    return pytest.mark.parametrize(
        "result", found, ids=[path.name for path in found], indirect=True
    )


def output(*command, env=None):
    return subprocess.check_output([*map(str, command)], env=env, text=True)
