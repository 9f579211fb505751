"""What the benchmarks share."""

import atexit
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Run:
    seconds: float
    cpu_seconds: float
    peak_megabytes: float  # Of the largest process that it started, or itself.
    own_megabytes: float  # Of itself alone, as last seen.
    output: str

    @property
    def json(self) -> Any:
        return json.loads(self.output)


def measure(*arguments: str | Path, env: dict[str, str] | None = None) -> Run:
    """Run Python with these arguments, start-up included."""
    own = [0.0]

    def sample(pid: int) -> None:
        with suppress(OSError):
            while peak := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
                own[0] = int(peak[1]) * 1024 / 1e6
                time.sleep(0.05)

    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        command = [sys.executable, *arguments]
        process = subprocess.Popen(command, stdout=output, env=os.environ | (env or {}))
        threading.Thread(target=sample, args=[process.pid], daemon=True).start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            sys.exit(f"{' '.join(map(str, arguments))} ended with status {process.returncode}.")
        output.seek(0)
        peak = usage.ru_maxrss * 1024 / 1e6
        return Run(seconds, usage.ru_utime + usage.ru_stime, peak, own[0], output.read())


def pip(*arguments: str, python: str = sys.executable) -> None:
    quiet = ["--quiet", "--disable-pip-version-check"]
    subprocess.run([python, "-m", "pip", *arguments, *quiet], check=True)


def installed(*requirements: str | Path, python: str = sys.executable) -> dict[str, str]:
    """The environment in which that Python finds those packages, until this program ends."""
    folder = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, folder)
    pip("install", "--no-compile", f"--target={folder}", *map(str, requirements), python=python)
    return {"PYTHONPATH": folder}


def verdict(targets: dict[str, bool]) -> int:
    """Print each target, and return the exit status."""
    for target, met in targets.items():
        print(f"{'met' if met else 'MISSED'}: {target}")
    return 0 if all(targets.values()) else 1


@contextmanager
def empty_home(engine: str) -> Iterator[dict[str, str]]:
    """The environment for a cold build. Its home and Docker volume are removed afterwards."""
    from tfbuild.base.home import Home

    with tempfile.TemporaryDirectory() as folder:
        try:
            yield {"TFBUILD_HOME": folder}
        finally:
            if engine == "docker":
                import docker

                with suppress(docker.errors.NotFound):
                    docker.from_env().api.remove_volume(f"tfbuild-{Home(Path(folder)).identity}")
