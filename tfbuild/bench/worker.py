"""The process of one side: scripts/bench/worker.py."""

import json
import os
import select
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from tfbuild.base import assets
from tfbuild.base.errors import BuildError
from tfbuild.base.home import Home
from tfbuild.base.programs import die_with_parent
from tfbuild.bench.calls import Call
from tfbuild.bench.side import Side, python_for
from tfbuild.engines.engine import SYSTEM_PATH
from tfbuild.hardware.host import Host
from tfbuild.inspection.feeds import Feed

PATIENCE_SECONDS = 600

Answer = dict[str, Any]


class ModelError(Exception):
    """This side cannot run this model. The others may still run."""


class Worker:
    def __init__(self, side: Side, process: "subprocess.Popen[bytes]") -> None:
        self.side = side
        self._process = process
        self._child = 0
        self._ended = True

    def ready(self) -> None:
        if problem := self._read().get("error"):
            raise self._failure(f"cannot be imported: {problem}")

    @contextmanager
    def loaded(
        self, model: Path, feed: Feed, outputs: Path, call: Call = "invoke"
    ) -> Iterator[Answer]:
        self._ended = False
        try:
            path, given = os.path.abspath(model), msgspec.to_builtins(feed)
            yield self.ask(load=path, feed=given, outputs=str(outputs), call=call)
        except ModelError:
            self._unload()
            raise
        self._unload()

    def ask(self, **order: object) -> Answer:
        """Between orders it is frozen, or its idle threads would spin on the other side's time."""
        self._signal(signal.SIGCONT)
        self._write(order)
        answer = self._read()
        self._child = answer.get("pid", self._child)
        if answer.get("ended"):
            self._ended = True
            answer["error"] = _death(answer["signal"])
        if "error" in answer:
            self._child = 0
            raise ModelError(f"{self.side.title}: {answer['error']}")
        self._signal(signal.SIGSTOP)
        return answer

    def _unload(self) -> None:
        self._signal(signal.SIGCONT)
        self._child = 0
        self._write({"end": True})
        while not self._ended:
            self._ended = bool(self._read().get("ended"))

    def _signal(self, number: int) -> None:
        if self._child:
            with suppress(ProcessLookupError):
                os.kill(self._child, number)

    def _write(self, order: object) -> None:
        assert self._process.stdin
        with suppress(BrokenPipeError):  # The next read says how it died.
            self._process.stdin.write(json.dumps(order).encode() + b"\n")

    def _read(self) -> Answer:
        stream = self._process.stdout
        assert stream
        if not select.select([stream], [], [], PATIENCE_SECONDS)[0]:
            if not self._child:
                raise self._failure(f"has not answered in {PATIENCE_SECONDS} s")
            self._signal(signal.SIGKILL)
            return {"error": f"it has not finished in {PATIENCE_SECONDS} s"}
        if not (line := stream.readline()):
            raise self._failure(f"does not run here: {_death(max(0, -self._process.wait()))}")
        return dict(json.loads(line))

    def _failure(self, what: str) -> BuildError:
        return BuildError(
            f"{self.side.title} {what}.",
            f"`tfbuild verify {self.side.wheel} --profile native` may say why.",
        )


@contextmanager
def started(
    home: Home,
    host: Host,
    side: Side,
    threads: int,
    settings: dict[str, str],
    log: Path,
    pinned: Sequence[int] = (),
) -> Iterator[Worker]:
    compiled = home.tool(side.folder) / "compiled"
    if not compiled.is_dir():  # A first import compiles, which would count as the side's memory.
        compiled.mkdir(exist_ok=True)
        with started(home, host, side, threads, settings, log):
            pass
    python = python_for(home, host, side.python) / "bin/python"
    environment = {
        "PATH": SYSTEM_PATH,
        "PYTHONPATH": str(home.tool(side.folder)),
        "PYTHONPYCACHEPREFIX": str(compiled),
        "OMP_NUM_THREADS": str(threads),
        "OPENBLAS_NUM_THREADS": "1",
        "CUDA_VISIBLE_DEVICES": "",
    }
    script = assets.folder("scripts") / "bench/worker.py"

    def prepare() -> None:
        die_with_parent()
        if pinned:  # Before any library counts the CPUs, or starts a thread.
            os.sched_setaffinity(0, pinned)

    with (
        log.open("ab") as said,
        subprocess.Popen(
            [python, "-s", script, side.module, str(threads)],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=said,
            env=environment | settings,
            cwd=log.parent,
            start_new_session=True,
            preexec_fn=prepare,
        ) as process,
    ):
        try:
            worker = Worker(side, process)
            worker.ready()
            yield worker
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def _death(number: int) -> str:
    return f"it died of {signal.Signals(number).name}" if number else "it ended without a word"
