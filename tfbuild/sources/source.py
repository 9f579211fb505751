"""A fetched source: a folder that is never written to, and the files laid over it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tfbuild.base.errors import BuildError
from tfbuild.base.files import discard
from tfbuild.base.home import Home
from tfbuild.plan.request import TreeFacts
from tfbuild.sources.folder import files_in, fingerprint, is_intact
from tfbuild.sources.tree import read_facts


@dataclass(frozen=True)
class Source:
    name: str
    root: Path
    digest: str  # An archive's hash, a commit, or a hash of a folder's contents.
    without: tuple[Path, ...] = ()
    is_users: bool = False  # The user's own folder, and not one in the cache.
    overlay: dict[str, Path | None] = field(default_factory=dict)
    patches: list[dict[str, str]] = field(default_factory=list)
    dependencies: list[dict[str, str]] = field(default_factory=list)
    python_files: Path | None = None  # An official wheel, for a recipe that cannot generate them.

    def locate(self, path: str) -> Path:
        if path not in self.overlay:
            return self.root / path
        return self.overlay[path] or self.root / path / "deleted"

    def facts(self) -> TreeFacts:
        return read_facts(self.locate, self.name)

    def check_unchanged(self, home: Home) -> None:
        """Fail if the folder no longer holds what `digest` stands for."""
        if self.is_users and fingerprint(home, self.root, self.without) != self.digest:
            raise BuildError(
                f"{self.root} changed while it was being copied.", "Run the command again."
            )
        if not self.is_users and not is_intact(home, self.root):
            discard(self.root)
            raise BuildError(
                f"The cached copy of {self.name} was damaged, and has been removed.",
                "Run the command again, which unpacks it afresh.",
            )

    def entries(self) -> Iterator[tuple[str, Path]]:
        """Each path in the build's copy, and the file that goes there."""
        for path in files_in(self.root, self.without):
            if path not in self.overlay:
                yield path, self.root / path
        yield from ((path, file) for path, file in self.overlay.items() if file)
