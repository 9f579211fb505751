"""The user's .tflite files."""

import mmap
import struct
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TypeVar

from flatbuffers.number_types import Int8Flags, Int32Flags, Uint32Flags
from flatbuffers.table import Table
from msgspec import Struct

from tfbuild.base import assets
from tfbuild.base.errors import InputError

# Field numbers and types from Lite's schema.
_CODES, _SUBGRAPHS, _BUFFERS, _SIGNATURES = 1, 2, 4, 7
_TENSORS, _INPUTS, _OPERATORS = 0, 1, 3
_SMALL_BUILTIN, _CUSTOM_NAME, _VERSION, _BUILTIN = 0, 1, 2, 3
_CODE, _READS, _WRITES, _CUSTOM_OPTIONS, _DATA = 0, 1, 2, 5, 0
_SHAPE, _TYPE, _BUFFER, _NAME, _OPEN_SHAPE = 0, 1, 2, 3, 7
_SIGNATURE_INPUTS, _SIGNATURE_SUBGRAPH = 0, 4
_ALIAS, _ALIASED_TENSOR = 0, 1
_MOST_ITEMS = 10_000  # Of the lists that are read whole. A damaged file may claim billions.
_MOST_PARTS = 200_000  # A model's operators, or its buffers.
_MOST_BYTES = 2 << 30  # A FlatBuffer's.

Found = TypeVar("Found")


class Schema(Struct, frozen=True):
    """data/lite_operators.toml, which explains the keys."""

    types: list[str]
    builtins: list[str]
    versions: dict[str, list[int]]


def schema() -> Schema:
    return assets.table("lite_operators", Schema)


class Operator(Struct, frozen=True, order=True):
    name: str
    version: int
    is_custom: bool
    types: tuple[str, ...]  # Of the tensors that it reads and writes, anywhere in the model.


class _PastLimitError(Exception):
    """Holds the limit."""


@dataclass(frozen=True)
class ModelInput:
    names: tuple[str, ...]  # The tensor's own, and then those that signatures give it.
    shape: tuple[int, ...]  # -1 is an open size.
    type: str

    @property
    def is_in_signature(self) -> bool:
        return len(self.names) > 1

    def __str__(self) -> str:
        return ",".join("?" if size < 0 else str(size) for size in self.shape)


def check_model(model: Path, option: str) -> None:
    remedy = f"Give {option} a .tflite file; tf.lite.TFLiteConverter makes one from other formats."
    if model.exists() and not model.is_file():  # A pipe could be read only once.
        raise InputError(f"The model {model} is not a file.", remedy)
    try:
        with model.open("rb") as file:
            head = file.read(8)
    except OSError as error:
        raise InputError(f"Cannot read the model {model}: {error.strerror}.", remedy) from None
    if head[4:] != b"TFL3":
        raise InputError(f"{model} is not a TensorFlow Lite model.", remedy)


def inputs_of(model: Path) -> list[ModelInput]:
    return _read(model, "--model", _inputs)


def custom_operators(models: Iterable[Path]) -> tuple[str, ...]:
    """The names of all that the models use beyond Lite's builtins, in any subgraph."""
    names: set[str] = set()
    for model in models:
        if model.is_file() and model.stat().st_size > _MOST_BYTES:
            raise InputError(
                f"The model {model} is larger than the limit of 2 GiB.",
                "Give --flex a smaller model with the same operators.",
            )
        names |= {one.name for one in operators_of(model, "--flex") if one.is_custom}
    return tuple(sorted(names))


def operators_of(model: Path, option: str) -> list[Operator]:
    """In any subgraph. It reads enough of the file to refuse one that is damaged."""
    return _read(model, option, _operators)


def _read(model: Path, option: str, find: Callable[[Table], Found]) -> Found:
    check_model(model, option)
    with model.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as data:
        try:
            return find(Table(data, struct.unpack_from("<I", data)[0]))
        except _PastLimitError as limit:
            raise InputError(
                f"The model {model} has a list of more than {limit.args[0]:,} parts, the limit.",
                f"Give {option} a smaller model with the same operators.",
            ) from None
        except (struct.error, IndexError, TypeError):  # The last is flatbuffers' bad offset.
            raise InputError(
                f"The model {model} is damaged.", "Copy or convert it again."
            ) from None


