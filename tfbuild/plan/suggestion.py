"""The command that builds Lite for another machine, checked by planning it."""

from packaging.version import Version

from tfbuild.base.errors import InputError
from tfbuild.hardware.host import Host
from tfbuild.hardware.over_ssh import OtherMachine
from tfbuild.plan.detect import Detection, detect
from tfbuild.plan.planner import make_plan
from tfbuild.plan.profile_files import load_profile
from tfbuild.plan.request import Request


class Suggestion(Detection, frozen=True):
    bits: int | None
    system: str
    glibc: str | None
    python: str | None
    command: str | None  # Where there is none, `reason` says why.


def suggest_build(other: OtherMachine, host: Host) -> Suggestion:
    found = detect(other.cpu, other.python, is_width_known=other.bits is not None)
    command, remark = None, ""
    try:
        command = _command(found.profile, other, host) if found.profile else None
    except InputError as refusal:
        remark = f" {refusal.cause} {refusal.remedy}"
    if command and not other.python:
        remark = " It has no python3, so the command builds the C library."
    reason = found.reason + remark
    facts = (other.bits, other.system, other.glibc, other.python)
    builds = found.builds if command else {}  # They need the same glibc as Lite.
    return Suggestion(found.arch, found.features, found.profile, reason, builds, *facts, command)


def _command(name: str, other: OtherMachine, host: Host) -> str:
    """Raises InputError where no build would run there."""
    if not other.glibc:
        raise InputError(
            "It has no glibc, and tfbuild builds for glibc only.",
            "Run the wheel in an image that has it, like Debian's.",
        )
    profile, package = load_profile(name), "lite" if other.python else "lite-c"
    plan = make_plan(Request(profile=profile, package=package, python=other.python), host)
    if plan.system and Version(plan.system.glibc) > Version(other.glibc):
        raise InputError(
            f"It has glibc {other.glibc}, and a build for it would need {plan.system.glibc}.",
            "Upgrade its system.",
        )
    start = "cross --target" if plan.situation.cross else "wheel --profile"
    python = f" --python {other.python}" if other.python else ""
    return f"tfbuild {start} {name} --package {package}{python}"
