"""Read an ELF file in small, bounds-checked pieces.

pyelftools supplies the record layouts. Its section and symbol objects are not used: they load
whole tables, which in TensorFlow are tens of megabytes, and believe the counts in a damaged file.
"""

import struct
from collections.abc import Iterator
from functools import cache
from typing import IO, Any, NamedTuple

from elftools.common.exceptions import ELFError
from elftools.construct import ConstructError
from elftools.elf.constants import E_FLAGS, P_FLAGS, SH_FLAGS, VER_FLAGS
from elftools.elf.structs import ELFStructs

MAGIC = b"\x7fELF"
CHUNK = 1 << 20

# Real files have a few dozen of each record.
_MAX_RECORDS = 4096
_MAX_NAME = 256

# (machine, bits, little-endian) to the name in wheel tags.
_ARCHES = {
    ("EM_X86_64", 64, True): "x86_64",
    ("EM_386", 32, True): "i686",
    ("EM_AARCH64", 64, True): "aarch64",
    ("EM_ARM", 32, True): "armv7l",
    ("EM_PPC64", 64, True): "ppc64le",
    ("EM_PPC64", 64, False): "ppc64",
    ("EM_S390", 64, False): "s390x",
    ("EM_RISCV", 64, True): "riscv64",
    ("EM_LOONGARCH", 64, True): "loongarch64",
}
# Code for these is handed to a driver, and says nothing of the host.
_ACCELERATORS = {"EM_CUDA", "EM_AMDGPU", "EM_QDSP6", "EM_BPF"}


class CorruptElfError(Exception):
    """Its message completes the sentence "The file is corrupt: ..."."""


class Span(NamedTuple):
    """A stretch of the file."""

    offset: int
    size: int

    @property
    def end(self) -> int:
        return self.offset + self.size


class Symbol(NamedTuple):
    name: int
    address: int
    size: int
    info: int
    section: int


