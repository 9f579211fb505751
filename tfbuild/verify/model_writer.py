"""Write a .tflite file, without TensorFlow."""

from array import array
from collections.abc import Sequence
from dataclasses import dataclass

import flatbuffers

from tfbuild.inspection.model_files import schema

Scalar = tuple[str, float]  # FlatBuffers' name for its type, and its value.

_ARRAY_CODES = {"float32": "f", "int32": "i", "int8": "b"}
# The number of each operator's table of options, in Lite's schema.
_OPTIONS = {
    "ADD": 11,
    "AVERAGE_POOL_2D": 5,
    "BATCH_MATMUL": 101,
    "CONV_2D": 1,
    "DEPTHWISE_CONV_2D": 2,
    "FULLY_CONNECTED": 8,
    "LESS": 41,
    "LOGISTIC": 0,
    "MAX_POOL_2D": 5,
    "SOFTMAX": 9,
    "WHILE": 93,
}


@dataclass(frozen=True, eq=False)
class Tensor:
    shape: Sequence[int]  # -1 is an open size.
    type: str = "float32"
    values: Sequence[float] = ()  # Only a constant has them.
    scales: Sequence[float] = ()  # One, or one for each place along `axis`.
    zero_point: int = 0
    axis: int = 0


@dataclass(frozen=True)
class Node:
    operator: str
    inputs: Sequence[Tensor]
    outputs: Sequence[Tensor]
    options: Sequence[Scalar] = ()  # In the schema's order.
    version: int = 1


@dataclass(frozen=True)
class Graph:
    inputs: Sequence[Tensor]
    outputs: Sequence[Tensor]
    nodes: Sequence[Node]

    @property
    def tensors(self) -> list[Tensor]:
        used = (tensor for node in self.nodes for tensor in (*node.inputs, *node.outputs))
        return list(dict.fromkeys((*self.inputs, *used)))


def model_bytes(graphs: Sequence[Graph], signature: bool = False) -> bytes:
    """The signature is the first graph's. It names input0, input1, output0 and so on."""
    writer = _Writer()
    parts = [writer.graph(graph) for graph in graphs]
    codes = [writer.code(operator, version) for operator, version in writer.codes]
    model = writer.table(
        ("Uint32", 3),
        writer.tables(codes),
        writer.tables(parts),
        None,
        writer.tables(writer.buffers),
        None,
        None,
        writer.tables([writer.signature(graphs[0])]) if signature else None,
    )
    writer.builder.Finish(model, b"TFL3")
    return bytes(writer.builder.Output())


class _Writer:
    """Each method writes one object, and returns its offset."""

    def __init__(self) -> None:
        self.builder = flatbuffers.Builder()
        self.buffers = [self.table()]
        self.codes: dict[tuple[str, int], int] = {}

    def table(self, *fields: Scalar | int | None) -> int:
        """In the schema's order: a scalar, the offset of an object, or None."""
        self.builder.StartObject(len(fields))
        for slot, field in enumerate(fields):
            if isinstance(field, tuple):
                getattr(self.builder, f"Prepend{field[0]}Slot")(slot, field[1], None)
            elif field is not None:
                self.builder.PrependUOffsetTRelativeSlot(slot, field, 0)
        return int(self.builder.EndObject())

    def vector(self, kind: str, values: Sequence[float]) -> int:
        self.builder.StartVector({"Int64": 8, "Uint8": 1}.get(kind, 4), len(values), 16)
        for value in reversed(values):
            getattr(self.builder, f"Prepend{kind}")(value)
        return int(self.builder.EndVector())

    def tables(self, offsets: Sequence[int]) -> int:
        return self.vector("UOffsetTRelative", offsets)

    def code(self, operator: str, version: int) -> int:
        number = schema().builtins.index(operator)
        return self.table(("Int8", number), None, ("Int32", version), ("Int32", number))

    def tensor(self, tensor: Tensor, name: str) -> int:
        if tensor.values:
            data = array(_ARRAY_CODES[tensor.type], tensor.values).tobytes()
            self.buffers.append(self.table(self.vector("Uint8", data)))
        return self.table(
            self.vector("Int32", [abs(size) for size in tensor.shape]),
            ("Int8", schema().types.index(tensor.type)),
            ("Uint32", len(self.buffers) - 1 if tensor.values else 0),
            self.builder.CreateString(name),
            self.scaling(tensor) if tensor.scales else None,
            None,
            None,
            self.vector("Int32", tensor.shape) if -1 in tensor.shape else None,
        )

    def scaling(self, tensor: Tensor) -> int:
        scales = self.vector("Float32", tensor.scales)
        zero_points = self.vector("Int64", [tensor.zero_point] * len(tensor.scales))
        return self.table(None, None, scales, zero_points, None, None, ("Int32", tensor.axis))

    def graph(self, graph: Graph) -> int:
        known = graph.tensors

        def places(tensors: Sequence[Tensor]) -> int:
            return self.vector("Int32", [known.index(tensor) for tensor in tensors])

        tensors = [self.tensor(tensor, f"tensor{place}") for place, tensor in enumerate(known)]
        nodes = [
            self.table(
                ("Uint32", self.codes.setdefault((node.operator, node.version), len(self.codes))),
                places(node.inputs),
                places(node.outputs),
                ("Uint8", _OPTIONS[node.operator]),
                self.table(*node.options) if _OPTIONS[node.operator] else None,
            )
            for node in graph.nodes
        ]
        return self.table(
            self.tables(tensors), places(graph.inputs), places(graph.outputs), self.tables(nodes)
        )

    def signature(self, graph: Graph) -> int:
        def names(stem: str, tensors: Sequence[Tensor]) -> int:
            aliases = [
                self.table(self.builder.CreateString(f"{stem}{place}"), ("Uint32", index))
                for place, index in enumerate(map(graph.tensors.index, tensors))
            ]
            return self.tables(aliases)

        key = self.builder.CreateString("serving_default")
        return self.table(names("input", graph.inputs), names("output", graph.outputs), key)
