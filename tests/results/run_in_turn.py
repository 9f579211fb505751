"""python run_in_turn.py MODULE FOLDER THREADS RESOLVER: prints each model's outputs for each input.

One interpreter takes all of a model's inputs, and is resized for each. A size that the model
refuses gives null.
"""

import importlib
import json
import sys
from pathlib import Path

import numpy

PLAIN = "BUILTIN_WITHOUT_DEFAULT_DELEGATES"
module, folder, threads, resolver = sys.argv[1:]
lite = importlib.import_module(f"{module}.interpreter")


def run(interpreter, values):
    (slot,) = interpreter.get_input_details()
    interpreter.resize_tensor_input(slot["index"], values.shape)
    try:
        interpreter.allocate_tensors()
        interpreter.set_tensor(slot["index"], values)
        interpreter.invoke()
    except RuntimeError:
        return None
    outputs = [interpreter.get_tensor(one["index"]) for one in interpreter.get_output_details()]
    return [[one.shape, one.ravel().tolist()] for one in outputs]


found = {}
for model in sorted(Path(folder).glob("*.tflite")):
    # LiteRT's XNNPACK gets these wrong.
    plain = module == "ai_edge_litert" and model.name.startswith("exact-")
    interpreter = lite.Interpreter(
        model_path=str(model),
        num_threads=int(threads),
        experimental_op_resolver_type=lite.OpResolverType[PLAIN if plain else resolver],
    )
    inputs = numpy.load(model.with_suffix(".npz")).values()
    runs = [run(interpreter, values) for values in inputs]
    found[model.stem] = {"runs": runs}
    if module == "tflite_runtime":
        interpreter.get_tensor_details()  # It has crashed on sparse models.
        nodes = interpreter._get_ops_details()
        found[model.stem]["pieces"] = sum(node["op_name"] == "DELEGATE" for node in nodes)
print(json.dumps(found))
