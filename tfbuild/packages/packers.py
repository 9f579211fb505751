"""The code that collects and packs each package, by the `file` in its row."""

from pathlib import Path
from typing import Protocol

from tfbuild.packages import libtensorflow, lite, lite_c, tensorflow, tensorflow_assembled
from tfbuild.plan.model import Plan
from tfbuild.sources.source import Source


class Packer(Protocol):
    COLLECT: dict[str, str]  # By way of packaging: the shell that puts Bazel's outputs in `$1`.

    def pack(self, plan: Plan, source: Source, collected: Path, destination: Path, /) -> Path:
        """Make the result in `destination`, and return its path."""


PACKERS: dict[str, Packer] = {
    "libtensorflow": libtensorflow,
    "lite": lite,
    "lite_c": lite_c,
    "tensorflow": tensorflow,
    "tensorflow_assembled": tensorflow_assembled,
}
