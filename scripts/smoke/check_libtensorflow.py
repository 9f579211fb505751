"""Build a small classifier through the C API, and run it there and through label_image."""

import ctypes
import os
import re
import signal
import subprocess

import numpy
from c_graph import FLOAT, INT32, UINT8, Graph

SIDE, FILTERS, CLASSES = 18, 41, 27


def check(job, tell):
    top = job["site"][0]
    tell("doing", "loading libtensorflow.so")
    library = ctypes.CDLL(os.path.join(top, "lib/libtensorflow.so"))
    random = numpy.random.RandomState(0)
    kernel = random.randn(3, 3, 3, FILTERS).astype("float32")
    weights = (0.1 * random.randn(FILTERS, CLASSES)).astype("float32")
    rows, columns = numpy.mgrid[:SIDE, :SIDE]
    pixels = numpy.stack([200 - 4 * rows, 40 + 5 * columns, 90 + rows], -1).astype("uint8")
    wanted = _in_numpy(pixels / 255, kernel, weights)

    tell("doing", "running a graph")
    model = Graph(library)
    picture = model.add("Placeholder", dtype=FLOAT, shape=(1, SIDE, SIDE, 3))
    scores = _classifier(model, picture, kernel, weights)
    found = model.run(scores, {picture: (pixels[None] / 255).astype("float32")})
    if not numpy.allclose(numpy.frombuffer(found, "float32"), wanted, rtol=1e-4, atol=1e-7):
        raise ValueError("a convolutional network's answers differ from NumPy's")
    tell("passed", "A convolutional network gives NumPy's answers through the C API.")

    tell("doing", "running label_image")
    with open("model.pb", "wb") as file:
        file.write(model.serialised())
    _write_jpeg(Graph(library), pixels, "picture.jpg")
    _label_image([*job["launcher"], os.path.join(top, "bin/label_image")], wanted)
    tell("passed", "label_image gives them for a JPEG.")
    if job["model"]:
        tell(
            "doubt", "libtensorflow runs no .tflite file. Verify that with a lite or lite-c build."
        )


def _classifier(graph, picture, kernel, weights):
    window = {"strides": [1, 1, 1, 1], "padding": b"VALID"}
    hidden = graph.add("Relu", graph.add("Conv2D", picture, graph.constant(kernel), **window))
    axes = graph.constant(numpy.int32([1, 2]))
    pooled = graph.add("Mean", hidden, axes, Tidx=INT32)
    return graph.add("Softmax", graph.add("MatMul", pooled, graph.constant(weights)))


def _in_numpy(picture, kernel, weights):
    side = SIDE - 2
    places = ((y, x) for y in range(3) for x in range(3))
    hidden = sum(picture[y : y + side, x : x + side] @ kernel[y, x] for y, x in places)
    powers = numpy.exp(numpy.maximum(hidden, 0).mean((0, 1)) @ weights)
    return powers / powers.sum()


def _write_jpeg(graph, pixels, name):
    given = graph.add("Placeholder", dtype=UINT8)
    jpeg = graph.add("EncodeJpeg", given, quality=100, chroma_downsampling=False)
    graph.run(graph.add("WriteFile", graph.constant_text(name), jpeg), {given: pixels}, fetch=False)


def _label_image(command, wanted):
    options = ["--graph=model.pb", "--image=picture.jpg"]
    done = subprocess.run(command + options, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    said = done.stdout.decode(errors="replace")
    if done.returncode < 0:
        raise RuntimeError("label_image died of " + signal.Signals(-done.returncode).name)
    best = [(int(i), float(score)) for i, score in re.findall(r"\((\d+)\): (\S+)", said)]
    # JPEG changes each pixel by a step or so.
    agrees = all(abs(score / wanted[i] - 1) < 0.02 for i, score in best)
    if done.returncode or len(best) != 5 or best[0][0] != wanted.argmax() or not agrees:
        raise RuntimeError("label_image did not give NumPy's best five: " + said)
