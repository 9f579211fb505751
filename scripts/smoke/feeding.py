"""Give a Lite model the shapes and arrays that the user chose. `bench` uses this too."""

import re

import numpy

# How Lite says that it lacks an operator, one of its versions, or a kernel for some type.
_LACKING = re.compile(
    r"unresolved|TensorFlow op|not registered|Didn't find op|builtin_code out of range"
    r"|[Uu]nsupported (data |input |output )?type"
    r"|\b[Tt]ype\b.*(not |un)(\w+ )?(supported|implemented)"
    r"|[Oo]nly \w*(float|u?int)|only supports?\b|(not|n't) support.*(type|INT\d|FLOAT\d)"
    r"|(INT\d+|FLOAT\d+|BOOL) != |[>.]type [=!]= kTfLite"
)


def prepare(interpreter, feed):
    """Resize the inputs and allocate. Returns the user's arrays, by their inputs' places."""
    slots = interpreter.get_input_details()
    for place, given in feed["inputs"].items():
        slot = slots[int(place)]
        if list(slot["shape"]) != given["shape"]:
            interpreter.resize_tensor_input(slot["index"], given["shape"])
    interpreter.allocate_tensors()
    return users_arrays(slots, feed)


def users_arrays(slots, feed):
    arrays = {}
    for place, given in feed["inputs"].items():
        if given["array"]:
            array = numpy.load(feed["file"])[given["array"]]
            if array.dtype.kind == "U":
                array = numpy.char.encode(array, "utf-8")
            arrays[int(place)] = array.astype(slots[int(place)]["dtype"])
    return arrays


def open_inputs(interpreter, feed):
    """The inputs that have an open size, and for which the user chose none."""
    return [
        slot
        for place, slot in enumerate(interpreter.get_input_details())
        if -1 in slot.get("shape_signature", ()) and str(place) not in feed["inputs"]
    ]


def shown(shape):
    return "x".join("?" if size < 0 else str(size) for size in shape)


def is_lacking(error):
    return bool(_LACKING.search(str(error)))


def blame(error, interpreter, feed):
    """Say why the inputs may be the cause of this error, or return None if they cannot be."""
    if is_lacking(error):
        return None
    if feed["inputs"]:
        return "It may not take the shapes or values that you gave."
    for slot in open_inputs(interpreter, feed):
        sizes = ",".join("SIZE" if size < 0 else str(size) for size in slot["shape_signature"])
        return "An input has an open size, for which 1 was tried. Give --shape {}={}.".format(
            slot["name"], sizes
        )
    if "(TfLiteFlexDelegate) failed to invoke" in str(error):
        return "An operator may need real data, which `verify --model` takes with --input."
    return None
