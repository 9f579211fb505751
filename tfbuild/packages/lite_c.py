"""The `lite-c` archive: the C library, its headers, build files and label_image."""

import gzip
import re
import shutil
import tarfile
from pathlib import Path

from tfbuild.base.render import render
from tfbuild.packages.versions import stamp
from tfbuild.plan.model import Plan
from tfbuild.sources.source import Source

LIBRARY = "lib/libtensorflowlite_c.so"
PROGRAM = "bin/label_image"
COLLECT = {
    "lite-c": "cp -L bazel-bin/tensorflow/lite/c/libtensorflowlite_c.so "
    'bazel-bin/tensorflow/lite/examples/label_image/label_image "$1"'
}
_PUBLIC_HEADERS = (
    "tensorflow/lite/c/c_api.h",
    "tensorflow/lite/c/c_api_experimental.h",
    "tensorflow/lite/c/c_api_opaque.h",
    "tensorflow/lite/c/builtin_op_data.h",
    "tensorflow/lite/c/common.h",
    "tensorflow/lite/delegates/xnnpack/xnnpack_delegate.h",
)
_BUILD_FILES = {
    "tensorflowlite_c.pc": "lib/pkgconfig",
    "tensorflowlite_c-config.cmake": "lib/cmake/tensorflowlite_c",
}


def pack(plan: Plan, source: Source, collected: Path, destination: Path) -> Path:
    top = collected / "contents"

    def place(path: str) -> Path:
        (top / path).parent.mkdir(parents=True, exist_ok=True)
        return top / path

    (collected / "built/libtensorflowlite_c.so").rename(place(LIBRARY))
    (collected / "built/label_image").rename(place(PROGRAM))
    (collected / "licenses").rename(place("share/licenses"))
    (collected / "sboms").rename(place("share/sboms"))
    for header in _with_includes(source):
        shutil.copyfile(source.locate(header), place(f"include/{header}"))
    for name, folder in _BUILD_FILES.items():
        place(f"{folder}/{name}").write_text(render(f"lite/{name}.j2", plan=plan))
    name = f"{plan.wheel_name}-{stamp(plan, top)}-linux_{plan.profile.arch}"
    archive = destination / f"{name}.tar.gz"
    with (
        gzip.GzipFile(archive, "wb", mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w") as tar,
    ):
        tar.add(top, name, filter=_anonymous)
    return archive


def _with_includes(source: Source) -> set[str]:
    headers: set[str] = set()
    waiting = list(_PUBLIC_HEADERS)
    while waiting:
        header = waiting.pop()
        if header not in headers and (file := source.locate(header)).is_file():
            headers.add(header)
            waiting += re.findall(r'^#include "(.+)"', file.read_text("utf-8"), re.M)
    return headers


def _anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = member.mtime = 0
    member.uname = member.gname = ""
    member.mode = 0o755 if member.mode & 0o100 else 0o644
    return member
