"""Measure label_image's memory on ResNet-50: python benchmarks/label_image.py ARCHIVE FOLDER.

FOLDER is from tests/results/make_classifier.py. For an ARM archive the peak includes QEMU's own
memory. Exits 1 on a missed target.
"""

import argparse
import json
import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import measure, verdict

from tfbuild.base.home import Home
from tfbuild.sources.archive import unpack

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from results.launching import launcher_for

IMAGENET = ("--input_mean=123.675,116.28,103.53", "--input_std=58.395,57.12,57.375")
BECOME = "import os, sys; os.execv(sys.argv[1], sys.argv[1:])"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("archive", type=Path)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    wanted, targets = json.loads((options.folder / "answers.json").read_text()), {}
    with TemporaryDirectory() as scratch:
        unpack(options.archive, top := Path(scratch, "top"), options.archive.name)
        launcher = launcher_for(options.archive, Home.find())
        program = (*launcher, str(top / "bin/label_image"), *IMAGENET)
        for model, photo in (("frozen.pb", "cat.jpg"), ("saved", "coffee.jpg")):
            files = (f"--graph={options.folder / model}", f"--image={options.folder / photo}")
            run = measure("-c", BECOME, *program, *files)
            found = [int(number) for number in re.findall(r"\((\d+)\):", run.output)]
            targets[f"{model}: the stock wheel's top five"] = found == [i for i, _ in wanted[photo]]
            targets[f"{model}: {run.peak_megabytes:.0f} MB, target 500"] = run.peak_megabytes <= 500
    return verdict(targets)


if __name__ == "__main__":
    sys.exit(main())
