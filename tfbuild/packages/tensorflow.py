"""Repack TensorFlow's own wheel under the profile's version, with true tags."""

import re
import shutil
from pathlib import Path

from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename
from packaging.version import Version

from tfbuild.base.errors import BuildError
from tfbuild.inspection.archive import extract_wheel
from tfbuild.packages.versions import version_of
from tfbuild.packages.writer import dist_info_of, python_tags, write_wheel
from tfbuild.plan.model import Plan
from tfbuild.sources.source import Source

_PIP_PACKAGE = "bazel-bin/tensorflow/tools/pip_package"
COLLECT = {
    "build_pip_package": f'{_PIP_PACKAGE}/build_pip_package "$1" --project_name "$2"',
    # Wheels of other Pythons or names may lie there too, so `pack` chooses.
    "wheel": f'cp -L {_PIP_PACKAGE}/wheel_house/*.whl "$1"',
}


def pack(plan: Plan, source: Source, collected: Path, destination: Path) -> Path:
    contents = collected / "contents"
    extract_wheel(_choose(plan, sorted((collected / "built").glob("*.whl"))), contents)
    dist_info = contents / dist_info_of(plan)
    for data in contents.glob("*.data"):
        data.rename(dist_info.with_suffix(".data"))
    next(contents.glob("*.dist-info")).rename(dist_info)
    metadata = (dist_info / "METADATA").read_text("utf-8")
    metadata = re.sub(
        r"^Version: .*", f"Version: {version_of(plan)}", metadata, count=1, flags=re.M
    )
    (dist_info / "METADATA").write_text(metadata, "utf-8")
    for folder in ("licenses", "sboms"):
        shutil.copytree(collected / folder, dist_info / folder, dirs_exist_ok=True)
    return write_wheel(plan, contents, destination)


def _choose(plan: Plan, wheels: list[Path]) -> Path:
    """The one that the plan asked for, and not whichever a glob finds first."""
    interpreter = python_tags(plan.python).partition("-")[0]
    fitting = []
    for wheel in wheels:
        try:
            name, version, _, tags = parse_wheel_filename(wheel.name)
        except InvalidWheelFilename:
            continue
        if (
            name == canonicalize_name(plan.wheel_name)
            and version.release == Version(plan.tensorflow).release
            and any(tag.interpreter == interpreter for tag in tags)
        ):
            fitting.append(wheel)
    if len(fitting) != 1:
        raise BuildError(
            f"Expected one {plan.wheel_name} {plan.tensorflow} wheel for Python {plan.python}, and "
            f"TensorFlow's packaging made: {', '.join(wheel.name for wheel in wheels) or 'none'}.",
            "Check that the profile's bazel_flags do not change the wheel's name or Python.",
        )
    return fitting[0]
