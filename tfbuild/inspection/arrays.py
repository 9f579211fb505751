"""Read a .npz file of the user's, since tfbuild itself has no NumPy."""

import ast
import math
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tfbuild.base.errors import InputError

EXAMPLE = 'Make it with numpy.savez("inputs.npz", NAME=array), for each input by its name.'
_HEADER = re.compile(rb"(?s)\A\x93NUMPY.{4}.*?(\{'descr': '(.)([biufSU])(\d+)'[^}]*\}) *\n")
_CODES = {"i1": "b", "u1": "B", "i2": "h", "u2": "H", "i4": "i", "u4": "I", "i8": "q", "u8": "Q"}
_CODES |= {"b1": "?", "f2": "e", "f4": "f", "f8": "d"}
_KINDS = {"i": "int", "u": "uint", "f": "float"}
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, SyntaxError, LookupError)


@dataclass(frozen=True)
class Array:
    file: Path
    name: str
    shape: tuple[int, ...]
    kind: str  # NumPy's letter.
    item_size: int
    start: int
    order: str  # Of its bytes: < or >.

    @property
    def type(self) -> str:
        """In a model's words, for numbers."""
        return f"{_KINDS.get(self.kind, '')}{8 * self.item_size}"

    def check_whole(self) -> None:
        for _ in self._chunks():
            pass

    def extremes(self) -> tuple[float, float]:
        """The least and the greatest of its finite numbers, and of zero."""
        least = most = 0.0
        code = _CODES[f"{self.kind}{self.item_size}"]
        for chunk in self._chunks():
            numbers = struct.unpack_from(f"{self.order}{len(chunk) // self.item_size}{code}", chunk)
            finite = [*filter(math.isfinite, numbers), least, most]
            least, most = min(finite), max(finite)
        return least, most

    def _chunks(self) -> Iterator[bytes]:
        """Reading them all checks the file's own checksum."""
        try:
            with zipfile.ZipFile(self.file) as archive, archive.open(f"{self.name}.npy") as opened:
                opened.read(self.start)
                yield from iter(lambda: opened.read(1 << 20), b"")
        except _DAMAGE:
            raise InputError(f"{self.file} is damaged.", EXAMPLE) from None


def arrays_in(file: Path) -> list[Array]:
    if file.exists() and not file.is_file():  # A pipe could be read only once.
        raise InputError(f"{file} is not a file.", EXAMPLE)
    try:
        with zipfile.ZipFile(file) as archive:
            arrays = [_array(file, archive, member) for member in archive.infolist()]
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}.", EXAMPLE) from None
    except (*_DAMAGE, ValueError):
        cause = f"{file} is not a .npz file of numbers or texts, or is damaged."
        raise InputError(cause, EXAMPLE) from None
    if not arrays:
        raise InputError(f"{file} holds no array.", EXAMPLE)
    return arrays


def _array(file: Path, archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Array:
    with archive.open(member) as opened:
        header = _HEADER.match(opened.read(4096))
    if not header:
        raise ValueError(member.filename)
    shape = tuple(map(int, ast.literal_eval(header[1].decode())["shape"]))
    kind, item_size = header[3].decode(), int(header[4]) * (4 if header[3] == b"U" else 1)
    if member.file_size < header.end() + math.prod(shape) * item_size:
        raise ValueError(member.filename)
    if kind not in "SU" and f"{kind}{item_size}" not in _CODES:  # Such as a long double.
        raise ValueError(member.filename)
    order = ">" if header[2] == b">" else "<"
    name = member.filename.removesuffix(".npy")
    return Array(file, name, shape, kind, item_size, header.end(), order)
