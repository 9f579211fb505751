"""Time a Lite wheel against PyPI's runtimes: python benchmarks/speed.py WHEEL [GROUP ...].

The groups are `trained` models, `unseen` trained ones that no kernel was tuned on, the built-in
`suite`, and `other` generated models. Exits 1 on a missed target.
"""

import sys
from pathlib import Path

from measuring import verdict
from trained_models import UNSEEN, trained_models

from tfbuild.base.home import Home
from tfbuild.bench.command import bench_wheels
from tfbuild.bench.compare import ROUNDS
from tfbuild.bench.report import as_table
from tfbuild.bench.suite import made_by
from tfbuild.hardware.host import this_host
from tfbuild.runs.run import Run

# By peer and threads: the least geometric mean, and the least speedup of any one model.
TARGETS = {
    ("tflite-runtime==2.14.0", 1): (1.0, 0.97),
    ("ai-edge-litert", 1): (1.2, 0.95),
    ("ai-edge-litert", 2): (1.15, 0.8),
}


def other_models(home: Home) -> list[Path]:
    with Run(home) as run:
        script = Path(__file__).absolute().with_name("make_other_models.py")
        return sorted(made_by(home, this_host(home), script, run.progress).glob("*.tflite"))


GROUPS = {
    "trained": trained_models,
    "unseen": lambda home: trained_models(home, UNSEEN),
    "suite": lambda home: [],
    "other": other_models,
}


def main(wheel: Path, groups: list[str]) -> int:
    targets = {}
    for name, models in [(name, GROUPS[name](Home.find())) for name in groups or GROUPS]:
        for (peer, threads), (mean, floor) in TARGETS.items():
            found = bench_wheels(wheel, peer, models, threads, ROUNDS)
            print(as_table(found), flush=True)
            # PyPI's tflite-runtime cannot run some of them.
            timed = [one for one in found.models if not one.error or one.only_wheel_fails]
            least = min(model.speedup or 0 for model in timed)
            what = f"{name} against {found.against}, {threads} threads"
            targets[f"{what}: {found.geomean}, target {mean}"] = (found.geomean or 0) >= mean
            targets[f"{what}: no model below {least}, target {floor}"] = least >= floor
            targets[f"{what}: outputs agree"] = all(model.agrees for model in timed)
    return verdict(targets)


if __name__ == "__main__":
    usable = len(sys.argv) > 1 and set(sys.argv[2:]) <= GROUPS.keys()
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]) if usable else __doc__)
