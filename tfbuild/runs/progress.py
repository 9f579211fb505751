"""Show what a run is doing on standard error, and keep all output in its log."""

import re
import shlex
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from tfbuild.base import transfer
from tfbuild.base.redaction import redacted
from tfbuild.base.streams import screened, unscreened_stderr

if TYPE_CHECKING:
    from rich.progress import Progress as Bar

PLAIN_SECONDS = 20
_TAIL_BYTES = 4096
_LONGEST_LINE = 1 << 16
_ACTIONS = re.compile(rb"^(\[([\d,]{1,12}) / ([\d,]{1,12})\].*)", re.M)


class Step(msgspec.Struct):
    name: str
    seconds: float


class Progress:
    """A live bar on a terminal, and plain lines elsewhere."""

    def __init__(self, log: Path, on_step: Callable[[str], None] = lambda name: None) -> None:
        self.log = log
        log.touch()
        self.steps: list[Step] = []
        self.warnings: list[str] = []
        self.command_offset = 0  # Where the latest command starts in the log.
        self.latest_count = ""  # That command's latest line with a count of actions.
        self._on_step = on_step
        self._started = self._last_said = time.monotonic()
        self._step = ""
        self._tail = b""
        self._open_line = b""  # Held back, since half an address does not show its secret as one.
        self._bar: Bar | None = None

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        started = time.monotonic()
        self._step, self._tail = name, b""
        self._say(f"[{self._clock()}] {name}")
        self._on_step(name)
        self.command_offset = self.log.stat().st_size
        with ExitStack() as stack:
            transfer.listeners.append(self.note)
            stack.callback(transfer.listeners.remove, self.note)
            if sys.stderr.isatty():
                self._bar = stack.enter_context(_live_bar())
                self._bar.add_task(name, total=None, actions="")
            try:
                yield
            finally:
                self._bar = None
                self.end_output()
                self.steps.append(Step(name, round(time.monotonic() - started, 2)))

    def note(self, message: str) -> None:
        self._say(f"          {message}" if self._step else message)

    def warn(self, message: str) -> None:
        if message not in self.warnings:
            self.warnings.append(message)
            self._say(f"warning: {message}")

    def record(self, text: str) -> None:
        """In the log only."""
        self._write(f"tfbuild: {text.strip()}\n".encode(errors="replace"))

    def command(self, words: list[str]) -> None:
        self.end_output()
        self.command_offset = self.log.stat().st_size
        self._tail, self.latest_count = b"", ""
        self._write(f"$ {shlex.join(words)}\n".encode(errors="replace"))

    def output(self, chunk: bytes) -> None:
        """Takes any amount, in pieces of any size, and holds only the end of it."""
        text = self._open_line + chunk
        end = text.rfind(b"\n") + 1
        if len(text) - end > _LONGEST_LINE:
            end = text.rfind(b" ", len(text) - _LONGEST_LINE // 2) + 1 or len(text)
        self._open_line = text[end:]
        self._take(text[:end])

    def end_output(self) -> None:
        """Write a last line that has no line end. Call it before reading the log."""
        rest, self._open_line = self._open_line, b""
        self._take(rest)

    def first_match(self, pattern: re.Pattern[str]) -> tuple[str, ...] | None:
        """The pattern's groups, from the first line of the latest command's output that has it."""
        self.end_output()
        with self.log.open("rb") as log:
            log.seek(self.command_offset)
            while line := log.readline(1 << 16):
                if found := pattern.search(line.decode(errors="replace")):
                    return found.groups()
        return None

    def last_lines(self, count: int = 8) -> str:
        self.end_output()
        lines = self._tail.decode(errors="replace").splitlines()
        return "\n".join(f"  | {line[:300]}" for line in [*filter(str.strip, lines)][-count:])

    def _take(self, output: bytes) -> None:
        if output:
            self._tail = (self._tail + self._write(output))[-_TAIL_BYTES:]
            if counts := _ACTIONS.findall(self._tail):
                line, *numbers = counts[-1]
                self.latest_count = line.decode(errors="replace")
                self._actions(*(int(number.replace(b",", b"") or 0) for number in numbers))

    def _actions(self, done: int, total: int) -> None:
        # No time left is shown: one action may take a thousand times as long as another.
        actions = f"{done:,} of {total:,} actions"
        if self._bar:
            self._bar.update(
                self._bar.task_ids[0], completed=done, total=total + 1, actions=actions
            )
        elif time.monotonic() - self._last_said >= PLAIN_SECONDS:
            self._say(f"[{self._clock()}] {self._step}: {actions}", logged=False)

    def _clock(self) -> str:
        minutes, seconds = divmod(int(time.monotonic() - self._started), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"

    def _say(self, line: str, logged: bool = True) -> None:
        self._last_said = time.monotonic()
        print(screened(line), file=sys.stderr, flush=True)  # The bar replaces that stream.
        if logged:
            self.record(line)

    def _write(self, data: bytes) -> bytes:
        """Returns the data as the log has it."""
        data = redacted(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")
        with self.log.open("ab") as file:
            file.write(data)
        return data


def _live_bar() -> "Bar":
    from rich import progress
    from rich.console import Console

    return progress.Progress(
        progress.SpinnerColumn(),
        "{task.description}",
        progress.BarColumn(),
        "{task.fields[actions]}",
        progress.TimeElapsedColumn(),
        console=Console(file=unscreened_stderr()),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=4,
    )
