"""Read another machine's CPU, system and Python through the user's own ssh."""

import re

import msgspec

from tfbuild.base.errors import InputError, MachineError
from tfbuild.base.programs import ProgramError, call
from tfbuild.hardware.cpu import Cpu, in_32_bits
from tfbuild.hardware.dumps import read_dump

SECONDS = 120  # Enough to type a password.
# These overrule settings of the user's that are meant for an interactive login.
_OPTIONS = ("ConnectTimeout=20", "RemoteCommand=none", "ClearAllForwardings=yes")
_MARK = "tfbuild-"  # A login script may print lines of its own.
# It only reads. It goes to `sh` as input, since the login shell may be of any kind.
_SCRIPT = f"""
exec 2>/dev/null
say() {{ printf '\\n{_MARK}%s %s\\n' "$1" "$2"; }}
say kernel "$(uname -s)"
say machine "$(uname -m)"
say bits "$(getconf LONG_BIT)"
say libc "$(getconf GNU_LIBC_VERSION)"
say system "$(. /etc/os-release; echo "$PRETTY_NAME")"
say python "$(python3 -ISB -c 'import sys; print(*sys.version_info[:2], sys.maxsize)' </dev/null)"
say cpu; cat /proc/cpuinfo; say end
"""


class OtherMachine(msgspec.Struct, frozen=True, kw_only=True):
    cpu: Cpu  # As its programs see it.
    bits: int | None
    system: str
    glibc: str | None
    python: str | None


def read_machine(host: str) -> OtherMachine:
    said = _answer_of(host)
    facts = dict(re.findall(rf"^{_MARK}(\w+) (.*)$", said, re.M))
    if "end" not in facts:
        raise MachineError(
            f"{host} answered, but did not run `sh`.",
            "Use an account that has a shell, or give --cpuinfo a dump from that machine.",
        )
    if facts["kernel"] != "Linux":
        raise InputError(
            f"{host} runs {_printable(facts['kernel'])}, and tfbuild builds for Linux only.",
            "Name a Linux machine.",
        )
    dump = said.partition(f"\n{_MARK}cpu ")[2].partition(f"\n{_MARK}end ")[0]
    cpu = read_dump(f"Architecture: {facts['machine']}\n{dump}", f"{host}'s /proc/cpuinfo")
    python = re.fullmatch(r"(\d) (\d\d?) (\d{1,20})", facts["python"])
    glibc = re.match(r"glibc (\d\.\d{1,3})", facts["libc"])
    # The wheel must suit Python, which may be narrower than the system.
    bits = int(python[3]).bit_length() + 1 if python else {"32": 32, "64": 64}.get(facts["bits"])
    return OtherMachine(
        cpu=in_32_bits(cpu) if bits == 32 else cpu,
        bits=bits,
        system=_printable(facts["system"]) or "Linux",
        glibc=glibc[1] if glibc else None,
        python=f"{python[1]}.{python[2]}" if python else None,
    )


def _answer_of(host: str) -> str:
    if not host or not host.isprintable():
        raise InputError(f"{host!r} is not a host.", "Write it like --ssh pi@raspberrypi.local.")
    options = [f"-o{option}" for option in _OPTIONS]
    try:
        return call(["ssh", "-T", *options, "--", host, "sh"], given=_SCRIPT, timeout=SECONDS)
    except ProgramError as error:
        raise MachineError(
            f"Could not read {host} through ssh: {_printable(str(error))}",
            "Check that plain `ssh` logs in there. For another port, write ssh://HOST:PORT.",
        ) from None


def _printable(text: str) -> str:
    """The other machine's words must not steer the terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text[:500]).strip()
