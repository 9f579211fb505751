"""Runs with ai-edge-litert: writes small models for the code in recipes/components/lite/src."""

import sys
from itertools import product
from pathlib import Path
from random import Random

import numpy
from graphs import RELU6, SAME, VALID, Graph

# Around the widths of vectors and of panels.
CHANNELS = (1, 3, 4, 7, 8, 9, 15, 16, 17, 24, 31, 33, 48, 65, 100)


def write(name, graph, outputs, *inputs):
    file = Path(sys.argv[1], f"{name}.{graph.dtype.removesuffix('32')}.tflite")
    file.write_bytes(graph.packed(outputs))
    inputs = inputs or [graph.noise(graph.shape(graph.x), 3) for _ in range(2)]
    numpy.savez(file.with_suffix(".npz"), *inputs)


def shortcut(g, y, x, pick):
    """From x to y, with zeros for the channels that x lacks."""
    lacking = g.shape(y)[3] - g.shape(x)[3]
    if g.shape(x)[:3] != g.shape(y)[:3] or lacking < 0:
        return g("MUL", y, y, Mul={})
    if lacking:
        x = g("PAD", x, [[0, 0], [0, 0], [0, 0], pick([[0, lacking], [0, lacking], [lacking, 0]])])
    name = pick(["Add", "Add", "Mul"])
    return g(name.upper(), *pick([(x, y), (y, x)]), **{name: {}})


def step(g, y, x, pick):
    """An elementwise operator that may or may not be fused."""
    width, channels = g.shape(y)[2:]
    operand = g.weights(*pick([(), (1,), (channels,), (1, 1, channels), (width, 1)]))
    either = pick([(y, operand), (operand, y)])
    return pick(
        [
            lambda: g(pick(["RELU", "RELU6", "HARD_SWISH"]), y),
            lambda: g("LEAKY_RELU", y, LeakyRelu={"alpha": pick([0.2, -0.5])}),
            lambda: g("PRELU", y, g.weights(1, 1, channels)),
            lambda: g("MUL", y, g("LOGISTIC", y), Mul={}),
            lambda: g("ADD", *either, Add={"fusedActivationFunction": pick([0, RELU6])}),
            lambda: g("MUL", *either, Mul={}),
            lambda: g(pick(["MAXIMUM", "MINIMUM"]), *either),
            lambda: shortcut(g, y, x, pick),
            lambda: shortcut(g, y, x, pick),
        ]
    )()


def layer(g, x, pick):
    window = pick([(1, 1), (1, 1), (3, 3), (3, 3), (5, 5), (2, 2), (1, 7), (3, 1), (2, 5)])
    stride = pick([(1, 1), (1, 1), (1, 1), (2, 2), (1, 2), (3, 1), (1, 3)])
    kind = pick(["dense", "dense", "depthwise", "depthwise", "pool", "rows"])
    if kind == "rows":
        weights = g.weights(pick(CHANNELS), g.shape(x)[3], size=g.shape(x)[3] ** -0.5)
        biases = pick([-1, g.biases(g.shape(weights)[0])])
        return g("FULLY_CONNECTED", x, weights, biases, FullyConnected={"keepNumDims": True})
    if pick([0, 0, 1]):
        x = g("PAD", x, [[0, 0], [pick([0, 1]), 1], [pick([0, 2]), 1], [0, 0]])
    fits = all(size >= needed for size, needed in zip(g.shape(x)[1:], window, strict=False))
    padding = pick([SAME, VALID]) if fits else SAME
    if kind == "pool" and window != (1, 1):
        return g.pool("MAX_POOL_2D", x, window, stride, padding)
    channels = pick(CHANNELS) if kind == "dense" else None
    return g.convolution(x, channels, window, stride, padding, pick([0, 0, RELU6]))


def chain(seed):
    pick = Random(seed).choice
    g = Graph((pick([1, 2]), pick([1, 5, 12]), pick([1, 8, 19]), pick(CHANNELS)), seed=seed)
    x, outputs = g.x, []
    for _ in range(pick([1, 2, 3])):
        y = layer(g, x, pick)
        for _ in range(pick([0, 1, 2, 3])):
            outputs += [y] * pick([0, 0, 0, 0, 1])  # What is read elsewhere must still be stored.
            y = step(g, y, x, pick)
        x = y
    write(f"chain-{seed}", g, [*outputs, x])


def sliced(begin, end, **masks):
    return lambda g: g("STRIDED_SLICE", g.x, begin, end, [1] * len(end), StridedSlice=masks)


