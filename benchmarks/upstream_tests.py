"""Run a draw of upstream's test files on a full wheel: python benchmarks/upstream_tests.py WHEEL.

The draw is by --seed. A file that fails is left aside, and another drawn, if PyPI's wheel fails it
too or if its own code needs an older Python or NumPy. Exits 1 if more than one other fails.
"""

import argparse
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measuring import installed, verdict
from packaging.utils import parse_wheel_filename

from tfbuild.base.home import Home
from tfbuild.plan.origin import Origin
from tfbuild.plan.platforms import architecture
from tfbuild.sources.fetch import fetch_source
from tfbuild.toolchains.python import obtain_python

STOCK = "tensorflow-cpu==2.14.1"
HELPERS = ("scipy", "portpicker")
FOLDERS = ("kernel_tests", "data/kernel_tests")
PATIENCE = 3  # Our wheel may take this many times as long as PyPI's.
_TRACEBACK = re.compile(r"^Traceback .*\n((?: .*\n)+)(.*)", re.M)
_OUTDATED = re.compile(
    r"was removed in|module 'numpy[\w.]*' has no attribute|'numpy.ndarray' object has no attribute|"
    r"OverflowError: Python integer|No module named '(imp|distutils)'|has no attribute 'assert"
)


def failure(file: Path, python: str, env: dict[str, str], seconds: float) -> str:
    """What went wrong, or nothing. It runs on a copy, or Python would import the source tree."""
    with tempfile.TemporaryDirectory() as folder:
        command = [python, shutil.copy(file, folder)]
        places = {"TMPDIR": folder, "TEST_TMPDIR": folder, "PYTHONDONTWRITEBYTECODE": ""}
        try:
            done = subprocess.run(
                command,
                cwd=folder,
                env=os.environ | env | places,
                capture_output=True,
                timeout=seconds,
            )
        except subprocess.TimeoutExpired:
            return f"It took over {seconds:.0f} s."
    said = done.stderr.decode(errors="replace")
    return f"Status {done.returncode}.\n{said}" if done.returncode else ""


def is_outdated(file: Path, problem: str) -> bool:
    """Whether each error is of a removed feature, which a line of the test itself uses."""

    def is_own(frames: str) -> bool:
        names = re.findall(r'File "(.+?)"', frames)
        return Path([name for name in names if "/numpy/" not in name][-1]).name == file.name

    found = _TRACEBACK.findall(problem)
    return bool(found) and all(_OUTDATED.search(error) and is_own(lines) for lines, error in found)


def python_for(wheel: Path, home: Home) -> str:
    tag = next(iter(parse_wheel_filename(wheel.name)[3]))
    version = tag.interpreter.replace("cp3", "3.")
    return str(obtain_python(home, version, architecture("x86_64")).folder / "bin/python")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--seconds", type=float, default=300)
    options, home = parser.parse_args(), Home.find()
    top = fetch_source(home, Origin("debian"), Path("dist")).root / "tensorflow/python"
    files = sorted(file for folder in FOLDERS for file in (top / folder).rglob("*_test.py"))
    random.Random(options.seed).shuffle(files)
    python = python_for(options.wheel, home)
    stock, ours = installed(STOCK, *HELPERS), installed(options.wheel, *HELPERS, python=python)

    def outcome(file: Path) -> str:
        problem = failure(file, python, ours, options.seconds)
        if not problem:
            word = "passes"
        elif is_outdated(file, problem):
            word = "outdated"
        elif failure(file, sys.executable, stock, options.seconds / PATIENCE):
            word = "stock-fails-too"
        else:
            word = "FAILS"
        print(word, file.relative_to(top), problem[-3000:], flush=True)
        return word

    drawn: list[str] = []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        while files and (wanted := options.count - len(drawn)):
            tried, files = files[:wanted], files[wanted:]
            drawn += [word for word in pool.map(outcome, tried) if word in ("passes", "FAILS")]
    failed = drawn.count("FAILS")
    return verdict({f"{failed} of {len(drawn)} fail, target at most 1": failed <= 1})


if __name__ == "__main__":
    sys.exit(main())
