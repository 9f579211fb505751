"""Runs with ai-edge-litert: writes a model for each operator that XNNPACK takes, at a real size."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests/results"))
from graphs import SAME, Graph

SHAPE = (1, 56, 56, 32)


def unary(name, **options):
    return lambda g: g(name, g.x, **options)


def binary(name, **options):
    return lambda g: g(name, g.x, g.constant(g.noise(SHAPE), 1 / 32), **options)


def up(g):
    inputs = ([1, 112, 112, 16], g.weights(16, 3, 3, 32), g.x)
    return g("TRANSPOSE_CONV", *inputs, TransposeConv={"padding": SAME, "strideH": 2, "strideW": 2})


def dense(g):
    return g("FULLY_CONNECTED", g.x, g.weights(64, 32), g.biases(64), FullyConnected={})


FLOAT_ONLY = {
    **{name: unary(name) for name in ("ABS", "CEIL", "FLOOR", "NEG", "ROUND", "SQUARE")},
    **{name: unary(name) for name in ("HARD_SWISH", "RELU", "RELU6", "RELU_N1_TO_1")},
    **{name: lambda g, name=name: g(name, g("ABS", g.x)) for name in ("RSQRT", "SQRT")},
    **{name: binary(name) for name in ("MAXIMUM", "MINIMUM", "SQUARED_DIFFERENCE")},
    "AVERAGE_POOL_2D": lambda g: g.pool("AVERAGE_POOL_2D", g.x, (3, 3), (2, 2)),
    "BATCH_MATMUL": binary("BATCH_MATMUL", BatchMatMul={"adjY": True}),
    "DIV": binary("DIV", Div={}),
    "GELU": unary("GELU", Gelu={}),
    "MEAN-channels": lambda g: g("MEAN", g.x, [3], Reducer={}),
    "PRELU": lambda g: g("PRELU", g.x, g.weights(1, 1, 32)),
    "SOFTMAX": unary("SOFTMAX", Softmax={"beta": 1.0}),
    "SUM": lambda g: g("SUM", g.x, [1, 2], Reducer={}),
    "SUM-pairs": lambda g: g("SUM", g("RESHAPE", g.x, [-1, 2]), [1], Reducer={}),
    "QUANTIZE-DEQUANTIZE": lambda g: g("DEQUANTIZE", g("QUANTIZE", g.x, dtype="int8")),
}
ALSO_INT8 = {
    **{name: unary(name) for name in ("ELU", "LOGISTIC", "TANH")},
    **{name.upper(): binary(name.upper(), **{name: {}}) for name in ("Add", "Mul", "Sub")},
    "CONCATENATION": binary("CONCATENATION", Concatenation={"axis": 3}),
    "CONV_2D-1x1": lambda g: g.convolution(g.x, 64, (1, 1)),
    "CONV_2D-3x3": lambda g: g.convolution(g.x, 32, (3, 3)),
    "DEPTHWISE_CONV_2D-3x3": lambda g: g.convolution(g.x, None, (3, 3)),
    "DEPTHWISE_CONV_2D-5x5": lambda g: g.convolution(g.x, None, (5, 5), (2, 2)),
    "DEPTH_TO_SPACE": unary("DEPTH_TO_SPACE", DepthToSpace={"blockSize": 2}),
    "EXPAND_DIMS-SQUEEZE": lambda g: g("SQUEEZE", g("EXPAND_DIMS", g.x, [1]), Squeeze={}),
    "FULLY_CONNECTED": dense,
    "LEAKY_RELU": unary("LEAKY_RELU", LeakyRelu={"alpha": 0.2}),
    "MAX_POOL_2D": lambda g: g.pool("MAX_POOL_2D", g.x, (2, 2), (2, 2)),
    "MEAN": lambda g: g("MEAN", g.x, [1, 2], Reducer={}),
    "PACK": binary("PACK", Pack={"axis": 4, "valuesCount": 2}),
    "PAD": lambda g: g("PAD", g.x, [[0, 0], [1, 1], [1, 1], [0, 8]]),
    "RESHAPE": lambda g: g("RESHAPE", g.x, [56, -1]),
    "RESIZE_BILINEAR": lambda g: g("RESIZE_BILINEAR", g.x, [112, 112], ResizeBilinear={}),
    "SLICE": lambda g: g("SLICE", g.x, [0, 1, 1, 8], [1, 50, 50, 16]),
    "SPACE_TO_DEPTH": unary("SPACE_TO_DEPTH", SpaceToDepth={"blockSize": 2}),
    "SPLIT": lambda g: g("SPLIT", [3], g.x, outputs=2, Split={"numSplits": 2}),
    "SPLIT_V": lambda g: g("SPLIT_V", g.x, [8, 24], [3], outputs=2, SplitV={"numSplits": 2}),
    "STRIDED_SLICE": lambda g: g(
        "STRIDED_SLICE", g.x, [0] * 4, [1, 50, 50, 16], [1] * 4, StridedSlice={}
    ),
    "TRANSPOSE": lambda g: g("TRANSPOSE", g.x, [0, 3, 1, 2]),
    "TRANSPOSE_CONV": up,
    "UNPACK": lambda g: g("UNPACK", g.x, outputs=56, Unpack={"axis": 2, "num": 56}),
}

for dtype, uses in (("float32", FLOAT_ONLY | ALSO_INT8), ("int8", ALSO_INT8)):
    for name, use in uses.items():
        graph = Graph(SHAPE, dtype)
        Path(sys.argv[1], f"{name}.{dtype}.tflite").write_bytes(graph.packed(use(graph)))
