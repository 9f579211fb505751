"""A run: one execution of a plan, with a folder for its journal and log."""

import sys
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

import msgspec

from tfbuild.base.errors import INTERRUPTED, RESUMES, InputError, TfbuildError, of_os_error
from tfbuild.base.files import write_json
from tfbuild.base.home import Home
from tfbuild.base.owners import this_process
from tfbuild.base.redaction import each_text, redacted
from tfbuild.base.text import as_utf8
from tfbuild.runs.journal import JOURNAL, LOG, Journal
from tfbuild.runs.progress import Progress


class Run:
    """As a context manager, it records how its block ends."""

    def __init__(self, home: Home) -> None:
        started = datetime.now(UTC)
        self.name = f"{started:%Y%m%d-%H%M%S-%f}"
        self.folder = home.path / "runs" / self.name
        try:
            self.folder.mkdir(mode=0o700, parents=True)  # A log may quote private source.
        except (PermissionError, NotADirectoryError, FileExistsError) as error:
            raise InputError(
                f"Cannot write to tfbuild's home, {home.path}: {error.strerror}.",
                "Set TFBUILD_HOME to a folder that you can write to.",
            ) from None
        self.progress = Progress(self.folder / LOG, self._note_step)
        self.journal = Journal(
            command=["tfbuild", *sys.argv[1:]],
            folder=str(Path.cwd()),
            owner=this_process(),
            started=started,
            steps=self.progress.steps,
        )
        self._save()
        self.progress.note(f"Run {self.name}. Log: {self.progress.log}")

    def take_over(self) -> None:
        """In the process that a fork has made."""
        self.journal.owner = this_process()
        self._save()

    def fail(self, reason: str) -> None:
        """For a check that ran to its end, and said no."""
        self.journal.error = reason

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        journal = self.journal
        error = of_os_error(error) if isinstance(error, OSError) else error
        if error is None:
            journal.status, journal.exit_status = ("failed", 1) if journal.error else ("done", 0)
        elif isinstance(error, KeyboardInterrupt):
            journal.status, journal.exit_status = "interrupted", INTERRUPTED
        else:
            journal.status, journal.error = "failed", redacted(as_utf8(str(error)))
            journal.exit_status = error.exit_status if isinstance(error, TfbuildError) else 1
        journal.ended = datetime.now(UTC)
        with suppress(OSError):  # A full disk must not hide the error that says so.
            self.progress.end_output()
            if journal.error:
                self.progress.record(f"error: {journal.error}")
            elif error:
                self.progress.note(f"Stopped. {RESUMES}")
            self._save()

    def _note_step(self, name: str) -> None:
        self.journal.step = name
        self._save()

    def _save(self) -> None:
        write_json(self.folder / JOURNAL, each_text(msgspec.to_builtins(self.journal), as_utf8))
