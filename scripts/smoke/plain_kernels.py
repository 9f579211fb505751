"""Compare a Lite wheel's default path with its own plain kernels, at odd sizes and after resizes.

tfbuild/verify/probes.py writes the models.
"""

import os

import answers
import numpy


def check(job, tell, lite):
    """Nothing may follow this check, since an excused fault can end the process."""
    if not job["mended"] and not hasattr(lite, "OpResolverType"):
        return tell("passed", "This Lite is too old to be compared with its plain kernels.")
    probes = job["probes"]
    excused = [one for one in probes if one["stock_fails_resized"] and not job["mended"]]
    for probe in probes:
        _compare(job, tell, lite, probe, probe["sizes"][:1] if probe in excused else probe["sizes"])
    names = [probe["name"] for probe in probes if probe not in excused]
    tell(
        "passed",
        "It agrees with its own plain kernels at odd sizes and after resizes, on {} and {} "
        "models.".format(", ".join(names[:-1]), names[-1]),
    )
    for probe in excused:
        tell("excused", "resize a {} that has run".format(probe["name"]))
        _compare(job, tell, lite, probe, probe["sizes"])


def _compare(job, tell, lite, probe, sizes):
    path = os.path.join(job["folder"], probe["file"])
    plain = lite.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES
    cases = []
    for size in sizes:
        doing = "running the {} model on the plain kernels at size {}"
        tell("doing", doing.format(probe["name"], size))
        # A new one for each size, so that a fault in resizing cannot be on both sides.
        fresh = lite.Interpreter(model_path=path, experimental_op_resolver_type=plain)
        inputs = _inputs(fresh, probe["shapes"], size)
        cases.append((size, inputs, _invoke(fresh, inputs)))
    for way, call in (("invoke()", _invoke), ("its signature runner", _call_signature)):
        interpreter, after = lite.Interpreter(model_path=path, num_threads=2), ""
        for size, inputs, expected in cases:
            doing = "running the {} model through {} at size {}{}"
            tell("doing", doing.format(probe["name"], way, size, after))
            for got, right in zip(call(interpreter, inputs), expected):
                _expect(got, right, probe["tolerance"])
            after = ", resized from {}".format(size)


def _inputs(interpreter, shapes, size):
    random = numpy.random.RandomState(size)
    return [
        answers.sample(random, [size if one < 0 else one for one in shape], slot["dtype"])
        for slot, shape in zip(interpreter.get_input_details(), shapes)
    ]


def _invoke(interpreter, inputs):
    slots = interpreter.get_input_details()
    for slot, values in zip(slots, inputs):
        interpreter.resize_tensor_input(slot["index"], values.shape)
    interpreter.allocate_tensors()
    for slot, values in zip(slots, inputs):
        interpreter.set_tensor(slot["index"], values)
    interpreter.invoke()
    return [interpreter.get_tensor(slot["index"]) for slot in interpreter.get_output_details()]


def _call_signature(interpreter, inputs):
    named = {"input{}".format(place): values for place, values in enumerate(inputs)}
    outputs = interpreter.get_signature_runner()(**named)
    return [outputs[name] for name in sorted(outputs)]


def _expect(got, right, tolerance):
    if got.shape != right.shape:
        raise ValueError(
            "an output has the shape {}, where the plain kernels give {}".format(
                got.shape, right.shape
            )
        )
    got, right = got.astype("float64"), right.astype("float64")
    wrong = ~(abs(got - right) <= tolerance)  # Written so that NaN is wrong.
    if wrong.any():
        raise ValueError(
            "{} of {} numbers differ from the plain kernels', such as {:.5g} for {:.5g}".format(
                wrong.sum(), wrong.size, got[wrong][0], right[wrong][0]
            )
        )
