"""Steps that work on each number, or sum them up."""

import numpy

from .graph import LARGEST, SIZES, fixed


def requantize(g, x):
    if g.chance(0.5):
        x = g("DEQUANTIZE", [x], x.shape, dtype="float32")
    return g(
        "QUANTIZE", [x], x.shape, scale=g.scale(g.pick([1 / 20, 1 / 32, 1 / 50]), g.pick([0, 11]))
    )


def unary(g, x):
    if g.quantized and g.chance(0.3):
        return requantize(g, x)
    names = ["RELU", "RELU6", "RELU_N1_TO_1", "HARD_SWISH", "LEAKY_RELU", "LOGISTIC", "TANH"]
    name = g.pick(
        names if g.quantized else [*names, *names[:5], "ABS", "NEG", "ELU", "GELU", "SIN", "SQUARE"]
    )
    options = {
        "LEAKY_RELU": {
            "LeakyRelu": {"alpha": g.pick([0.2, 1.5] + [0.0, -0.5] * (not g.quantized))}
        },
        "GELU": {"Gelu": {"approximate": g.chance(0.3)}},
    }
    scale = {"LOGISTIC": g.scale(1 / 256, -128), "TANH": g.scale(1 / 128, 0)}.get(name)
    return g(name, [x], x.shape, scale=scale, **options.get(name, {}))


def binary(g, a, b, names=("ADD", "ADD", "ADD", "MUL", "MUL", "SUB", "MAXIMUM", "MINIMUM")):
    name = g.pick(
        [one for one in names if len(one) == 3 or (not g.quantized and max(a.rank, b.rank) <= 5)]
    )
    shapes = [
        numpy.broadcast_shapes(tuple(a.shape[:, k]), tuple(b.shape[:, k])) for k in range(SIZES)
    ]
    options = {name.title(): g.activation()} if len(name) == 3 else {}
    return g(name, g.pick([[a, b], [b, a]]), numpy.array(shapes, int).T, **options)


def narrower(g, x):
    """A constant's shape that broadcasts to x's."""
    full = [int(n[0]) if fixed(n) and n[0] else 1 for n in x.shape]
    some = [n if g.chance(0.5) else 1 for n in full][g.random.randint(0, x.rank) :]
    return g.pick([[], [1], full[-1:], full[-1:], [1] * (x.rank - 1) + full[-1:], some, full])


def with_constant(g, x):
    return binary(g, x, g.operand(*narrower(g, x)))


def with_tensor(g, x):
    def fits(other):
        pairs = zip(x.shape[::-1], other.shape[::-1], strict=False)
        return all((a == b).all() or (a == 1).all() or (b == 1).all() for a, b in pairs)

    others = [
        one for one in g.live if fits(one) and (one.count * x.count).max() < 50 * LARGEST**1.5
    ]
    same = [one for one in others if numpy.array_equal(one.shape, x.shape)]
    if others:
        return binary(g, x, g.pick(same if same and g.chance(0.6) else others))


def prelu(g, x):
    if 0 < x.rank <= 4 and not g.quantized:
        return g("PRELU", [x, g.operand(*(narrower(g, x) or [1]))], x.shape)


def swish(g, x):
    gate = g("LOGISTIC", [x], x.shape, scale=g.scale(1 / 256, -128))
    return binary(g, x, gate, ["MUL"])


def reduce(g, x, axes=None, keep=None, names=("MEAN", "MEAN", "SUM", "REDUCE_MAX")):
    if x.rank and x.count.min():
        axes = axes or [g.random.randrange(-x.rank, x.rank) for _ in range(g.pick([1, 1, 2, 3]))]
        keep, gone = g.chance(0.5) if keep is None else keep, {axis % x.rank for axis in axes}
        shape = [1 if i in gone else n for i, n in enumerate(x.shape) if keep or i not in gone]
        name = "MEAN" if g.quantized else g.pick(names)
        return g.move(name, x, [x, axes], shape, Reducer={"keepDims": keep})


def normalise(g, x):
    if 0 < x.rank <= 4 and x.count.min() and not g.quantized:
        mean = reduce(g, x, [-1], True, ["MEAN"])
        spread = reduce(g, g("SQUARED_DIFFERENCE", [x, mean], x.shape), [-1], True, ["MEAN"])
        spread = g("ADD", [spread, g.constant(numpy.float32([0.5]))], spread.shape, Add={})
        name, root = g.pick([("MUL", "RSQRT"), ("DIV", "SQRT")])
        inputs = [g("SUB", [x, mean], x.shape, Sub={}), g(root, [spread], spread.shape)]
        return g(name, inputs, x.shape, **{name.title(): {}})


def softmax(g, x):
    if x.rank and x.count.min():
        scale = g.scale(1 / 256, -128)
        return g("SOFTMAX", [x], x.shape, scale=scale, Softmax={"beta": g.pick([1.0, 1.0, 0.5])})


def from_shape(g, x):
    """Combines x with floats that are worked out from its shape."""
    if not x.rank or g.quantized or all(map(fixed, x.shape)):
        return None
    axis = g.pick([i for i, n in enumerate(x.shape) if not fixed(n)])
    how = g.pick(["fill", "size", "range"])
    if how == "fill":
        return binary(g, x, g("FILL", [g.shape_of(x), g.constant(g.noise(()))], x.shape))
    numbers = g.size(x, axis)
    if how == "range":
        numbers = g("RANGE", [0, numbers, 1], [x.shape[axis]], dtype="int32")
        shape = [x.shape[axis]] + [1] * (x.rank - 1 - axis)
        numbers = g("RESHAPE", [numbers, [-1] + [1] * (len(shape) - 1)], shape, dtype="int32")
    floats = g("CAST", [numbers], numbers.shape, keep=False)
    return binary(
        g,
        x,
        g(
            "DIV",
            [floats, g.constant(numpy.float32([16]))],
            floats.shape if floats.rank else [1],
            Div={},
        ),
    )
