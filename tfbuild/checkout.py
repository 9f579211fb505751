"""Configure the user's own checkout. Nothing else in tfbuild writes there."""

import re
import shlex
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from packaging.version import Version

from tfbuild.base.errors import InputError
from tfbuild.base.files import digest_of
from tfbuild.base.home import Home
from tfbuild.engines.local import LocalEngine
from tfbuild.hardware.host import this_host
from tfbuild.plan.model import Plan
from tfbuild.plan.planner import make_plan
from tfbuild.plan.request import Request
from tfbuild.runs.run import Run
from tfbuild.sources.fetch import refuse_crlf
from tfbuild.sources.source import Source
from tfbuild.sources.tree import facts_if_at_hand
from tfbuild.steps.bazel import BAZELRC, bazelrc_of, startup_options
from tfbuild.steps.build import Build
from tfbuild.steps.configure import configure
from tfbuild.steps.failure import explained
from tfbuild.steps.image import obtain_tools
from tfbuild.steps.stage import link_tools

_ANY_PATH_FROM = Version("7.4")


@dataclass(frozen=True)
class Configured:
    run: Run
    plan: Plan
    bazelrc: Path
    command: str  # For a shell, in any folder.


class _BuildInPlace(Build):
    @cached_property
    def folder(self) -> PurePosixPath:
        """Apart from that of `wheel`, which relinks its tools on every run."""
        return self.engine.root / "checkouts" / digest_of(str(self.tree))[:8]

    @property
    def tree(self) -> PurePosixPath:
        return PurePosixPath(self.source.root)


def configure_checkout(request: Request) -> Configured:
    home = Home.find()
    host = this_host(home)
    facts = facts_if_at_hand(request)
    if facts is None:
        raise InputError(
            "`configure` works in a checkout of your own, and --source is not a folder.",
            "Clone or unpack it first, or give this --source to `tfbuild wheel`.",
        )
    plan = make_plan(request, host, tree=facts)
    if plan.situation.cross:
        raise InputError(
            f"`configure` uses this machine's compiler, which is not for {plan.profile.arch}.",
            "Use `tfbuild cross` with the same --source; it brings a cross compiler.",
        )
    if plan.situation.pinned:
        raise InputError(
            "`configure` uses this machine's compiler, and not the pinned one.",
            "Leave out `compiler`, or use `tfbuild wheel` with the same --source.",
        )
    source = Source(str(plan.source), Path(plan.source.location).resolve(), digest="")
    refuse_crlf(source)
    bazelrc = source.root / BAZELRC
    _remove_earlier(bazelrc)
    run = Run(home)
    progress, engine = run.progress, LocalEngine(home)
    for warning in plan.warnings:
        progress.warn(warning)
    plain = re.fullmatch(r"[!-~]+", str(source.root))
    if not plain and Version(plan.bazel.version) < _ANY_PATH_FROM:
        progress.warn(
            f"Bazel {plan.bazel.version} cannot build in a path with spaces or non-ASCII letters. "
            "Move the checkout and configure it again, or use `tfbuild wheel`, which builds a copy."
        )
    with run, explained(plan, progress):
        with progress.step("image"):
            tools = obtain_tools(home, host, plan, engine, progress)
        build = _BuildInPlace(home, host, plan, source, tools, engine, progress)
        with build.exclusive(), progress.step("configure"):
            link_tools(build)
            configure(build)
            bazelrc.write_text(bazelrc_of(plan, plan.all_flags, startup_options(build)), "utf-8")
    return Configured(run, plan, bazelrc, _command(build))


def _remove_earlier(bazelrc: Path) -> None:
    """So that a failure leaves no flags of another profile. It also tests the folder early."""
    try:
        bazelrc.unlink(missing_ok=True)
        bazelrc.touch()
        bazelrc.unlink()
    except OSError as error:
        raise InputError(
            f"Cannot write {bazelrc}: {error.strerror}.",
            "Use a checkout that you can write to, or `tfbuild wheel`, which only reads it.",
        ) from None


def _command(build: Build) -> str:
    links = build.folder / "bin"
    settings = [
        f"{name}={shlex.quote(build.environment[name])}"
        for name in ("CC", "JAVA_HOME", "LC_ALL")
        if name in build.environment
    ]
    bazel = [str(links / "bazel"), f"--bazelrc={BAZELRC}", "build", *build.plan.bazel.targets]
    there = shlex.join(["cd", str(build.tree)])
    return f'{there} && PATH="{links}:$PATH" {" ".join(settings)} {shlex.join(bazel)}'
