"""Run a draw of upstream's test files on a full wheel: python benchmarks/upstream_tests.py WHEEL.

The draw is by --seed, among the files that PyPI's wheel passes within --seconds. Exits 1 if more
than one fails.
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measuring import installed, verdict

from tfbuild.base.home import Home
from tfbuild.plan.origin import Origin
from tfbuild.sources.fetch import fetch_source

STOCK = "tensorflow-cpu==2.14.1"
HELPERS = ("scipy", "portpicker")
FOLDERS = ("kernel_tests", "data/kernel_tests")
PATIENCE = 3  # Our wheel may take this many times the limit.


def failure(file: Path, env: dict[str, str], seconds: float) -> str:
    """What went wrong, or nothing. It runs on a copy, or Python would import the source tree."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, shutil.copy(file, folder)]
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
    said = done.stderr.decode(errors="replace")[-3000:]
    return f"Status {done.returncode}. {said}" if done.returncode else ""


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
    stock, ours = installed(STOCK, *HELPERS), installed(options.wheel, *HELPERS)

    def stock_passes(file: Path) -> bool:
        subject = f"{STOCK} passes {file} in {options.seconds}"
        if (known := home.recall(subject, bool)) is not None:
            return known
        return home.remember(subject, not failure(file, stock, options.seconds))

    drawn: list[Path] = []
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        while files and (wanted := options.count - len(drawn)):
            tried, files = files[:wanted], files[wanted:]
            passed = pool.map(stock_passes, tried)
            drawn += [file for file, passes in zip(tried, passed, strict=True) if passes]
        failures = pool.map(lambda file: failure(file, ours, PATIENCE * options.seconds), drawn)
        failed = 0
        for file, problem in zip(drawn, failures, strict=True):
            print("FAILS" if problem else "passes", file.relative_to(top), problem, flush=True)
            failed += bool(problem)
    return verdict({f"{failed} of {len(drawn)} fail, target at most 1": failed <= 1})


if __name__ == "__main__":
    sys.exit(main())
