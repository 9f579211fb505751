"""Steps with weights or windows."""

from .elementwise import binary, reduce, unary
from .graph import CHANNELS, fixed, grid
from .moves import pad

SAME, VALID = 0, 1


def is_image(x):
    return x.rank == 4 and fixed(x.shape[3]) and x.count.min() > 0 and x.shape[3][0] < 400


def slide(g, x, dilates=True):
    """Chooses a window. Returns it, its options, its dilation and the output's first three axes."""
    window = g.pick(
        [(1, 1)] * 3 + [(3, 3)] * 4 + [(5, 5), (7, 7), (2, 2), (1, 7), (3, 1), (2, 5), (4, 3)]
    )
    stride = g.pick([(1, 1)] * 5 + [(2, 2), (2, 2), (1, 2), (2, 1), (3, 1), (1, 3), (4, 4)])
    dilation = g.pick([(1, 1)] * 8 + [(2, 2), (1, 3)]) if dilates else (1, 1)
    reach = grid((w - 1) * d + 1 for w, d in zip(window, dilation, strict=False))
    padding = g.pick([SAME, VALID]) if (x.shape[1:3] >= reach).all() else SAME
    sizes = (x.shape[1:3] - padding * (reach - 1) + grid(stride) - 1) // grid(stride)
    options = {"strideH": stride[0], "strideW": stride[1], "padding": padding, **g.activation()}
    if dilates:
        options |= {"dilationHFactor": dilation[0], "dilationWFactor": dilation[1]}
    return window, options, [x.shape[0], *sizes]


def padded(g, x):
    if not g.chance(0.25):
        return x
    return pad(g, x, [[0, 0], *([g.pick([0, 1, 1, 4]), g.pick([0, 1, 3])] for _ in "yx"), [0, 0]])


