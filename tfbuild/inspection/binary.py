"""The facts about one ELF file."""

import re

from tfbuild.inspection.elf import Elf
from tfbuild.inspection.instructions import Scan, scan
from tfbuild.inspection.report import Binary

# How std::string is mangled under each ABI.
_CXX11_STRING = (b"St7__cxx11",)
_OLD_STRING = (b"_ZNSs", b"_ZNKSs", b"RKSs")

_PYTHON_IN_NAME = re.compile(r"(?:\.cpython-|libpython)(\d)\.?(\d+)")
# pybind11 refuses any Python but the one it was compiled for, whose version is a string literal.
_PYBIND11_CHECK = b"module was compiled for Python %s"
_VERSION_LITERAL = re.compile(rb"(3\.[1-9]\d?)\0")


def read_binary(elf: Elf, path: str, instructions: bool, sample: bool) -> Binary:
    cxx11_symbols = old_abi_symbols = 0
    is_module = onednn = False
    for names in elf.chunks(elf.dynamic_names(), overlap=len(b"PyInit")):
        cxx11_symbols += sum(map(names.count, _CXX11_STRING))
        old_abi_symbols += sum(map(names.count, _OLD_STRING))
        is_module = is_module or b"PyInit_" in names
        onednn = onednn or b"dnnl" in names
    needed = elf.needed()
    pythons = _named_python([path.rpartition("/")[2], *needed])
    found = scan(elf, sample) if instructions else Scan({}, 0)
    return Binary(
        path=path,
        size=elf.size,
        arch=elf.arch,
        page_size=elf.page_size,
        soname=elf.soname(),
        needed=needed,
        symbol_versions=elf.symbol_versions(),
        pythons=pythons or (_pybind11_pythons(elf) if is_module else []),
        cxx11_symbols=cxx11_symbols,
        old_abi_symbols=old_abi_symbols,
        features=found.features,
        code_bytes=sum(span.size for span in elf.code()),
        scanned_bytes=found.scanned_bytes,
        inferred=found.inferred,
        onednn=onednn,
    )


def _named_python(names: list[str]) -> list[str]:
    matches = filter(None, map(_PYTHON_IN_NAME.search, names))
    return sorted({f"{match[1]}.{match[2]}" for match in matches})


def _pybind11_pythons(elf: Elf) -> list[str]:
    """Every literal that looks like a version: the right one is among them."""
    checks_version = False
    literals: set[bytes] = set()
    for span in elf.constants():
        for chunk in elf.chunks(span, overlap=len(_PYBIND11_CHECK)):
            checks_version = checks_version or _PYBIND11_CHECK in chunk
            literals.update(match[1] for match in _VERSION_LITERAL.finditer(chunk))
    return sorted(literal.decode() for literal in literals) if checks_version else []
