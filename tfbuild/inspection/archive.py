"""Open and unpack a wheel that nobody vouches for, within fixed limits."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tfbuild.base.errors import InputError
from tfbuild.base.units import show_size

MIB = 1 << 20
GIB = 1 << 30

# docs/reference/checks.md sets each limit beside the largest real wheels.
MAX_FILES = 60_000
MAX_LISTING_BYTES = 6 * MIB
MAX_FILE_BYTES = 4 * GIB
MAX_TOTAL_BYTES = 8 * GIB
MAX_RATIO = 100
# Small generated headers shrink 250 times, so only large contents are held to the ratio.
RATIO_APPLIES_FROM = 32 * MIB

_AGAIN = "Download or build the wheel again."
_DISTRUST = "Do not install it; get the wheel from a source that you trust."
_ENCRYPTED = 0x1
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError)


class _BoundedFile(io.BufferedReader):
    """Refuses huge reads, since zipfile loads the whole listing before it can be counted."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is not None and size > MAX_LISTING_BYTES:
            raise InputError(
                f"{Path(self.name).name} looks like a zip bomb: its list of files is over "
                f"the limit of {show_size(MAX_LISTING_BYTES)}.",
                _DISTRUST,
            )
        return super().read(size)


@contextmanager
def open_wheel(path: Path) -> Iterator[zipfile.ZipFile]:
    """The wheel's archive, once its listing has passed every check. Read it with `chunks`."""
    if not path.is_file():
        state = "is not a file" if path.exists() else "does not exist"
        raise InputError(f"{path} {state}.", "Give the path of a .whl file.")
    try:
        file = _BoundedFile(io.FileIO(path))
    except OSError as error:
        raise InputError(
            f"{path} cannot be read: {error.strerror}.", "Check its permissions."
        ) from None
    with file, _open_zip(file, path) as archive:
        _check_sizes(archive.infolist(), path)
        _check_entries(archive.infolist(), path)
        dist_info(archive)
        yield archive


def extract_wheel(path: Path, folder: Path) -> None:
    """Unpack into `folder`. As with pip, only plain files result: no links, no devices."""
    with open_wheel(path) as archive:
        root = folder.resolve()
        for member in files(archive):
            target = root / member.filename
            if not target.resolve().is_relative_to(root):
                raise InputError(
                    f"{member.filename!r} would escape {folder} through a link there.",
                    "Unpack into an empty folder.",
                )
            target.parent.mkdir(parents=True, exist_ok=True)
            with target.open("wb") as output:
                output.writelines(chunks(archive, member))
            executable = member.external_attr >> 16 & 0o111
            target.chmod(0o755 if executable else 0o644)


def files(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    return [member for member in archive.infolist() if not member.is_dir()]


def chunks(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> Iterator[bytes]:
    """A file's contents, never more than its declared size, with its checksum tested last."""
    try:
        with archive.open(member) as stream:
            while chunk := stream.read(MIB):
                yield chunk
    except _ZIP_ERRORS as error:
        raise InputError(
            f"{name_of(archive)} is damaged: {member.filename!r} cannot be unpacked "
            f"({str(error) or 'it is truncated'}).",
            _AGAIN,
        ) from None


def name_of(archive: zipfile.ZipFile) -> str:
    return Path(archive.filename or "The wheel").name


def dist_info(archive: zipfile.ZipFile) -> str:
    """The name of the one folder that holds the wheel's metadata."""
    names = set(archive.namelist())
    folders = [name for name in names if re.fullmatch(r"[^/]+\.dist-info/WHEEL", name)]
    if len(folders) != 1:
        flaw = f"it holds {len(folders) or 'no'} .dist-info/WHEEL files, where a wheel has one"
    elif f"{(folder := folders[0].removesuffix('/WHEEL'))}/METADATA" not in names:
        flaw = "it has no METADATA file"
    else:
        return folder
    raise InputError(
        f"{name_of(archive)} is a zip archive but not a wheel: {flaw}.",
        "Give a .whl file, as `tfbuild wheel` or `pip download` makes.",
    )


def _open_zip(file: _BoundedFile, path: Path) -> zipfile.ZipFile:
    starts_as_zip = file.read(4) == b"PK\x03\x04"
    try:
        return zipfile.ZipFile(file)
    except (*_ZIP_ERRORS, OSError, OverflowError):
        if starts_as_zip:
            raise InputError(
                f"{path.name} is truncated or damaged: its list of files cannot be read.", _AGAIN
            ) from None
        raise InputError(
            f"{path.name} is not a wheel: it is not a zip archive.",
            "Give a .whl file. A failed download may have saved an error page under that name.",
        ) from None


def _check_sizes(members: list[zipfile.ZipInfo], path: Path) -> None:
    if excess := _excess(members, path.stat().st_size):
        raise InputError(f"{path.name} looks like a zip bomb: {excess}.", _DISTRUST)


def _excess(members: list[zipfile.ZipInfo], packed: int) -> str | None:
    if len(members) > MAX_FILES:
        return f"it holds {len(members):,} files, over the limit of {MAX_FILES:,}"
    sizes = [(repr(m.filename), m.file_size, m.compress_size, MAX_FILE_BYTES) for m in members]
    sizes.append(("it", sum(m.file_size for m in members), packed, MAX_TOTAL_BYTES))
    for what, size, compressed, limit in sizes:
        if size > limit:
            return f"{what} unpacks to {show_size(size)}, over the limit of {show_size(limit)}"
        if size > max(RATIO_APPLIES_FROM, compressed * MAX_RATIO):
            return f"{what} unpacks to {show_size(size)}, over {MAX_RATIO} times its packed size"
    return None


def _check_entries(members: list[zipfile.ZipInfo], path: Path) -> None:
    packed = path.stat().st_size
    names: set[str] = set()
    for member in members:
        name = member.filename
        if _escapes(name):
            raise InputError(
                f"{path.name} holds an unsafe path that escapes its folder: {name!r}.", _DISTRUST
            )
        if not 0 <= member.header_offset <= packed - member.compress_size:
            raise InputError(f"{path.name} is truncated: part of {name!r} is missing.", _AGAIN)
        if flaw := _flaw(member, names):
            raise InputError(f"{path.name} is not a valid wheel: {name!r} {flaw}.", _AGAIN)
        if not member.is_dir():
            names.add(name)
    for member in members:
        parent = member.filename
        while parent := parent.rpartition("/")[0]:
            if parent in names:
                raise InputError(
                    f"{path.name} is not a valid wheel: {parent!r} is a file and a folder.", _AGAIN
                )


def _escapes(name: str) -> bool:
    """Whether the path leads out of the wheel's folder, on Linux or on Windows."""
    return bool(re.match(r"[/\\]|[A-Za-z]:", name)) or ".." in re.split(r"[/\\]", name)


def _flaw(member: zipfile.ZipInfo, earlier_names: set[str]) -> str | None:
    name = member.filename
    parts = name.removesuffix("/").split("/")
    if name in earlier_names:
        return "is listed twice"
    too_long = len(name) > 1024 or max(map(len, name.encode().split(b"/"))) > 255
    if too_long or "" in parts or "." in parts:
        return "is not a usable file name"
    if not name.isprintable():
        return "has control characters in its name"
    if member.flag_bits & _ENCRYPTED:
        return "is encrypted"
    # zipfile puts no bound on the memory that bzip2 and LZMA take.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "is compressed by a method other than deflate"
    return None
