"""Runs with tflite_runtime: prints what each call of the interpreter gives, or the error's type.

Our binding must answer as upstream's does.
"""

import copy
import json
import sys
from pathlib import Path

import numpy
from tflite_runtime.interpreter import Interpreter, InterpreterWithCustomOps

path = sys.argv[1]
content, called = Path(path).read_bytes(), []


def ready(**options):
    interpreter = Interpreter(**options or {"model_path": path})
    interpreter.allocate_tensors()
    return interpreter


def invoke_with_a_view():
    interpreter = ready()
    view = interpreter.tensor(index)()
    interpreter.invoke()
    return view


def write_through_a_view():
    interpreter = ready()
    interpreter.tensor(index)().fill(3)
    return interpreter.get_tensor(index).mean()


def with_registerer(registerer):
    InterpreterWithCustomOps([registerer], model_path=path)
    return [address > 0 for address in called]


def many_come_and_go():
    kind = type(ready()._interpreter)
    before = sys.getrefcount(kind)
    for _ in range(50):
        ready()
    return sys.getrefcount(kind) - before


(slot,) = ready().get_input_details()
index = slot["index"]
calls = {
    "details": lambda: [slot["name"], slot["shape"].tolist(), slot["quantization"]],
    "signatures": lambda: ready().get_signature_list(),
    "from bytes": lambda: len(ready(model_content=content).get_output_details()),
    "from a bytearray": lambda: ready(model_content=bytearray(content)),
    "a path as bytes": lambda: len(ready(model_path=path.encode()).get_output_details()),
    "no such file": lambda: ready(model_path="missing.tflite"),
    "no model": lambda: ready(model_content=b"no model at all"),
    "a view during a run": invoke_with_a_view,
    "writing through a view": write_through_a_view,
    "a NumPy index": lambda: ready().get_tensor(numpy.int64(index)).shape,
    "a float index": lambda: ready().get_tensor(0.0),
    "a text index": lambda: ready().get_tensor("0"),
    "no index": lambda: ready().get_tensor(None),
    "a huge index": lambda: ready().get_tensor(1 << 40),
    "an index past the end": lambda: ready().get_tensor(99999),
    "a subgraph past the end": lambda: ready().get_tensor(index, 99),
    "the wrong type": lambda: ready().set_tensor(index, numpy.zeros(slot["shape"], "complex64")),
    "a run too early": lambda: Interpreter(model_path=path).invoke(),
    "a strict resize": lambda: ready().resize_tensor_input(index, [7], strict=True),
    "resetting": lambda: ready().reset_all_variables(),
    "its address": lambda: ready()._native_handle() > 0,
    "its first operator": lambda: Interpreter(model_path=path)._get_ops_details()[0]["op_name"],
    "a copy": lambda: copy.deepcopy(ready()),
    "a registerer": lambda: with_registerer(called.append),
    "a registerer that fails": lambda: with_registerer(lambda address: 1 / 0),
    "a registerer's name": lambda: with_registerer("no_such_symbol"),
    "references": many_come_and_go,
}


def outcome(call):
    try:
        return call()
    except Exception as error:
        return type(error).__name__


print(json.dumps({name: outcome(call) for name, call in calls.items()}, default=float))