def _operators(model: Table) -> list[Operator]:
    # A file that was cut short may still hold its list of operators.
    for place in _places(model, _BUFFERS, _MOST_PARTS):
        _bytes(_table(model, place), _DATA, 0)
    graphs = [_table(model, place) for place in _places(model, _SUBGRAPHS)]
    if not graphs:
        raise IndexError
    if sum(len(_places(graph, _OPERATORS, _MOST_PARTS)) for graph in graphs) > _MOST_PARTS:
        raise _PastLimitError(_MOST_PARTS)
    types: dict[int, set[str]] = defaultdict(set)
    for graph in graphs:
        _add_types(model, graph, types)
    codes = _places(model, _CODES)
    return sorted({_operator(_table(model, codes[index]), types[index]) for index in types})


def _add_types(model: Table, graph: Table, types: dict[int, set[str]]) -> None:
    """To those of each operator, by its place among the model's codes."""
    tensors, buffers = _places(graph, _TENSORS, 1 << 31), _places(model, _BUFFERS, _MOST_PARTS)

    @cache
    def type_of(index: int) -> str:
        tensor = _table(model, tensors[index])
        if _number(tensor, _BUFFER, Uint32Flags) >= max(1, len(buffers)):
            raise IndexError
        return _type_of(tensor)

    for operator in (_table(model, place) for place in _places(graph, _OPERATORS, _MOST_PARTS)):
        _bytes(operator, _CUSTOM_OPTIONS, 0)
        used = (*_integers(operator, _READS), *_integers(operator, _WRITES))
        types[_number(operator, _CODE, Uint32Flags)].update(type_of(i) for i in used if i >= 0)


def _operator(code: Table, types: set[str]) -> Operator:
    number = max(_number(code, _SMALL_BUILTIN, Int8Flags), _number(code, _BUILTIN, Int32Flags))
    custom = _bytes(code, _CUSTOM_NAME, 200).decode(errors="replace")
    name = custom or _named(schema().builtins, number, "OPERATOR")
    version = _number(code, _VERSION, Int32Flags) or 1
    return Operator(name, version, bool(custom), tuple(sorted(types)))


def _type_of(tensor: Table) -> str:
    return _named(schema().types, _number(tensor, _TYPE, Int8Flags), "type")


def _named(names: list[str], number: int, kind: str) -> str:
    return names[number] if 0 <= number < len(names) else f"{kind}_{number}"


def _inputs(model: Table) -> list[ModelInput]:
    graph = _table(model, _places(model, _SUBGRAPHS)[0])
    signatures = (_table(model, place) for place in _places(model, _SIGNATURES))
    aliases = [
        (_number(alias, _ALIASED_TENSOR, Int32Flags), _text(alias, _ALIAS))
        for signature in signatures
        if not _number(signature, _SIGNATURE_SUBGRAPH, Int32Flags)
        for alias in (_table(model, place) for place in _places(signature, _SIGNATURE_INPUTS))
    ]
    inputs = []
    for index in _integers(graph, _INPUTS):
        tensor = _table(model, _places(graph, _TENSORS, most=1 << 31)[index])
        names = (_text(tensor, _NAME), *(name for aliased, name in aliases if aliased == index))
        shape = _integers(tensor, _OPEN_SHAPE) or _integers(tensor, _SHAPE)
        inputs.append(ModelInput(names, shape, _type_of(tensor)))
    return inputs


def _offset(table: Table, field: int) -> int:
    """0 for a field that is left out."""
    return int(table.Offset(4 + 2 * field))


def _places(table: Table, field: int, most: int = _MOST_ITEMS) -> range:
    """Where each item of a list of 4-byte items is."""
    if not (offset := _offset(table, field)):
        return range(0)
    if table.Vector(offset) + 4 * (count := table.VectorLen(offset)) > len(table.Bytes):
        raise IndexError(count)
    if count > most:
        raise _PastLimitError(most)
    return range(table.Vector(offset), table.Vector(offset) + 4 * count, 4)


def _table(model: Table, place: int) -> Table:
    return Table(model.Bytes, model.Indirect(place))


def _integers(table: Table, field: int) -> tuple[int, ...]:
    return tuple(table.Get(Int32Flags, place) for place in _places(table, field))


def _number(table: Table, field: int, kind: type) -> int:
    offset = _offset(table, field)
    return int(table.Get(kind, table.Pos + offset)) if offset else 0


def _bytes(table: Table, field: int, most: int) -> bytes:
    """The start of a text or a buffer, all of which must lie in the file."""
    if not (offset := _offset(table, field)):
        return b""
    start, count = table.Vector(offset), table.VectorLen(offset)
    if start + count > len(table.Bytes):
        raise IndexError(count)
    return bytes(table.Bytes[start : start + min(count, most)])


def _text(table: Table, field: int) -> str:
    text = _bytes(table, field, 200).decode(errors="replace")
    return "".join(filter(str.isprintable, text))
