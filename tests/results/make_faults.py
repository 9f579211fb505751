"""python make_faults.py FOLDER: a model for each fault that Lite has had. Needs ai-edge-litert.

The files are as make_random.py's, with right answers from NumPy. Those in FOLDER/habits have no
answers: check_habits.py uses them.
"""

import math
import sys
from pathlib import Path

import numpy
from random_graphs.graph import Graph, Model, packed

FOLDER = Path(sys.argv[1])
random = numpy.random.RandomState(0)
ONE_STEP = {"strideH": 1, "strideW": 1}


def noise(*shape):
    return random.uniform(-1, 1, shape).astype("float32")


def start(kind="float"):
    return Graph(Model(0, kind))


def save(path, g, *outputs):
    g.finish(outputs)
    g.sign()
    (FOLDER / path).parent.mkdir(exist_ok=True)
    (FOLDER / f"{path}.tflite").write_bytes(packed(g.model.table))


def case(name, g, output, right, *runs):
    """Each run is a list of inputs, and `right` works out its answer."""
    path = f"{name}.{g.model.kind}"
    save(path, g, output)
    inputs = {f"{i}.0.{at}": one for i, run in enumerate(runs) for at, one in enumerate(run)}
    numpy.savez(FOLDER / f"{path}.npz", **inputs)
    answers = {f"{i}.0.o0": right(*run) for i, run in enumerate(runs)}
    numpy.savez(FOLDER / f"{path}.right.npz", **answers)


def softmax(x):
    return numpy.exp(x) / numpy.exp(x).sum(-1, keepdims=True)


def sigmoid(x):
    return 1 / (1 + numpy.exp(-x))


def attention_on_zen_1():
    g, shapes = start(), [(1, 2, 7, 16), (1, 2, 16, 7), (1, 2, 7, 16)]
    q, k, v = map(g.input, shapes)
    scores = g("BATCH_MATMUL", [q, k], (1, 2, 7, 7), BatchMatMul={})
    scores = g("SOFTMAX", [scores], scores.shape, Softmax={"beta": 1})
    y = g("BATCH_MATMUL", [scores, v], v.shape, BatchMatMul={})
    return g, y, lambda q, k, v: softmax(q @ k) @ v, [noise(*one) for one in shapes]


def cast_bfloat16():
    g = start()
    y = g("CAST", [g("CAST", [g.input([3])], [3], dtype="bfloat16")], [3])
    g.model.table.operatorCodes[0].version = 7
    x = numpy.float32([1 + 2**-8, 1 + 3 * 2**-8, 1.005])
    return g, y, lambda x: numpy.float32([1, 1 + 2**-6, 1 + 2**-7]), [x]


def cast_saturates():
    g = start()
    y = g("CAST", [g("CAST", [g.input([3])], [3], dtype="uint8")], [3])
    return g, y, lambda x: x.clip(0, 255), [numpy.float32([-300, 7, 300])]


def deconv_3d_depth_padding():
    g, w, shape = start(), noise(3, 1, 1, 3, 2), [1, 4, 3, 3, 3]
    inputs = [shape, g.constant(w), g.input((1, 4, 3, 3, 2))]
    y = g("CONV_3D_TRANSPOSE", inputs, shape, Conv3D={"strideD": 1, **ONE_STEP})

    def right(x):
        x = numpy.pad(x, [(0, 0), (1, 1), (0, 0), (0, 0), (0, 0)])
        return sum(x[:, 2 - k : 6 - k] @ w[k, 0, 0].T for k in range(3))

    return g, y, right, [noise(1, 4, 3, 3, 2)]


def quantized(dtype, work, low=-2):
    """`work` adds nodes to a graph, between a float input and a float output."""
    g, step = start(dtype), 1 / 32 / (256 if dtype == "int16" else 1)
    x = g("QUANTIZE", [g.input((1, 6, 16), "float32")], (1, 6, 16), scale=(step, 0))
    y, right = work(g, x, (step, 0))
    values = (random.randint(low / step, 2 / step, (1, 6, 16)) * step).astype("float32")
    return g, y, lambda x: numpy.round(right(x) / step).astype(dtype), [values]


def dense_int16_rank_3():
    def work(g, x, scale):
        w, scales = random.randint(-127, 128, (8, 16)), numpy.linspace(0.001, 0.002, 8)
        inputs = [x, g.constant(w.astype("int8"), (scales, 0))]
        inputs.append(g.constant(numpy.zeros(8, "int64"), (scales * scale[0], 0)))
        y = g("FULLY_CONNECTED", inputs, (1, 6, 8), scale=scale, FullyConnected={"keepNumDims": 1})
        return y, lambda x: x @ w.T * scales

    return quantized("int16", work)


