"""Time tfbuild against the same Bazel build run by hand: python benchmarks/by_hand.py.

It compiles Lite twice, on the local engine, with the downloads done. Exits 1 on a missed target.
"""

import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

from measuring import empty_home, measure, verdict

from tfbuild.base.home import Home
from tfbuild.base.render import render
from tfbuild.pipeline import prepared
from tfbuild.plan.profile_files import load_profile
from tfbuild.plan.request import Request
from tfbuild.runs.run import Run
from tfbuild.steps.bazel import BAZELRC, bazel_command
from tfbuild.steps.configure import configure
from tfbuild.steps.preflight import check_request
from tfbuild.steps.stage import stage
from tfbuild.verify import Verifier


def by_hand(home: Home, out: Path) -> float:
    """./configure and Bazel alone, in a tree that is ready: no cache, wheel or check."""
    request = Request(profile=load_profile("native"), package="lite")
    plan = check_request(home, request, out)
    with Run(home) as run, prepared(home, run, request, plan, "local", out) as build:
        build = replace(build, apart="by-hand")
        Verifier(home, build.host, plan.profile, build.engine, run.progress).prefetch(plan)
        stage(build)
        build.engine.write(build.tree / BAZELRC, render("bazelrc.j2", flags=plan.all_flags))
        bazel = bazel_command(build, ["build", "--", *plan.bazel.targets])
        start = time.perf_counter()
        configure(build)
        subprocess.run(bazel.words, cwd=bazel.cwd, env=bazel.env, check=True, capture_output=True)
        return time.perf_counter() - start


def main() -> int:
    with empty_home("local") as env:
        home = Home(Path(env["TFBUILD_HOME"]))
        plain = by_hand(home, home.path / "dist")
        options = ("--package", "lite", "--engine", "local", "--out", home.path / "dist", "--json")
        run = measure("-m", "tfbuild", "wheel", "--profile", "native", *options, env=env)
    steps = {step["name"]: step["seconds"] for step in run.json["steps"]}
    print(f"by hand {plain:.0f} s, tfbuild {run.seconds:.0f} s: {steps}")
    print(f"outside Bazel: {1 - steps['compile'] / run.seconds:.1%}; sha256 {run.json['sha256']}")
    added = run.seconds / plain - 1
    return verdict({f"tfbuild adds {added:.1%}, target 5%": added <= 0.05})


if __name__ == "__main__":
    sys.exit(main())
