"""The `libtensorflow` archive. Like upstream's, it unpacks straight into a prefix."""

from pathlib import Path

from packaging.version import Version

from tfbuild.packages.c_archive import Library, lay_out, write_archive
from tfbuild.plan.model import Plan
from tfbuild.sources.source import Source

COLLECT = {
    "libtensorflow": "cp -L bazel-bin/external/tensorflow_core/libtensorflow.so "
    'bazel-bin/tfbuild_vendor/src/label_image/label_image "$1"'
}
_LIBRARY = Library(
    name="tensorflow",
    title="TensorFlow",
    headers=(
        "tensorflow/c/c_api.h",
        "tensorflow/c/c_api_experimental.h",
        "tensorflow/c/eager/c_api.h",
        "tensorflow/c/eager/c_api_experimental.h",
        "tensorflow/c/tf_file_statistics.h",
    ),
    share="share/libtensorflow",
    has_top_folder=False,
)


def pack(plan: Plan, source: Source, collected: Path, destination: Path) -> Path:
    top = lay_out(_LIBRARY, plan, source, collected)
    plain = top / "lib/libtensorflow.so"
    soname = plain.with_name(f"{plain.name}.{Version(plan.tensorflow).major}")
    real = plain.rename(plain.with_name(f"{plain.name}.{plan.tensorflow}"))
    soname.symlink_to(real.name)
    plain.symlink_to(soname.name)
    return write_archive(_LIBRARY, plan, top, destination)
