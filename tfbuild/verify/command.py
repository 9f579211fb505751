"""Verify a wheel that tfbuild has not just built."""

from collections.abc import Sequence
from pathlib import Path

from tfbuild.base.errors import InputError
from tfbuild.base.files import scratch_folder, sha256_of
from tfbuild.base.home import Home
from tfbuild.bench.side import parse_peer
from tfbuild.engines import open_engine
from tfbuild.hardware.host import this_host
from tfbuild.inspection.archive import open_wheel
from tfbuild.plan.profile import Profile, on_host
from tfbuild.runs.run import Run
from tfbuild.verify.job import UsersModel
from tfbuild.verify.peer import with_answers
from tfbuild.verify.verdict import Verdict
from tfbuild.verify.verifier import Verifier

_WHERE = {
    "docker": "in a container with no network",
    "local": "on this machine, as you, with nothing to confine it",
}


def verify_wheel(
    wheel: Path,
    profile: Profile,
    models: Sequence[UsersModel],
    against: str | None,
    pythons: Sequence[str],
    engine_choice: str,
) -> Verdict:
    with open_wheel(wheel):  # Refuses what is not a sound wheel.
        pass
    peer = None if against is None else parse_peer(against)
    if peer and not models:
        raise InputError("--against compares the answers of your models.", "Give it a --model.")
    home = Home.find()
    host = this_host(home)
    run = Run(home)
    progress = run.progress
    with run, open_engine(engine_choice, home, progress.note) as engine:
        progress.note(f"This runs the wheel's code, {_WHERE[engine.name]}.")
        verifier = Verifier(home, host, on_host(profile, host), engine, progress, pythons)
        doubts: list[str] = []
        with progress.step("verify"), scratch_folder(home.work) as scratch:
            if peer:
                models, doubts = with_answers(home, host, peer, models, scratch, progress)
            verdict = verifier.verify_each(wheel, sha256_of(wheel), models)
        if doubts:
            verdict = verdict.and_also(Verdict("unproven", doubts))
        if verdict.verdict == "fails":
            run.fail(" ".join(verdict.reasons))
    return verdict
