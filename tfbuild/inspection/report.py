"""The result of an inspection. Its field names are the keys of `tfbuild inspect --json`."""

from msgspec import Struct


class Binary(Struct, frozen=True, kw_only=True):
    """One ELF library or program in a wheel."""

    path: str
    size: int
    arch: str
    page_size: int  # The largest that its segments are aligned for.
    soname: str | None
    needed: list[str]
    # For each needed library, the symbol versions asked of it, such as "GLIBC_2.34".
    symbol_versions: dict[str, list[str]]
    # The Python versions that it may be compiled for; empty when it does not say.
    pythons: list[str]
    # Exported or imported names that use each of libstdc++'s two string types.
    cxx11_symbols: int
    old_abi_symbols: int
    # Instructions counted for each feature, in `scanned_bytes` out of `code_bytes`.
    features: dict[str, int]
    code_bytes: int
    scanned_bytes: int
    # Stripped ARM code does not say where it holds data or Thumb, so those were inferred.
    inferred: bool
    # It has oneDNN's symbols, as stock wheels and MKL builds both do.
    onednn: bool


class Inspection(Struct, frozen=True, kw_only=True):
    """A whole wheel. A fact that its contents do not settle is None."""

    file: str
    name: str
    version: str
    tags: list[str]
    arch: str | None
    python: str | None
    glibc: str | None
    glibcxx: str | None
    cxxabi: str | None
    cxx11_abi: bool | None
    mkl: bool
    # Present, which is not needed: a library may choose its kernels at run time.
    features: list[str]
    sampled: bool
    # The newest version asked of the system in each family, such as {"GLIBC": "2.34"}.
    symbol_versions: dict[str, str]
    system_libraries: list[str]
    missing_libraries: list[str]
    problems: list[str]
    notes: list[str]
    requires_python: str | None
    requires_dist: list[str]
    binaries: list[Binary]

    @property
    def is_abi3(self) -> bool:
        return any("-abi3-" in tag for tag in self.tags)
