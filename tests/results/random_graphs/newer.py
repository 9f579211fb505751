"""Steps that PyTorch's converter writes, and ones that Lite 2.14 lacked or got wrong."""

import numpy

from .elementwise import binary, narrower, reduce, unary
from .graph import CHANNELS, Graph, fixed


def floats(g, *values):
    return g.constant(numpy.float32(values))


def is_settled(x):
    return x.rank and all(map(fixed, x.shape)) and x.count[0]


def reverse(g, x):
    if x.rank:
        first = g.random.randrange(x.rank)
        axes = list(range(first, g.random.randint(first + 1, x.rank)))
        return g.move("REVERSE_V2", x, [x, axes], x.shape)


def positive(g, x):
    """Operators that need numbers above zero."""
    if g.middle:
        return None
    values = numpy.array([16 * g.fine], g.dtype) if g.quantized else numpy.float32([0.5])
    half = g.constant(values, g.scale(1 / 32, 0))
    above = g("ADD", [g("ABS", [x], x.shape), half], x.shape, scale=g.scale(1 / 24, 0), Add={})
    name = g.pick(["LOG", "SQRT", "RSQRT", "DIV"])
    if name == "DIV":
        return g(name, [x, above], x.shape, Div={})
    return g(name, [above], x.shape)


def gelu(g, x):
    return g("GELU", [x], x.shape, Gelu={"approximate": g.chance(0.5)})


def masked(g, x):
    """A mask that is looked up or padded, and one that comes from a comparison."""
    if not x.rank or not fixed(x.shape[-1]) or x.shape[-1][0] < 2:
        return None
    size = int(x.shape[-1][0])
    known = g.constant(g.model.numbers.rand(size - 1) < 0.5)
    how = g.pick(["GATHER_ND", "PAD"] + ["LESS"] * (not g.quantized))
    if how == "LESS":
        mask = g(how, [g.operand(*narrower(g, x)), g.live[0]], g.live[0].shape, dtype="bool")
        x = g.live[0]
    else:
        rows = g.model.numbers.randint(size - 1, size=(size, 1)).tolist()
        mask = g(how, [known, [[1, 0]] if how == "PAD" else rows], [size], dtype="bool")
    return g.move("SELECT_V2", x, [mask, x, g.constant(g.noise(()), x.scale)], x.shape)


def embedding(g, x):
    if g.quantized or not x.rank or not fixed(x.shape[-1]) or not g.signature:
        return None
    width, bits = int(x.shape[-1][0]), g.pick([8, 4, 2])
    bits = bits if width * bits % 8 == 0 else 8
    block = 32 * (bits == 4 and width % 32 == 0 and g.chance(0.5))
    ids = g.input([1], "int32", [numpy.int32([row]) for row in (3, 0, 9)])
    rows = g.integers((10, width), 1, bits, g.pick([0, 0, None]), block)
    return binary(g, x, g("EMBEDDING_LOOKUP", [ids, rows], [1, width]), ["ADD"])


def update(g, x):
    if is_settled(x) and not g.middle:
        sizes = [g.random.randint(1, n[0]) for n in x.shape]
        starts = numpy.array([g.random.randrange(n[0]) for n in x.shape])
        starts = g.constant(starts.astype(g.pick(["int32", "int64"])))
        inputs = [x, g.constant(g.noise(sizes), x.scale), starts]
        return g.move("DYNAMIC_UPDATE_SLICE", x, inputs, x.shape)


def rounded(g, x):
    # Of an input, since the last bit of anything else could tip the rounding.
    if not g.quantized:
        x = g.live[0]
        return g("CAST", [g("CAST", [x], x.shape, dtype="bfloat16")], x.shape)


def composite(g, x):
    if not g.quantized and x.count.min():
        body = Graph(g.model)
        inner = body.input(x.shape)
        body.finish([binary(body, unary(body, inner), inner, ["ADD", "MUL"])])
        options = {"name": "test.step", "decompositionSubgraphIndex": body.index}
        options["compositeAttributes"] = numpy.uint8([0, 0, 1, 0, 0, 36, 1])  # An empty map.
        return g("STABLEHLO_COMPOSITE", [x], x.shape, StableHLOComposite=options)


