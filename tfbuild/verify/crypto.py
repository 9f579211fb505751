"""ARM crypto instructions. A Pi 3 and 4 lack them, and every 64-bit CPU of QEMU has them."""

import sys
from array import array
from pathlib import Path

from tfbuild.inspection import Binary
from tfbuild.inspection.elf import Elf
from tfbuild.inspection.instructions import features_of
from tfbuild.plan.profile import Profile

# Each feature's bit in AT_HWCAP.
_CAPABILITIES = {"aes": 1 << 3, "pmull": 1 << 4, "sha1": 1 << 5, "sha2": 1 << 6}
_READS_ID_REGISTERS = 1 << 11  # Another way to learn of them.
# `udf #N` is the word N, so the instruction that takes a feature's place can name it.
_TRAPS = {feature: 0xC000 + bit for feature, bit in _CAPABILITIES.items()}
_IRELATIVE = {"EM_AARCH64": 1032, "EM_ARM": 160}
_CPU_FILES = (b"/proc/cpuinfo", b"/proc/self/auxv")


def lacking(profile: Profile) -> set[str]:
    return set() if profile.arch == "x86_64" else set(_CAPABILITIES) - set(profile.features)


def hidden_capabilities(profile: Profile) -> int:
    bits = sum(_CAPABILITIES[feature] for feature in lacking(profile))
    return bits | _READS_ID_REGISTERS if bits and profile.arch == "aarch64" else 0


def unguarded(binaries: list[Binary], folder: Path, profile: Profile) -> list[str]:
    """A wheel that never asks what the CPU has cannot be choosing its kernels at run time."""
    holders = [binary for binary in binaries if lacking(profile) & set(binary.features)]
    if not holders or any(_asks_the_cpu(file) for file in _files(binaries, folder)):
        return []
    return [
        f"{binary.path} holds ARM crypto instructions "
        f"({', '.join(sorted(lacking(profile) & set(binary.features)))}), which {profile.name} "
        "lacks, and nothing in the wheel asks the CPU whether it has them."
        for binary in holders
    ]


def _files(binaries: list[Binary], folder: Path) -> list[Path]:
    return [file for binary in binaries if (file := folder / binary.path).is_file()]


def _asks_the_cpu(path: Path) -> bool:
    # These are slow to import, and a repeated build has no use for them.
    from elftools.common.exceptions import ELFError
    from elftools.elf.elffile import ELFFile
    from elftools.elf.relocation import RelocationSection
    from elftools.elf.sections import SymbolTableSection

    with path.open("rb") as file:
        elf = Elf(file, path.stat().st_size)
        texts = (chunk for span in elf.constants() for chunk in elf.chunks(span, overlap=16))
        if any(name in text for text in texts for name in _CPU_FILES):
            return True
        try:
            parsed = ELFFile(file)
            symbols = parsed.get_section_by_name(".dynsym")
            # Not __getauxval, which the compiler's own atomics bring into everything.
            if isinstance(symbols, SymbolTableSection) and symbols.get_symbol_by_name("getauxval"):
                return True
            return any(
                relocation["r_info_type"] == _IRELATIVE.get(parsed["e_machine"])
                for section in parsed.iter_sections()
                if isinstance(section, RelocationSection) and section.name.endswith(".plt")
                for relocation in section.iter_relocations()
            )
        except ELFError:
            return True  # In doubt, the run decides.


def set_traps(binaries: list[Binary], folder: Path, profile: Profile) -> None:
    """In the installed copy, make each instruction that the profile lacks an illegal one."""
    absent = lacking(profile)
    holders = [b for b in binaries if b.arch == "aarch64" and absent & set(b.features)]
    for path in _files(holders, folder):
        with path.open("r+b") as file:
            elf = Elf(file, path.stat().st_size)
            for span in elf.code():
                code = elf.read(span)
                words = array("I", code[: len(code) & ~3])
                traps = {word: _trap_for(word, absent) for word in set(words)}
                file.seek(span.offset)
                array("I", map(traps.__getitem__, words)).tofile(file)


def _trap_for(word: int, absent: set[str]) -> int:
    features = absent.intersection(features_of("aarch64", word.to_bytes(4, sys.byteorder)))
    return _TRAPS[features.pop()] if features else word


def trapped(code: bytes) -> list[str]:
    word = int.from_bytes(code[:4], "little")
    return [feature for feature, trap in _TRAPS.items() if trap == word]