class Elf:
    def __init__(self, file: IO[bytes], size: int) -> None:
        self._file = file
        self.size = size
        word_size, byte_order = self.read(Span(4, 2), "its header")
        if word_size not in (1, 2) or byte_order not in (1, 2):
            raise CorruptElfError("its header names no known word size or byte order")
        self.bits = 32 * word_size
        self.little_endian = byte_order == 1
        self._layouts = _layouts(self.bits, self.little_endian)
        self._header = self._record("Elf_Ehdr", 0, "its header")
        if self._header.e_type not in ("ET_DYN", "ET_EXEC", "ET_REL", "ET_CORE"):
            raise CorruptElfError("its header names no known file type")
        self.runs_on_host = (
            self._header.e_type in ("ET_DYN", "ET_EXEC")
            and self._header.e_machine not in _ACCELERATORS
        )
        self.sections: list[Any] = []
        self._loads: list[Any] = []
        self._dynamic: list[Any] = []
        if self.runs_on_host:
            self._read_tables()

    @property
    def arch(self) -> str:
        machine = self._header.e_machine
        arch = _ARCHES.get((machine, self.bits, self.little_endian))
        if arch == "armv7l" and self._header.e_flags & E_FLAGS.EF_ARM_ABI_FLOAT_SOFT:
            return "armel"
        return arch or f"{str(machine).removeprefix('EM_').lower()}_{self.bits}bit"

    @property
    def page_size(self) -> int:
        """The largest that it loads with."""
        return min((int(load.p_align) for load in self._loads), default=0)

    def read(self, span: Span, what: str = "a table") -> bytes:
        self._check(span, what)
        self._file.seek(span.offset)
        return self._file.read(span.size)

    def chunks(self, span: Span, overlap: int = 0) -> Iterator[bytes]:
        """With `overlap`, each piece runs that far into the next, so a search misses nothing."""
        for offset in range(span.offset, span.end, CHUNK):
            yield self.read(Span(offset, min(CHUNK + overlap, span.end - offset)))

    def needed(self) -> list[str]:
        return [self._name(tag.d_val) for tag in self._dynamic if tag.d_tag == "DT_NEEDED"]

    def soname(self) -> str | None:
        index = self._tag("DT_SONAME")
        return None if index is None else self._name(index)

    def symbol_versions(self) -> dict[str, list[str]]:
        """The versions without which the loader refuses the file, by library."""
        address = self._tag("DT_VERNEED")
        if address is None:
            return {}
        versions: dict[str, list[str]] = {}
        count = 0
        for offset, library in self._chain("Elf_Verneed", self._offset(address), "vn_next"):
            names = versions.setdefault(self._name(library.vn_file), [])
            for _, version in self._chain("Elf_Vernaux", offset + library.vn_aux, "vna_next"):
                if (count := count + 1) > _MAX_RECORDS:
                    raise CorruptElfError("its list of symbol versions does not end")
                if not version.vna_flags & VER_FLAGS.VER_FLG_WEAK:
                    names.append(self._name(version.vna_name))
        return versions

    def dynamic_names(self) -> Span:
        """The names of all that the file imports and exports."""
        address = self._tag("DT_STRTAB")
        if address is None:
            return Span(0, 0)
        return self._check(Span(self._offset(address), self._tag("DT_STRSZ") or 0), "its names")

    def code(self) -> list[Span]:
        if self.sections:
            return self._apart([span_of(s) for s in self.sections if is_code(s)])
        return self._apart([_segment(s) for s in self._loads if s.p_flags & P_FLAGS.PF_X])

    def constants(self) -> list[Span]:
        """Where string literals are."""
        if self.sections:
            kind = SH_FLAGS.SHF_ALLOC | SH_FLAGS.SHF_WRITE | SH_FLAGS.SHF_EXECINSTR
            data = [s for s in self.sections if s.sh_type == "SHT_PROGBITS"]
            return self._apart(
                [span_of(s) for s in data if s.sh_flags & kind == SH_FLAGS.SHF_ALLOC]
            )
        return self._apart([_segment(s) for s in self._loads if not s.p_flags & P_FLAGS.PF_W])

    def symbols(self, table: Any) -> Iterator[Symbol]:
        """A symbol section's entries. There can be a million, too many for pyelftools."""
        order = "<" if self.little_endian else ">"
        layout = struct.Struct(order + ("IBxHQQ" if self.bits == 64 else "IIIBxH"))
        span, step = span_of(table), layout.size * 4096
        if span.size % layout.size:
            raise CorruptElfError("a symbol table ends in the middle of an entry")
        for offset in range(span.offset, span.end, step):
            rows = layout.iter_unpack(self.read(Span(offset, min(step, span.end - offset))))
            if self.bits == 64:
                yield from (Symbol(n, a, size, i, section) for n, i, section, a, size in rows)
            else:
                yield from map(Symbol._make, rows)

    def _read_tables(self) -> None:
        header = self._header
        segments = self._table("Elf_Phdr", header.e_phoff, header.e_phnum, "its segment table")
        self._loads = [segment for segment in segments if segment.p_type == "PT_LOAD"]
        if not self._loads or header.e_phentsize != self._layouts.Elf_Phdr.sizeof():
            raise CorruptElfError("it has no segment that could be loaded")
        for segment in self._loads:
            self._check(_segment(segment), "a segment")
        self.sections = self._table("Elf_Shdr", header.e_shoff, header.e_shnum, "its section table")
        dynamic = next((segment for segment in segments if segment.p_type == "PT_DYNAMIC"), None)
        if dynamic and dynamic.p_filesz:
            step = self._layouts.Elf_Dyn.sizeof()
            for index in range(min(dynamic.p_filesz // step, _MAX_RECORDS)):
                tag = self._record("Elf_Dyn", dynamic.p_offset + index * step, "its dynamic table")
                if tag.d_tag == "DT_NULL":
                    return
                self._dynamic.append(tag)
            raise CorruptElfError("its dynamic table does not end")

    def _check(self, span: Span, what: str) -> Span:
        if span.end > self.size:
            raise CorruptElfError(f"{what} runs past the end of the file")
        return span

    def _apart(self, spans: list[Span]) -> list[Span]:
        """Overlaps would let a small file be scanned thousands of times over."""
        if sum(self._check(span, "a section").size for span in spans) > self.size:
            raise CorruptElfError("its sections overlap")
        return spans

    def _record(self, layout: str, offset: int, what: str) -> Any:
        parser = getattr(self._layouts, layout)
        try:
            return parser.parse(self.read(Span(offset, parser.sizeof()), what))
        except (ELFError, ConstructError):
            raise CorruptElfError(f"{what} cannot be parsed") from None

    def _table(self, layout: str, offset: int, count: int, what: str) -> list[Any]:
        if count > _MAX_RECORDS:
            raise CorruptElfError(f"{what} claims {count:,} entries")
        step = getattr(self._layouts, layout).sizeof()
        return [self._record(layout, offset + index * step, what) for index in range(count)]

    def _chain(self, layout: str, offset: int, link: str) -> Iterator[tuple[int, Any]]:
        while True:
            record = self._record(layout, offset, "its list of symbol versions")
            yield offset, record
            if not record[link]:
                return
            offset += record[link]

    def _tag(self, name: str) -> int | None:
        return next((tag.d_val for tag in self._dynamic if tag.d_tag == name), None)

    def _offset(self, address: int) -> int:
        for segment in self._loads:
            if 0 <= address - segment.p_vaddr < segment.p_filesz:
                return int(address - segment.p_vaddr + segment.p_offset)
        raise CorruptElfError("its dynamic table points outside every segment")

    def _name(self, index: int) -> str:
        names = self.dynamic_names()
        length = max(0, min(_MAX_NAME, names.size - index))
        name, end, _ = self.read(Span(names.offset + index, length), "a name").partition(b"\0")
        text = name.decode(errors="replace")
        if not end or not text.isprintable():
            raise CorruptElfError("the name of a library or version is unreadable")
        return text


def is_code(section: Any) -> bool:
    return section.sh_type == "SHT_PROGBITS" and bool(section.sh_flags & SH_FLAGS.SHF_EXECINSTR)


def span_of(section: Any) -> Span:
    return Span(section.sh_offset, section.sh_size)


def _segment(segment: Any) -> Span:
    return Span(segment.p_offset, segment.p_filesz)


@cache
def _layouts(bits: int, little_endian: bool) -> Any:
    layouts: Any = ELFStructs(little_endian=little_endian, elfclass=bits)
    layouts.create_basic_structs()
    layouts.create_advanced_structs()
    return layouts
