"""python make_random.py FOLDER COUNT SEED: writes random, valid models. Needs ai-edge-litert.

Each is SEED-NUMBER-FAMILY.KIND.tflite, and depends on nothing else. The arrays in the .npz beside
it are "RUN.SUBGRAPH.INPUT", in the order in which one interpreter should take them. Subgraph N is
the signature "sN", with inputs "i0"... and outputs "o0"...
"""

import sys
from pathlib import Path

import numpy
from random_graphs.families import make

folder, count, seed = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
for number in range(count):
    name, content, arrays = make(seed, number)
    (folder / f"{name}.tflite").write_bytes(content)
    numpy.savez(folder / f"{name}.npz", **arrays)