def windows(g, x):
    """StableHLO's gather, scatter and pad, along one axis."""
    if not is_settled(x) or g.quantized:
        return None
    sizes, axis = x.shape[:, 0].tolist(), g.random.randrange(x.rank)
    rows = g.model.numbers.randint(sizes[axis], size=(3, 1)).tolist()
    shape = [3 if i == axis else n for i, n in enumerate(sizes)]
    others, how = [i for i in range(x.rank) if i != axis], g.pick(["gather", "scatter", "pad"])
    if how == "gather":
        options = {"offsetDims": others, "collapsedSliceDims": [axis], "startIndexMap": [axis]}
        options["sliceSizes"] = [1 if i == axis else n for i, n in enumerate(sizes)]
        options["indexVectorDim"] = 1
        return g("STABLEHLO_GATHER", [x, rows], shape, StablehloGather=options)
    if how == "scatter":
        body = Graph(g.model)
        old, new = body.input(()), body.input(())
        name = g.pick([None, "STABLEHLO_ADD", "STABLEHLO_MAXIMUM"])
        body.finish([body(name, [old, new], ()) if name else new])
        options = {"updateWindowDims": others, "insertedWindowDims": [axis], "indexVectorDim": 1}
        options |= {
            "scatterDimsToOperandDims": [axis],
            "updateComputationSubgraphIndex": body.index,
        }
        inputs = [x, rows, g.constant(g.noise(shape))]
        return g("STABLEHLO_SCATTER", inputs, sizes, StablehloScatter=options)

    def along(n):
        return [n * (i == axis) for i in range(x.rank)]

    options = {"edgePaddingLow": along(2), "edgePaddingHigh": along(1), "interiorPadding": along(1)}
    shape[axis] = 2 * sizes[axis] + 2
    return g("STABLEHLO_PAD", [x, g.constant(g.noise(()))], shape, StablehloPad=options)


def volume(g, x):
    if x.rank == 5 and is_settled(x) and not g.quantized and x.count[0] < 4000:
        window, channels = [g.pick([1, 2, 3]) for _ in "zyx"], g.pick(CHANNELS[:6])
        *sizes, depth = x.shape[:, 0].tolist()
        weights = g.operand(*window, channels, depth, size=0.3)
        options = {"strideD": 1, "strideH": 1, "strideW": 1}
        shape = [*sizes, channels]
        return g("CONV_3D_TRANSPOSE", [shape, weights, x], shape, Conv3D=options)


def layer_norm(g, x):
    """As PyTorch's LayerNorm and RMSNorm arrive."""
    if not x.rank or not x.count.min() or g.quantized:
        return None

    def mean(y):
        return reduce(g, y, [-1], True, ["MEAN"])

    if g.chance(0.6):
        x = g("SUB", [x, mean(x)], x.shape, Sub={})
    spread = mean(g("MUL", [x, x], x.shape, Mul={}))
    spread = g("ADD", [spread, floats(g, 0.1)], spread.shape, Add={})
    x = g("MUL", [x, g("RSQRT", [spread], spread.shape)], x.shape, Mul={})
    for name in ["MUL", "ADD"][: g.pick([0, 1, 2, 2]) * fixed(x.shape[-1])]:
        x = g(name, [x, g.operand(int(x.shape[-1][0]))], x.shape, **{name.title(): {}})
    return x


def attention(g, x):
    if not 2 <= x.rank <= 4 or g.quantized or not x.count.min() or x.shape[-2:].max() > 200:
        return None
    square = [*x.shape[:-1], x.shape[-2]]
    scores = g("BATCH_MATMUL", [x, unary(g, x)], square, BatchMatMul={"adjY": True})
    scores = g("MUL", [scores, floats(g, 0.5 / x.shape[-1].max())], square, Mul={})
    weights = g("SOFTMAX", [scores], square, Softmax={"beta": 1.0})
    return g("BATCH_MATMUL", [weights, x], x.shape, BatchMatMul={})


STEPS = [reverse, positive, gelu, masked, embedding, update, rounded, composite, windows, volume]
STEPS += [layer_norm, attention]