def gelu_int16():
    def right(x):
        return x * (1 + numpy.vectorize(math.erf)(x / 2**0.5)) / 2

    return quantized("int16", lambda g, x, s: (g("GELU", [x], x.shape, scale=s, Gelu={}), right))


def log_int8(dtype="int8"):
    def work(g, x, scale):
        y = g("LOG", [x], x.shape, scale=scale)
        g.model.table.operatorCodes[-1].version = 2
        return y, numpy.log

    return quantized(dtype, work, low=1)


def log_int16():
    return log_int8("int16")


def difference_of_almost_nothing():
    def work(g, x, scale):
        return g("SUB", [x, x], x.shape, scale=(1e-9, 0), Sub={}), lambda x: x - x

    return quantized("int8", work)


def embedding_row_scales():
    g, rows, scales = start(), random.randint(-127, 128, (5, 8)), numpy.arange(1, 6) / 100
    inputs = [g.input([2], "int32"), g.constant(rows.astype("int8"), (scales, 0))]
    y = g("EMBEDDING_LOOKUP", inputs, (2, 8))
    return g, y, lambda ids: (rows * scales[:, None])[ids], [numpy.int32([4, 1])]


def empty_transpose_crash():
    g = start()
    y = g("TRANSPOSE", [g.input([[1, 0, 1], 9, 16]), [0, 2, 1]], [[1, 0, 1], 16, 9])
    return g, y, lambda x: x.swapaxes(1, 2), [noise(0, 9, 16)]


def found_then_nothing():
    g = start()
    found = g("GREATER", [g.input([3]), g.constant(numpy.float32(0))], [3], dtype="bool")
    runs = [[numpy.float32(x)] for x in ([-1, -1, -1], [1, -1, 1], [-1, -1, -1])]
    return (
        g,
        g("WHERE", [found], [[1, 2, 3], 1], dtype="int64"),
        lambda x: numpy.argwhere(x > 0),
        *runs,
    )


def if_resized_crash():
    g, shape = start(), [[2, 5, 2], 4]
    x, which = g.input(shape), g.input([1], "bool")
    for name in "ABS", "NEG":
        part = Graph(g.model)
        part.finish([part("LOGISTIC", [part(name, [part.input(shape)], shape)], shape)])
    x = g("RESHAPE", [x, g.shape_of(x)], shape)
    y = g("IF", [which, x], shape, If={"thenSubgraphIndex": 1, "elseSubgraphIndex": 2})
    runs = [[noise(rows, 4), numpy.array([rows != 5])] for rows in (2, 5, 7, 5)]
    return g, y, lambda x, which: sigmoid(abs(x) if which else -x), *runs


def while_resized():
    g, shape = start(), [[2, 5, 2], 4]
    x, condition, body = g.input(shape), Graph(g.model), Graph(g.model)
    count, _ = condition.input((), "int32"), condition.input(shape)
    condition.finish([condition("LESS", [count, 3], (), dtype="bool")])
    count, value = body.input((), "int32"), body.input(shape)
    body.finish([body.arithmetic("ADD", count, 1), body("LOGISTIC", [value], shape)])
    options = {"condSubgraphIndex": 1, "bodySubgraphIndex": 2}
    y = g("WHILE", [0, x], (), shape, dtype=["int32", None], While=options)[1]
    return g, y, lambda x: sigmoid(sigmoid(sigmoid(x))), *([noise(n, 4)] for n in (2, 5, 3))


def matmul_adj_x(depth=2):
    g, shapes = start(), [(3, depth, 4), (1, depth, 5)]
    y = g("BATCH_MATMUL", [*map(g.input, shapes)], (3, 4, 5), BatchMatMul={"adjX": True})
    return g, y, lambda a, b: a.swapaxes(1, 2) @ b, [noise(*one) for one in shapes]


def matmul_of_nothing():
    return matmul_adj_x(0)


def mul_rank_5_abort():
    g, shapes = start(), [(4, 1), (2, 3, 1, 4, 5)]
    y = g("MUL", [*map(g.input, shapes)], shapes[1], Mul={})
    return g, y, numpy.multiply, [noise(*one) for one in shapes]


