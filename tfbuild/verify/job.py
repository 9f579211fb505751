"""An installed wheel, put in the engine beside the checks that will run it."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import msgspec

from tfbuild.base import assets
from tfbuild.base.files import digest_of, sha256_of
from tfbuild.engines.engine import SYSTEM_PATH, Engine
from tfbuild.engines.tar_files import everything_in
from tfbuild.inspection.feeds import Feed
from tfbuild.runs.progress import Progress
from tfbuild.verify.cpus import TrialCpu
from tfbuild.verify.machine import Machine
from tfbuild.verify.models import write_samples
from tfbuild.verify.probes import write_probes
from tfbuild.verify.subject import Subject
from tfbuild.verify.trial import Trial, run_trial

SITE = "site"
CONTROL = "control"
_MODEL, _ARRAYS, _ANSWERS = "model.tflite", "inputs.npz", "answers.npz"


class Peer(msgspec.Struct, frozen=True):
    """Another runtime, and what it answered for a model."""

    title: str
    file: str
    tolerance: float


@dataclass(frozen=True)
class UsersModel:
    file: Path
    feed: Feed
    peer: Peer | None = None

    @property
    def digest(self) -> str:
        files = [self.file, Path(self.feed.file)] if self.feed.file else [self.file]
        peer = self.peer and (self.peer.title, sha256_of(Path(self.peer.file)))
        return digest_of(list(map(sha256_of, files)), sorted(self.feed.inputs.items()), peer)


@dataclass(frozen=True)
class Job:
    engine: Engine
    machine: Machine
    place: PurePosixPath
    requirements: list[str]
    settings: dict[str, object]
    progress: Progress

    def run(self, check: str, cpu: TrialCpu) -> Trial:
        site = [str(self.place / SITE)] * (check != CONTROL) + self.requirements
        launcher = self.machine.launcher(self.engine, cpu)
        settings = self.place / "job.json"
        self.engine.write(
            settings, json.dumps(self.settings | {"site": site, "launcher": launcher})
        )
        env = {
            "PATH": SYSTEM_PATH,
            "LC_ALL": "C.UTF-8",
            "TMPDIR": str(self.place),  # Where that is read-only, Python turns to /tmp.
            "PYTHONHOME": self.machine.python_home(self.engine),
            "PYTHONPATH": ":".join(site),
        }
        python = self.machine.python_command(self.engine, cpu)
        words = [*python, "-sB", str(self.place / "runner.py"), str(settings), check]
        self.progress.output(f"\n$ {check} on {cpu}\n".encode())
        return run_trial(self.engine, words, env, self.progress)


@contextmanager
def staged(
    engine: Engine,
    machine: Machine,
    subject: Subject,
    folder: Path,
    *,
    requirements: Path | None,
    model: UsersModel | None,
    hidden_capabilities: int,
    progress: Progress,
) -> Iterator[Job]:
    """`folder` holds the installed wheel, in SITE."""
    place = engine.root / "verify" / folder.name
    for script in assets.folder("scripts").glob("smoke/*.py"):
        shutil.copyfile(script, folder / script.name)
    if model:
        shutil.copyfile(model.file, folder / _MODEL)
        if model.feed.file:
            shutil.copyfile(model.feed.file, folder / _ARRAYS)
    if peer := model.peer if model else None:
        shutil.copyfile(peer.file, folder / _ANSWERS)
    settings: dict[str, object] = {
        "peer": peer and msgspec.structs.asdict(peer) | {"file": str(place / _ANSWERS)},
        "folder": str(place),
        "samples": write_samples(folder),
        "probes": write_probes(folder),
        "mended": subject.is_mended,
        "model": model and str(place / _MODEL),
        "feed": model and msgspec.to_builtins(Feed(model.feed.inputs, str(place / _ARRAYS))),
        "modules": subject.modules,
        "numpy": subject.check != "imports",
        "hidden_capabilities": hidden_capabilities,
    }
    engine.prepare_to_run(progress)
    try:
        engine.put(((name, file) for name, file in everything_in(folder) if file.is_file()), place)
        shared = [str(engine.share(requirements))] if requirements else []
        yield Job(engine, machine, place, shared, settings, progress)
    finally:
        engine.remove(place)
