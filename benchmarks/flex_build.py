"""Time a first --flex build, and one more operator: python benchmarks/flex_build.py.

It builds the default wheel on the way, from an empty home. Exits 1 on a missed target.
"""

import argparse
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil
from flex_speed import write_models
from measuring import Run, empty_home, measure, verdict


def watch_memory(peak: list[int]) -> None:
    """Of Bazel, the compilers and tfbuild together."""
    while True:
        with suppress(psutil.Error):
            everyone = psutil.Process().children(recursive=True)
            peak[0] = max(peak[0], sum(one.memory_info().rss for one in everyone))
        time.sleep(1)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profile", default="native")
    parser.add_argument("--out", default="dist")
    options = parser.parse_args()
    command = [
        "-m",
        "tfbuild",
        "wheel",
        "--profile",
        options.profile,
        "--package",
        "lite",
        "--json",
    ]
    command += ["--engine", "local", "--cpus", "2", "--memory", "8G", "--out", options.out]
    with tempfile.TemporaryDirectory() as folder, empty_home("local") as env:

        def build(*names: str) -> Run:
            flags = (f"--flex={folder}/{name}.float.tflite" for name in names)
            return measure(*command, *flags, env=env)

        write_models(folder, "lstm", "roll")
        peak = [0]
        threading.Thread(target=watch_memory, args=[peak], daemon=True).start()
        default, first, more = build(), build("lstm"), build("lstm", "roll")
    minutes, size = (default.seconds + first.seconds) / 60, Path(more.json["wheel"]).stat().st_size
    print(f"Lite alone takes {default.seconds / 60:.1f} min of the first build.")
    return verdict(
        {
            f"first build {minutes:.1f} min, target 90": minutes <= 90,
            f"memory {peak[0] / 1e9:.1f} GB, target 8": peak[0] <= 8e9,
            f"one more operator {more.seconds / 60:.1f} min, target 5": more.seconds <= 5 * 60,
            f"wheel {size / 1e6:.1f} MB, target 15": size <= 15e6,
            "each runs its models": {first.json["verdict"], more.json["verdict"]} == {"runs"},
        }
    )


if __name__ == "__main__":
    sys.exit(main())
