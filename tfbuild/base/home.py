"""Where tfbuild keeps its caches and runs."""

import os
import re
import secrets
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath
from typing import TypeVar

import msgspec
import platformdirs

from tfbuild.base.claims import Claims
from tfbuild.base.errors import MachineError
from tfbuild.base.files import digest_of, lock_for, write_json
from tfbuild.base.wsl import on_windows_drive, read_wsl

Value = TypeVar("Value")
Place = TypeVar("Place", bound=PurePath)

NOTE_FORMAT = 1
REFUGE = Path("/var/tmp")  # For what cannot live in the home. It outlasts a restart.


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def find(cls) -> "Home":
        if chosen := os.environ.get("TFBUILD_HOME"):
            return cls(Path(chosen).expanduser().resolve())
        path = platformdirs.user_cache_path("tfbuild").resolve()
        return cls(_private_folder() / "home" if on_windows_drive(read_wsl(), path) else path)

    @cached_property
    def work(self) -> Path:
        """For tools and build trees, which need a plain path on a Linux file system."""
        plain = re.fullmatch(r"[A-Za-z0-9_./+-]+", str(self.path))
        if plain and not on_windows_drive(read_wsl(), self.path):
            return self.path / "work"
        return _private_folder() / self.identity

    @cached_property
    def identity(self) -> str:
        """Names what this home owns elsewhere, such as its Docker volume."""
        with lock_for(self.path / "identity"):
            known = self.recall("identity", str)
            return known or self.remember("identity", secrets.token_hex(6))

    @cached_property
    def claims(self) -> Claims:
        return Claims(self.path / "locks" / "used")

    def claim(self, item: Place) -> Place:
        """Keeps `cache` from pruning it while this process lives."""
        self.claims.claim(item)
        return item

    def cached(self, kind: str, name: str) -> Path:
        return self.claim(self.path / kind / name)

    def tool(self, name: str) -> Path:
        return self.claim(self.work / "tools" / name)

    def recall(self, subject: str, shape: type[Value]) -> Value | None:
        """What `remember` stored. A damaged note counts as none."""
        try:
            note = msgspec.json.decode(self.note(subject).read_bytes())
            return msgspec.convert(note["value"], shape) if note["format"] == NOTE_FORMAT else None
        except (OSError, msgspec.MsgspecError, KeyError, TypeError):
            return None

    def remember(self, subject: str, value: Value) -> Value:
        write_json(self.note(subject), {"format": NOTE_FORMAT, "value": value})
        return value

    def note(self, subject: str) -> Path:
        kind = subject.partition(" ")[0]
        return self.path / "notes" / f"{kind}-{digest_of(subject)[:24]}.json"


def _private_folder() -> Path:
    private = REFUGE / f"tfbuild-{os.getuid()}"
    private.mkdir(mode=0o700, exist_ok=True)
    if private.lstat().st_uid != os.getuid():
        raise MachineError(
            f"{private} belongs to another user.",
            "Remove it, or set TFBUILD_HOME to a Linux path of ASCII letters with no spaces.",
        )
    return private
