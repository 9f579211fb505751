"""The built-in models, which TensorFlow's own converter makes at first use."""

from pathlib import Path

from packaging.requirements import Requirement

from tfbuild.base import assets
from tfbuild.base.errors import MachineError
from tfbuild.base.files import atomic, lock_for, sha256_of
from tfbuild.base.home import Home
from tfbuild.base.programs import ProgramError, call
from tfbuild.bench.side import of_requirement, python_for, table
from tfbuild.hardware.host import Host
from tfbuild.runs.progress import Progress

_CONVERTER_PYTHON = "3.11"


def suite(home: Home, host: Host, full: bool, progress: Progress) -> list[Path]:
    """For two `full` wheels, the float ones are SavedModels, and Keras's come too."""
    folder = made_by(home, host, assets.folder("scripts") / "bench/make_suite.py", progress)
    files = sorted(folder.glob("*.tflite"))
    if not full:
        return files
    saved = [file.with_suffix("") if file.with_suffix("").is_dir() else file for file in files]
    return [*saved, *keras_models("train"), *keras_models("infer")]


def keras_models(use: str) -> list[Path]:
    """Each side builds these itself. Their paths are below that of the script which does it."""
    script = assets.folder("scripts") / "bench/keras_models.py"
    return [script / f"{use}-{name}" for name in table().keras]


def made_by(home: Home, host: Host, script: Path, progress: Progress) -> Path:
    folder = home.cached("models", f"{script.stem}-{sha256_of(script)[:12]}")
    remedy = "Give --model your own models."
    with lock_for(folder):
        if folder.is_dir():
            return folder
        if host.arch not in table().converter:
            raise MachineError(f"The built-in suite cannot be made on {host.arch}.", remedy)
        requirement = Requirement(table().converter[host.arch])
        progress.note(f"Making the models, once, with {requirement}.")
        converter = of_requirement(home, host, requirement, _CONVERTER_PYTHON)
        python = python_for(home, host, converter.python) / "bin/python"
        places = (home.tool(converter.folder), assets.folder("scripts") / "bench")
        with atomic(folder) as draft:
            draft.mkdir()
            environment = {"PYTHONPATH": ":".join(map(str, places)), "HOME": str(draft.parent)}
            try:
                call([python, "-sB", script, draft], env=environment)
            except ProgramError as error:
                raise MachineError(f"Could not make the models:\n{error}", remedy) from None
    return folder
