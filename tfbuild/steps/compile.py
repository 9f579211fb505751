"""Compile, trying again where that can help. Every attempt keeps earlier work."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import msgspec

from tfbuild.base.errors import RESUMES, BuildError
from tfbuild.engines.engine import KILLED, Running
from tfbuild.plan.flags import resource_flags
from tfbuild.plan.remote import Remote
from tfbuild.plan.resources import Resources
from tfbuild.steps import early
from tfbuild.steps.bazel import bazel_command, write_rc
from tfbuild.steps.build import Build, CommandError
from tfbuild.steps.failure import findings_of
from tfbuild.steps.remote import certified, relayed, remote_flags, usable_remote
from tfbuild.steps.remote_health import Pulse, Queue, RemoteGoneError

CRASHES = 5
_FAILED_ACTION = re.compile(r"^ERROR: \S+ (?:Compiling |C\+\+ compilation of rule )?(.+?) failed")
_FAILED_ASPECT = re.compile(r"^ERROR: .*(early\.bzl|[Aa]spect )")
_REMOTE_FAILURES = (32, 34, 39)  # Bazel's exit statuses.
_ERROR = re.compile(r"^ERROR: (.{1,300})")
_REMOTE_COMPLAINT = re.compile(r"^WARNING: (?:\w+ \w+ )?Remote Cache: *(.{0,200})")
_PROCESSES = re.compile(r"^INFO: (\d+ process.*)")


def compile_targets(build: Build) -> None:
    """Compile the early targets, and then everything."""
    attempt = _Attempt(build, build.plan.resources, usable_remote(build), early.prepare(build))
    if attempt.first:
        build.progress.note("Compiling the riskiest targets first, so that a fault shows early.")
    while True:
        try:
            return attempt.run()
        except RemoteGoneError as gone:
            build.progress.warn(f"{gone} Going on without it.")
            attempt.remote = None
        except CommandError as error:
            build.progress.warn(attempt.adjust_to(error))


@dataclass
class _Attempt:
    build: Build
    resources: Resources
    remote: Remote | None
    first: list[str]  # The end of the command line for the early targets, until they are done.
    heap_mb: int | None = None
    crashed: list[str] = field(default_factory=list)

    def run(self) -> None:
        if self.first:
            self._run_bazel(self.first)
            self.build.progress.note("They compile. Now the rest.")
            self.first = []
        self._run_bazel(["--", *self.build.plan.bazel.targets])

    def adjust_to(self, error: CommandError) -> str:
        """Change what may help, and say what that is. Raises if nothing will."""
        progress = self.build.progress
        if self.remote and error.status in _REMOTE_FAILURES:
            (said,) = progress.first_match(_ERROR) or ("",)
            self.remote = None
            return f"The remote server failed. Going on without it. {said}"
        if self.first and progress.first_match(_FAILED_ASPECT):
            self.first = []
            return "This tree's early targets cannot be picked out. Going on."
        cause = next((finding.cause for finding in findings_of(progress)), "")
        # A container says when its memory ran out. Of a process, SIGKILL is the only sign.
        killed = error.status == KILLED and not self.build.engine.is_isolated
        if cause == "jvm-oom":
            return self._with_more_heap(error)
        if cause == "compiler-oom" or killed:
            return self._with_fewer_jobs(error)
        if cause == "compiler-crash" and len(self.crashed) < CRASHES:
            return self._after_a_crash(error)
        if error.status == KILLED:
            raise BuildError("Something killed the build's container.", RESUMES) from None
        raise error

    def _with_more_heap(self, error: CommandError) -> str:
        """Java takes a quarter of the memory, however few the jobs."""
        if self.heap_mb:
            raise error
        self.heap_mb = self.resources.memory_mb * 3 // 4
        self.resources = msgspec.structs.replace(
            self.resources, jobs=(self.resources.jobs + 1) // 2
        )
        return f"Bazel's heap is full. Going on with {self.heap_mb} MB for it."

    def _with_fewer_jobs(self, error: CommandError) -> str:
        if self.resources.jobs == 1:
            raise error
        self.resources = msgspec.structs.replace(self.resources, jobs=self.resources.jobs // 2)
        return f"Out of memory. Going on with --jobs {self.resources.jobs}."

    def _after_a_crash(self, error: CommandError) -> str:
        (file,) = self.build.progress.first_match(_FAILED_ACTION) or ("a file",)
        if file in self.crashed:
            raise CommandError(f"The compiler crashed twice on {file}.", error.status) from None
        self.crashed.append(file)
        return f"The compiler crashed on {file}. Trying it again."

    def _run_bazel(self, request: Sequence[str]) -> None:
        """`request` is the end of Bazel's command line, which says what to build."""
        build, remote = self.build, self.remote
        caps = resource_flags(self.resources, build.plan.situation, remote.jobs if remote else None)
        command = bazel_command(build, ["build", *caps, *request], heap_mb=self.heap_mb)
        if remote is None:
            write_rc(build)
            build.run("Compiling", command)
            return
        pulse, queue, watch = Pulse.of(remote, build.engine.is_here), Queue(), command.watch

        def watch_both(running: Running) -> None:
            if watch:
                watch(running)
            pulse.check()
            if remote.executor:
                queue.check(build.progress.latest_count)

        with relayed(build, remote) as socket, certified(build) as certificate:
            proxy = [f"--remote_proxy=unix:{socket}"] if socket else []
            write_rc(build, [*proxy, *certificate, *remote_flags(build, remote)])
            try:
                build.run("Compiling", replace(command, network=not socket, watch=watch_both))
            finally:
                write_rc(build, logged=False)  # Without the passwords.
        _tell_of_remote(build)


def _tell_of_remote(build: Build) -> None:
    if complaint := build.progress.first_match(_REMOTE_COMPLAINT):
        build.progress.warn(f"The remote cache gave trouble: {complaint[0]}")
    if summary := build.progress.first_match(_PROCESSES):
        build.progress.note(summary[0])
