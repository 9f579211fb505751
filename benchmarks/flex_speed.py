"""Time a --flex wheel against tensorflow-cpu 2.14: python benchmarks/flex_speed.py WHEEL.

The wheel must be for the lstm, gru and erf of tests/results/make_flex.py. Exits 1 if it is slower.
"""

import statistics
import sys
import tempfile
from pathlib import Path

from measuring import installed, measure, verdict

from tfbuild.bench.command import bench_wheels
from tfbuild.bench.compare import ROUNDS
from tfbuild.bench.report import as_table

PEER = "tensorflow-cpu==2.14.1"
START = "{}(model_path={!r}).allocate_tensors()"
INTERPRETERS = {
    "ours": "import tflite_runtime.interpreter as lite; lite.Interpreter",
    "theirs": "import tensorflow as tf; tf.lite.Interpreter",
}


def write_models(folder: str, *names: str) -> None:
    script = Path(__file__).parents[1] / "tests/results/make_flex.py"
    measure(script, folder, *names, env=installed("tensorflow-cpu==2.21.*"))


def start_up(side: str, model: Path, *requirements: str | Path) -> tuple[float, float]:
    """The seconds and megabytes to import, and to load a model. The first try compiles."""
    env, program = installed(*requirements), START.format(INTERPRETERS[side], str(model))
    env["PYTHONDONTWRITEBYTECODE"] = ""  # Or every try would.
    runs = [measure("-c", program, env=env) for _ in range(6)][1:]
    return statistics.median(run.seconds for run in runs), runs[-1].peak_megabytes


def main(wheel: Path) -> int:
    with tempfile.TemporaryDirectory() as folder:
        write_models(folder, "lstm", "gru", "erf")
        models = sorted(Path(folder).glob("*.tflite"))
        found = bench_wheels(wheel, PEER, models, 1, ROUNDS)
        seconds, memory = start_up("ours", models[-1], wheel)
        their_seconds, their_memory = start_up("theirs", models[-1], PEER)
    print(as_table(found))
    least = min(model.speedup or 0 for model in found.models)
    return verdict(
        {
            f"no model below {least}, target 1": least >= 1,
            "outputs agree": all(model.agrees for model in found.models),
            f"start {seconds:.2f} s against {their_seconds:.2f}": seconds <= their_seconds,
            f"memory {memory:.0f} MB against {their_memory:.0f}": memory <= their_memory,
        }
    )


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
