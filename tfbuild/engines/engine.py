"""What the steps may ask of an engine, whichever it is."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any, Protocol

import msgspec

from tfbuild.hardware.limits import Capacity
from tfbuild.plan.model import Toolchain
from tfbuild.runs.progress import Progress

if TYPE_CHECKING:
    from pexpect.spawnbase import SpawnBase

SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
TIMED_OUT = 124
KILLED = 137
WATCH_SECONDS = 2

Sink = Callable[[bytes], None]
Entries = Iterable[tuple[str, Path]]


class Running(Protocol):
    """A command in progress."""

    def pause(self) -> None: ...

    def resume(self) -> None: ...

    def free_mb(self) -> int | None:
        """On the disk of its working folder."""


@dataclass(frozen=True)
class Command:
    """`env` is the whole environment: nothing of the caller's is inherited."""

    arguments: Sequence[str | PurePosixPath]
    cwd: PurePosixPath = field(default_factory=lambda: PurePosixPath("/"))
    env: dict[str, str] = field(default_factory=lambda: {"PATH": SYSTEM_PATH})
    network: bool = False
    cpus: float | None = None
    memory_mb: int | None = None
    seconds: float | None = None
    untrusted: bool = False  # It runs a wheel's code, and gets as little as the engine allows.
    watch: Callable[[Running], None] | None = None  # Called now and then. It may raise to stop.

    @property
    def words(self) -> list[str]:
        return [str(argument) for argument in self.arguments]


class Compiler(msgspec.Struct, frozen=True):
    """The compiler that an engine has, and everything about it that could change a build."""

    path: str
    glibc: str
    identity: dict[str, str]


NO_COMPILER = Compiler("", "", {})  # For a toolchain that brings its own.


class Engine(ABC):
    name: str
    root: PurePosixPath  # Files below here outlive the run.
    is_here: bool  # Whether it runs on this machine's own kernel.
    is_isolated: bool  # Whether commands have a system, network and memory cap of their own.
    more_room: str  # The remedy for a full disk.
    more_programs: str  # The remedy for a missing program, whose Debian package is {package}.

    @abstractmethod
    def capacity(self) -> Capacity: ...

    @abstractmethod
    def prepare(self, toolchain: Toolchain, progress: Progress) -> Compiler:
        """Get ready to compile."""

    @abstractmethod
    def prepare_as_locked(
        self, toolchain: Toolchain, identity: dict[str, str], progress: Progress
    ) -> Compiler:
        """After `prepare`: change to the compiler that had this identity, or say why not."""

    def prepare_to_run(self, progress: Progress) -> None:  # noqa: B027
        """Get ready to run commands that need no compiler."""

    @abstractmethod
    def share(self, folder: Path) -> PurePosixPath:
        """Make a folder available whose name stands for its contents."""

    @abstractmethod
    def put(self, entries: Entries, destination: PurePosixPath) -> None:
        """Copy files in. `destination` is below `root`."""

    @abstractmethod
    def get(self, folder: PurePosixPath, destination: Path) -> None:
        """Copy a folder of plain files out, owned by the caller."""

    @abstractmethod
    def read(self, file: PurePosixPath) -> str | None: ...

    @abstractmethod
    def write(self, file: PurePosixPath, text: str, executable: bool = False) -> None: ...

    @abstractmethod
    def run(self, command: Command, sink: Sink) -> int:
        """The exit status. However this ends, nothing that it started is left running."""

    @abstractmethod
    def converse(self, command: Command) -> "AbstractContextManager[Conversation]":
        """Run on a terminal."""

    def serving(self, command: Command) -> AbstractContextManager[None]:
        """Run in the background, from its first output to the end of the block."""
        raise NotImplementedError(f"the {self.name} engine needs no helpers")

    @abstractmethod
    def prepare_to_look(self) -> bool:
        """Get ready to run commands on `root`, with no download. False if there is nothing."""

    def remove_orphans(self) -> None:  # noqa: B027
        """End what a tfbuild of this home left running when it was killed."""

    def close(self) -> None:  # noqa: B027  # Only some engines hold anything.
        pass

    def remove(self, *paths: PurePosixPath) -> None:
        self.run(Command(["rm", "-rf", "--", *paths]), lambda chunk: None)

    def link(self, link: PurePosixPath, destination: PurePosixPath) -> None:
        self.run(Command(["ln", "-sfT", destination, link]), lambda chunk: None)

    def stamp(self, file: PurePosixPath, text: str) -> None:
        """Mark a copy as whole, once it would outlast a power cut."""
        self.run(Command(["sync", "-f", self.root]), lambda chunk: None)
        self.write(file, text)


@dataclass(frozen=True)
class Conversation:
    terminal: "SpawnBase[Any]"
    exit_status: Callable[[], int]
