"""Time each operator that XNNPACK takes against PyPI's wheel: python benchmarks/operators.py WHEEL.

Exits 1 if one is much slower, or gives other answers.
"""

import sys
import tempfile
from pathlib import Path

from measuring import installed, measure, verdict

from tfbuild.bench.command import bench_wheels
from tfbuild.bench.report import as_table

LEAST = 0.8


def main(wheel: Path) -> int:
    with tempfile.TemporaryDirectory() as folder:
        script = Path(__file__).with_name("make_single_operators.py")
        measure(script, folder, env=installed("ai-edge-litert==2.4.1"))
        models = sorted(Path(folder).iterdir())
        found = bench_wheels(wheel, "tflite-runtime==2.14.0", models, threads=1, rounds=5)
    print(as_table(found))
    slow = [f"{one.name} {one.speedup}" for one in found.models if (one.speedup or 0) < LEAST]
    return verdict(
        {
            f"none of {len(models)} is below {LEAST}: {slow}": not slow,
            "outputs agree": all(one.agrees for one in found.models),
        }
    )


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])) if len(sys.argv) == 2 else __doc__)
