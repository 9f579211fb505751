"""Steps that move numbers about."""

import numpy

from .graph import fixed


def pad(g, x, sizes=None):
    if 0 < x.rank <= 5:
        sizes = sizes or [g.pick([[0, 0], [0, 0], [0, 0], [0, 2], [1, 0], [2, 1]]) for _ in x.shape]
        return g.move("PAD", x, [x, sizes], x.shape + numpy.sum(sizes, 1)[:, None])


def pad_to_multiple(g, x):
    if 0 < x.rank <= 4:
        axis = g.random.randrange(x.rank)
        size, shape = g.size(x, axis), x.shape.copy()
        whole = g.arithmetic("MUL", g.arithmetic("FLOOR_DIV", g.arithmetic("ADD", size, 3), 4), 4)
        sizes = [0] * (2 * x.rank)
        sizes[2 * axis + 1], shape[axis] = (
            g.arithmetic("SUB", whole, size),
            (shape[axis] + 3) // 4 * 4,
        )
        sizes = g("RESHAPE", [g.vector(sizes), [x.rank, 2]], [x.rank, 2], dtype="int32")
        return g.move("PAD", x, [x, sizes], shape)


def join(g, x):
    pack = x.rank < 5 and (not x.rank or g.chance(0.35))
    axis = g.random.randrange(-x.rank - pack, x.rank + pack)
    rest = (lambda one: one.shape) if pack else (lambda one: numpy.delete(one.shape, axis, 0))

    def fits(one):
        return (one.rank, one.scale) == (x.rank, x.scale) and (rest(one) == rest(x)).all()

    others = [x, *filter(fits, g.live)]
    if all(map(fixed, x.shape)) and x.count[0] and not g.quantized and g.chance(0.2):
        others.append(g.operand(*x.shape[:, 0].tolist()))
    parts = [x, *(g.pick(others) for _ in range(g.pick([0, 1, 1, 1, 2, 3, 4, 6, 17])))]
    g.random.shuffle(parts)
    shape = list(x.shape)
    if pack:
        shape.insert(axis % (x.rank + 1), len(parts))
        return g.move("PACK", x, parts, shape, Pack={"axis": axis, "valuesCount": len(parts)})
    shape[axis] = sum(one.shape[axis] for one in parts)
    return g.move("CONCATENATION", x, parts, shape, Concatenation={"axis": axis})


def split(g, x):
    axis = g.random.randrange(-x.rank, x.rank) if x.rank else None
    if axis is None or not fixed(x.shape[axis]) or not x.shape[axis][0]:
        return None
    size, how = int(x.shape[axis][0]), g.pick(["SPLIT", "SPLIT_V", "UNPACK"])

    def cut(n):
        return [n if i == axis % x.rank else m for i, m in enumerate(x.shape)]

    if how == "UNPACK" and size < 10:
        shapes = [numpy.delete(x.shape, axis, 0)] * size
        parts = g.move(how, x, [x], *shapes, Unpack={"axis": axis, "num": size})
    elif how == "SPLIT":
        count = g.pick([n for n in (1, 2, 2, 3, 4, 5) if size % n == 0])
        parts = g.move(how, x, [axis, x], *[cut(size // count)] * count, Split={"numSplits": count})
    else:
        ends = sorted(g.random.sample(range(1, size), min(size - 1, g.pick([1, 2, 4]))))
        sizes = numpy.diff([0, *ends, size]).tolist()
        inputs = [x, [g.pick([-1, sizes[0]]), *sizes[1:]], axis]
        parts = g.move("SPLIT_V", x, inputs, *map(cut, sizes), SplitV={"numSplits": len(sizes)})
    return g.pick(parts) if isinstance(parts, list) else parts


def cut(g, x):
    if 0 < x.rank <= 5 and x.count.min():
        starts = [g.random.randrange(n.min()) if g.chance(0.4) else 0 for n in x.shape]
        sizes = [
            g.pick([-1, -1, g.random.randint(1, n.min() - at)])
            for n, at in zip(x.shape, starts, strict=False)
        ]
        shape = [
            n - at if size < 0 else size
            for n, at, size in zip(x.shape, starts, sizes, strict=False)
        ]
        return g.move("SLICE", x, [x, starts, sizes], shape)


def strided(g, x):
    if not 0 < x.rank <= 5 or not x.count.min():
        return None
    rows, shape, masks = [], [], {"beginMask": 0, "endMask": 0, "shrinkAxisMask": 0}
    for axis, n in enumerate(x.shape):
        least = int(n.min())
        start, end = (
            g.random.randrange(-least, least),
            g.pick([g.random.randint(-least, least), 99]),
        )
        part = slice(
            g.pick([start, None, None]), g.pick([end, None, None]), g.pick([1] * 12 + [2, -1])
        )
        sizes = [len(range(size)[part]) for size in n]
        if g.chance(0.15) or not min(sizes):
            masks["shrinkAxisMask"] |= 1 << axis
            rows.append((start, start + 1, 1))
            continue
        masks["beginMask"] |= (part.start is None) << axis
        masks["endMask"] |= (part.stop is None) << axis
        rows.append((part.start or 0, part.stop or 0, part.step))
        shape.append(sizes)
    return g.move(
        "STRIDED_SLICE", x, [x, *map(list, zip(*rows, strict=False))], shape, StridedSlice=masks
    )


def reshape(g, x):
    axis = g.random.randrange(x.rank + 1)
    how, shape = g.pick(["merge", "merge", "divide", "expand", "squeeze"]), list(x.shape)
    ones = [i for i, n in enumerate(shape) if (n == 1).all()]
    if how == "squeeze" and ones:
        gone = g.random.sample(ones, g.random.randint(1, len(ones)))
        return g.move(
            "SQUEEZE", x, [x], numpy.delete(x.shape, gone, 0), Squeeze={"squeezeDims": gone}
        )
    if how == "expand" and x.rank < 6:
        return g.move("EXPAND_DIMS", x, [x, axis], [*shape[:axis], 1, *shape[axis:]])
    if how == "merge" and axis < x.rank - 1:
        sizes = [g.size(x, i) for i in range(x.rank)]
        sizes[axis : axis + 2] = [g.arithmetic("MUL", *sizes[axis : axis + 2])]
        shape[axis : axis + 2] = [shape[axis] * shape[axis + 1]]
    elif axis < x.rank < 6:
        by = g.pick([n for n in (1, 2, 2, 3, 4, 8) if not (shape[axis] % n).any()])
        sizes = [g.size(x, i) for i in range(x.rank)]
        sizes[axis : axis + 1] = [g.arithmetic("FLOOR_DIV", sizes[axis], by), by]
        shape[axis : axis + 1] = [shape[axis] // by, by]
    else:
        return None
    if x.count.min() and g.chance(0.3):
        sizes[g.random.randrange(len(sizes))] = -1
    return g.move("RESHAPE", x, [x, g.vector(sizes)], shape)


def transpose(g, x):
    if 0 < x.rank <= 6:
        order = g.random.sample(range(x.rank), x.rank)
        return g.move("TRANSPOSE", x, [x, order], x.shape[order])


def by_data(g, x):
    """A slice whose size is an input, so that Lite learns it only while it runs."""
    if 0 < x.rank <= 5 and x.count.min() and g.feeds and g.signature:
        axis, shape = g.random.randrange(x.rank), x.shape.copy()
        shape[axis] = [g.random.randint(1, n) for n in shape[axis]]
        sizes = g.input([x.rank], "int32", list(shape.T.astype("int32")))
        return g.move("SLICE", x, [x, [0] * x.rank, sizes], shape)