def convolution(g, x):
    if is_image(x):
        x, depth = padded(g, x), int(x.shape[3][0])
        window, options, sizes = slide(g, x)
        groups = g.pick([n for n in (1, 1, 1, 1, 1, 1, 2, 3, 4) if depth % n == 0])
        channels = depth if g.chance(0.3) else -(-g.pick(CHANNELS) // groups) * groups
        weights = g.weights(x, (channels, *window, depth // groups), bits=4)
        return g("CONV_2D", [x, *weights], [*sizes, channels], Conv2D=options)


def depthwise(g, x):
    if is_image(x):
        x, times = padded(g, x), g.pick([1, 1, 1, 1, 2, 3])
        (window, options, sizes), channels = slide(g, x), int(x.shape[3][0]) * times
        inputs = [x, *g.weights(x, (1, *window, channels), 3)]
        options["depthMultiplier"] = times
        return g("DEPTHWISE_CONV_2D", inputs, [*sizes, channels], DepthwiseConv2D=options)


def pool(g, x):
    if is_image(x):
        x = padded(g, x)
        window, options, sizes = slide(g, x, dilates=False)
        options |= {"filterHeight": window[0], "filterWidth": window[1]}
        name = g.pick(["MAX_POOL_2D", "MAX_POOL_2D", "AVERAGE_POOL_2D"])
        return g.move(name, x, [x], [*sizes, x.shape[3]], Pool2D=options)


def transposed_convolution(g, x):
    if is_image(x) and x.count.max() < 8000:
        window, stride = [g.pick([1, 2, 3, 4]) for _ in "yx"], [g.pick([1, 2, 2, 3]) for _ in "yx"]
        padding, channels = g.pick([SAME, VALID]), g.pick(CHANNELS[:14])
        extra = [padding * max(w - s, 0) for w, s in zip(window, stride, strict=False)]
        grown = [x.shape[1 + i] * stride[i] + extra[i] for i in (0, 1)]
        sizes = [g.arithmetic("MUL", g.size(x, 1 + i), stride[i]) for i in (0, 1)]
        sizes = [
            g.size(x, 0),
            *(g.arithmetic("ADD", n, e) for n, e in zip(sizes, extra, strict=False)),
            channels,
        ]
        weights, biases = g.weights(x, (channels, *window, int(x.shape[3][0])), optional=True)
        inputs = [g.vector(sizes), weights, x] + [biases] * bool(biases)
        options = {"strideH": stride[0], "strideW": stride[1], "padding": padding, **g.activation()}
        return g("TRANSPOSE_CONV", inputs, [x.shape[0], *grown, channels], TransposeConv=options)


def resize(g, x):
    if is_image(x) and x.count.max() < 8000:
        mode = g.pick([{}, {"alignCorners": True}, {"halfPixelCenters": True}])
        if g.chance(0.5):
            sizes = inputs = [g.pick([1, 4, 9]), g.pick([1, 5, 16])]
        else:
            sizes = x.shape[1:3] * 2
            inputs = g.vector([g.arithmetic("MUL", g.size(x, axis), 2) for axis in (1, 2)])
        shape = [x.shape[0], *sizes, x.shape[3]]
        return g.move("RESIZE_BILINEAR", x, [x, inputs], shape, ResizeBilinear=mode)


def blocks(g, x):
    if is_image(x) and x.shape[3][0] % 4 == 0:
        shape = [x.shape[0], *x.shape[1:3] * 2, x.shape[3] // 4]
        return g.move("DEPTH_TO_SPACE", x, [x], shape, DepthToSpace={"blockSize": 2})
    if is_image(x) and not (x.shape[1:3] % 2).any():
        shape = [x.shape[0], *x.shape[1:3] // 2, x.shape[3] * 4]
        return g.move("SPACE_TO_DEPTH", x, [x], shape, SpaceToDepth={"blockSize": 2})


def shortcut(g, x):
    """Adds an earlier image, with zeros for the channels that it lacks."""
    if is_image(x):

        def fits(one):
            return is_image(one) and (one.shape[:3] == x.shape[:3]).all()

        if others := [one for one in g.live if fits(one) and one.shape[3][0] < x.shape[3][0]]:
            other = g.pick(others)
            lacking = int(x.shape[3][0] - other.shape[3][0])
            other = pad(g, other, [[0, 0]] * 3 + [g.pick([[0, lacking]] * 3 + [[lacking, 0]])])
            return binary(g, x, other, ("ADD", "ADD", "MUL"))


def excite(g, x):
    if is_image(x):
        return binary(g, x, unary(g, reduce(g, x, [1, 2], True, ["MEAN"])), ["MUL"])


def dense(g, x):
    if x.rank and fixed(x.shape[-1]) and 0 < x.shape[-1][0] < 3000:
        depth, channels, keep = int(x.shape[-1][0]), g.pick([*CHANNELS, 300]), g.chance(0.5)
        if not keep and x.rank > 2 and fixed(x.shape[-2]) and 0 < depth * x.shape[-2][0] < 3000:
            depth *= g.pick([1, int(x.shape[-2][0])])
        weights = g.weights(x, (channels, depth), optional=True, bits=2)
        if g.model.kind == "float" and g.chance(0.15):
            weights[0] = g("TANH", [weights[0]], weights[0].shape, keep=False)
        shape = [*x.shape[:-1], channels] if keep else [x.count // depth, channels]
        options = {"keepNumDims": keep, "asymmetricQuantizeInputs": g.chance(0.7), **g.activation()}
        return g("FULLY_CONNECTED", [x, *weights], shape, FullyConnected=options)


def matmul(g, x):
    if not 2 <= x.rank <= 5 or g.middle or x.shape[-2:].max() > 200:
        return None
    turn_x, turn_y = g.chance(0.15), g.chance(0.5)
    rows, depth = x.shape[-2:][:: -1 if turn_x else 1]
    batch = list(x.shape[:-2])
    if g.chance(0.4) or not fixed(depth) or not depth[0]:
        y, turn_y, columns = g.pick([x, unary(g, x)]), not turn_x, rows
    else:
        columns = g.pick(CHANNELS)
        theirs = [int(n[0]) if fixed(n) and n[0] and g.chance(0.6) else 1 for n in batch]
        theirs = [
            g.pick([1, 3]) if (n == 1).all() else m for n, m in zip(batch, theirs, strict=False)
        ]
        theirs = theirs[g.random.randint(0, len(theirs)) :]
        if len(theirs) == len(batch) < 3 and g.chance(0.3):
            theirs, batch = [2, *theirs], [grid([1])[0], *batch]
        batch = [
            n * m if (n == 1).all() else n
            for n, m in zip(batch, [1] * (len(batch) - len(theirs)) + theirs, strict=False)
        ]
        y = g.operand(
            *theirs, *[int(depth[0]), columns][:: -1 if turn_y else 1], size=depth[0] ** -0.5
        )
        if g.chance(0.3) and not g.quantized:
            y = g("TANH", [y], y.shape, keep=False)
    options = {"adjX": turn_x, "adjY": turn_y}
    shape, scale = [*batch, rows, columns], g.scale(1 / 2, 0)
    return g("BATCH_MATMUL", [x, y], shape, scale=scale, BatchMatMul=options)
