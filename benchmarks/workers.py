"""Compare a build on two loopback workers with a local one: python benchmarks/workers.py FOLDER.

Both start with nothing compiled, and one worker is killed late in its build. FOLDER is new, and
keeps the two homes. It needs what examples/workers/loopback.sh needs. Exits 1 on a missed target.
"""

import argparse
import os
import re
import signal
import sys
import threading
from pathlib import Path

from measuring import Run, measure, verdict

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from pipeline.workers import loopback_workers

KILL_AT_SHARE = 0.95


def log_in(home: Path) -> str:
    return "".join(log.read_text(errors="replace") for log in home.glob("runs/*/log.txt"))


def kill_late(worker: int, home: Path, killed: threading.Event) -> None:
    """After the early targets, when most of the rest is done."""
    while not killed.wait(1):
        counts = re.findall(r"^\[([\d,]+) / ([\d,]+)\]", log_in(home), re.M)
        done, total = (int(count.replace(",", "")) for count in (counts or [("0", "0")])[-1])
        if total > 1000 and done > KILL_AT_SHARE * total:
            os.kill(worker, signal.SIGKILL)
            killed.set()


def build(home: Path, *options: str, env: dict[str, str] | None = None) -> Run:
    command = ("-m", "tfbuild", "wheel", "--engine=local", "--json", f"--out={home}-dist")
    run = measure(*command, *options, env={"TFBUILD_HOME": str(home)} | (env or {}))
    print(f"{home.name}: {run.seconds:.0f} s, with {run.cpu_seconds:.0f} s of its own CPU time")
    print(f"  {run.json['verdict']}, sha256 {run.json['sha256']}", flush=True)
    return run


def remote_share(run: Run) -> float:
    """Of the compile actions. Each leaves one object."""
    home = Path(run.json["log"]).parents[2]
    remote = sum(
        map(int, re.findall(r"^INFO: \d+ processes.* (\d+) remote[,.]", log_in(home), re.M))
    )
    outputs = "work/local/builds/*/bazel-*/execroot/*/bazel-out/*/bin/**/*.o"
    objects = sum(1 for _ in home.glob(outputs))
    print(f"  {remote} of {objects} compile actions ran on the workers")
    return remote / objects


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--profile", default="avx2")
    parser.add_argument("--service", type=Path, help="loopback.sh's folder, if it has one already")
    options = parser.parse_args()
    folder, killed = options.folder.absolute(), threading.Event()
    folder.mkdir()
    lite = (f"--profile={options.profile}", "--package=lite")
    with loopback_workers(options.service or folder / "service") as service:
        arguments = (service.workers[0], folder / "remote", killed)
        threading.Thread(target=kill_late, args=arguments, daemon=True).start()
        remote = build(folder / "remote", *lite, env=service.settings)
    share = remote_share(remote)
    local = build(folder / "local", *lite)
    cpu, warnings = remote.cpu_seconds / local.cpu_seconds, " ".join(remote.json["warnings"])
    targets = {
        f"{share:.1%} of the compile actions are remote, target 90%": share >= 0.9,
        "the same sha256": remote.json["sha256"] == local.json["sha256"],
        "the other worker finishes": killed.is_set() and "Going on without" not in warnings,
        f"the client takes {cpu:.1%} of a local build's CPU time, target 15%": cpu <= 0.15,
    }
    return verdict(targets)


if __name__ == "__main__":
    sys.exit(main())
