"""Feed a Lite model the same inputs on any NumPy, and compare outputs. `bench` uses this too."""

import zlib
from contextlib import contextmanager

import feeding
import numpy

SEEDS = (0, 1)


def sample(random, shape, dtype, quantised=False):
    if numpy.issubdtype(dtype, numpy.floating):
        values = random.uniform(-1, 1, shape)
    elif numpy.issubdtype(dtype, numpy.integer) and (quantised or numpy.dtype(dtype).itemsize == 1):
        values = random.randint(numpy.iinfo(dtype).min // 2, numpy.iinfo(dtype).max // 2, shape)
    elif numpy.issubdtype(dtype, numpy.integer) or dtype == numpy.bool_:
        values = random.randint(0, 2, shape)  # These may be indices or masks.
    elif numpy.issubdtype(dtype, numpy.character):
        values = random.choice(["the", "quick", "fox"], shape)
    else:
        raise ValueError("tfbuild cannot make up an input of type " + numpy.dtype(dtype).name)
    return numpy.asarray(values).astype(dtype)


def dynamic_note(declared, used):
    return "dynamic shape {}, run as {}".format(feeding.shown(declared), feeding.shown(used))


class LiteModel:
    def __init__(self, interpreter_class, path, threads, feed, blames_inputs=True):
        with open(path, "rb") as file:
            if file.read(8)[4:] != b"TFL3":
                raise ValueError("it is not a TensorFlow Lite model")
        self._interpreter = interpreter_class(model_path=path, num_threads=threads)
        tensors = self._interpreter.get_tensor_details()
        self.quantised = any(len(one["quantization_parameters"]["scales"]) for one in tensors)
        self._feed, self._blames_inputs = feed, blames_inputs
        with self._blaming_inputs():
            self._slots, self._arrays = self._prepare()
        self._inputs = []
        self.notes = [
            dynamic_note(slot["shape_signature"], slot["shape"])
            for slot in feeding.open_inputs(self._interpreter, feed)
        ]

    def _prepare(self):
        """Returns the inputs' details, with the shapes to use, and the user's arrays."""
        arrays = feeding.prepare(self._interpreter, self._feed)
        return self._interpreter.get_input_details(), arrays

    @contextmanager
    def _blaming_inputs(self):
        try:
            yield
        except (RuntimeError, ValueError) as error:
            reason = self._blames_inputs and feeding.blame(error, self._interpreter, self._feed)
            raise (
                ValueError("{} {}".format(str(error)[:250], reason)) if reason else error
            ) from None

    def invoke(self):
        for slot, values in zip(self._slots, self._inputs):
            self._interpreter.set_tensor(slot["index"], values)
        self._interpreter.invoke()

    def predict(self, seed):
        random = numpy.random.RandomState(seed)
        self._inputs = [
            self._arrays[place]
            if place in self._arrays
            else sample(random, slot["shape"], slot["dtype"], bool(slot["quantization"][0]))
            for place, slot in enumerate(self._slots)
        ]
        with self._blaming_inputs():
            return self._answer()

    def _answer(self):
        self.invoke()
        return self._outputs()

    def _outputs(self):
        slots = self._interpreter.get_output_details()
        return [self._interpreter.get_tensor(slot["index"]) for slot in slots]


def _as_numbers(output):
    flat = numpy.ravel(output)
    if flat.dtype.kind in "OS":  # Texts that differ get numbers that are far apart.
        return numpy.array([zlib.crc32(text) - 2**31 for text in flat], "float64")
    parts = [flat.real, flat.imag] if flat.dtype.kind == "c" else [flat]
    return numpy.concatenate(parts).astype("float64")


def _numbers(outputs):
    """Each output, with its values for both inputs."""
    return [numpy.concatenate([_as_numbers(one) for one in both]) for both in zip(*outputs)]


def save(file, outputs):
    numpy.savez(file, *_numbers(outputs))


def compare(outputs, file):
    """`deviation` is the worst output's root-mean-square difference, over that output's size."""
    ours, saved = _numbers(outputs), numpy.load(file)
    theirs = [saved["arr_%d" % index] for index in range(len(saved.files))]
    varies = any(not numpy.array_equal(*both) for both in zip(*outputs))
    if [one.shape for one in ours] != [one.shape for one in theirs]:
        return {"deviation": None, "varies": varies}
    worst = 0.0
    for one, other in zip(ours, theirs):
        finite = numpy.isfinite(one) & numpy.isfinite(other)
        if not numpy.array_equal(one[~finite], other[~finite], equal_nan=True):
            return {"deviation": None, "varies": varies}
        size = max(numpy.linalg.norm(one[finite]), numpy.linalg.norm(other[finite]))
        if size:
            worst = max(worst, numpy.linalg.norm(one[finite] - other[finite]) / size)
    return {"deviation": float(worst), "varies": varies}
