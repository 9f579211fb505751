"""Refuse what would fail hours from now."""

import os
import tempfile
from pathlib import Path

from tfbuild.base.errors import InputError, MachineError, of_unwritable_name
from tfbuild.base.home import Home
from tfbuild.bench.side import refuse_emulation
from tfbuild.doctor.machine import machine_checks
from tfbuild.doctor.programs import needs_of
from tfbuild.engines.engine import Engine
from tfbuild.hardware.host import Host, this_host
from tfbuild.inspection.model_files import check_model, operators_of
from tfbuild.plan.model import Plan
from tfbuild.plan.planner import make_plan
from tfbuild.plan.platforms import platforms
from tfbuild.plan.request import Request
from tfbuild.runs.progress import Progress
from tfbuild.sources.patches import check_readable
from tfbuild.sources.tree import facts_if_at_hand
from tfbuild.steps.remote import certificate_files, headers

# Nearly every WSL has Windows folders on PATH, and builds get a PATH of their own.
_NOT_ABOUT_BUILDS = ("wsl-path",)


def check_request(home: Home, request: Request, out: Path) -> Plan:
    """Whatever shows before a run starts."""
    plan = plan_early(home, request)
    check_out(out)
    return plan


def plan_early(home: Home, request: Request) -> Plan:
    plan = make_plan(request, this_host(home), tree=facts_if_at_hand(request))
    check_readable(request.patches)
    for model in request.tune:
        check_model(model, "--tune")
        refuse_emulation(this_host(home))
    for model in request.models:
        operators_of(model, "`models`")  # Refuses a damaged one.
    if request.remote.urls():
        headers()
        certificate_files()
    return plan


def check_builder(host: Host) -> None:
    """Refuse a machine that Bazel does not run on."""
    if host.arch not in (name for name, row in platforms().architectures.items() if row.conda):
        raise MachineError(
            f"tfbuild cannot build on this {host.arch} machine, since there is no Bazel for it.",
            "Build on an x86-64 machine. For a 32-bit Pi, run `tfbuild cross --target rpi3` there.",
        )


def check_out(out: Path) -> None:
    try:
        os.fsencode(out)
    except UnicodeEncodeError as error:
        raise of_unwritable_name(error) from None
    existing = next(folder for folder in (out, *out.parents) if os.path.lexists(folder))
    try:
        with tempfile.TemporaryFile(dir=existing):
            pass
    except OSError as error:
        raise InputError(
            f"Cannot write to --out {out}: {error.strerror}.",
            "Give --out a folder that you can write to.",
        ) from None


def check_machine(home: Home, plan: Plan, engine: Engine, progress: Progress) -> None:
    """`doctor`'s cheap checks."""
    check_builder(this_host(home))
    needs = needs_of(plan, engine)
    for check in machine_checks(home, engine, plan.package, needs, plan.source.folder):
        if check.fatal:
            raise MachineError(check.detail, check.fix)
        if not check.ok and check.name not in _NOT_ABOUT_BUILDS:
            progress.warn(f"{check.detail} {check.fix}")