def pointwise(g, x, weights, activation=0):
    inputs = [x, g.constant(weights), g.constant(numpy.zeros(len(weights), "float32"))]
    options = {"fusedActivationFunction": activation, **ONE_STEP}
    return g("CONV_2D", inputs, [*x.shape[:3], len(weights)], Conv2D=options)


def narrow_conv_infinity():
    g, x = start(), numpy.zeros((1, 1, 1, 9), "float32")
    x[..., 4] = numpy.inf
    y = pointwise(g, g.input(x.shape), numpy.ones((1, 1, 1, 9), "float32"), activation=3)
    return g, y, lambda x: numpy.full((1, 1, 1, 1), 6.0), [x]


def roots_of_infinity():
    g = start()
    x = g.input([3])
    y = g("PACK", [g("SQRT", [x], [3]), g("RSQRT", [x], [3])], (2, 3), Pack={"valuesCount": 2})
    return g, y, lambda x: [x**0.5, x**-0.5], [numpy.float32([numpy.inf, 4, 1])]


def swish_far_below_zero():
    g, shape = start(), (1, 1, 1, 16)
    x = pointwise(g, g.input(shape), numpy.eye(16, dtype="float32").reshape(16, 1, 1, 16))
    y = g("MUL", [x, g("LOGISTIC", [x], shape)], shape, Mul={})
    for _ in range(2):  # The last node's inputs are stored, and so not fused.
        y = g("RESHAPE", [pointwise(g, y, numpy.ones((16, 1, 1, 16), "float32")), shape], shape)
    return g, y, numpy.zeros_like, [numpy.full(shape, -1e38, "float32")]


def one_scale_grouped_conv():
    g, w = start("dynamic-range"), random.randint(-127, 128, (32, 1, 1, 8))
    inputs = [g.input((1, 5, 5, 32)), g.constant(w.astype("int8"), (0.01, 0))]
    y = g("CONV_2D", [*inputs, g.constant(noise(32) * 0)], (1, 5, 5, 32), Conv2D=ONE_STEP)

    def right(x):
        return numpy.einsum("pgc,goc->pgo", x.reshape(25, 4, 8), w.reshape(4, 8, 8) * 0.01)

    return g, y, lambda x: right(x).reshape(x.shape), [noise(1, 5, 5, 32)]


def residual_overwritten_in_runner():
    g, by = start(), numpy.float32([3, 4, 5, 6])
    h = g("ADD", [g("TANH", [g.input((2, 8))], (2, 8)), g.constant(by[:1])], (2, 8), Add={})
    y = g("MUL", [g("RESHAPE", [h, [4, 4]], (4, 4)), g.constant(by)], (4, 4), Mul={})
    y = g("ADD", [g("RESHAPE", [y, [2, 8]], (2, 8)), h], (2, 8), Add={})
    y = g("NEG", [g("NEG", [y], (2, 8))], (2, 8))
    return g, y, lambda x: (numpy.tanh(x) + 3) * (numpy.tile(by, 2) + 1), [noise(2, 8)]


def reverse_two_axes(axes=(1, 2)):
    g, x = start(), noise(1, 4, 5, 3)
    return g, g("REVERSE_V2", [g.input(x.shape), axes], x.shape), lambda x: numpy.flip(x, axes), [x]


def reverse_two_axes_apart():
    return reverse_two_axes((1, -1))


def slice_resized():
    g = start()
    y = g("SLICE", [g.input((2, 4)), [0, 1], [-1, 2]], (2, 2))
    return g, y, lambda x: x[:, 1:3], [noise(2, 4)], [noise(90, 4)]


def stablehlo_composite():
    g = start()
    x, body = g.input((2, 8)), Graph(g.model)
    body.finish([body("MUL", [body.input((2, 8))] * 2, (2, 8), Mul={})])
    options = {"name": "test.square", "decompositionSubgraphIndex": 1}
    return (
        g,
        g("STABLEHLO_COMPOSITE", [x], (2, 8), StableHLOComposite=options),
        numpy.square,
        [noise(2, 8)],
    )


def softmax_int16_rank_5():
    g, shape = start("int16"), (2, 1, 3, 1, 4)
    x = g.input(shape)
    y = g("SOFTMAX", [x], shape, scale=(2**-15, 0), Softmax={"beta": 1})
    return g, y, lambda q: (softmax(q * x.scale[0]) * 2**15).astype("int16"), [g.noise(shape)]


