"""Time a cold full wheel against a cold Lite, on Docker: python benchmarks/full_build.py.

The container is held to --memory. Exits 1 on a missed target.
"""

import argparse
import sys
from contextlib import nullcontext
from pathlib import Path

from build import report
from measuring import empty_home, measure, verdict


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memory", default="8G")
    parser.add_argument("--out", default="dist")
    parser.add_argument("--keep", type=Path, help="a new folder, to keep the full build's home in")
    options = parser.parse_args()
    if options.keep and options.keep.exists():
        parser.error(f"{options.keep} exists, so a build there may not be cold. Name a new folder.")
    command = ("-m", "tfbuild", "wheel", "--source=debian", "--engine=docker", "--json")
    command += (f"--memory={options.memory}", f"--out={options.out}")
    with empty_home("docker") as env:
        lite = measure(*command, "--profile=avx2", "--package=lite", env=env)
    report("lite", lite)
    kept = nullcontext({"TFBUILD_HOME": str(options.keep)})
    with kept if options.keep else empty_home("docker") as env:
        cold, *repeats = (measure(*command, "--profile=avx2-mkl", env=env) for _ in range(4))
    report("full", cold)
    ratio, again = cold.seconds / lite.seconds, max(run.seconds for run in repeats)
    short = any("Out of memory" in warning for warning in cold.json["warnings"])
    return verdict(
        {
            f"cold build {ratio:.1f} times Lite's, target 7": ratio <= 7,
            f"again in {again:.1f} s at worst, target 5": again <= 5,
            f"it fits in {options.memory}": not short,
            "it runs": cold.json["verdict"] == "runs",
        }
    )


if __name__ == "__main__":
    sys.exit(main())
