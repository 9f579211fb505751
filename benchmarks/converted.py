"""Run convert_pytorch.py's models against LiteRT: python benchmarks/converted.py WHEEL FOLDER.

Each must be about as near PyTorch's answer, and fast through the signature runner. Exits 1 on a
missed target.
"""

import sys
from pathlib import Path

from measuring import installed, measure, verdict

from tfbuild.bench.command import bench_wheels
from tfbuild.bench.report import as_table

PEER = "ai-edge-litert==2.4.1"
FURTHEST, MEAN, LEAST = 1.5, 1.15, 0.9


def main(wheel: Path, folder: Path) -> int:
    models = sorted(folder.glob("*.tflite"))
    script = Path(__file__).with_name("run_converted.py")
    sides = {"tflite_runtime": installed(wheel), "ai_edge_litert": installed(PEER)}
    targets = {}
    for model in models:
        ours, theirs = (measure(script, side, model, env=env).json for side, env in sides.items())
        what = f"{model.stem} is {ours:.2g} from PyTorch, {ours / theirs:.2f} times LiteRT's"
        targets[what] = ours <= FURTHEST * theirs
    found = bench_wheels(wheel, PEER, models, threads=1, rounds=5, call="signature")
    print(as_table(found))
    least = min(model.speedup or 0 for model in found.models)
    targets[f"geometric mean {found.geomean}, target {MEAN}"] = (found.geomean or 0) >= MEAN
    targets[f"no model below {least}, target {LEAST}"] = least >= LEAST
    return verdict(targets)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]), Path(sys.argv[2])) if len(sys.argv) == 3 else __doc__)