def padding_of_nothing(filler=None):
    g, sides = start(), [[0, 0], [1, 2], [0, 0], [0, 0]]
    x = g.input((3, [2, 0, 0], 4, 5))
    name, more = ("PADV2", [g.constant(numpy.float32([filler]))]) if filler else ("PAD", [])
    y = g(name, [x, sides, *more], (3, [5, 3, 3], 4, 5))

    def right(x):
        return numpy.pad(x, sides, constant_values=filler or 0)

    return g, y, right, [noise(3, 2, 4, 5)], [noise(3, 0, 4, 5)]


def filling_of_nothing():
    return padding_of_nothing(7)


def pooling(activation, window=2):
    g = start()
    outputs = g("CUSTOM", [g.input((1, 2, 2, 8))], (1, 1, 1, 8), (1, 1, 1, 8))
    g.model.table.operatorCodes[0].customCode = "MaxPoolingWithArgmax2D"
    g.table.operators[0].customOptions = numpy.int32([1, *[window] * 4, activation]).view("uint8")
    return g, outputs[0]


def pooling_with_relu():
    return *pooling(1), lambda x: x.max((1, 2), keepdims=True).clip(0), [noise(1, 2, 2, 8) - 0.7]


def habits():
    g, shape = start(), [1, [2, 4, 6], [2, 4, 6], 16]
    g.model.placeholders = True
    x = g(
        "SPACE_TO_DEPTH",
        [g.input(shape)],
        [1, [1, 2, 3], [1, 2, 3], 64],
        SpaceToDepth={"blockSize": 2},
    )
    x = pointwise(g, x, noise(64, 1, 1, 64))
    save(
        "habits/even-sizes",
        g,
        g("CONCATENATION", [x, x], [*x.shape[:3], 128], Concatenation={"axis": 3}),
    )

    g = start()
    x = g("PAD", [g.input((1, 5, 5, 8)), [[0, 0], [1, 1], [1, 1], [0, 0]]], (1, 7, 7, 8))
    inputs = [x, *g.weights(x, (3, 3, 3, 8))]
    x = g("CONV_2D", inputs, (1, 5, 5, 3), Conv2D={"padding": 1, **ONE_STEP})
    save("habits/padded", g, pointwise(g, g("RELU", [x], x.shape), noise(3, 1, 1, 3)))

    g = start()
    x = g("TANH", [g.input((2, 8))], (2, 8))
    x = g("ADD", [x, g.constant(numpy.float32([1]))], (2, 8), Add={})
    x = g("FULLY_CONNECTED", [x, g.constant(noise(3, 8))], (2, 3), FullyConnected={})
    save("habits/classifier", g, g("LOGISTIC", [x], (2, 3)))

    g = start()
    g.model.placeholders, other = False, Graph(g.model)
    other.finish(
        [other("ABS", [other("NEG", [other.input([[1, 2, 3]])], [[1, 2, 3]])], [[1, 2, 3]])]
    )
    other.sign()
    save("habits/signatures", g, g("RESHAPE", [g.input([[2, 4, 6]]), [-1, 2]], [[1, 2, 3], 2]))

    g = start()
    save(
        "habits/bad-axis", g, g("SUM", [g.input((2, 3)), [900]], (2, 1), Reducer={"keepDims": True})
    )
    save("habits/huge-window", *pooling(0, 1 << 16))
    g = start()
    save("habits/unknown-operator", g, g("STABLEHLO_SORT", [g.input([2])], [2]))
    g = start()
    save("habits/unknown-type", g, g("CAST", [g.input([2])], [2], dtype="float8_e5m2"))


FAULTS = [attention_on_zen_1, cast_bfloat16, cast_saturates, deconv_3d_depth_padding]
FAULTS += [dense_int16_rank_3, gelu_int16, log_int8, log_int16, difference_of_almost_nothing]
FAULTS += [embedding_row_scales, empty_transpose_crash, found_then_nothing, if_resized_crash]
FAULTS += [while_resized, matmul_adj_x, matmul_of_nothing, mul_rank_5_abort, narrow_conv_infinity]
FAULTS += [roots_of_infinity, swish_far_below_zero, one_scale_grouped_conv, pooling_with_relu]
FAULTS += [residual_overwritten_in_runner, reverse_two_axes, reverse_two_axes_apart, slice_resized]
FAULTS += [stablehlo_composite, softmax_int16_rank_5, padding_of_nothing, filling_of_nothing]
for fault in FAULTS:
    case(fault.__name__, *fault())
habits()
