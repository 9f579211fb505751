"""The `lite-c` archive."""

from pathlib import Path

from tfbuild.packages.c_archive import Library, lay_out, write_archive
from tfbuild.plan.model import Plan
from tfbuild.sources.source import Source

COLLECT = {
    "lite-c": "cp -L bazel-bin/tensorflow/lite/c/libtensorflowlite_c.so "
    'bazel-bin/tensorflow/lite/examples/label_image/label_image "$1"'
}
_LIBRARY = Library(
    name="tensorflowlite_c",
    title="TensorFlow Lite",
    headers=(
        "tensorflow/lite/c/c_api.h",
        "tensorflow/lite/c/c_api_experimental.h",
        "tensorflow/lite/c/c_api_opaque.h",
        "tensorflow/lite/c/builtin_op_data.h",
        "tensorflow/lite/c/common.h",
        "tensorflow/lite/delegates/xnnpack/xnnpack_delegate.h",
    ),
    share="share",
    has_top_folder=True,
)


def pack(plan: Plan, source: Source, collected: Path, destination: Path) -> Path:
    return write_archive(_LIBRARY, plan, lay_out(_LIBRARY, plan, source, collected), destination)
