"""python run_converted.py MODULE MODEL: prints how far its answer is from PyTorch's, as a share.

It calls the model as litert-torch's docs say, on the input that convert_pytorch.py saved.
"""

import importlib
import sys

import numpy

lite = importlib.import_module(f"{sys.argv[1]}.interpreter")
name = sys.argv[2].rpartition("-")[0]
runner = lite.Interpreter(model_path=sys.argv[2]).get_signature_runner()
inputs = dict(numpy.load(f"{name}.npz"))
for key, slot in runner.get_input_details().items():
    scale, zero_point = slot["quantization"]
    if scale:
        limits = numpy.iinfo(slot["dtype"])
        steps = numpy.round(inputs[key] / scale) + zero_point
        inputs[key] = steps.clip(limits.min, limits.max).astype(slot["dtype"])
((key, answer),) = runner(**inputs).items()
scale, zero_point = runner.get_output_details()[key]["quantization"]
right = numpy.load(f"{name}.torch.npy")
answer = (answer.astype(float) - zero_point) * (scale or 1)
print(numpy.linalg.norm(answer - right) / numpy.linalg.norm(right))
