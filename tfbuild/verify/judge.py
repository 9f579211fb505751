"""From a trial to a verdict."""

from tfbuild.engines.engine import TIMED_OUT
from tfbuild.plan.profile import Profile
from tfbuild.verify.cpus import TrialCpu
from tfbuild.verify.subject import Subject
from tfbuild.verify.trial import Trial
from tfbuild.verify.verdict import Verdict

_XNNPACK = "XNNPACK delegate for CPU"


def judge(
    trial: Trial, subject: Subject, profile: Profile, cpu: TrialCpu, software: str
) -> Verdict:
    place = f"{cpu}, with {software}"
    if trial.passed:
        return _after_passing(trial, subject, profile, cpu, place)
    if illegal := trial.illegal(profile.arch):
        features, library = illegal
        what = f"{library} uses {' and '.join(features) or 'an unknown instruction'}"
        if features and set(features) <= set(profile.features):
            return Verdict("unproven", [f"{what}, which {profile.name} has and {cpu} lacks."])
        lacks = f", which {profile.name} lacks" if features else ""
        return Verdict(
            "fails", [f"Illegal instruction while {trial.doing} on {place}: {what}{lacks}."]
        )
    reason = f"It stopped while {trial.doing} on {place}: {trial.complaint()}"
    return Verdict("unproven" if cpu.model and trial.status == TIMED_OUT else "fails", [reason])


def _after_passing(
    trial: Trial, subject: Subject, profile: Profile, cpu: TrialCpu, place: str
) -> Verdict:
    reasons = [f"It ran on {place}.", *trial.said("passed")]
    if _XNNPACK in trial.output:
        reasons.append("XNNPACK is on.")
    if trial.excused:
        reasons.append(
            f"Like stock Lite 2.14, it cannot {trial.excused}, so make a new interpreter for each "
            f"size. It stopped while {trial.doing}: {trial.complaint()}"
        )
    if subject.missing_libraries:
        reasons.append(f"Parts of it need {', '.join(subject.missing_libraries)} to be installed.")
    doubts = trial.said("doubt")
    if spare := sorted(cpu.spare & subject.features):
        doubts.append(
            f"But this CPU has {', '.join(spare)}, which {profile.name} lacks and the wheel "
            "holds, perhaps only in kernels that it chooses at run time."
        )
    if subject.check == "imports":
        doubts.append("It holds neither tensorflow nor tflite_runtime, so no model was run.")
    return Verdict("unproven" if doubts else "runs", reasons + doubts)
