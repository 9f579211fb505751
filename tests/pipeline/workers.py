"""A real BuildGrid with two workers, started by the example's script."""

import os
import re
import shutil
import socket
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "examples/workers/loopback.sh"
CAN_START = os.geteuid() == 0 and all(map(shutil.which, ("mmdebstrap", "pg_config")))


@dataclass(frozen=True)
class Service:
    settings: dict
    workers: list  # Their process ids.
    root: Path  # Their system.


@contextmanager
def loopback_workers(folder):
    """`folder` keeps the programs between uses, and no compiled work."""
    shutil.rmtree(folder / "files", ignore_errors=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with subprocess.Popen([SCRIPT, folder, str(port)], stdout=subprocess.PIPE, text=True) as script:
        try:
            settings = {}
            while setting := re.match(r"export (\w+)='(.*)'", line := script.stdout.readline()):
                settings[setting[1]] = setting[2]
            assert settings, "loopback.sh failed"
            yield Service(settings, [*map(int, re.findall(r"\d+", line))], folder / "root")
        finally:
            script.terminate()
