"""The ways in which programs call a Lite model. scripts/bench/models.py has a class for each."""

from pathlib import Path
from typing import Literal

from tfbuild.base.errors import InputError
from tfbuild.inspection.feeds import Feed
from tfbuild.inspection.model_files import ModelInput, inputs_of

Call = Literal["invoke", "signature", "resize"]


def check_call(call: Call, model: Path, feed: Feed) -> None:
    """Refuse a model that cannot be called in this way."""
    if call == "invoke":
        return
    if not model.is_file():
        raise InputError(
            f"--call {call} is for .tflite files, and {model} is not one.",
            "Convert it, or leave out --call.",
        )
    inputs = inputs_of(model)
    if call == "resize":
        _check_open_sizes(model, inputs, feed)
    elif not all(slot.is_in_signature for slot in inputs):
        raise InputError(
            f"{model.name} has no signature for its main graph, and --call signature needs one.",
            "Convert it from a SavedModel or a Keras model, or leave out --call.",
        )


def _check_open_sizes(model: Path, inputs: list[ModelInput], feed: Feed) -> None:
    open_inputs = [slot for slot in inputs if -1 in slot.shape]
    if not open_inputs:
        raise InputError(
            f"{model.name} has no input with an open size, and --call resize needs one.",
            "Convert it with None for a size, or leave out --call.",
        )
    if not any(
        declared == -1 and size > 1
        for place, given in feed.inputs.items()
        for declared, size in zip(inputs[place].shape, given.shape, strict=False)
    ):
        shapes = " ".join(f"--shape {slot.names[0]}={slot}" for slot in open_inputs)
        raise InputError(
            f"--call resize needs the longest length to give {model.name}.",
            f"Give {shapes}, with a number for each ?. Those above 1 will vary.",
        )
