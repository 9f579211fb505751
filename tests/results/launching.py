"""Start a program on the CPU that a C library's archive is for."""

from pathlib import Path

from tfbuild.engines.local import LocalEngine
from tfbuild.hardware.host import this_host
from tfbuild.lockfile.lock import read_lock
from tfbuild.plan.platforms import platforms
from tfbuild.verify.cpus import TrialCpu
from tfbuild.verify.machine import obtain_machine


def profile_of(archive):
    return read_lock(Path(f"{archive}.lock.json")).request.profile


def launcher_for(archive, home):
    """The words that run a program on the archive's CPU."""
    profile = profile_of(archive)
    if profile.arch == "x86_64":
        return []
    # The programs are linked with Debian 12's glibc, whatever the library's floor is.
    system = platforms().systems["debian12"]
    machine = obtain_machine(home, this_host(home), profile.arch, system, None, emulated=True)
    return machine.launcher(LocalEngine(home), TrialCpu(profile.emulate))
