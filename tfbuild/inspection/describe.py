"""An inspection as text for a terminal."""

import textwrap
from collections.abc import Iterator

from tfbuild.inspection.instructions import lacks_decoder
from tfbuild.inspection.manylinux import platform_tag
from tfbuild.inspection.report import Binary, Inspection

_WIDTH = 100
_LABEL_WIDTH = 19
_BINARIES_SHOWN = 5
_ABI_NAMES = {
    True: "C++11 (_GLIBCXX_USE_CXX11_ABI=1)",
    False: "pre-C++11 (_GLIBCXX_USE_CXX11_ABI=0)",
    None: "unknown: no symbol shows it",
}


def describe(wheel: Inspection) -> str:
    sections = [
        [f"{wheel.name} {wheel.version}"],
        [_wrap(value, label.ljust(_LABEL_WIDTH)) for label, value in _facts(wheel)],
        list(_instruction_counts(wheel.binaries)),
        _bullets("Problems", wheel.problems) or ["No problems: the contents match the name."],
        _bullets("Notes", wheel.notes),
    ]
    text = "\n\n".join("\n".join(lines) for lines in sections if lines)
    # Metadata is a stranger's text, and must not send escape codes to the terminal.
    return "".join(char if char.isprintable() or char == "\n" else "?" for char in text)


def _facts(wheel: Inspection) -> Iterator[tuple[str, str]]:
    yield "Tags", ", ".join(wheel.tags) or "none"
    yield "Python", f"{wheel.python} and later" if wheel.is_abi3 else wheel.python or "any"
    yield "Architecture", wheel.arch or "none: it holds no Linux binary"
    if not wheel.binaries:
        return
    versions = {"GLIBCXX": wheel.glibcxx, "CXXABI": wheel.cxxabi}
    libstdcxx = ", ".join(f"{family}_{version}" for family, version in versions.items() if version)
    yield "glibc", f"{wheel.glibc} or later" if wheel.glibc else "no version asked for"
    yield "libstdc++", libstdcxx or "no version asked for"
    yield "Tag it earns", platform_tag(wheel)
    yield "C++ ABI", _ABI_NAMES[wheel.cxx11_abi]
    onednn = "oneDNN, without OpenMP" if any(each.onednn for each in wheel.binaries) else "no"
    yield "MKL", "yes" if wheel.mkl else onednn
    features = " ".join(wheel.features) or "none beyond the baseline"
    if any(lacks_decoder(binary.arch) for binary in wheel.binaries):
        features = "not read"
    yield "Features present", f"{features} (sampled)" if wheel.sampled else features
    yield "Missing libraries", ", ".join(wheel.missing_libraries) or "none"


def _instruction_counts(binaries: list[Binary]) -> Iterator[str]:
    with_features = [binary for binary in binaries if binary.features]
    if with_features:
        yield "Instructions counted"
    for binary in with_features[:_BINARIES_SHOWN]:
        share = binary.scanned_bytes / binary.code_bytes
        yield f"  {binary.path}" + (f" (in {share:.0%} of its code)" if share < 1 else "")
        counts = sorted(binary.features.items(), key=lambda item: -item[1])
        yield _wrap(" ".join(f"{feature}={count}" for feature, count in counts), "    ")
    if len(with_features) > _BINARIES_SHOWN:
        yield f"  and {len(with_features) - _BINARIES_SHOWN} smaller binaries, listed by --json"


def _bullets(title: str, items: list[str]) -> list[str]:
    return [title, *(_wrap(item, "  - ") for item in items)] if items else []


def _wrap(text: str, prefix: str) -> str:
    return textwrap.fill(
        text,
        _WIDTH,
        initial_indent=prefix,
        subsequent_indent=" " * len(prefix),
        break_long_words=False,
        break_on_hyphens=False,
    )
