"""What the steps share: the plan, the engine, the tools, and the places where they work."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from filelock import Timeout

from tfbuild.base.errors import BuildError
from tfbuild.base.files import digest_of, lock_for, sha256_of
from tfbuild.base.home import Home
from tfbuild.base.trust import trust_folder
from tfbuild.engines.engine import SYSTEM_PATH, Command, Engine
from tfbuild.hardware.host import Host
from tfbuild.lockfile.lock import (
    Inputs,
    LockedSource,
    hidden_digest,
    locked_flags,
    public,
)
from tfbuild.lockfile.own_files import recipe_hashes
from tfbuild.plan.model import BazelCall, Plan
from tfbuild.runs.progress import Progress
from tfbuild.sources.outside import outside_hashes
from tfbuild.sources.source import Source
from tfbuild.steps.watch import Watch
from tfbuild.toolchains.own import Tools


@dataclass(frozen=True)
class Build:
    home: Home
    host: Host
    plan: Plan
    source: Source
    tools: Tools
    engine: Engine
    progress: Progress
    apart: str = ""  # Names a build that must share no compiled work with any other.
    counts: Path | None = None  # The profile data of a tuned build.

    @cached_property
    def folder(self) -> PurePosixPath:
        """Every build of one recipe and source works here, and shares Bazel's finished work."""
        origin = self.plan.source.public()
        name = self.apart or f"{self.plan.recipe.name}-{digest_of(origin)[:8]}"
        return self.engine.root / "builds" / name

    @property
    def tree(self) -> PurePosixPath:
        return self.folder / "source"

    @cached_property
    def trusted(self) -> PurePosixPath:
        """The folder of trusted authorities, as the engine sees it."""
        return self.engine.share(trust_folder(self.home))

    @cached_property
    def environment(self) -> dict[str, str]:
        """PATH enters every action's cache key, so Python is on it through a link that stays."""
        environment = {
            "PATH": f"{self.folder}/bin:{SYSTEM_PATH}",
            "HOME": str(self.folder / "home"),
            "USER": "tfbuild",
            "LC_ALL": "C.UTF-8",
            "TZ": "UTC",
            "PYTHONHASHSEED": "0",
            "CC": self.tools.compiler_path,
        }
        if java := self.tools.bazel.java_home:
            environment["JAVA_HOME"] = str(self.tools.bazel_folder / java)
        return environment

    @cached_property
    def outside(self) -> dict[str, str]:
        """The hash of whatever else the build may read here. A container sees none of it."""
        if self.engine.is_isolated:
            return {}
        return outside_hashes(self.home, self.plan, self.source, self.progress.warn)

    def inputs(self) -> Inputs:
        """Everything that decides the result's bytes."""
        plan, source, origin = self.plan, self.source, self.plan.source
        tools = {"bazel": self.tools.bazel, "python": self.tools.python, **self.tools.parts}
        inputs = Inputs(
            package=plan.package.name,
            tensorflow=plan.tensorflow,
            python=plan.compiled_with,
            wheel_name=plan.wheel_name,
            local_version=plan.local_version,
            arch=plan.profile.arch,
            source=LockedSource(origin.kind, origin.location, origin.ref, source.digest),
            patches=source.patches,
            dependencies=source.dependencies,
            configure={"env": plan.configure.env, "prompts": plan.profile.prompts},
            bazel=BazelCall(self.tools.bazel.version, locked_flags(plan), plan.bazel.targets),
            keep=plan.profile.keep,
            engine=self.engine.name,
            toolchain=self.tools.compiler.identity,
            tools={name: tool.packages for name, tool in tools.items()},
            recipe=recipe_hashes(self.home, plan),
            dev_number=plan.dev_number,
            serial=plan.serial,
            profile_data=sha256_of(self.counts) if self.counts else None,
            outside=self.outside,
            hidden=hidden_digest(plan),
            flex=plan.flex,
        )
        return public(inputs)

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Keep other runs out of this build's folder, and wait for one that is there."""
        for place in (self.folder, self.engine.root / "caches"):
            self.home.claim(place)
        lock = lock_for(self.home.path / "locks" / f"{self.engine.name}-{self.folder.name}")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            self.progress.note("Another run is building this source; waiting for it.")
            lock.acquire()
        try:
            self.engine.remove_orphans()  # Of a run that was killed while this one waited.
            yield
        finally:
            lock.release()

    def command(
        self,
        *arguments: str | PurePosixPath,
        env: dict[str, str] | None = None,
        network: bool = False,
    ) -> Command:
        return Command(
            arguments,
            cwd=self.tree,
            env=self.environment | (env or {}),
            network=network,
            cpus=self.plan.resources.cpus,
            memory_mb=self.plan.resources.memory_mb,
            watch=Watch(self.home, self.engine, self.progress),
        )

    def run(self, what: str, command: Command) -> None:
        self.progress.command(command.words)
        if status := self.engine.run(command, self.progress.output):
            raise CommandError(f"{what} failed with exit status {status}.", status)


class CommandError(BuildError):
    """A command failed, and the log says why. The pipeline adds the diagnosis."""

    def __init__(self, cause: str, status: int) -> None:
        super().__init__(cause, "")
        self.status = status
