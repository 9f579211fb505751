"""Count an rpi3 wheel's instructions against PyPI's: python benchmarks/instructions.py WHEEL.

It needs gcc and Debian 12's qemu-user. Exits 1 if an inference of a trained model takes more.
"""

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from measuring import pip, verdict
from packaging.requirements import Requirement
from trained_models import MODELS, UNSEEN, trained_models

from tfbuild.base.home import Home
from tfbuild.engines.local import LocalEngine
from tfbuild.hardware.host import this_host
from tfbuild.plan.platforms import platforms
from tfbuild.verify.cpus import TrialCpu
from tfbuild.verify.install import requirements_folder
from tfbuild.verify.machine import obtain_machine

# The second inference, between two marks. The first also sets things up.
SCRIPT = """
import os, sys, numpy
from tflite_runtime.interpreter import Interpreter
for path in sys.argv[1:]:
    try:
        it = Interpreter(model_path=path, num_threads=1)
        it.allocate_tensors()
        for slot in it.get_input_details():
            values = numpy.random.RandomState(0).rand(*slot["shape"])
            it.set_tensor(slot["index"], values.astype(slot["dtype"]))
        it.invoke()
    except (RuntimeError, ValueError):
        continue
    print(path, flush=True)
    os.getppid(), it.invoke(), os.getppid()
"""


def counts(home: Home, wheel: Path, models: list[Path], folder: Path) -> dict[str, int]:
    engine, system = LocalEngine(home), platforms().systems["debian12"]
    machine = obtain_machine(home, this_host(home), "armv7l", system, "3.11", emulated=True)
    site = folder / wheel.stem
    zipfile.ZipFile(wheel).extractall(site)
    extra = requirements_folder(home, machine, "armv7l", [Requirement("numpy<2")])
    env = {"PYTHONHOME": machine.python_home(engine), "PYTHONPATH": f"{site}:{extra or ''}"}
    python = machine.python_command(engine, TrialCpu("cortex-a7"))[1:]
    command: list[str | Path] = ["/usr/bin/qemu-arm", "-plugin", folder / "count.so", *python]
    words = subprocess.check_output([*command, "-c", SCRIPT, *models], env=env, text=True).split()
    rows = zip(words[::3], words[1::3], words[2::3], strict=True)
    return {Path(path).stem: int(end) - int(start) for path, start, end in rows}


def main(wheel: Path, folder: Path) -> int:
    home = Home.find()
    source = Path(__file__).with_name("count_instructions.c")
    subprocess.run(["gcc", "-shared", "-fPIC", source, "-o", folder / "count.so"], check=True)
    tags = ("--platform=manylinux_2_34_armv7l", "--python-version=3.11", "--no-deps")
    pip("download", *tags, f"--dest={folder}", "tflite-runtime==2.14.0")
    models = trained_models(home, MODELS | UNSEEN)
    theirs = counts(home, next(folder.glob("*.whl")), models, folder)
    ours = counts(home, wheel, [one for one in models if one.stem in theirs], folder)
    return verdict(
        {
            f"{name}: {ours[name]:,} is {ours[name] / count:.3f} of PyPI's": ours[name] <= count
            for name, count in theirs.items()
        }
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(main(Path(sys.argv[1]), Path(temporary)) if len(sys.argv) == 2 else __doc__)