def joined(count, axis, pack):
    def use(g):
        parts = [g("SLICE", g.x, [0, i % 3, 0, i], [2, 4, 5, 1]) for i in range(count)]
        if pack:
            return g("PACK", *parts, Pack={"axis": axis, "valuesCount": count})
        return g("CONCATENATION", *parts, Concatenation={"axis": axis})

    return use


def split(g):
    return g("SPLIT_V", g.x, [3, -1, 2], [-1], outputs=3, SplitV={"numSplits": 3})


MOVES = {
    "expand": lambda g: g("EXPAND_DIMS", g.x, [-2]),
    "squeeze": lambda g: g("SQUEEZE", joined(1, 0, True)(g), Squeeze={}),
    "turn": lambda g: g("TRANSPOSE", g.x, [3, 1, 0, 2]),
    "turn-nothing": lambda g: g("TRANSPOSE", joined(1, 0, True)(g), [1, 4, 2, 0, 3]),
    "shrink": sliced([0, -2, 1, 0], [2, -1, 4, 0], shrinkAxisMask=2, endMask=8),
    "shrink-all": sliced([1, 2, 3, 4], [2, 3, 4, 5], shrinkAxisMask=15),
    "past-the-ends": sliced([0, -99, 2, 0], [99, 3, 99, 0], endMask=8),
    "first-axes": sliced([1, 2], [2, 5]),
    "split": split,
    "split-in-part": lambda g: split(g)[1],
    "unpack": lambda g: g("UNPACK", g.x, outputs=6, Unpack={"axis": 1, "num": 6}),
    "unpack-in-part": lambda g: g("UNPACK", g.x, outputs=5, Unpack={"axis": -2, "num": 5})[1::2],
}
for count, axis, pack in product((2, 5, 11), (0, 2, -1), (False, True)):
    MOVES[f"join-{count}-{axis}-{pack}"] = joined(count, axis, pack)

for seed in range(300):
    chain(seed)

for (name, use), dtype in product(MOVES.items(), ("float32", "int8")):
    g = Graph((2, 6, 5, 12), dtype)
    write(name, g, use(g))

for name, axes, keep in product(("MEAN", "SUM"), ([-1], [0, 2], [3, 1, 1], [0, 1, 2, 3]), (0, 1)):
    g = Graph((2, 6, 5, 12))
    write(f"{name}-{axes}-{keep}", g, g(name, g.x, axes, Reducer={"keepDims": keep}))

# SAME needs no padding where the windows leave gaps.
for dtype, window in product(("float32", "int8"), ((1, 1), (2, 2), (3, 1))):
    g = Graph((1, 12, 8, 9), dtype)
    layers = [g.convolution(g.x, channels, window, (4, 4)) for channels in (None, 5)]
    if window != (1, 1):
        layers += [g.pool(f"{kind}_POOL_2D", g.x, window, (4, 4)) for kind in ("AVERAGE", "MAX")]
    write(f"gaps-{window[0]}", g, layers)

for dtype, axes in product(("float32", "int8"), ("0", "2", "3", "12", "02", "13")):
    g = Graph((2, 6, 5, 3), dtype)
    write(f"pad-{axes}", g, g("PAD", g.x, [[2, 1] if one in axes else [0, 0] for one in "0123"]))

g = Graph((2, 20))
roots = g("MINIMUM", g("RSQRT", g.x), g.constant(numpy.float32([1e9])))  # Of zero, infinity.
write("exact-RSQRT", g, roots, *(abs(g.noise((2, 20), size)) for size in (3, 1e-9, 0, 1e30)))

for padding, window, stride, channels in product((SAME, VALID), (2, 3, 4), (1, 2), (1, 9)):
    g = Graph((2, 5, 7, 12))
    sizes = [size * stride + (padding == VALID) * (window - stride) for size in (5, 7)]
    inputs = (g.x, g.weights(channels, window, window, 12), g.biases(channels))
    options = {"custom": [padding + 1, stride, stride], "shape": (2, *sizes, channels)}
    name = "Convolution2DTransposeBias"
    write(f"{name}-{padding}-{window}-{stride}-{channels}", g, g(name, *inputs, **options))

for height, width in ((2, 2), (2, 3), (4, 3)):
    g, options = Graph((2, 8, 6, 9)), [VALID + 1, width, height, width, height, 0]
    shape = (2, 8 // height, 6 // width, 9)
    largest, places = g("MaxPoolingWithArgmax2D", g.x, outputs=2, custom=options, shape=shape)
    back = g("MaxUnpooling2D", g("NEG", largest), places, custom=options, shape=g.shape(g.x))
    write(f"unpool-{height}-{width}", g, [largest, back])
