"""The `detect` command, which names the best profile for a CPU."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tfbuild.base.errors import InputError
from tfbuild.base.text import decode, read_text
from tfbuild.cli.output import JsonOption, print_json

if TYPE_CHECKING:
    from tfbuild.hardware.cpu import Cpu

MAX_BYTES = 8 * 1024 * 1024  # /proc/cpuinfo takes about 3 KB a hardware thread.
_BUILD_TITLES = {"tensorflow": "Wheel", "libtensorflow": "C library"}

CpuinfoOption = Annotated[
    str | None,
    typer.Option(
        "--cpuinfo",
        metavar="FILE",
        help="Another machine's /proc/cpuinfo; its lscpu, py-cpuinfo, Coreinfo or sysctl output; "
        "or TensorFlow's warnings about its CPU. - is standard input.",
    ),
]
SshOption = Annotated[
    str | None,
    typer.Option(
        "--ssh", metavar="HOST", help="Read that machine through ssh, and print its build command."
    ),
]


def detect(
    cpuinfo: CpuinfoOption = None, ssh: SshOption = None, as_json: JsonOption = False
) -> None:
    """Name the best profile for this machine's CPU, or for another's."""
    from tfbuild.base.home import Home
    from tfbuild.hardware.host import this_host
    from tfbuild.hardware.over_ssh import read_machine
    from tfbuild.plan import detect as detection
    from tfbuild.plan.core_builds import full_wheel_pythons
    from tfbuild.plan.suggestion import Suggestion, suggest_build

    if ssh is None:
        pythons, own = full_wheel_pythons(), "{}.{}".format(*sys.version_info)
        found = detection.detect(_cpu_in(cpuinfo), own if own in pythons else pythons[-1])
    elif cpuinfo is None:
        found = suggest_build(read_machine(ssh), this_host(Home.find()))
    else:
        raise InputError("--ssh and --cpuinfo each name a machine.", "Give one of them.")
    if as_json:
        print_json(found)
        return
    print(f"Profile   {found.profile or 'none'}")
    print(f"Arch      {found.arch}")
    print(f"Features  {' '.join(found.features) or 'none that a profile uses'}")
    print(f"Reason    {found.reason}")
    if isinstance(found, Suggestion):
        width = f", {found.bits}-bit" if found.bits else ""
        print(f"System    {found.system}{width}, glibc {found.glibc or 'none'}")
        print(f"Python    {found.python or 'none'}")
        print(f"Command   {found.command or 'none'}")
    for package, command in found.builds.items():
        print(f"{_BUILD_TITLES[package]:10}{command}")


def _cpu_in(cpuinfo: str | None) -> "Cpu":
    from tfbuild.base.home import Home
    from tfbuild.hardware.dumps import read_dump
    from tfbuild.hardware.host import this_host
    from tfbuild.plan.detect import cpu_of_host

    if cpuinfo is None:
        return cpu_of_host(this_host(Home.find()))
    if cpuinfo == "-":
        return read_dump(_standard_input(), "standard input")
    # Flags are ASCII, so labels in a legacy encoding do no harm.
    return read_dump(read_text(Path(cpuinfo), "CPU dump", MAX_BYTES, "replace"), cpuinfo)


def _standard_input() -> str:
    if sys.stdin and sys.stdin.isatty():
        print("Paste the dump, then press Ctrl-D.", file=sys.stderr)
    data = sys.stdin.buffer.read(MAX_BYTES + 1) if sys.stdin else b""
    return decode(data, "CPU dump on standard input", MAX_BYTES, "replace")
