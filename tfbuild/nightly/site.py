"""The published folder.

A build's folder appears whole, pages are then replaced one by one, and only then is anything
removed. So wherever publishing stops, every link leads to its file.
"""

import os
import shutil
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Annotated

import msgspec

from tfbuild.base.errors import InputError, writing_to
from tfbuild.base.files import atomic, discard, lock_for, sha256_of, write_json
from tfbuild.base.formats import NewerFormatError, read_document
from tfbuild.base.redaction import redacted
from tfbuild.lockfile.results import COMPANION_SUFFIXES
from tfbuild.nightly.cells import RENAME, Cell
from tfbuild.nightly.pages import is_generated, pages_of
from tfbuild.nightly.records import FORMAT, LOG, RECORD, History, Label, Record

USUAL_KEEP = 5
_WHEEL_SUFFIXES = ("", ".metadata", *COMPANION_SUFFIXES)
_SETTINGS = ".tfbuild-site.json"


class _Settings(msgspec.Struct):
    keep: Annotated[int, msgspec.Meta(ge=1)]
    format: int = 1


@dataclass
class Site:
    path: Path
    labels: Sequence[Label]  # Of the whole matrix, whatever the shard.
    keep: int | None  # None is as the site has had it.
    warn: Callable[[str], None]
    successors: dict[Label, Label] = field(default_factory=dict)  # Of places for one Python.
    # As `histories` last found them, with what this process has added since.
    known: dict[Label, History] = field(default_factory=lambda: defaultdict(History))
    _read: dict[tuple[str, int, int], Record] = field(default_factory=dict)
    _pages_are_behind: bool = False

    @classmethod
    def of(
        cls, path: Path, matrix: list[Cell], keep: int | None, warn: Callable[[str], None]
    ) -> "Site":
        successors = {label: cell.label for cell in matrix for label in cell.earlier}
        return cls(path, [cell.label for cell in matrix], keep, warn, successors)

    def histories(self) -> dict[Label, History]:
        """Look at the whole site, since another night may have added to it."""
        self.known = defaultdict(History)
        for record in sorted(self._records(self.path), key=lambda r: r.started, reverse=True):
            self.known[record.label].records.append(record)
        return self.known

    def history_for(self, label: Label, python: str) -> History:
        """Until a shared place has a wheel, that Python's own last one stays current."""
        shared, own = self.known[label], self.known[msgspec.structs.replace(label, python=python)]
        return shared if shared.good or shared is own else History(shared.records + own.records)

    def rivals_of(self, label: Label) -> list[Record]:
        """The latest wheels from other sources, which pip tells from this one's only by version."""
        others = filter(label.is_rival_of, self._by_file_stem[label.file_stem])
        return [record for other in others if (record := self.known[other].good)]

    def replaced_by(self, label: Label) -> list[Record]:
        """The current wheels whose place a new one takes, also those for one of its Pythons."""
        same = (other for other in self.known if other.row == label.row)
        goods = (self.known[other].good for other in same if other.shares_a_python(label))
        return list(filter(None, goods))

    def wheel_of(self, record: Record | None) -> Path | None:
        return self.path / record.folder / record.wheel.file if record and record.wheel else None

    def is_whole(self, record: Record) -> bool:
        return _damaged_file(self.path, record) is None

    @contextmanager
    def publishing(self, at_once: bool = True) -> Iterator[None]:
        """Nights that overlap take turns here.

        The pages are brought up to date at the end, or else by the next `catch_up`.
        """
        with writing_to(self.path), lock_for(self.path / ".publishing"):
            self._pages_are_behind = True
            self._write(self.path / _SETTINGS, msgspec.json.encode(_Settings(self._keep)).decode())
            yield
            if at_once:
                self._update_pages()

    def refuse_others_pages(self) -> None:
        """Fail if a page that tfbuild did not write stands where it would write one."""
        indexes = {self.path / label.profile / "simple" for label in self.labels}
        below = (page for index in sorted(indexes) for page in index.rglob("index.html"))
        for page in (self.path / "index.html", *below):
            if os.path.lexists(page) and not is_generated(page):
                raise InputError(
                    f"{page} is not tfbuild's, and the site would overwrite it.",
                    "Give --out a folder of its own, or move that file.",
                )

    def surplus(self, coming: Collection[Label]) -> list[Path]:
        """The wheels that would be deleted if each of those places got a new one."""
        folders = []
        for label, history in list(self.histories().items()):
            if self._is_asked_for(label):
                is_due = self.successors.get(label, label) in coming
                beyond = history.built[max(0, self._room_of(label) - is_due) :]
                spared = None if is_due else self._current_of(label)
                folders += [self.path / one.folder for one in beyond if one is not spared]
        return folders

    def catch_up(self) -> None:
        if self._pages_are_behind:
            with self.publishing():
                pass

    @contextmanager
    def adding(self, record: Record) -> Iterator[Path]:
        """While `publishing`. Gives the folder for the record's files."""
        with atomic(self.path / record.folder) as draft:
            draft.mkdir()
            yield draft
            write_json(draft / RECORD, record)
        self.known[record.label].records.insert(0, record)

    def merge(self, shards: Sequence[Path]) -> None:
        arriving = [(shard, record) for shard in shards for record in self._records(shard)]
        for shard, record in arriving:
            if damaged := _damaged_file(shard, record):
                raise InputError(
                    f"{damaged} is not the file that was built.",
                    "Copy that shard again. Nothing has been merged.",
                )
        with self.publishing():
            self._refuse_clashes([record for _, record in arriving])
            for shard, record in arriving:
                if not (self.path / record.folder).exists():
                    with self.adding(record) as folder:
                        for file in (shard / record.folder).iterdir():
                            if file.is_file() and not file.is_symlink():
                                shutil.copyfile(file, folder / file.name)

    def _refuse_clashes(self, arriving: list[Record]) -> None:
        """Shards on separate machines cannot see that two of their sources have one version."""
        merged: dict[Label, History] = defaultdict(History)
        records = [*arriving, *self._records(self.path)]
        for record in sorted(records, key=lambda r: r.started, reverse=True):
            merged[record.label].records.append(record)
        holders: dict[object, list[Label]] = defaultdict(list)
        for label in self.labels:
            if (good := merged[label].good) and good.wheel and good.wheel.metadata_sha256:
                version = good.wheel.public_version
                holders[label.file_stem, version].append(label)
                for other in filter(label.is_rival_of, holders[label.file_stem, version]):
                    raise InputError(
                        f"{other} and {label} are both version {version}, and one index cannot "
                        "serve both. Nothing has been merged.",
                        RENAME,
                    )

    @cached_property
    def _by_file_stem(self) -> dict[tuple[str, ...], set[Label]]:
        groups: dict[tuple[str, ...], set[Label]] = defaultdict(set)
        for label in self.labels:
            groups[label.file_stem].add(label)
        return groups

    @cached_property
    def _keep(self) -> int:
        """A site that has not recorded it keeps as many as it has."""
        if self.keep:
            return self.keep
        if (file := self.path / _SETTINGS).exists():
            return read_document(file, "site's settings", _Settings, 1, "Give --keep.").keep
        return max([USUAL_KEEP, *(len(one.built) for one in self.histories().values())])

    def _is_asked_for(self, label: Label) -> bool:
        return label in self._by_file_stem[label.file_stem] or label in self.successors

    def _newer_than(self, label: Label) -> list[Record]:
        """The wheels of the place that has taken over from this one."""
        successor = self.successors.get(label)
        return self.known[successor].built if successor in self.known else []

    def _room_of(self, label: Label) -> int:
        return max(0, self._keep - len(self._newer_than(label)))

    def _current_of(self, label: Label) -> Record | None:
        return None if self._newer_than(label) else self.known[label].good

    def _update_pages(self) -> None:
        histories = self.histories()
        kept = {label: self._retained(label, history) for label, history in histories.items()}
        for name, text in pages_of(self.path, self.labels, kept).items():
            self._write(self.path / name, text)
        self._pages_are_behind = False
        for label, history in histories.items():
            for folder in {r.folder for r in history.records if r not in kept[label].records}:
                self._remove(folder, history)
        self.known = defaultdict(History, kept)

    def _remove(self, folder: str, history: History) -> None:
        """Its record's files, and the folder too unless someone has put more in it."""
        place = self.path / folder
        wheels = (one.file for r in history.records if r.folder == folder for one in r.wheels)
        ours = [RECORD, LOG, *(wheel + suffix for wheel in wheels for suffix in _WHEEL_SUFFIXES)]
        with suppress(FileNotFoundError):
            if set(os.listdir(place)) <= set(ours):
                return discard(place)
        for name in ours:
            (place / name).unlink(missing_ok=True)

    def _retained(self, label: Label, history: History) -> History:
        """The newest wheels and how the last attempt went, or all of a build that has left."""
        if not self._is_asked_for(label):
            return History(history.built)
        kept = history.built[: self._room_of(label)]
        if current := self._current_of(label):
            kept.append(current)
        if history.latest and not self._newer_than(label):
            kept.append(history.latest)
        return History([record for record in history.records if record in kept])

    def _records(self, top: Path) -> Iterator[Record]:
        for file in top.glob(f"*/builds/[0-9]*/{RECORD}"):
            with suppress(FileNotFoundError):  # Another night has just retired it.
                status = file.stat()
                edition = str(file), status.st_ctime_ns, status.st_size
                if record := self._read.get(edition) or self._record_in(top, file):
                    self._read[edition] = record
                    if not record.wheel or file.with_name(record.wheel.file).is_file():
                        yield record

    def _record_in(self, top: Path, file: Path) -> Record | None:
        try:
            record = read_document(file, "build record", Record, FORMAT, "Delete its folder.")
        except NewerFormatError:
            raise  # Pages made without it would drop its wheel.
        except InputError as error:
            if file.exists():
                self.warn(f"{error.cause} It is left out.")
            return None
        if file.parent != top / record.folder:
            self.warn(f"{file} has been moved or edited. It is left out.")
            return None
        return record

    def _write(self, file: Path, text: str) -> None:
        content = redacted(text).encode(errors="replace")
        if not (file.is_file() and file.read_bytes() == content):
            with atomic(file) as draft:
                draft.write_bytes(content)


def _damaged_file(top: Path, record: Record) -> Path | None:
    for wheel in record.wheels:
        file = top / record.folder / wheel.file
        if not file.is_file() or sha256_of(file) != wheel.sha256:
            return file
    return None
