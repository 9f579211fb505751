"""Runs with ai-edge-litert: copies trained models, and writes inputs for them."""

import sys
from pathlib import Path

import flatbuffers
import numpy
from ai_edge_litert import schema_py_generated as schema

# These also get a batch of two, and then of one again. The second fixes its batch, and refuses.
RESIZED = ("pitch", "pose-sparse", "speech-embedding")
random = numpy.random.RandomState(0)

for file in map(Path, sys.argv[2:]):
    content = file.read_bytes()
    model = schema.ModelT.InitFromPackedBuf(content, 0)
    body = model.subgraphs[0]
    shape = body.tensors[body.inputs[0]].shape
    if file.stem == "wake-word-int8":
        # Its probability is 0 for any noise, so take the features that its last layer reads.
        body.outputs = [body.operators[-3].inputs[0]]
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        content = builder.Output()
        inputs = [random.randint(-128, 128, shape).astype("int8") for _ in range(20)]
    else:
        batches = (1, 2, 1) if file.stem in RESIZED else (1, 1)
        inputs = [random.rand(batch, *shape[1:]).astype("float32") for batch in batches]
        inputs[-1] *= numpy.linspace(0, 1, inputs[-1].size).reshape(shape)
    kind = "int8" if "int8" in file.stem else "float"
    Path(sys.argv[1], f"{file.stem}.{kind}.tflite").write_bytes(content)
    numpy.savez(Path(sys.argv[1], f"{file.stem}.{kind}.npz"), *inputs)
