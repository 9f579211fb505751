"""Runs with ai-edge-litert: writes models node by node, far faster than a converter does."""

import flatbuffers
import numpy
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

SAME, VALID = 0, 1
RELU, RELU6 = 1, 3
# Of int8 activations and weights.
SCALE, WEIGHT_SCALE = 1 / 32, 1 / 256
# Lite fixes the scale and zero point of these operators' int8 outputs.
FIXED_RANGES = {"LOGISTIC": (1 / 256, -128), "SOFTMAX": (1 / 256, -128), "TANH": (1 / 128, 0)}


class Graph:
    """Tensors are numbers. The first one, `x`, is the input."""

    def __init__(self, shape, dtype="float32", seed=0):
        self.dtype, self.random = dtype, numpy.random.RandomState(seed)
        self.body, self.model = schema.SubGraphT(), schema.ModelT()
        self.body.tensors, self.body.operators, self.body.inputs = [], [], [0]
        self.model.version, self.model.subgraphs = 3, [self.body]
        self.model.buffers, self.model.operatorCodes = [schema.BufferT()], []
        self.x = self.tensor(shape, dtype)

    def tensor(self, shape, dtype, scale=SCALE, zero=0):
        tensor = schema.TensorT()
        tensor.shape, tensor.type = list(shape), getattr(schema.TensorType, dtype.upper())
        if scale and dtype != "float32":
            tensor.quantization = schema.QuantizationParametersT()
            tensor.quantization.scale, tensor.quantization.zeroPoint = [scale], [zero]
        self.body.tensors.append(tensor)
        return len(self.body.tensors) - 1

    def shape(self, tensor):
        return self.body.tensors[tensor].shape

    def constant(self, values, scale=None):
        index = self.tensor(values.shape, values.dtype.name, scale)
        self.body.tensors[index].buffer = len(self.model.buffers)
        self.model.buffers.append(schema.BufferT())
        self.model.buffers[-1].data = numpy.frombuffer(values.tobytes(), "uint8")
        return index

    def noise(self, shape, size=1.0):
        if self.dtype == "int8":
            return self.random.randint(-100, 100, shape).astype("int8")
        return numpy.asarray(self.random.uniform(-size, size, shape), "float32")

    def weights(self, *shape, size=1.0):
        return self.constant(self.noise(shape, size), WEIGHT_SCALE)

    def biases(self, count):
        values = self.noise(count)
        return self.constant(
            values.astype("int32") if self.dtype == "int8" else values, SCALE * WEIGHT_SCALE
        )

    def __call__(self, name, *inputs, outputs=1, dtype=None, custom=None, shape=(), **options):
        """Add a node. Inputs that are lists become constants, and options go by their table's name.

        A custom operator needs its outputs' `shape`.
        """
        code, node = schema.OperatorCodeT(), schema.OperatorT()
        if custom:
            code.customCode, node.customOptions = name, numpy.int32(custom).view("uint8")
        code.builtinCode = getattr(schema.BuiltinOperator, "CUSTOM" if custom else name)
        code.deprecatedBuiltinCode = min(code.builtinCode, 127)
        node.opcodeIndex = len(self.model.operatorCodes)
        node.inputs = [
            one if isinstance(one, int) else self.constant(numpy.array(one, "int32"))
            for one in inputs
        ]
        kind = (dtype or self.dtype, *FIXED_RANGES.get(name, ()))
        node.outputs = [self.tensor(shape, *kind) for _ in range(outputs)]
        for table, fields in options.items():
            node.builtinOptionsType = getattr(schema.BuiltinOptions, f"{table}Options")
            node.builtinOptions = getattr(schema, f"{table}OptionsT")()
            for field, value in fields.items():
                getattr(node.builtinOptions, field)  # A misspelt one would be dropped.
                setattr(node.builtinOptions, field, value)
        self.model.operatorCodes.append(code)
        self.body.operators.append(node)
        if not custom:
            self._find_shapes(node)
        return node.outputs[0] if outputs == 1 else node.outputs

    def _find_shapes(self, node):
        nodes, self.body.operators = self.body.operators, [node]
        interpreter = Interpreter(
            model_content=self.packed(node.outputs),
            experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
        )
        interpreter.allocate_tensors()
        for found in interpreter.get_output_details():
            self.body.tensors[found["index"]].shape = found["shape"].tolist()
        self.body.operators = nodes

    def convolution(self, x, channels, window, stride=(1, 1), padding=SAME, activation=0):
        """With no `channels`, a depthwise one."""
        depth = self.shape(x)[3]
        options = {"strideH": stride[0], "strideW": stride[1], "padding": padding}
        options["fusedActivationFunction"] = activation
        size = 2 / (window[0] * window[1] * (depth if channels else 1)) ** 0.5
        weights = self.weights(channels or 1, *window, depth, size=size)
        inputs = (x, weights, self.biases(channels or depth))
        if channels:
            return self("CONV_2D", *inputs, Conv2D=options)
        return self("DEPTHWISE_CONV_2D", *inputs, DepthwiseConv2D=options | {"depthMultiplier": 1})

    def pool(self, name, x, window, stride, padding=SAME):
        options = {"strideH": stride[0], "strideW": stride[1], "padding": padding}
        return self(name, x, Pool2D=options | {"filterHeight": window[0], "filterWidth": window[1]})

    def packed(self, outputs):
        self.body.outputs = numpy.ravel(outputs).tolist()
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), b"TFL3")
        return bytes(builder.Output())
