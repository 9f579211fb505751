"""Two small Lite models, float and int8, with answers worked out here and not by the wheel."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from tfbuild.verify.model_writer import Graph, Node, Tensor, model_bytes

_SIDE, _COLOURS, _FILTERS, _CLASSES = 8, 3, 16, 10
_INNER = _SIDE - 2
_HIDDEN = _INNER * _INNER * _FILTERS
# What one int8 step is worth in the input, the weights, the hidden layer and the output.
_INPUT, _WEIGHT, _MIDDLE, _OUTPUT = 1 / 128, 1 / 512, 1 / 64, 1 / 48

# Numbers from Lite's schema.
_VALID, _RELU = 1, 1


@dataclass(frozen=True)
class _Tensor:
    shape: Sequence[int]
    scale: float
    steps: Sequence[int] = ()
    integer_type: str = "int8"


def write_samples(folder: Path) -> list[dict[str, Any]]:
    """Each is a 3x3 convolution, ReLU and a dense layer."""
    numbers = random.Random(0)

    def draw(count: int) -> list[int]:
        return [numbers.randint(-127, 127) for _ in range(count)]

    picture = draw(_SIDE * _SIDE * _COLOURS)
    tensors = [
        _Tensor((1, _SIDE, _SIDE, _COLOURS), _INPUT),
        _Tensor((_FILTERS, 3, 3, _COLOURS), _WEIGHT, draw(_FILTERS * 9 * _COLOURS)),
        _Tensor((_FILTERS,), _INPUT * _WEIGHT, draw(_FILTERS), "int32"),
        _Tensor((1, _INNER, _INNER, _FILTERS), _MIDDLE),
        _Tensor((_CLASSES, _HIDDEN), _WEIGHT, draw(_CLASSES * _HIDDEN)),
        _Tensor((_CLASSES,), _MIDDLE * _WEIGHT, draw(_CLASSES), "int32"),
        _Tensor((1, _CLASSES), _OUTPUT),
    ]
    hidden = _convolve(picture, tensors[1].steps, tensors[2].steps)
    samples = []
    for name, quantised in (("float", False), ("int8", True)):
        (folder / f"{name}.tflite").write_bytes(_model(tensors, quantised))
        middle = [min(round(value), 127) for value in hidden] if quantised else hidden
        logits = _dense(middle, tensors[4].steps, tensors[5].steps)
        samples.append(
            {
                "name": name,
                "file": f"{name}.tflite",
                "input": picture if quantised else [step * _INPUT for step in picture],
                "output": logits if quantised else [step * _OUTPUT for step in logits],
                "tolerance": 1.5 if quantised else 1e-4,
            }
        )
    return samples


def _convolve(picture: Sequence[int], weights: Sequence[int], bias: Sequence[int]) -> list[float]:
    window = list(product(range(3), range(3), range(_COLOURS)))
    sums = (
        bias[out]
        + sum(
            picture[((y + dy) * _SIDE + x + dx) * _COLOURS + colour] * weights[index]
            for index, (dy, dx, colour) in enumerate(window, out * len(window))
        )
        for y, x, out in product(range(_INNER), range(_INNER), range(_FILTERS))
    )
    return [max(total, 0) * _INPUT * _WEIGHT / _MIDDLE for total in sums]


def _dense(hidden: Sequence[float], weights: Sequence[int], bias: Sequence[int]) -> list[float]:
    return [
        (bias[out] + sum(value * weights[i] for i, value in enumerate(hidden, out * _HIDDEN)))
        * (_MIDDLE * _WEIGHT / _OUTPUT)
        for out in range(_CLASSES)
    ]


def _model(tensors: list[_Tensor], quantised: bool) -> bytes:
    def typed(tensor: _Tensor) -> Tensor:
        if quantised:
            return Tensor(tensor.shape, tensor.integer_type, tensor.steps, [tensor.scale])
        return Tensor(tensor.shape, values=[step * tensor.scale for step in tensor.steps])

    picture, filters, offsets, hidden, weights, bias, logits = map(typed, tensors)
    options = [("Int8", _VALID), ("Int32", 1), ("Int32", 1), ("Int8", _RELU)]
    nodes = [
        Node("CONV_2D", [picture, filters, offsets], [hidden], options),
        Node("FULLY_CONNECTED", [hidden, weights, bias], [logits]),
    ]
    return model_bytes([Graph([picture], [logits], nodes)])
