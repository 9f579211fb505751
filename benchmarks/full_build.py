"""Time cold builds of the core against a cold Lite, on Docker: python benchmarks/full_build.py.

It builds the full wheel, then the same for a second Python, and with --cross the C library.
The container is held to --memory. Exits 1 on a missed target.
"""

import argparse
import sys
from contextlib import nullcontext
from pathlib import Path

from build import report
from measuring import Run, empty_home, measure, verdict


def fits_and_runs(run: Run) -> bool:
    is_short = any("Out of memory" in warning for warning in run.json["warnings"])
    return not is_short and run.json["verdict"] == "runs"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profile", default="avx2-mkl")
    parser.add_argument("--cross", metavar="TARGET")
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
        full = (*command, f"--profile={options.profile}")
        cold, *repeats = (measure(*full, "--python=3.11", env=env) for _ in range(4))
        share = measure(*full, "--python=3.13", env=env).seconds / cold.seconds
    report("full", cold)
    ratio, again = cold.seconds / lite.seconds, max(run.seconds for run in repeats)
    targets = {
        f"cold build {ratio:.1f} times Lite's, target 7": ratio <= 7,
        f"again in {again:.1f} s at worst, target 5": again <= 5,
        f"a second Python in {share:.1%} of the time, target 10%": share <= 0.1,
        f"it fits in {options.memory}, and runs": fits_and_runs(cold),
    }
    if options.cross:
        with empty_home("docker") as env:
            library = (f"--profile={options.cross}", "--package=libtensorflow")
            cross = measure(*command, *library, env=env)
        report(options.cross, cross)
        ratio = cross.seconds / lite.seconds
        targets[f"cross build {ratio:.1f} times Lite's, target 7"] = ratio <= 7
        targets[f"that fits in {options.memory}, and runs"] = fits_and_runs(cross)
    return verdict(targets)


if __name__ == "__main__":
    sys.exit(main())
