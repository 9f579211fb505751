"""Choose the system that a build is for, and refuse one that its toolchain cannot reach."""

from packaging.version import Version

from tfbuild.base.errors import InputError
from tfbuild.hardware.host import Host
from tfbuild.plan.conditions import Situation
from tfbuild.plan.model import Toolchain
from tfbuild.plan.platforms import HOST_OS, platforms


def default_system(toolchain: Toolchain, python: str) -> str:
    """For a profile that names none: the oldest that the toolchain and the Python allow."""
    known = platforms()
    if toolchain.python_headers:
        return known.shipping().get(python, known.usual)
    reached = [
        name
        for name in known.portable
        if toolchain.glibc and reaches(toolchain.glibc, known.systems[name].glibc)
    ]
    return reached[0] if reached else known.usual


def needed_glibc(built_on: str) -> str:
    """The glibc that a binary needs when it was linked with this one."""
    steps = [step for step in platforms().glibc_steps if Version(step) <= Version(built_on)]
    return max(steps, key=Version, default=built_on)


def reaches(built_on: str, floor: str) -> bool:
    return Version(needed_glibc(built_on)) <= Version(floor)


def oldest_reached(built_on: str) -> str:
    """The name of the oldest system that can run what was linked with this glibc."""
    floors = {name: row.glibc for name, row in platforms().systems.items()}
    reached = [name for name in floors if reaches(built_on, floors[name])]
    return min(reached, key=lambda name: Version(floors[name]), default=HOST_OS)


def check_system(
    name: str, toolchain: Toolchain, situation: Situation, python: str, host: Host
) -> list[str]:
    """Refuse a system that neither engine could build for. Returns warnings."""
    if name == HOST_OS:
        return []
    system = platforms().systems[name]
    # Where the toolchain takes the engine's glibc, that is the image's or this machine's.
    choices = [toolchain.glibc] if toolchain.glibc else [toolchain.base_glibc, host.glibc]
    if all(choices) and not reaches(oldest := min(choices, key=Version), system.glibc):
        raise InputError(
            f"{system.title} has glibc {system.glibc}, and this build would need "
            f"{needed_glibc(oldest)}.",
            f"Use --set os={oldest_reached(oldest)}{for_older_systems(situation)}.",
        )
    if toolchain.python_headers and situation.imports and system.python != python:
        return [
            f"{system.title} has Python {system.python}, so a wheel for {python} needs "
            "a Python from elsewhere there."
        ]
    return []


def for_older_systems(situation: Situation) -> str:
    """The end of a remedy: the way to a lower glibc, if there is one."""
    if situation.pinned:
        return ""
    if situation.vendored:
        return ", or --set compiler=pinned, which reaches older systems"
    return ", or build --package lite from the default source, which reaches older systems"
