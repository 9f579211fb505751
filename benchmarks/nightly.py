"""Time nights on which little has changed, against a cold one: python benchmarks/nightly.py.

It compiles Lite once, and needs nginx as the cache server. Exits 1 on a missed target.
"""

import argparse
import json
import statistics
import sys
import tempfile
from pathlib import Path

from measuring import Run, empty_home, measure, verdict

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from pipeline.bazel_cache import bazel_cache

KERNEL = "tensorflow/lite/kernels/add.cc"
PATCH = f"""\
--- a/{KERNEL}
+++ b/{KERNEL}
@@ -40,2 +40,3 @@
 namespace tflite {{
+__attribute__((used)) static const char kChanged[] = "one changed file";
 namespace ops {{
"""


def compile_seconds(run: Run, env: dict[str, str]) -> float:
    journal = Path(env["TFBUILD_HOME"], "runs", run.json["builds"][0]["run"], "journal.json")
    steps = {step["name"]: step["seconds"] for step in json.loads(journal.read_text())["steps"]}
    print("  " + ", ".join(f"{name} {seconds:.0f}" for name, seconds in steps.items()))
    return float(steps["compile"])


def time_nights(work: Path, engine: str, cache: str) -> int:
    def night(env: dict[str, str], site: str, keys: str, *expected: str) -> Run:
        matrix = work / "matrix.toml"
        matrix.write_text(f'[[build]]\nprofiles = ["native"]\npackage = "lite"\n{keys}')
        options = ("--out", work / site, "--engine", engine, "--remote-cache", cache, "--json")
        run = measure("-m", "tfbuild", "nightly", matrix, *options, env=env)
        if (statuses := tuple(build["status"] for build in run.json["builds"])) != expected:
            sys.exit(f"Expected {expected}, and got {statuses}.")
        print(f"{', '.join(statuses)}: {run.seconds:.1f} s", flush=True)
        return run

    one, two = 'python = "3.11"\n', 'python = ["3.11", "3.9"]\n'
    with empty_home(engine) as env:
        cold = night(env, "site", one, "built")
        compiling = compile_seconds(cold, env)
        (work / "change.patch").write_text(PATCH)
        changed = night(env, "changed", one + 'patch = "change.patch"', "built")
        second = night(env, "site", two, "unchanged", "built")
        quiet = [night(env, "site", two, "unchanged", "unchanged").seconds for _ in range(5)]
    with empty_home(engine) as env:
        warm = night(env, "elsewhere", one, "built")
        from_cache = compile_seconds(warm, env) / compiling
    first, again = (Path(run.json["builds"][0]["wheel"]).read_bytes() for run in (cold, warm))
    idle, python, file = (
        statistics.median(quiet),
        *(r.seconds / cold.seconds for r in (second, changed)),
    )
    return verdict(
        {
            f"no change {idle:.1f} s, target 5": idle <= 5,
            f"a second Python {python:.1%} of a cold night, target 15%": python <= 0.15,
            f"one changed file {file:.1%} of a cold night, target 10%": file <= 0.10,
            f"a warm remote cache {from_cache:.1%} of compiling, target 25%": from_cache <= 0.25,
            "the wheel from the remote cache has the same bytes": first == again,
        }
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", choices=["docker", "local"], default="docker")
    parser.add_argument("--keep", type=Path, help="a new folder to leave the sites and cache in")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        work = (options.keep or Path(temporary)).absolute()
        with bazel_cache(work / "cache") as cache:
            return time_nights(work, options.engine, cache.url)


if __name__ == "__main__":
    sys.exit(main())
