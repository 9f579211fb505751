"""Run the result on the profile's CPU and system."""

from collections.abc import Sequence
from pathlib import Path

from tfbuild.base.errors import BuildError
from tfbuild.inspection.feeds import Feed
from tfbuild.lockfile.results import Result
from tfbuild.verify import Verdict, Verifier
from tfbuild.verify.job import UsersModel

_WORST_FIRST = ("fails", "unproven", "runs")


def verify(verifier: Verifier, result: Result, models: Sequence[Path] = ()) -> Verdict:
    with verifier.progress.step("verify"):
        verdict = verifier.verify_build(result.wheel, result.sha256)
        for model in models if verdict.verdict != "fails" else ():
            found = verifier.verify_build(result.wheel, result.sha256, UsersModel(model, Feed()))
            news = [
                f"{model.name}: {line}" for line in found.reasons if line not in verdict.reasons
            ]
            worst = min(verdict.verdict, found.verdict, key=_WORST_FIRST.index)
            verdict = Verdict(worst, verdict.reasons + news)
    if verdict.verdict == "fails":
        raise BuildError(
            "The build finished, but its result fails:\n  " + "\n  ".join(verdict.reasons),
            f"It is kept as {result.wheel}, and the full log is {verifier.progress.log}.",
        )
    return verdict
