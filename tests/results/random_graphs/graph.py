"""A model is built for three sizes at once.

So a shape here has a row for each axis and a column for each size. An axis is open if its row
varies. A step takes a graph and a tensor, and returns a new tensor, or None if it does not apply.
"""

from random import Random

import flatbuffers
import numpy
from ai_edge_litert import schema_py_generated as schema

SIZES = 3
LARGEST = 60_000  # Numbers in a tensor that is worked on further.
CHANNELS = (1, 2, 3, 4, 5, 7, 8, 8, 9, 12, 15, 16, 16, 17, 23, 24, 25, 31, 32, 33, 49, 72)
# By the kind of model, the bits that its weights may have.
WEIGHT_BITS = {"dynamic-range": [8], "4-bit": [4, 4, 2], "weight-only": [8, 4], "int16": [8, 8, 4]}


def grid(axes):
    return numpy.array([numpy.broadcast_to(one, SIZES) for one in axes], int).reshape(-1, SIZES)


def fixed(axis):
    return bool((axis == axis[0]).all())


def table(name, /, **fields):
    made = getattr(schema, f"{name}T")()
    for field, value in fields.items():
        getattr(made, field)  # A misspelt one would be dropped.
        setattr(made, field, value)
    return made


class Tensor:
    def __init__(self, index, shape, dtype, scale):
        self.index, self.shape, self.dtype, self.scale = index, shape, dtype, scale
        self.rank, self.count = len(shape), shape.prod(0)


class Model:
    def __init__(self, seed, kind="float"):
        self.random, self.kind = Random(seed), kind
        self.numbers = numpy.random.RandomState(self.random.getrandbits(32))
        self.table = table("Model", version=3, subgraphs=[], operatorCodes=[], signatureDefs=[])
        self.table.buffers, self.buffers, self.codes = [table("Buffer")], {}, {}
        self.placeholders = (
            self.random.random() < 0.5
        )  # Open sizes are stored as 1, as by a converter.

    def buffer(self, data):
        if data not in self.buffers:
            self.buffers[data] = len(self.table.buffers)
            self.table.buffers.append(table("Buffer", data=numpy.frombuffer(data, "uint8")))
        return self.buffers[data]

    def code(self, name):
        if name not in self.codes:
            self.codes[name], code = len(self.codes), getattr(schema.BuiltinOperator, name)
            row = table("OperatorCode", builtinCode=code, deprecatedBuiltinCode=min(code, 127))
            self.table.operatorCodes.append(row)
        return self.codes[name]


def packed(model):
    """A ModelT's bytes, with buffers aligned to 16 as the schema asks."""

    class Builder(flatbuffers.Builder):
        def CreateNumpyVector(self, values):
            if values.dtype == "uint8":
                self.Prep(16, values.size)
            return super().CreateNumpyVector(values)

    builder = Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


