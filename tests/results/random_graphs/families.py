"""Whole models, grown from the steps."""

from random import Random

import numpy

from . import elementwise, layers, moves, newer
from .elementwise import binary, reduce
from .graph import CHANNELS, LARGEST, SIZES, Graph, Model, grid, packed

RUNS = (0, 1, 2, 0, 0)
FAMILIES = ("image", "tensor") * 5 + ("newer",) * 4
FAMILIES += ("loop", "branch", "variable", "signatures", "empty", "nan")
KINDS = ("float",) * 5 + ("float16", "dynamic-range", "int8") * 2
KINDS += ("sparse", "int16", "4-bit", "weight-only")


def steps_of(module, **times):
    return [getattr(module, name) for name, count in times.items() for _ in range(count)]


ELEMENTWISE = steps_of(elementwise, unary=2, with_constant=2, with_tensor=2, prelu=1, swish=1)
IMAGE_STEPS = [
    *steps_of(layers, convolution=9, depthwise=5, pool=3, shortcut=4, transposed_convolution=1),
    *steps_of(layers, resize=1, blocks=1, excite=1, dense=1),
    *steps_of(moves, join=1, split=1, cut=1, pad=1, pad_to_multiple=1),
    *ELEMENTWISE * 3,
    elementwise.from_shape,
]
TENSOR_STEPS = [
    *steps_of(layers, dense=3, matmul=3, convolution=1, pool=1),
    *steps_of(moves, join=3, split=3, strided=3, reshape=6, transpose=3, cut=2, pad=2),
    *steps_of(elementwise, reduce=3, normalise=1, softmax=1, from_shape=2),
    *ELEMENTWISE * 2,
    moves.pad_to_multiple,
]
NEWER_STEPS = [*newer.STEPS * 2, *steps_of(layers, dense=4), *ELEMENTWISE, moves.transpose]


def grow(g, x, steps, count):
    for _ in range(count * 4):
        source = x if g.chance(0.8) else g.pick(g.live)
        if source.count.max() <= LARGEST and (made := g.pick(steps)(g, source)):
            x, count = made, count - 1
        if not count:
            break
    return x


def same_shape(g, x):
    """Some work that ends in x's shape."""
    g.live.append(x)
    y = grow(g, x, IMAGE_STEPS, g.pick([1, 2, 4]))
    if not numpy.array_equal(y.shape, x.shape):
        y = reduce(g, y, list(range(y.rank)), False, ["MEAN"]) or y
    return g("TANH", [binary(g, x, y, ["ADD"])], x.shape)


def loop(g, x):
    parts = [Graph(g.model) for _ in range(2)]
    for part in parts:
        count, value = part.input((), "int32"), part.input(x.shape)
        if part is parts[0]:
            part.finish([part("LESS", [count, 3], (), dtype="bool")])
        else:
            part.finish([part.arithmetic("ADD", count, 1), same_shape(part, value)])
    options = {"condSubgraphIndex": parts[0].index, "bodySubgraphIndex": parts[1].index}
    return g("WHILE", [0, x], (), x.shape, dtype=["int32", None], While=options)[1]


def branch(g, x):
    parts = [Graph(g.model) for _ in range(2)]
    for part in parts:
        part.finish([same_shape(part, part.input(x.shape))])
    which = g.input([1], "bool", [numpy.array([one]) for one in (True, False, True)])
    options = {"thenSubgraphIndex": parts[0].index, "elseSubgraphIndex": parts[1].index}
    return g("IF", [which, x], x.shape, If=options)


def variable(g, x):
    """State that lasts from one run to the next."""
    name = {"container": "", "sharedName": f"state{len(g.model.table.subgraphs)}"}

    def handle(graph):
        return graph("VAR_HANDLE", [], (), dtype="resource", VarHandle=name)

    start = Graph(g.model)
    start("ASSIGN_VARIABLE", [handle(start), start.constant(g.noise(x.shape[:, 0]))])
    g("CALL_ONCE", [], CallOnce={"initSubgraphIndex": start.index})
    g.table.operators.insert(0, g.table.operators.pop())
    state = handle(g)
    y = same_shape(g, binary(g, x, g("READ_VARIABLE", [state], x.shape), ["ADD"]))
    g("ASSIGN_VARIABLE", [state, y])
    return binary(g, y, g("READ_VARIABLE", [state], x.shape), ["MUL"]) if g.chance(0.5) else y


