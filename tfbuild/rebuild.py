"""Build a lock's result again from nothing, and compare."""

import shlex
from dataclasses import dataclass, replace
from pathlib import Path

import msgspec

from tfbuild.base.errors import BuildError, InputError
from tfbuild.base.files import digest_of, sha256_of
from tfbuild.base.home import Home
from tfbuild.lockfile.differences import differing, how_to_install, input_differences
from tfbuild.lockfile.lock import Lock, locked_flags, read_lock
from tfbuild.lockfile.results import Result
from tfbuild.pipeline import make, prepared
from tfbuild.plan import flex, profile
from tfbuild.plan.model import Plan
from tfbuild.plan.origin import Origin
from tfbuild.plan.request import Request
from tfbuild.runs.progress import Progress
from tfbuild.runs.run import Run
from tfbuild.steps.build import Build
from tfbuild.toolchains.locked import locked_tools
from tfbuild.tuning.variants import with_counts

_EDITED = "The lock's inputs have been edited since it was written."
_HAD_SECRETS = (
    "The first build's flags or answers held a password or token, which the lock leaves out. "
    "If it was compiled in, only that build's own command gives the same bytes."
)


@dataclass(frozen=True)
class Rebuilt:
    result: Result
    identical: bool
    files: list[str]
    inputs: list[str]

    def summary(self, expected: str) -> str:
        lines = [f"Rebuilt {self.result.wheel}"]
        if self.identical:
            return "\n".join([*lines, f"Identical: sha256 {expected}"])
        lines.append(f"Different: sha256 {self.result.sha256}, and the lock has {expected}")
        for kind, names, otherwise in (
            (
                "Files",
                self.files,
                "none, so zlib compresses differently, or the lock was edited",
            ),
            ("Inputs", self.inputs, "none that the lock records"),
        ):
            lines += [f"{kind} that differ:", *(f"  {name}" for name in names or [otherwise])]
        return "\n".join(lines)


def check_wheel(wheel: Path, lock: Lock, path: Path) -> None:
    """A rebuild is compared with the lock, and so vouches only for the file that the lock names."""
    if (actual := sha256_of(wheel) if wheel.is_file() else lock.sha256) != lock.sha256:
        raise BuildError(
            f"{wheel} is not the file that was built: its SHA-256 is {actual}, and its lock has "
            f"{lock.sha256}.",
            f"Fetch it again, or build it with `tfbuild rebuild {shlex.quote(str(path))}`.",
        )


def request_of(lock: Lock, path: Path, source: str | None) -> Request:
    """The request that made the lock, less its patches, which `rebuild` writes out."""
    inputs, kind = lock.inputs, lock.inputs.source.kind
    profile.check(lock.request.profile, str(path))
    source = source or (None if kind == "upstream" else inputs.source.location or kind)
    if kind == "folder" and source == inputs.source.location and not Path(source).is_dir():
        raise InputError(
            f"The lock's source folder, {source}, is not there.", "Give --source its new place."
        )
    return Request(
        profile=lock.request.profile,
        package=inputs.package,
        tf=inputs.source.ref if source is None else None,
        source=source,
        python=inputs.python,
        image=lock.request.image,
        custom_operators=tuple(flex.PREFIX + name for name in inputs.flex),
        may_pin=False,  # The lock of a pinned build says so in its profile.
        may_be_abi3=lock.is_abi3,
    )


def counts_of(lock: Lock, path: Path) -> Path | None:
    """The profile data of a tuned wheel."""
    if lock.inputs.profile_data is None:
        return None
    file = Result(path.with_name(lock.wheel), lock.sha256).profile_data
    if not file.is_file() or sha256_of(file) != lock.inputs.profile_data:
        raise InputError(
            f"This wheel was tuned, and its profile data, {file}, is missing or has changed.",
            "Put the file that came with the lock beside it.",
        )
    return file


def rebuild(
    home: Home,
    run: Run,
    lock: Lock,
    request: Request,
    plan: Plan,
    engine_choice: str,
    counts: Path | None,
) -> Rebuilt:
    progress, folder = run.progress, run.folder / "result"
    request = msgspec.structs.replace(request, patches=_write_patches(lock, run.folder))
    plan = msgspec.structs.replace(plan, source=_pinned(plan.source, lock))

    def as_locked(today: Build) -> Build:
        build = replace(
            today,
            plan=_with_locked_flags(today.plan, lock, progress),
            tools=locked_tools(today.tools, lock.inputs, progress),
            # Named by the lock, so that the same command resumes it after an interruption.
            apart=f"rebuild-{digest_of(lock.inputs)[:8]}",
        )
        return with_counts(build, counts) if counts else build

    with prepared(home, run, request, plan, engine_choice, folder, as_locked) as build:
        inputs = input_differences(lock.inputs, build.inputs())
        inputs += [_EDITED] * (digest_of(lock.inputs) != lock.inputs_sha256)
        for difference in inputs:
            progress.warn(f"An input differs. {difference}")
        if lock.inputs.hidden:
            progress.warn(_HAD_SECRETS)
        if any(difference.startswith("recipe.") for difference in inputs):
            progress.warn(f"For the lock's own recipe, {how_to_install(lock.tfbuild)}.")
        with build.exclusive():
            result = make(build, run, lock.request, folder, verifier=None)
            build.engine.remove(build.folder)
    identical = result.sha256 == lock.sha256
    # Other contents have another version, which is in some of the files' names.
    then = Result(Path(lock.wheel), lock.sha256).version
    now = {
        name.replace(result.version, then): h for name, h in read_lock(result.lock).files.items()
    }
    files = [] if identical else differing(lock.files, now)
    return Rebuilt(result, identical, files, inputs)


def _write_patches(lock: Lock, folder: Path) -> tuple[Path, ...]:
    paths = []
    for number, patch in enumerate(lock.request.patches):
        paths.append(folder / f"patch-{number}" / patch.name)
        paths[-1].parent.mkdir()
        paths[-1].write_bytes(patch.content)
    return tuple(paths)


def _pinned(origin: Origin, lock: Lock) -> Origin:
    """At the commit or hash of then. A file or folder that is there is built as it stands."""
    digest = lock.inputs.source.digest
    if origin.kind in ("git", "upstream") and len(digest) == 40:
        return msgspec.structs.replace(origin, ref=digest)
    if origin.kind in ("archive", "upstream") and not Path(origin.location).is_file():
        return msgspec.structs.replace(origin, sha256=digest)
    return origin


def _with_locked_flags(plan: Plan, lock: Lock, progress: Progress) -> Plan:
    """A later tfbuild may plan other flags and answers than the one that wrote the lock."""
    locked = lock.inputs.bazel
    if others := sorted(set(locked.flags) ^ set(locked_flags(plan))):
        progress.warn(f"Using the lock's flags, which differ from today's in {' '.join(others)}.")
    env = lock.inputs.configure.get("env", plan.configure.env)
    return msgspec.structs.replace(
        plan,
        dev_number=lock.inputs.dev_number,
        serial=lock.inputs.serial,
        local_version=lock.inputs.local_version,
        bazel=locked,
        configure=msgspec.structs.replace(plan.configure, env=env),
    )