class Graph:
    """One subgraph. Calling it adds a node."""

    def __init__(self, model):
        self.model, self.random, self.pick = model, model.random, model.random.choice
        self.quantized = model.kind in ("int8", "uint8", "int16")
        self.dtype = model.kind if self.quantized else "float32"
        self.middle = 128 * (model.kind == "uint8")  # Added to what is written for int8.
        self.fine = 256 if model.kind == "int16" else 1  # Its steps to one of int8's.
        self.index, self.live, self.feeds = len(model.table.subgraphs), [], []
        self.signature = False
        self.table = table("SubGraph", tensors=[], operators=[], inputs=[], outputs=[])
        model.table.subgraphs.append(self.table)

    def chance(self, odds):
        return self.random.random() < odds

    def scale(self, step, zero_point):
        """An activation's, from what it would be for int8."""
        if self.dtype == "int16":
            return step / (128 if zero_point == -128 else 256), 0
        return (step, zero_point) if self.quantized else None

    def tensor(self, shape, dtype=None, scale=None, axis=0):
        """`scale` is (scales, zero point)."""
        shape, dtype = grid(shape), dtype or self.dtype
        if dtype == self.dtype and self.quantized and not scale:
            scale = self.scale(1 / 32, self.pick([0, 0, -7, 20]))
        made = table("Tensor", type=getattr(schema.TensorType, dtype.upper()))
        made.name = f"t{len(self.table.tensors)}"
        made.shape = [int(n[0]) if fixed(n) or not self.model.placeholders else 1 for n in shape]
        made.shapeSignature = [int(n[0]) if fixed(n) else -1 for n in shape]
        if scale:
            scales = numpy.ravel(scale[0]).tolist()
            made.quantization = table(
                "QuantizationParameters", scale=scales, quantizedDimension=axis
            )
            made.quantization.zeroPoint = [scale[1] + 128 * (dtype == "uint8")] * len(scales)
        self.table.tensors.append(made)
        return Tensor(len(self.table.tensors) - 1, shape, dtype, scale)

    def input(self, shape, dtype=None, values=None):
        """`values` has one array for each size. Without it, the input is noise."""
        made = self.tensor(shape, dtype)
        self.table.inputs.append(made.index)
        self.feeds.append((made, values))
        self.live += [made] * (made.dtype == self.dtype)
        return made

    def constant(self, values, scale=None, axis=0):
        made = self.tensor(values.shape, values.dtype.name, scale, axis)
        self.table.tensors[made.index].buffer = self.model.buffer(values.tobytes())
        return made

    def noise(self, shape, size=1.0):
        if self.quantized:
            return numpy.asarray(
                self.model.numbers.randint(-100 * self.fine, 100 * self.fine, shape) + self.middle,
                self.dtype,
            )
        return numpy.asarray(self.model.numbers.uniform(-size, size, shape), "float32")

    def operand(self, *shape, size=1.0, values=None):
        values = self.noise(shape, size) if values is None else values
        if self.model.kind != "float16":
            return self.constant(values)
        return self("DEQUANTIZE", [self.constant(values.astype("float16"))], shape, keep=False)

    def sparse(self, values):
        values = values * (abs(values) > 0.7 * abs(values).max())
        rows, made = values.reshape(-1, values.shape[-1]), self.tensor(values.shape)

        def vector(numbers):
            return table("Int32Vector", values=[int(n) for n in numbers])

        axes = [table("DimensionMetadata", denseSize=n) for n in values.shape[:-1]]
        last = table("DimensionMetadata", format=1, arraySegmentsType=1, arrayIndicesType=1)
        last.arraySegments = vector([0, *(rows != 0).sum(1).cumsum()])
        last.arrayIndices = vector(rows.nonzero()[1])
        stored = self.table.tensors[made.index]
        stored.buffer = self.model.buffer(rows[rows != 0].tobytes())
        stored.sparsity = table("SparsityParameters", dimMetadata=[*axes, last])
        stored.sparsity.traversalOrder = list(range(values.ndim))
        return self("DENSIFY", [made], values.shape, keep=False)

    def integers(self, shape, size, bits, axis=None, block=0, zero_point=0):
        """Quantised constants, with scales along an axis, by block, or one for all."""
        most = 2 ** (bits - 1) - 1
        count = numpy.prod(shape) // block if block else 1 if axis is None else shape[axis]
        scales = self.model.numbers.uniform(0.5, 1.5, count) * size / most
        values = self.model.numbers.randint(-most - (bits < 8), most + 1, shape)
        if self.chance(0.1):
            scales[:] = scales[0]
        if bits == 8:
            values = (values + self.middle).astype("uint8" if self.middle else "int8")
            return self.constant(values, (scales, zero_point), axis or 0)
        made = self.tensor(shape, f"int{bits}", (scales, zero_point), axis or 0)
        stored = self.table.tensors[made.index]
        ones = values.reshape(-1, 1) >> numpy.arange(bits) & 1
        stored.buffer = self.model.buffer(numpy.packbits(ones, bitorder="little").tobytes())
        if block:
            # The quantiser rounds them to bfloat16, and stores them as float16.
            scales = (scales.astype("float32").view("uint32") & 0xFFFF0000).view("float32")
            halves = self.constant(scales.astype("float16").reshape(shape[0], -1))
            blocks = table("BlockwiseQuantization", scales=halves.index, blockSize=block)
            blocks.zeroPoints = -1
            stored.quantization = table("QuantizationParameters", detailsType=2, details=blocks)
        return made

    def weights(self, x, shape, axis=0, optional=False, bits=8):
        """A layer's weights and biases. Its kernels take weights of as few as `bits`."""
        kind, channels = self.model.kind, shape[axis]
        size = (3 * channels / numpy.prod(shape)) ** 0.5
        bits = max(bits, self.pick(WEIGHT_BITS.get(kind, [8])))
        along = axis if not self.middle and (len(shape) == 4 or self.chance(0.5)) else None
        if kind == "weight-only":
            stored = self.integers(shape, size, bits, along, zero_point=self.pick([0, 3]))
            weights = self("DEQUANTIZE", [stored], shape, keep=False)
        elif self.quantized or (kind in WEIGHT_BITS and self.chance(0.8)):
            blocks = kind == "4-bit" and len(shape) == 2 and shape[1] % 32 == 0 and bits == 4
            zero_point = self.pick([0, -9]) if self.middle else 0
            block = 32 * (blocks and self.chance(0.6))
            weights = self.integers(shape, size, bits, along, block, zero_point)
        elif kind == "sparse":
            weights = self.sparse(self.noise(shape, size))
        else:
            weights = self.operand(*shape, size=size)
        if optional and self.chance(0.3):
            return [weights, None]
        if not self.quantized:
            return [weights, self.operand(channels)]
        wide = "int64" if self.dtype == "int16" else "int32"
        values = (self.noise(channels).astype(wide) - self.middle) * 8 // 2 ** (8 - bits)
        return [weights, self.constant(values, (weights.scale[0] * x.scale[0], 0))]

    def __call__(self, name, inputs, *shapes, dtype=None, scale=None, keep=True, **options):
        """Inputs that are not tensors become int32 constants. Options go by their table's name."""
        node = table("Operator", opcodeIndex=self.model.code(name), inputs=[])
        for one in inputs:
            if one is not None and not isinstance(one, Tensor):
                one = self.constant(numpy.array(one, "int32"))
            node.inputs.append(-1 if one is None else one.index)
        dtypes = dtype if isinstance(dtype, list) else [dtype] * len(shapes)
        outputs = [
            self.tensor(shape, one, scale) for shape, one in zip(shapes, dtypes, strict=False)
        ]
        node.outputs = [one.index for one in outputs]
        for kind, fields in options.items():
            if hasattr(schema.BuiltinOptions2, f"{kind}Options"):
                node.builtinOptions2Type = getattr(schema.BuiltinOptions2, f"{kind}Options")
                node.builtinOptions2 = table(f"{kind}Options", **fields)
                continue
            node.builtinOptionsType = getattr(schema.BuiltinOptions, f"{kind}Options")
            node.builtinOptions = table(f"{kind}Options", **fields)
        self.table.operators.append(node)
        self.live += [one for one in outputs if keep and one.dtype == self.dtype]
        return outputs[0] if len(outputs) == 1 else outputs

    def move(self, name, x, inputs, *shapes, **options):
        return self(name, inputs, *shapes, scale=x.scale, **options)

    def size(self, x, axis):
        """An axis's length: a number if it is fixed, and otherwise a scalar tensor."""
        if fixed(x.shape[axis]):
            return int(x.shape[axis][0])
        inputs = [self.shape_of(x), [axis], [axis + 1], [1]]
        return self("STRIDED_SLICE", inputs, (), dtype="int32", StridedSlice={"shrinkAxisMask": 1})

    def shape_of(self, x):
        return self(
            "SHAPE", [x], [x.rank], dtype="int32", Shape={"outType": schema.TensorType.INT32}
        )

    def arithmetic(self, name, a, b):
        if isinstance(a, int) and isinstance(b, int):
            return {"MUL": a * b, "ADD": a + b, "SUB": a - b, "FLOOR_DIV": a // (b or 1)}[name]
        options = {name.title().replace("_", ""): {}}
        return self(name, [a, b], (), dtype="int32", **options)

    def vector(self, sizes):
        if all(isinstance(one, int) for one in sizes):
            return list(sizes)
        return self("PACK", sizes, [len(sizes)], dtype="int32", Pack={"valuesCount": len(sizes)})

    def activation(self):
        return {"fusedActivationFunction": self.pick([0, 0, 0, 0, 1, 2, 3])}

    def finish(self, outputs):
        self.table.outputs = [one.index for one in outputs]

    def sign(self):
        def names(letter, indices):
            return [
                table("TensorMap", name=f"{letter}{at}", tensorIndex=index)
                for at, index in enumerate(indices)
            ]

        signature = table("SignatureDef", signatureKey=f"s{self.index}", subgraphIndex=self.index)
        signature.inputs, signature.outputs = (
            names("i", self.table.inputs),
            names("o", self.table.outputs),
        )
        self.model.table.signatureDefs.append(signature)

    def shuffle(self):
        """Renumbers the tensors. XNNPACK fuses in that order."""
        order = self.random.sample(range(len(self.table.tensors)), len(self.table.tensors))
        new = {old: at for at, old in enumerate(order)} | {-1: -1}
        self.table.tensors = [self.table.tensors[old] for old in order]
        for one in self.table.tensors:
            if one.quantization and one.quantization.details:
                one.quantization.details.scales = new[one.quantization.details.scales]
        for one in (self.table, *self.table.operators):
            one.inputs, one.outputs = [new[i] for i in one.inputs], [new[i] for i in one.outputs]