def fill(g, family):
    """Builds a signature's graph."""
    g.signature, pick = True, g.pick
    opens = family == "empty" or (family != "variable" and g.chance(0.5))

    def axis(sizes):
        return [pick(sizes) for _ in range(SIZES)] if opens and g.chance(0.6) else pick(sizes)

    control = {"loop": loop, "branch": branch, "variable": variable}.get(family)
    either = family in ("empty", "nan", "signatures")
    if family in ("tensor", "newer") or (either and g.chance(0.5)):
        rank = pick([1, 2, 2, 3, 3, 4, 4, 5])
        steps = NEWER_STEPS if family == "newer" else TENSOR_STEPS
        shape = [axis([1, 1, 2, 3, 4, 6, 9] + [20, 33] * (rank < 4)) for _ in range(rank - 1)]
        shape.append(axis(CHANNELS[:16]) if g.chance(0.3) else pick([*CHANNELS[:16], 32, 64, 96]))
    else:
        sides, steps = [1, 2, 3, 5, 8, 9, 12, 16, 17, 25], IMAGE_STEPS
        shape = [axis([1, 1, 1, 2, 3]), axis(sides), axis(sides), pick(CHANNELS)]
    shape = grid(shape)
    if family == "empty":
        shape[g.random.randrange(max(1, len(shape) - 1)), pick([0, 1, 1, 2])] = 0
    x = g.input(shape)
    if g.chance(0.2):
        g.input(shape)
    if control:
        x = grow(g, x, steps, pick([1, 2]))
        x = grow(g, control(g, x if x.count.max() < 8000 else g.live[0]), steps, pick([1, 2]))
    else:
        if g.chance(0.15):
            x = moves.by_data(g, grow(g, x, steps, pick([1, 3]))) or x
        x = grow(
            g, x, steps, pick([1, 2, 3] if g.quantized or family == "nan" else [1, 2, 4, 6, 9, 14])
        )
    read = {index for node in g.table.operators for index in node.inputs}
    inner = [one for one in g.live if one is not x and one.index not in g.table.inputs]
    g.finish([x, *(one for one in inner if g.chance(0.08 if one.index in read else 0.7))])
    if g.chance(0.3):
        g.shuffle()
    g.sign()


def make(seed, number):
    """A model's name, its bytes and its inputs."""
    choose = Random(f"{seed}-{number}").choice
    family, kind = choose(FAMILIES), choose(KINDS)
    if family == "nan" or (kind.startswith("int") and family in ("loop", "branch", "variable")):
        kind = "float"
    elif kind == "int8":
        kind = choose(["int8", "uint8"])
    model = Model(f"model-{seed}-{number}", kind)
    graphs = [Graph(model) for _ in range(1 + (family == "signatures"))]
    start, twins = model.random.getstate(), choose([True, False])
    for g in graphs:
        if twins:  # The same choices and numbers, and so the same buffers.
            model.random.setstate(start)
            model.numbers.seed(number)
        fill(g, family)
    arrays = {}
    for run, size in enumerate(RUNS):
        for g in graphs:
            for at, (x, given) in enumerate(g.feeds):
                values = given[size] if given else g.noise(x.shape[:, size], 2)
                if family == "nan" and not given and run:
                    odd = (numpy.nan, numpy.inf, -numpy.inf, 1e-41)[run - 1]
                    values.flat[model.numbers.randint(values.size)] = odd
                arrays[f"{run}.{g.index}.{at}"] = values
    return f"{seed}-{number}-{family}.{kind}", packed(model.table), arrays
