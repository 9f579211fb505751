"""Finished wheels, kept by the inputs that decide them."""

from dataclasses import dataclass
from pathlib import Path

from tfbuild.base.files import digest_of, read_hashes, sha256_of, write_json
from tfbuild.base.home import Home
from tfbuild.base.text import as_utf8
from tfbuild.lockfile.lock import FORMAT, Inputs, read_lock

LOCK_SUFFIX = ".lock.json"
PROVENANCE_SUFFIX = ".intoto.json"
PROFILE_DATA_SUFFIX = ".profile.tar.gz"
COMPANION_SUFFIXES = (LOCK_SUFFIX, PROVENANCE_SUFFIX, PROFILE_DATA_SUFFIX)
_CONTENTS = "contents.json"


@dataclass(frozen=True)
class Result:
    wheel: Path
    sha256: str

    @property
    def version(self) -> str:
        return [*self.wheel.name.split("-"), ""][1]

    @property
    def lock(self) -> Path:
        return self._beside(LOCK_SUFFIX)

    @property
    def provenance(self) -> Path:
        return self._beside(PROVENANCE_SUFFIX)

    @property
    def profile_data(self) -> Path:
        return self._beside(PROFILE_DATA_SUFFIX)

    @property
    def companions(self) -> list[Path]:
        """The files that go wherever the wheel goes."""
        return [*filter(Path.is_file, [self.profile_data]), self.provenance, self.lock]

    @property
    def kept(self) -> Path:
        return self._beside(".files")

    def _beside(self, suffix: str) -> Path:
        return self.wheel.with_name(self.wheel.name + suffix)


def folder_for(home: Home, inputs: Inputs) -> Path:
    return home.cached("results", digest_of(FORMAT, inputs))


def list_contents(folder: Path) -> None:
    """Record what a result's folder holds, for `finished` to check."""
    write_json(folder / _CONTENTS, _hashes_in(folder))


def finished(folder: Path) -> Result | None:
    """The result in `folder`, if every file of it is as it was made."""
    if read_hashes(folder / _CONTENTS) != _hashes_in(folder):
        return None
    lock = read_lock(next(folder.glob(f"*{LOCK_SUFFIX}")))
    return Result(folder / lock.wheel, lock.sha256)


def _hashes_in(folder: Path) -> dict[str, str]:
    files = set(filter(Path.is_file, folder.rglob("*"))) - {folder / _CONTENTS}
    return {as_utf8(str(file.relative_to(folder))): sha256_of(file) for file in sorted(files)}
