"""Load a model of any kind."""

import os

import keras_models
import numpy
from answers import LiteModel, dynamic_note, sample


def load(runtime, path, threads, feed):
    holder, name = os.path.split(path)
    if holder == os.path.abspath(keras_models.__file__):
        return keras_models.KerasModel(runtime, name, threads)
    if not os.path.isdir(path):
        return LiteModel(getattr(runtime, "lite", runtime).Interpreter, path, threads, feed)
    if not hasattr(runtime, "saved_model"):
        raise ValueError("Lite cannot run a SavedModel; convert it to .tflite")
    return SavedModel(runtime, path, threads)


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
