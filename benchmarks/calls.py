"""Time two awkward ways to call a Lite wheel, against LiteRT: python benchmarks/calls.py WHEEL.

They are two threads on one CPU, and a new length at every call. Exits 1 on a missed target.
"""

import sys
import tempfile
from pathlib import Path

from measuring import installed, measure, verdict
from trained_models import MODELS, trained_models

from tfbuild.base.home import Home
from tfbuild.bench.command import bench_wheels
from tfbuild.bench.report import as_table

PEER, LEAST = "ai-edge-litert==2.4.1", 0.8
# By the start of a model's name, its longest input.
SHAPES = {"transformer": "1,32,384", "sound_classifier": "1,96,64,1", "mel": "1,1760"}
MEL = {"mel": (MODELS["speech-embedding"][0], "/melspectrogram.tflite")}


def main(wheel: Path, folder: Path) -> int:
    home, script = Home.find(), Path(__file__).with_name("make_open_models.py")
    measure(script, folder, env=installed("tensorflow-cpu==2.21.*"))
    runs = {"2 threads on 1 CPU": bench_wheels(wheel, PEER, trained_models(home), 2, 5, cpus=1)}
    for model in *sorted(folder.iterdir()), *trained_models(home, MEL):
        shapes = [SHAPES[model.stem.partition("-")[0]]]
        runs[f"{model.stem}, resized"] = bench_wheels(
            wheel, PEER, [model], 1, 5, shapes, call="resize"
        )
    targets = {}
    for name, found in runs.items():
        print(as_table(found))
        least = min(model.speedup or 0 for model in found.models)
        targets[f"{name}: none below {least}, target {LEAST}"] = least >= LEAST
        targets[f"{name}: outputs agree"] = all(model.agrees for model in found.models)
    return verdict(targets)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(main(Path(sys.argv[1]), Path(temporary)) if len(sys.argv) == 2 else __doc__)
