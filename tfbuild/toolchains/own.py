"""The engine's own compiler, with Bazel and Python. Every other toolchain extends this one."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from tfbuild.base.files import digest_of
from tfbuild.base.home import Home
from tfbuild.engines.engine import Compiler, Engine
from tfbuild.plan.model import Plan
from tfbuild.plan.platforms import Architecture
from tfbuild.toolchains.bazel import Bazel
from tfbuild.toolchains.conda import Tool


@dataclass(frozen=True)
class Tools:
    home: Home
    plan: Plan
    engine: Engine
    here: Architecture
    compiler: Compiler
    bazel: Bazel
    python: Tool
    parts: dict[str, Tool]

    @property
    def part_names(self) -> tuple[str, ...]:
        """Further tools, each under its name in the lock. `obtain_part` gets them."""
        return ()

    def obtain_part(self, name: str, locked: dict[str, str] | None = None) -> Tool:
        """Get today's packages for that part, or else just the `locked` ones."""
        raise NotImplementedError

    @cached_property
    def bazel_folder(self) -> PurePosixPath:
        return self.engine.share(self.bazel.folder)

    @cached_property
    def python_folder(self) -> PurePosixPath:
        return self.engine.share(self.python.folder)

    @cached_property
    def shared(self) -> dict[str, PurePosixPath]:
        """Each part's folder, as the engine sees it."""
        return {name: self.engine.share(part.folder) for name, part in self.parts.items()}

    @property
    def compiler_path(self) -> str:
        """The compiler for the build machine, as the engine sees it."""
        return self.compiler.path

    @property
    def host_digest(self) -> str:
        """Changes whenever the compiler for the build machine does."""
        return digest_of(self.compiler.identity)

    @property
    def target_digest(self) -> str:
        return self.host_digest

    def stage(self, tree: PurePosixPath) -> None:
        """Write into the build's copy of the source whatever Bazel needs to use this toolchain."""

    def environment(self, tree: PurePosixPath) -> dict[str, str]:
        """The variables that a recipe's own repository rules read."""
        headers = self.python_folder / f"include/python{self.plan.compiled_with}"
        return {"TFBUILD_PYTHON_INCLUDE": str(headers)}
