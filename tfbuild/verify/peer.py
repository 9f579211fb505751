"""Get another runtime's answers for the user's models, on this machine."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from packaging.requirements import Requirement

from tfbuild.base.home import Home
from tfbuild.bench import side
from tfbuild.bench.compare import tolerance_for
from tfbuild.bench.worker import ModelError, started
from tfbuild.hardware.host import Host
from tfbuild.runs.progress import Progress
from tfbuild.verify.job import Peer, UsersModel


def with_answers(
    home: Home,
    host: Host,
    peer: Path | Requirement,
    models: Sequence[UsersModel],
    scratch: Path,
    progress: Progress,
) -> tuple[list[UsersModel], list[str]]:
    """The models, and a doubt for each that the peer cannot run."""
    progress.note("This runs the peer's code on this machine, as you.")
    theirs, answered, doubts = side.of_peer(home, host, peer, host.python), [], []
    with started(home, host, theirs, 1, {}, progress.log) as worker:
        for number, model in enumerate(models):
            file = scratch / f"{number}.npz"
            try:
                with worker.loaded(model.file, model.feed, file) as loaded:
                    found = Peer(theirs.title, str(file), tolerance_for(loaded["quantised"]))
                answered.append(replace(model, peer=found))
            except ModelError as error:
                answered.append(model)
                doubts.append(f"{model.file.name}: Nothing was compared. The peer fails: {error}")
    return answered, doubts
