"""Run a short helper program on this machine. Build commands go through an engine instead."""

import ctypes
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from tfbuild.base.errors import MachineError

_libc = ctypes.CDLL(None)
_SET_PARENT_DEATH_SIGNAL = 1


class ProgramError(Exception):
    """Holds the end of the program's complaint. Callers add the meaning and the remedy."""


def die_with_parent() -> None:
    """End the child when tfbuild dies, so that it cannot write to the cache without the lock."""
    if sys.platform == "linux":
        _libc.prctl(_SET_PARENT_DEATH_SIGNAL, signal.SIGKILL, 0, 0, 0)


def call(
    arguments: Sequence[str | Path],
    *,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    given: str = "",
    timeout: float = 1800,
) -> str:
    """The program's standard output. `given` is its input."""
    program = str(arguments[0])
    if not shutil.which(program):
        raise MachineError(
            f"This needs `{program}`, which is not installed.",
            "Install it with your system's package manager, and run the command again.",
        )
    try:
        done = subprocess.run(
            arguments,
            cwd=cwd,
            env=env,
            input=given,
            preexec_fn=die_with_parent,
            capture_output=True,
            timeout=timeout,
            encoding="utf-8",
            errors="surrogateescape",
        )
    except subprocess.TimeoutExpired:
        raise ProgramError(f"{program} did not finish in {timeout:.0f} s") from None
    if done.returncode:
        complaint = (done.stderr or done.stdout).strip().splitlines()[-6:]
        raise ProgramError("\n".join(complaint))
    return done.stdout
