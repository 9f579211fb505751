"""The tflite_runtime wheel."""

import shutil
from pathlib import Path

from tfbuild.packages.versions import version_of
from tfbuild.packages.writer import write_metadata, write_wheel
from tfbuild.plan.model import Plan
from tfbuild.sources.source import Source

MODULE = "_pywrap_tensorflow_interpreter_wrapper.so"
COLLECT = {"lite": f'cp -L bazel-bin/tensorflow/lite/python/interpreter_wrapper/{MODULE} "$1"'}
# The metrics modules moved into a folder of their own in 2.7.
_PYTHON_FILES = (
    "interpreter.py",
    "metrics_interface.py",
    "metrics_portable.py",
    "metrics/metrics_interface.py",
    "metrics/metrics_portable.py",
)


def pack(plan: Plan, source: Source, collected: Path, destination: Path) -> Path:
    contents = collected / "contents"
    package = contents / "tflite_runtime"
    package.mkdir(parents=True)
    (collected / "built" / MODULE).rename(package / MODULE)
    for name in _PYTHON_FILES:
        if (file := source.locate(f"tensorflow/lite/python/{name}")).is_file():
            shutil.copyfile(file, package / Path(name).name)
    (package / "__init__.py").write_text(
        f'__version__ = "{version_of(plan)}"\n__git_version__ = "{plan.tensorflow}"\n'
    )
    write_metadata(plan, collected, "lite/METADATA.j2")
    return write_wheel(plan, contents, destination)
