"""A run's journal: what it was asked, how far it came, and how it ended."""

from datetime import datetime
from pathlib import Path

import msgspec

from tfbuild.base.errors import InputError, suggest
from tfbuild.base.formats import read_document
from tfbuild.base.home import Home
from tfbuild.base.owners import Owner
from tfbuild.runs.progress import Step

FORMAT = 1
JOURNAL = "journal.json"
LOG = "log.txt"
_RUN_NAME = f"{'[0-9]' * 8}-{'[0-9]' * 6}-{'[0-9]' * 6}"  # Its date, time and microsecond.
LAST = "last"


class Journal(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    command: list[str]
    folder: str
    owner: Owner
    started: datetime
    ended: datetime | None = None
    status: str = "running"  # Then done, failed or interrupted.
    exit_status: int | None = None
    step: str = ""
    steps: list[Step] = []
    wheel: str | None = None
    sha256: str | None = None
    error: str | None = None


def read_journal(run: Path) -> Journal:
    """A run that never wrote its end, and whose process is gone, is `killed`."""

    def read() -> Journal:
        remedy = f"Other runs and all finished work are unharmed. Its log is {run / LOG}."
        return read_document(run / JOURNAL, "run journal", Journal, FORMAT, remedy)

    journal = read()
    if journal.status == "running" and not journal.owner.is_alive:
        journal = read()  # It may have ended well a moment ago.
        if journal.status == "running":
            journal.status = "killed"
    return journal


def all_runs(home: Home) -> list[Path]:
    """Oldest first."""
    return sorted(run for run in home.path.glob(f"runs/{_RUN_NAME}") if run.is_dir())


def find_run(home: Home, name: str) -> Path:
    """By its name, the start or end of it, or `last`."""
    runs = all_runs(home)
    if not runs:
        raise InputError(f"There are no runs in {home.path}.", "Check TFBUILD_HOME.")
    if name == LAST:
        return runs[-1]
    found = [run for run in runs if run.name.startswith(name) or run.name.endswith(name)]
    if len(found) != 1:
        raise InputError(
            f"{len(found) or 'No'} runs match {name!r}.",
            suggest(name, [LAST, *(run.name for run in (found or runs)[-5:])]),
        )
    return found[0]
