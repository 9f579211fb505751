"""Run models through the C library, and through label_image."""

import ctypes
import os
import signal
import struct
import subprocess

import numpy
from check_lite import check_samples

_STRING = 5  # A TfLiteType.


def check(job, tell):
    top = job["site"][0]
    tell("doing", "loading libtensorflowlite_c.so")
    library = ctypes.CDLL(os.path.join(top, "lib/libtensorflowlite_c.so"))

    def make(name, *arguments):
        function = getattr(library, "TfLite" + name)
        function.restype = ctypes.c_void_p
        pointer = function(*arguments)
        if not pointer:
            raise RuntimeError("TfLite" + name + " returned NULL")
        return ctypes.c_void_p(pointer)

    def do(name, *arguments):
        if getattr(library, "TfLite" + name)(*arguments):
            raise RuntimeError("TfLite" + name + " failed")

    def predict(path, values):
        interpreter = make("InterpreterCreate", make("ModelCreateFromFile", path.encode()), None)
        do("InterpreterAllocateTensors", interpreter)
        given = numpy.array(values, "float32" if isinstance(values[0], float) else "int8")
        tensor = make("InterpreterGetInputTensor", interpreter, 0)
        do("TensorCopyFromBuffer", tensor, given.tobytes(), ctypes.c_size_t(given.nbytes))
        do("InterpreterInvoke", interpreter)
        tensor = make("InterpreterGetOutputTensor", interpreter, 0)
        output = ctypes.string_at(make("TensorData", tensor), library.TfLiteTensorByteSize(tensor))
        return numpy.frombuffer(output, given.dtype)

    check_samples(job, tell, predict)
    if job["model"]:
        tell("doing", "running your model")
        model = make("ModelCreateFromFile", job["model"].encode())
        _run_on_zeros(tell, library, make, make("InterpreterCreate", model, None))
    _label_image(job, tell, os.path.join(top, "bin/label_image"))


def _run_on_zeros(tell, library, make, interpreter):
    failed = library.TfLiteInterpreterAllocateTensors(interpreter)
    for place in range(0 if failed else library.TfLiteInterpreterGetInputTensorCount(interpreter)):
        tensor = make("InterpreterGetInputTensor", interpreter, place)
        zeros = bytes(library.TfLiteTensorByteSize(tensor))
        if library.TfLiteTensorType(tensor) == _STRING:  # A count, and where each text starts.
            axes = range(library.TfLiteTensorNumDims(tensor))
            count = int(numpy.prod([library.TfLiteTensorDim(tensor, axis) for axis in axes]))
            zeros = numpy.int32([count] + [4 * (count + 2)] * (count + 1)).tobytes()
            library.TfLiteTensorRealloc(ctypes.c_size_t(len(zeros)), tensor)
        library.TfLiteTensorCopyFromBuffer(tensor, zeros, ctypes.c_size_t(len(zeros)))
    if failed or library.TfLiteInterpreterInvoke(interpreter):
        tell("doubt", "Your model loads, but does not run on zeros. The log says why.")
    else:
        tell("passed", "Your model runs on zeros. Its answers were not checked.")


def _label_image(job, tell, program):
    tell("doing", "running label_image")
    pixels = bytes(range(16 * 3)) * 16
    with open("image.bmp", "wb") as file:
        header = struct.pack("<2sI4xIIiiHH24x", b"BM", 54 + len(pixels), 54, 40, 16, 16, 1, 24)
        file.write(header + pixels)
    with open("labels.txt", "w") as file:
        file.write("label\n" * 16)
    model = os.path.join(job["folder"], job["samples"][0]["file"])
    options = ["-m", model, "-i", "image.bmp", "-l", "labels.txt"]
    command = [*job["launcher"], program, *options]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    said = done.stdout.decode(errors="replace")
    if done.returncode < 0:
        raise RuntimeError("label_image died of " + signal.Signals(-done.returncode).name)
    if done.returncode or " label" not in said:
        raise RuntimeError("label_image named no label: " + said)
    tell("passed", "label_image labels a picture.")
