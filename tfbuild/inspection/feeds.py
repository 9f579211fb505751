"""Match --shape and --input to the inputs of the user's models."""

import math
import re
from collections.abc import Sequence
from pathlib import Path

import msgspec

from tfbuild.base.errors import InputError
from tfbuild.inspection.arrays import Array, arrays_in
from tfbuild.inspection.model_files import ModelInput, inputs_of

MOST_VALUES = 1 << 28
_SHAPE_EXAMPLE = "Write it like --shape input=1,1280, with each size 1 or more."
_RANGES: dict[str, tuple[float, float]] = {
    **{f"int{bits}": (-(1 << bits - 1), (1 << bits - 1) - 1) for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": (0, (1 << bits) - 1) for bits in (8, 16, 32, 64)},
    "bool": (0, 1),
    "float16": (-65504, 65504),
    "float32": (-3.4028235e38, 3.4028235e38),
}


class Given(msgspec.Struct, frozen=True):
    """What to feed one input: made-up values of this shape, or else the array of that name."""

    shape: tuple[int, ...]
    array: str = ""


class Feed(msgspec.Struct, frozen=True):
    """For one model, as scripts/smoke/feeding.py reads it."""

    inputs: dict[int, Given] = {}  # By their places among the model's inputs.
    file: str = ""


def feeds_for(models: Sequence[Path], shapes: Sequence[str], file: Path | None) -> dict[Path, Feed]:
    """Each name goes to every model that has such an input. One that fits none is refused."""
    arrays = {array.name: array for array in (arrays_in(file) if file else ())}
    named = [
        *map(_shape, shapes),
        *((name, Given(one.shape, name)) for name, one in arrays.items()),
    ]
    if not named:
        return {}
    if not (slots := {model: inputs_of(model) for model in models if not model.is_dir()}):
        raise InputError("--shape and --input are for a .tflite model.", "Give one with --model.")
    chosen: dict[Path, dict[int, Given]] = {model: {} for model in slots}
    for name, given in named:
        matches = [
            (model, place)
            for model, inputs in slots.items()
            for place, slot in enumerate(inputs)
            if _is_called(name, slot, place, len(inputs))
        ]
        if not matches:
            known = (f"{slot.names[0]} ({slot})" for inputs in slots.values() for slot in inputs)
            raise InputError(
                f"No model has an input called {name!r}." if name else "Name the input to resize.",
                f"The inputs are: {', '.join(dict.fromkeys(known))}.",
            )
        for model, place in matches:
            _check(given, slots[model][place], model, is_repeat=place in chosen[model])
            if given.array:
                _check_values(arrays[given.array], slots[model][place], model)
            chosen[model][place] = given
    path = str(file.absolute()) if file else ""
    return {model: Feed(inputs, path) for model, inputs in chosen.items()}


def _is_called(name: str, slot: ModelInput, place: int, count: int) -> bool:
    """numpy.savez calls unnamed arrays arr_0 and so on. A model's only input needs no name."""
    return name in (*slot.names, str(place), f"arr_{place}") or (not name and count == 1)


def _check(given: Given, slot: ModelInput, model: Path, is_repeat: bool) -> None:
    what = f"The input {slot.names[0]!r} of {model.name}"
    if is_repeat:
        raise InputError(f"{what} is given twice.", "Give it one --shape, or one array.")
    if slot.shape and len(given.shape) != len(slot.shape):
        raise InputError(
            f"{what} has the shape {slot}, and is given {len(given.shape)} sizes.",
            f"Give it {len(slot.shape)}. A ? stands for any size.",
        )
    if math.prod(given.shape) > MOST_VALUES:
        raise InputError(f"{what} is given over {MOST_VALUES:,} values.", "Use a smaller shape.")


def _check_values(array: Array, slot: ModelInput, model: Path) -> None:
    what = f"The input {slot.names[0]!r} of {model.name}"
    if (array.kind in "SU") != (slot.type == "string"):
        held = "texts" if array.kind in "SU" else "numbers"
        raise InputError(f"{what} takes {slot.type}, and its array holds {held}.", "Convert it.")
    if array.kind == "f" and ("int" in slot.type or slot.type == "bool"):
        raise InputError(
            f"{what} takes integers, and its array holds floats.",
            "Quantise the array with the input's scale and zero point, or convert it with astype.",
        )
    if array.type == slot.type or slot.type not in _RANGES:
        return array.check_whole()
    (least, most), (low, high) = array.extremes(), _RANGES[slot.type]
    if least < low or most > high:
        beyond = least if least < low else most
        raise InputError(
            f"{what} takes {slot.type}, and its array holds {beyond:g}.",
            f"Scale or quantise it to lie from {low:g} to {high:g}.",
        )


def _shape(text: str) -> tuple[str, Given]:
    name, _, sizes = text.rpartition("=")
    words = re.split(r"\s*[,x×]\s*|\s+", sizes.strip(" []()").rstrip(", "))
    if not all(re.fullmatch(r"0*[1-9][0-9]{0,9}", word) for word in words):
        raise InputError(f"{text!r} is not a shape.", _SHAPE_EXAMPLE)
    return name.strip(), Given(tuple(map(int, words)))
