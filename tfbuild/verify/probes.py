"""Tiny Lite models with open sizes, on which a wheel is compared with its own plain kernels.

They use only operators and versions that stock Lite has, since anyone's wheel may get them.
scripts/smoke/plain_kernels.py runs them.
"""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tfbuild.verify.model_writer import Graph, Node, Scalar, Tensor, model_bytes

# Float outputs are about 1 in size. Kernels round to 8 bits in different ways, in each layer.
_FLOAT_TOLERANCE, _DYNAMIC_RANGE_TOLERANCE, _INT8_STEPS = 2e-4, 0.05, 4
_OPEN = -1
_SAME, _NO_ACTIVATION, _RELU6 = ("Int8", 0), ("Int8", 0), ("Int8", 3)


@dataclass(frozen=True)
class _Probe:
    name: str
    graphs: Sequence[Graph]
    # In turn, for every open size. They shrink, so that used memory is used again, and they grow.
    sizes: Sequence[int]
    tolerance: float = _FLOAT_TOLERANCE
    stock_fails_resized: bool = False


def write_probes(folder: Path) -> list[dict[str, Any]]:
    probes = [
        _Probe("attention", [_attention()], (13, 7, 18)),
        _Probe("float convolution", [_convolutions(quantised=False)], (13, 7, 18)),
        _Probe("int8 convolution", [_convolutions(quantised=True)], (13, 7, 18), _INT8_STEPS),
        _Probe(
            "dynamic-range dense", [_dynamic_range_dense()], (5, 1, 11), _DYNAMIC_RANGE_TOLERANCE
        ),
        _Probe("loop", _loop(), (3, 7, 2), stock_fails_resized=True),
    ]
    described = []
    for probe in probes:
        file = f"{probe.name.replace(' ', '-')}.tflite"
        (folder / file).write_bytes(model_bytes(probe.graphs, signature=True))
        described.append(
            {
                "name": probe.name,
                "file": file,
                "shapes": [tensor.shape for tensor in probe.graphs[0].inputs],
                "sizes": probe.sizes,
                "tolerance": probe.tolerance,
                "stock_fails_resized": probe.stock_fails_resized,
            }
        )
    return described


def _attention() -> Graph:
    """The second product packs its right side into workspace that the first has used."""
    query, value, mixed = (Tensor((1, 2, _OPEN, 16)) for _ in range(3))
    key = Tensor((1, 2, 16, _OPEN))
    scores, shares = (Tensor((1, 2, _OPEN, _OPEN)) for _ in range(2))
    nodes = [
        Node("BATCH_MATMUL", [query, key], [scores]),
        Node("SOFTMAX", [scores], [shares], [("Float32", 1.0)]),
        Node("BATCH_MATMUL", [shares, value], [mixed]),
    ]
    return Graph([query, key, value], [mixed], nodes)


def _convolutions(quantised: bool) -> Graph:
    """A separable block and two pools. No count of channels fills a vector register."""

    def picture(channels: int, scale: float, zero_point: int) -> Tensor:
        shape = (1, _OPEN, _OPEN, channels)
        return Tensor(shape, "int8", (), [scale], zero_point) if quantised else Tensor(shape)

    def layer(
        operator: str, source: Tensor, shape: Sequence[int], result: Tensor, options: list[Scalar]
    ) -> Node:
        axis = 3 if operator == "DEPTHWISE_CONV_2D" else 0
        channels = shape[axis]
        # So that each layer's sums are about as large as its inputs.
        scale = 1 / 64 / math.sqrt(math.prod(shape) / channels)
        steps, offsets = _steps(math.prod(shape)), _steps(channels)
        if not quantised:
            weights = Tensor(shape, values=[step * scale for step in steps])
            bias = Tensor([channels], values=[step / 512 for step in offsets])
            return Node(operator, [source, weights, bias], [result], options)
        scales = [scale * (1 - channel % 3 / 8) for channel in range(channels)]
        weights = Tensor(shape, "int8", steps, scales, axis=axis)
        products = [one * source.scales[0] for one in scales]
        bias = Tensor([channels], "int32", [8 * step for step in offsets], products)
        return Node(operator, [source, weights, bias], [result], options, version=3)

    def pool(operator: str, source: Tensor, result: Tensor, stride: int, window: int) -> Node:
        options = [_SAME, *_integers(stride, stride, window, window)]
        return Node(operator, [source], [result], options, version=2 if quantised else 1)

    given = picture(3, 1 / 128, 3)
    wide, filtered = (picture(13, 1 / 80, -128) for _ in range(2))
    mixed, largest, mean = (picture(19, 1 / 64, -7) for _ in range(3))
    depthwise = [_SAME, *_integers(1, 1, 1), _RELU6]
    nodes = [
        layer("CONV_2D", given, (13, 3, 3, 3), wide, [_SAME, *_integers(2, 2), _RELU6]),
        layer("DEPTHWISE_CONV_2D", wide, (1, 3, 3, 13), filtered, depthwise),
        layer("CONV_2D", filtered, (19, 1, 1, 13), mixed, [_SAME, *_integers(1, 1)]),
        pool("MAX_POOL_2D", mixed, largest, stride=1, window=2),
        pool("AVERAGE_POOL_2D", largest, mean, stride=2, window=3),
    ]
    # Pools would hide a wrong value, so their input is compared too.
    return Graph([given], [mixed, mean], nodes)


def _dynamic_range_dense() -> Graph:
    given, result = Tensor((_OPEN, 67)), Tensor((_OPEN, 37))
    weights = Tensor((37, 67), "int8", _steps(37 * 67), [1 / 512])
    bias = Tensor([37], values=[step / 512 for step in _steps(37)])
    # The last says that inputs are quantised with a zero point, as the converter has it.
    options = [_NO_ACTIVATION, ("Int8", 0), ("Bool", False), ("Bool", True)]
    node = Node("FULLY_CONNECTED", [given, weights, bias], [result], options, version=9)
    return Graph([given], [result], [node])


def _loop() -> list[Graph]:
    """Three turns of x + LOGISTIC(x), in a body that XNNPACK takes."""

    def state() -> list[Tensor]:
        return [Tensor((), "int32"), Tensor((_OPEN, 5))]

    def constant(number: int) -> Tensor:
        return Tensor((), "int32", [number])

    given, last = Tensor((_OPEN, 5)), state()
    loop = Node("WHILE", [constant(0), given], last, _integers(1, 2))
    tested, goes_on = state(), Tensor((), "bool")
    before, after, squashed = state(), state(), Tensor((_OPEN, 5))
    turn = [
        Node("ADD", [before[0], constant(1)], [after[0]]),
        Node("LOGISTIC", [before[1]], [squashed]),
        Node("ADD", [before[1], squashed], [after[1]]),
    ]
    return [
        Graph([given], [last[1]], [loop]),
        Graph(tested, [goes_on], [Node("LESS", [tested[0], constant(3)], [goes_on])]),
        Graph(before, after, turn),
    ]


def _integers(*values: int) -> list[Scalar]:
    return [("Int32", value) for value in values]


def _steps(count: int) -> list[int]:
    numbers = random.Random(count)
    return [numbers.randint(-127, 127) for _ in range(count)]
