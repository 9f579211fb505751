"""Choose the best built-in profile that is safe on a CPU, and say why not the next one up."""

import sys
from pathlib import Path

import msgspec

from tfbuild.hardware.cpu import Cpu, cpu_table, in_32_bits
from tfbuild.hardware.dumps import read_dump
from tfbuild.hardware.host import Host
from tfbuild.plan.core_builds import core_builds
from tfbuild.plan.profile import Profile
from tfbuild.plan.profile_files import builtin_names, load_profile


class Detection(msgspec.Struct, frozen=True):
    arch: str
    features: tuple[str, ...]
    profile: str | None
    reason: str
    builds: dict[str, str]  # By package: the command for what upstream lacks for this CPU.


def cpu_of_host(host: Host) -> Cpu:
    cpu = Cpu(host.arch, host.features)
    if host.arch.startswith(("arm", "aarch64")):  # py-cpuinfo names neither the board nor the core.
        cpu = read_dump(Path("/proc/cpuinfo").read_text(errors="replace"), "/proc/cpuinfo")
    return in_32_bits(cpu) if sys.maxsize < 2**32 else cpu


def detect(cpu: Cpu, python: str | None = None, is_width_known: bool = False) -> Detection:
    """A dump alone does not show whether the system has 32 bits or 64."""
    profile: str | None
    if cpu.arch == "x86_64":
        profile, reason = _climb(x86_ladder(), cpu)
    elif cpu.arch in cpu_table().arm_fallback:
        profile, reason = _arm(cpu, is_width_known)
    else:
        profile, reason = None, _unsupported(cpu.arch)
    builds = core_builds(profile, python) if profile else {}
    return Detection(cpu.arch, cpu.features, profile, f"{reason} {cpu.caveat}".strip(), builds)


def x86_ladder() -> list[Profile]:
    """The x86 profiles, from the least demanding. MKL is a choice, not a property of a CPU."""
    profiles = map(load_profile, builtin_names())
    plain = [profile for profile in profiles if profile.arch == "x86_64" and not profile.mkl]
    return sorted(plain, key=lambda profile: len(profile.features))


def _climb(ladder: list[Profile], cpu: Cpu) -> tuple[str, str]:
    best = max(step for step, profile in enumerate(ladder) if not _missing(profile, cpu))
    name = ladder[best].name
    if best + 1 == len(ladder):
        return name, f"The CPU has all that {name} needs, and no profile needs more."
    above = ladder[best + 1]
    return name, f"The CPU has all that {name} needs. {_why_not(above, cpu)}"


def _arm(cpu: Cpu, is_width_known: bool) -> tuple[str | None, str]:
    fallback = load_profile(cpu_table().arm_fallback[cpu.arch])
    if _missing(fallback, cpu):
        return None, f"No profile fits: the least for {cpu.arch} is {_needs(fallback, cpu)}."
    if cpu.board is None:
        return fallback.name, (
            f"The CPU has all that {fallback.name} needs. The other {cpu.arch} profiles are "
            "tuned to particular Raspberry Pis, and the dump shows none of those."
        )
    own = load_profile(cpu.board.profiles[cpu.arch])
    if _missing(own, cpu):
        return fallback.name, f"The CPU has all that {fallback.name} needs. {_why_not(own, cpu)}"
    reason = f"The CPU is that of a {cpu.board.title}, and has all that {own.name} needs."
    if cpu.arch == "armv7l":
        return own.name, f"{reason} The system is 32-bit, and the aarch64 profiles need 64 bits."
    boards = cpu_table().boards
    if newer := boards[: boards.index(cpu.board)]:
        above = load_profile(newer[-1].profiles[cpu.arch])
        tuned = f"The next, {above.name}, is tuned for another core."
        reason += f" {_why_not(above, cpu) if _missing(above, cpu) else tuned}"
    if is_width_known:
        return own.name, reason
    return own.name, (
        f"{reason} A 64-bit kernel can run a 32-bit system: if `getconf LONG_BIT` prints 32 "
        f"there, use {cpu.board.profiles['armv7l']}."
    )


def _unsupported(arch: str) -> str:
    if arch == "i686":
        return "No profile fits: the CPU or its system is 32-bit x86, and x86-64 needs 64 bits."
    if arch in ("armv5l", "armv6l"):
        return f"No profile fits: the CPU is {arch}, and rpi3 needs ARMv7 with NEON."
    return f"No profile fits: the CPU is {arch}, and tfbuild builds for x86-64 and ARM."


def _missing(profile: Profile, cpu: Cpu) -> list[str]:
    return [feature for feature in profile.features if feature not in cpu.features]


def _needs(profile: Profile, cpu: Cpu) -> str:
    lack = "the dump does not show" if cpu.caveat else "the CPU does not list"
    return f"{profile.name}, which needs what {lack}: {', '.join(_missing(profile, cpu))}"


def _why_not(profile: Profile, cpu: Cpu) -> str:
    return f"The next is {_needs(profile, cpu)}."
