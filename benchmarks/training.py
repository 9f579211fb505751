"""Time Keras's training steps on a full wheel against PyPI's: python benchmarks/training.py WHEEL.

With --inference it times that too, which has no target. Exits 1 on a missed target.
"""

import argparse
import sys
from pathlib import Path

from measuring import verdict

from tfbuild.bench.command import bench_wheels
from tfbuild.bench.report import as_table
from tfbuild.bench.suite import keras_models

STOCK = "tensorflow-cpu==2.14.1"
# Each peer with its settings, the least geometric mean, and the least speedup of any one model.
TARGETS = [
    (STOCK, {}, 1.1, 0.95),
    (STOCK, {"TF_ENABLE_ONEDNN_OPTS": "1"}, 1.1, 0),
    ("tensorflow-cpu", {}, 0, 0),
]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wheel", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--inference", action="store_true")
    options, targets = parser.parse_args(), {}
    for peer, settings, mean, floor in TARGETS:
        for use in ("train", "infer") if options.inference else ("train",):
            found = bench_wheels(
                options.wheel, peer, keras_models(use), None, options.rounds, peer_settings=settings
            )
            print(as_table(found), flush=True)
            what = " ".join([use, "against", found.against, *settings])
            targets[f"{what}: outputs agree"] = all(model.agrees for model in found.models)
            least = min(model.speedup or 0 for model in found.models)
            if use == "train" and mean:
                targets[f"{what}: {found.geomean}, target {mean}"] = (found.geomean or 0) >= mean
            if use == "train" and floor:
                targets[f"{what}: no model below {least}, target {floor}"] = least >= floor
    return verdict(targets)


if __name__ == "__main__":
    sys.exit(main())
