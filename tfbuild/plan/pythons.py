"""Which Python a result is compiled with, and which it is then run on."""

import re

import msgspec
from packaging.version import Version

from tfbuild.base.errors import InputError
from tfbuild.hardware.host import Host
from tfbuild.plan import tables
from tfbuild.plan.conditions import Situation, in_range
from tfbuild.plan.platforms import platforms
from tfbuild.plan.profile import Profile
from tfbuild.plan.request import Request
from tfbuild.plan.toolchain import takes_debians_python


def python_version(text: str) -> str:
    if not (match := re.fullmatch(r"(?:python ?)?(\d\.\d{1,2})(\.\d+)?", text, re.A | re.I)):
        raise InputError(f"{text!r} is not a Python version.", "Write it like --python 3.11.")
    return match[1]


def asked_python(
    request: Request, profile: Profile, package: tables.Package, release: tables.Release, host: Host
) -> str:
    if request.python is not None:
        return python_version(request.python)
    known = platforms()
    usual = known.systems[known.usual].python
    if not package.imports:  # Only ./configure runs it.
        return usual if usual in release.python else release.python[0]
    if profile.arch == host.arch:
        return host.python
    return known.systems[profile.os].python if profile.os in known.systems else usual


def as_abi3(situation: Situation, release: tables.Release) -> Situation:
    """Where one result serves this Python and others, it is compiled with the oldest at hand."""
    served = f">={release.abi3},<4"
    if not (release.abi3 and in_range(situation.python, served)):
        return situation
    at_hand = platforms().shipping() if takes_debians_python(situation) else release.python
    oldest = min((python for python in at_hand if in_range(python, served)), key=Version)
    return msgspec.structs.replace(situation, python=oldest, abi3=situation.imports)


def to_verify_on(asked: list[str], situation: Situation) -> tuple[tuple[str, ...], list[str]]:
    """Each of the Pythons, or the nearest that tfbuild has. Also returns warnings."""
    if not situation.abi3:
        return (situation.python,), []
    at_hand = platforms().pythons_for(situation.arch)
    able = [python for python in at_hand if Version(python) >= Version(situation.python)]
    nearest = {
        python: min(able, key=lambda one: (abs(Version(one).minor - Version(python).minor), one))
        for python in asked
    }
    warnings = [
        f"tfbuild has no Python {python} for {situation.arch}, so it verifies the wheel on {other}."
        for python, other in nearest.items()
        if other != python
    ]
    return tuple(dict.fromkeys(nearest.values())), warnings
