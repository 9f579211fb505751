"""What a site knows of each attempt. Its pages are made from these alone, so sites can merge."""

import re
from datetime import datetime
from typing import Annotated, Literal

import msgspec
from packaging.version import Version

from tfbuild.base.files import digest_of

FORMAT = 1
RECORD = "record.json"
LOG = "log.txt"

# These become paths.
_Folder = Annotated[str, msgspec.Meta(pattern=r"\A[\w-]+\Z")]
_File = Annotated[str, msgspec.Meta(pattern=r"\A[A-Za-z0-9][\w.+!-]*\Z")]


class Label(msgspec.Struct, frozen=True, kw_only=True, order=True):
    """A place in the matrix."""

    profile: _Folder
    package: str
    name: str  # With the local version.
    source: str
    python: str  # Such as 3.9, or 3.10+ for a wheel that serves each from that one on.

    @property
    def row(self) -> tuple[str, str, str, str]:
        return self.profile, self.package, self.name, self.source

    @property
    def file_stem(self) -> tuple[str, str]:
        return self.profile, self.name

    def shares_a_python(self, other: "Label") -> bool:
        if self.python == other.python:
            return True
        older, _ = sorted((self.python, other.python), key=_oldest_first)
        return older.endswith("+")

    def is_rival_of(self, other: "Label") -> bool:
        """Whether an installer could tell their wheels apart only by their sources' versions."""
        return self != other and self.file_stem == other.file_stem and self.shares_a_python(other)

    def __str__(self) -> str:
        return f"{self.profile} {self.package} for Python {self.python} from {self.source}"


def _oldest_first(python: str) -> tuple[list[int], bool]:
    return [int(number) for number in re.findall(r"\d+", python)], not python.endswith("+")


class Published(msgspec.Struct, frozen=True, kw_only=True):
    file: _File
    sha256: str
    project: _File
    version: str
    requires_python: str | None
    metadata_sha256: str | None  # A C library has no metadata.
    verdict: str
    reasons: list[str]
    dev_number: int | None
    # What decides whether to build again: all the lock's inputs, and two that show without tools.
    inputs: str
    settings: str
    source: str
    reused: bool = False  # From the cache, so the record's time is not a build's.
    serial: int | None = None

    def __post_init__(self) -> None:
        Version(self.version)  # The index compares versions, so a bad one makes this damaged.

    @property
    def is_proven(self) -> bool:
        return self.verdict == "runs"

    @property
    def public_version(self) -> str:
        return self.version.partition("+")[0]


class Record(msgspec.Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    label: Label
    started: Annotated[datetime, msgspec.Meta(tz=True)]
    seconds: float = 0
    status: Literal["built", "unchanged", "failed", "deferred"]
    wheel: Published | None = None
    error: str | None = None
    refutes: str | None = None  # The hash of an unproven wheel that has now been seen to fail.
    forwarders: tuple[Published, ...] = ()  # The small wheels that forward to `wheel`.

    @property
    def wheels(self) -> tuple[Published, ...]:
        return (self.wheel, *self.forwarders) if self.wheel else ()

    @property
    def folder(self) -> str:
        """Below the site. It never changes once it is there, so its addresses can be cached."""
        name = f"{self.started:%Y%m%d-%H%M%S}-{digest_of(self.label, self.started)[:8]}"
        return f"{self.label.profile}/builds/{name}"


class History(msgspec.Struct, frozen=True):
    """Of one place in the matrix, newest first."""

    records: list[Record] = []

    @property
    def latest(self) -> Record | None:
        return next(iter(self.records), None)

    @property
    def built(self) -> list[Record]:
        refuted = {record.refutes for record in self.records}
        return [one for one in self.records if one.wheel and one.wheel.sha256 not in refuted]

    @property
    def good(self) -> Record | None:
        """The current wheel. An unproven one never replaces a proven one."""
        built = self.built
        proven = (record for record in built if record.wheel and record.wheel.is_proven)
        return next(proven, built[0] if built else None)
