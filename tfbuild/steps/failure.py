"""Explain a failed step."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from tfbuild.base.download import UnreachableError
from tfbuild.base.errors import RESUMES, BuildError, MachineError, TfbuildError
from tfbuild.base.home import Home
from tfbuild.base.network import is_offline
from tfbuild.plan.model import Plan
from tfbuild.plan.profile_files import builtin_names
from tfbuild.runs.progress import Progress
from tfbuild.steps.build import CommandError

if TYPE_CHECKING:
    from tfbuild.diagnose import Finding


@contextmanager
def explained(plan: Plan, progress: Progress) -> Iterator[None]:
    """Turn a failure into its cause and remedy. In an unproven recipe, ask for a report too."""
    try:
        yield
    except UnreachableError as error:
        # Later steps get tools, which Debian's source needs too.
        instead = (
            _without_upstream(plan) if [one.name for one in progress.steps] == ["fetch"] else ""
        )
        raise MachineError(error.cause, error.remedy + instead) from None
    except BuildError as error:
        found = _diagnosed(error, plan, progress) if isinstance(error, CommandError) else error
        if not plan.unproven or not isinstance(found, BuildError):
            raise found from None
        report = (
            "This recipe is unproven, so the fault may be tfbuild's. In a bug report, put this "
            f"message, the files in {progress.log.parent}, and what `tfbuild --version` and "
            "`tfbuild doctor --json` print."
        )
        raise BuildError(found.cause, f"{found.remedy}\n{report}") from None


@contextmanager
def needing(home: Home, folders: Iterable[Path]) -> Iterator[None]:
    """If the block fails after part of these folders was deleted, say that and not the symptom."""
    parts = [part for folder in folders for part in folder.iterdir()]
    try:
        yield
    except (TfbuildError, OSError):
        if gone := next((part for part in parts if not os.path.lexists(part)), None):
            raise MachineError(
                f"{gone} was deleted while the build ran.",
                f"Keep cleaners away from {home.path}, or set TFBUILD_HOME to another folder. "
                "`tfbuild cache` frees space safely. Then run the command again.",
            ) from None
        raise


def findings_of(progress: Progress) -> "list[Finding]":
    """Of the command that failed only: earlier ones may have met trouble and got past it."""
    from tfbuild.diagnose import diagnose_file

    progress.end_output()
    with (
        progress.log.open("rb") as log,
        tempfile.NamedTemporaryFile(dir=progress.log.parent) as part,
    ):
        earlier_lines = 0
        while chunk := log.read(min(1 << 20, progress.command_offset - log.tell())):
            earlier_lines += chunk.count(b"\n")
        shutil.copyfileobj(log, part)
        part.flush()
        return [
            replace(found, line_number=found.line_number + earlier_lines)
            for found in diagnose_file(Path(part.name))
        ]


def _diagnosed(error: CommandError, plan: Plan, progress: Progress) -> TfbuildError:
    from tfbuild.diagnose import describe

    findings = findings_of(progress)
    where = f"The full log is {progress.log}. {RESUMES}"
    if findings and findings[0].cause == "download-failed":
        cause = f"{error.cause}\n{describe(findings)}"
        settings = "Behind a proxy, set HTTPS_PROXY, and TFBUILD_CA_BUNDLE to its certificate.\n"
        settings = "Run it once without --offline.\n" if is_offline() else settings
        return MachineError(cause, settings + where + _without_upstream(plan))
    if findings and findings[0].cause == "disk-full":
        return MachineError(f"{error.cause}\n{describe(findings)}", where)
    known = findings and findings[0].cause != "unknown"
    details = [describe(findings)] if findings else []
    details += [] if known else [f"The log ends:\n{progress.last_lines()}"]
    return BuildError("\n".join([error.cause, *details]), where)


def _without_upstream(plan: Plan) -> str:
    if plan.recipe.vendored:
        return ""
    name = plan.profile.name.removesuffix("-mkl")
    command = "cross --target" if plan.situation.cross else "wheel --profile"
    return (
        "\nThe full wheel without XLA needs no route to upstream, with --source debian. "
        "Nor does Lite: "
        f"tfbuild {command} {name if name in builtin_names() else 'native'} --package lite"
    )
