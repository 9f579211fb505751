"""Load a model of any kind."""

import os

import feeding
import keras_models
import numpy
from answers import LiteModel, dynamic_note, sample

LENGTHS = 4  # One for each remainder of the narrowest vector.


def load(runtime, path, threads, feed, call):
    holder, name = os.path.split(path)
    if holder == os.path.abspath(keras_models.__file__):
        return keras_models.KerasModel(runtime, name, threads)
    if not os.path.isdir(path):
        kind = {"invoke": LiteModel, "signature": SignatureModel, "resize": ResizedModel}[call]
        return kind(getattr(runtime, "lite", runtime).Interpreter, path, threads, feed)
    if not hasattr(runtime, "saved_model"):
        raise ValueError("Lite cannot run a SavedModel; convert it to .tflite")
    return SavedModel(runtime, path, threads)


class SignatureModel(LiteModel):
    """Called through its signature runner, with no allocate_tensors() before that."""

    def _prepare(self):
        slots = self._interpreter.get_input_details()
        for place, given in self._feed["inputs"].items():
            slots[int(place)]["shape"] = given["shape"]  # The runner resizes.
        self._runner, self._names = _signature_of(self._interpreter, slots)
        return slots, feeding.users_arrays(slots, self._feed)

    def invoke(self):
        return self._runner(**dict(zip(self._names, self._inputs)))

    def _answer(self):
        return [values for _, values in sorted(self.invoke().items())]


def _signature_of(interpreter, slots):
    """The runner of the main graph, whose inputs are `slots`, and its names for those."""
    wanted = [(slot["index"], slot["name"]) for slot in slots]
    for key in sorted(interpreter.get_signature_list()):
        runner = interpreter.get_signature_runner(key)
        details = runner.get_input_details()
        names = {(slot["index"], slot["name"]): name for name, slot in details.items()}
        if set(names) == set(wanted):
            return runner, [names[one] for one in wanted]
    raise ValueError("it has no signature for its main graph")


class ResizedModel(LiteModel):
    """Resized before every call. Each open size above 1 counts down, and then starts again.

    One `invoke` makes a call at every length, so that both sides time the same mixture.
    """

    def _prepare(self):
        slots, arrays = super()._prepare()
        sizes = [size for slot in slots for size, varies in _axes(slot) if varies]
        self.calls = min([LENGTHS, *sizes])
        return slots, arrays

    def invoke(self):
        for inputs in self._turns:
            self._call(inputs)

    def _call(self, inputs):
        for slot, values in zip(self._slots, inputs):
            self._interpreter.resize_tensor_input(slot["index"], values.shape)
        self._interpreter.allocate_tensors()
        for slot, values in zip(self._slots, inputs):
            self._interpreter.set_tensor(slot["index"], values)
        self._interpreter.invoke()

    def _answer(self):
        self._turns = [
            [_shortened(values, slot, by) for slot, values in zip(self._slots, self._inputs)]
            for by in range(self.calls)
        ]
        outputs = []
        for inputs in self._turns:
            try:
                self._call(inputs)
            except (RuntimeError, ValueError) as error:
                shapes = ", ".join(feeding.shown(values.shape) for values in inputs)
                raise ValueError("resized to {}: {!r}.".format(shapes, error)) from None
            outputs += self._outputs()
        return outputs


def _axes(slot):
    """Each of an input's sizes, and whether it varies."""
    pairs = zip(slot["shape"], slot["shape_signature"])
    return [(int(size), declared < 0 and size > 1) for size, declared in pairs]


def _shortened(values, slot, by):
    part = tuple(slice(size - by if varies else size) for size, varies in _axes(slot))
    return values[part].copy() if part else values


class SavedModel:
    quantised = False

    def __init__(self, tf, path, threads):
        tf.config.threading.set_intra_op_parallelism_threads(threads)
        tf.config.threading.set_inter_op_parallelism_threads(1)
        self._tf, self._loaded = tf, tf.saved_model.load(path)
        if "serving_default" not in self._loaded.signatures:
            raise ValueError("it has no serving_default signature")
        self._function = self._loaded.signatures["serving_default"]
        self._slots, self._inputs, self.notes = [], {}, []
        for name, spec in sorted(self._function.structured_input_signature[1].items()):
            declared = [-1 if size is None else size for size in spec.shape.as_list()]
            shape = [abs(size) for size in declared]
            self._slots.append((name, shape, spec.dtype.as_numpy_dtype))
            self.notes += [dynamic_note(declared, shape)] * (-1 in declared)

    def invoke(self):
        return self._function(**self._inputs)

    def predict(self, seed):
        random = numpy.random.RandomState(seed)
        for name, shape, dtype in self._slots:
            self._inputs[name] = self._tf.constant(sample(random, shape, dtype))
        return [value.numpy() for _, value in sorted(self.invoke().items())]
