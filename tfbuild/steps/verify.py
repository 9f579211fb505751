"""Run the result on the profile's CPU and system."""

from collections.abc import Sequence
from pathlib import Path

from tfbuild.base.errors import BuildError
from tfbuild.lockfile.results import Result
from tfbuild.verify import Verdict, Verifier


def verify(verifier: Verifier, result: Result, models: Sequence[Path] = ()) -> Verdict:
    with verifier.progress.step("verify"):
        verdict = verifier.verify_build(result.wheel, result.sha256, models)
    if verdict.verdict == "fails":
        raise BuildError(
            "The build finished, but its result fails:\n  " + "\n  ".join(verdict.reasons),
            f"It is kept as {result.wheel}, and the full log is {verifier.progress.log}.",
        )
    return verdict
