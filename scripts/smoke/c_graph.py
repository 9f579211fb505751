"""Just enough of TensorFlow's C API, through ctypes, to build a graph and run it."""

import ctypes
from ctypes import byref, c_char_p, c_int, c_int64, c_size_t, c_ubyte, c_void_p


class DataType(int):
    pass


FLOAT, INT32, UINT8, STRING = map(DataType, (1, 3, 4, 7))
_TYPES = {"float32": FLOAT, "int32": INT32, "uint8": UINT8}
_STRING_BYTES = 24  # Of a TF_TString, with 32 bits too.


class _Output(ctypes.Structure):
    _fields_ = (("operation", c_void_p), ("index", c_int))


class _Buffer(ctypes.Structure):
    _fields_ = (("data", c_void_p), ("length", c_size_t), ("free", c_void_p))


def _int64s(numbers):
    return (c_int64 * len(numbers))(*numbers), len(numbers)


class Graph:
    """An operator is known by its address, and stands for its first output. Nothing is freed."""

    def __init__(self, library):
        self._library, self._count = library, 0
        self._status, self._graph = self._call("NewStatus"), self._call("NewGraph")

    def add(self, kind, *inputs, **attributes):
        self._count += 1
        name = f"{kind}{self._count}".encode()
        draft = self._call("NewOperation", self._graph, kind.encode(), name)
        for operation in inputs:
            self._call("AddInput", draft, _Output(operation, 0))
        for key, value in attributes.items():
            self._set(draft, key.encode(), value)
        return self._checked("FinishOperation", draft).value

    def constant(self, array):
        return self.add("Const", dtype=_TYPES[array.dtype.name], value=self._tensor(array))

    def constant_text(self, text):
        tensor = self._call("AllocateTensor", STRING, None, 0, c_size_t(_STRING_BYTES))
        self._call("StringInit", self._call("TensorData", tensor))
        self._call(
            "StringCopy", self._call("TensorData", tensor), text.encode(), c_size_t(len(text))
        )
        return self.add("Const", dtype=STRING, value=tensor)

    def run(self, operation, feeds, fetch=True):
        """Returns the bytes of its output, if it is fetched."""
        session = self._checked("NewSession", self._graph, self._call("NewSessionOptions"))
        places = (_Output * len(feeds))(*(_Output(place, 0) for place in feeds))
        values = (c_void_p * len(feeds))(*map(self._tensor, feeds.values()))
        result = c_void_p()
        fetches = byref(_Output(operation, 0)), byref(result), int(fetch)
        targets = byref(c_void_p(operation)), 1
        self._checked(
            "SessionRun", session, None, places, values, len(feeds), *fetches, *targets, None
        )
        if not fetch:
            return None
        return ctypes.string_at(
            self._call("TensorData", result), self._library.TF_TensorByteSize(result)
        )

    def serialised(self):
        buffer = _Buffer()
        self._checked("GraphToGraphDef", self._graph, byref(buffer))
        return ctypes.string_at(buffer.data, buffer.length)

    def _set(self, draft, key, value):
        if isinstance(value, c_void_p):
            self._checked("SetAttrTensor", draft, key, value)
        elif isinstance(value, bytes):
            self._call("SetAttrString", draft, key, value, c_size_t(len(value)))
        elif isinstance(value, (tuple, list)):
            kind = "Shape" if isinstance(value, tuple) else "IntList"
            self._call("SetAttr" + kind, draft, key, *_int64s(value))
        else:
            kinds = {DataType: ("Type", c_int), bool: ("Bool", c_ubyte), int: ("Int", c_int64)}
            kind, wrap = kinds[type(value)]
            self._call("SetAttr" + kind, draft, key, wrap(value))

    def _tensor(self, array):
        kind, size = _TYPES[array.dtype.name], c_size_t(array.nbytes)
        tensor = self._call("AllocateTensor", kind, *_int64s(array.shape), size)
        ctypes.memmove(self._call("TensorData", tensor), array.tobytes(), array.nbytes)
        return tensor

    def _call(self, name, *arguments):
        function = getattr(self._library, "TF_" + name)
        function.restype = c_void_p
        return c_void_p(function(*arguments))

    def _checked(self, name, *arguments):
        result = self._call(name, *arguments, self._status)
        if self._library.TF_GetCode(self._status):
            message = ctypes.cast(self._call("Message", self._status), c_char_p).value
            raise RuntimeError(f"TF_{name} failed: {message.decode(errors='replace')}")
        return result
