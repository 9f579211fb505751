"""Run one of scripts/smoke's checks, and read what happened."""

import re
import signal
from contextlib import suppress
from dataclasses import dataclass

import msgspec

from tfbuild.engines.engine import KILLED, TIMED_OUT, Command, Engine
from tfbuild.hardware.features import known_x86_features
from tfbuild.inspection.instructions import features_of
from tfbuild.runs.progress import Progress
from tfbuild.verify import crypto

SECONDS = 1200
MEMORY_MB = 4096
_KEPT_BYTES = 1 << 18
_EVENT = re.compile(r"^tfbuild-event (.*)", re.M)
# TensorFlow aborts with this before it can meet the instruction.
_GUARD = re.compile(r"compiled to use (\S+) instructions, but these aren't available")
_OWN_GUARD = re.compile(r"This wheel needs a CPU with (.+?), which this one lacks")


class Event(msgspec.Struct):
    kind: str
    text: str
    code: str = ""
    thumb: bool = False


@dataclass(frozen=True)
class Trial:
    status: int
    output: str
    events: list[Event]

    def said(self, kind: str) -> list[str]:
        return [event.text for event in self.events if event.kind == kind]

    @property
    def finished(self) -> bool:
        return self.status == 0 and bool(self.said("finished"))

    @property
    def excused(self) -> str | None:
        """What it failed to do, if that came last and stock Lite fails at it too."""
        if self.finished or self.said("illegal"):
            return None
        return next(reversed(self.said("excused")), None)

    @property
    def passed(self) -> bool:
        return self.finished or bool(self.excused)

    def illegal(self, arch: str) -> tuple[list[str], str] | None:
        """The features that it reached for and the CPU lacks, and the library that did."""
        for event in self.events:
            if event.kind == "illegal":
                code = bytes.fromhex(event.code)
                trapped = crypto.trapped(code) if arch == "aarch64" else []
                return trapped or features_of(arch, code, event.thumb), event.text
        if guard := _OWN_GUARD.search(self.output):
            return guard[1].split(", "), "the wheel"
        if guard := _GUARD.search(self.output):
            name = guard[1].lower()
            return list(known_x86_features([name]) or [name]), "libtensorflow_framework.so"
        return None

    @property
    def doing(self) -> str:
        return ["starting", *self.said("doing")][-1]

    def complaint(self) -> str:
        if failed := self.said("failed"):
            return failed[-1][-600:]
        if self.status == TIMED_OUT:
            return f"it did not finish in {SECONDS} s"
        if self.status == KILLED:
            return f"it was killed; its memory cap is {MEMORY_MB} MB"
        ending = f"it exited with status {self.status}"
        if self.status - 128 in list(signal.Signals):
            ending = f"it died of {signal.Signals(self.status - 128).name}"
        lines = [line for line in _EVENT.sub("", self.output).splitlines() if line.strip()]
        lines = [line for line in lines if not line.startswith("qemu")]
        return f"{ending}: {lines[-1][-300:]}" if lines else ending


def run_trial(engine: Engine, words: list[str], env: dict[str, str], progress: Progress) -> Trial:
    kept = bytearray()

    def sink(chunk: bytes) -> None:
        progress.output(chunk)
        kept.extend(chunk)
        del kept[_KEPT_BYTES:-_KEPT_BYTES]

    # QEMU would write a core file of its own, as large as the process.
    without_core = ["/bin/sh", "-c", 'ulimit -c 0; exec "$@"', "sh", *words]
    command = Command(without_core, env=env, memory_mb=MEMORY_MB, seconds=SECONDS, untrusted=True)
    status = engine.run(command, sink)
    output = kept.decode(errors="replace")
    events = []
    for line in _EVENT.findall(output):
        with suppress(msgspec.MsgspecError):  # Cut short, or mixed with other output.
            events.append(msgspec.json.decode(line, type=Event))
    return Trial(status, output, events)
