"""A small tree with TensorFlow's shape, which real Bazel builds in seconds."""

import hashlib
import io
import os
import re
import secrets
import shutil
import tarfile
import zipfile
from pathlib import Path

from tfbuild.base.files import sha256_of

WORKSPACE = Path(__file__).with_name("workspace")
# With GCC, which needs no download. test_upstream_habits.py builds with the release's Clang.
FLAGSHIP = ("--profile", "avx2-mkl", "--set", "compiler=gcc", "--python", "3.11")
# What a tree gains with each release, as upstream's did.
_ADDED = (
    (20, ".bazelrc", "common --repo_env=USE_PYWRAP_RULES=True\n"),
    (
        21,
        ".bazelrc",
        "common --noenable_bzlmod\n"
        # Bazel 7's own copy would download more.
        "common --override_repository=rules_java_builtin=%workspace%/third_party/java\n",
    ),
    (
        21,
        ".bazelrc",
        "common --incompatible_enable_cc_toolchain_resolution\n"
        "common --repo_env USE_HERMETIC_CC_TOOLCHAIN=1\n"
        "common:clang_local --noincompatible_enable_cc_toolchain_resolution\n",
    ),
    (
        21,
        "WORKSPACE",
        'local_repository(name = "downloaded", path = "third_party/downloaded")\n'
        'register_toolchains("@downloaded//:toolchain")\n',
    ),
)


def make_tree(folder, release="2.19.1"):
    """A tree with the habits of that release."""
    shutil.copytree(WORKSPACE, folder, ignore=shutil.ignore_patterns("__pycache__"))
    _, minor, patch = map(int, release.split("."))
    package = folder / "tensorflow/tools/pip_package"
    (package / f"BUILD.{'wheel' if minor >= 17 else 'build_pip_package'}").rename(package / "BUILD")
    (folder / "tensorflow/release.bzl").write_text(f'MINOR = {minor}\nVERSION = "{release}"\n')
    header = folder / "tensorflow/core/public/version.h"
    if minor >= 20:
        header.write_text("")
        (folder / "tensorflow/tf_version.bzl").write_text(f'TF_VERSION = "{release}"\n')
    else:
        edit(header, "MINOR_VERSION 14", f"MINOR_VERSION {minor}")
        edit(header, "PATCH_VERSION 1", f"PATCH_VERSION {patch}")
    if minor >= 21:
        (folder / ".bazelversion").write_text("7.7.0\n")
    for since, name, text in _ADDED:
        if minor >= since:
            append(folder / name, text)
    return folder


def unstamped(text):
    """Without the recipe's revision and the hash, which end a version."""
    plain, count = re.subn(r"\.\d+\.h[0-9a-f]{8}", "", str(text))
    assert count, text
    return plain


def append(file, text):
    with file.open("a") as opened:
        opened.write(text)


def serve_dependency(tree, server, answer=42, url=None):
    """Its bytes are new each time, so that no cache can stand in for the download."""
    archive = tar_of(
        {
            "BUILD": 'cc_library(name = "answer", hdrs = ["answer.h"], includes = ["."], '
            'visibility = ["//visibility:public"])',
            "LICENSE": "Free to use.\n",
            "answer.h": f"#define ANSWER {answer} /* {secrets.token_hex(8)} */\n",
        }
    )
    server.files["/answer.tar.gz"] = archive
    (tree / "third_party/server.bzl").write_text(
        f'URL = "{url or server.url}/answer.tar.gz"\n'
        f'SHA256 = "{hashlib.sha256(archive).hexdigest()}"\n'
        f"PORT = {server.server_port}\n"
    )


def borrow_interpreter(tree, wheel):
    """Make the tree's Lite work, by calling into PyPI's. That file stays here, beside the tree."""
    unpacked = tree.with_name("official")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(unpacked)
    python = tree / "tensorflow/lite/python"
    (module,) = unpacked.glob("*/_pywrap_tensorflow_interpreter_wrapper.so")
    for name in ("interpreter.py", "metrics_interface.py", "metrics_portable.py"):
        text = module.with_name(name).read_text()
        (python / name).write_text(text.replace(module.parent.name, "tflite_runtime"))
    edit(python / "interpreter_wrapper/wrapper.c", "OFFICIAL_MODULE", str(module))
    return tree


def hand_over(tree, server, wheel):
    """Make the tree's packaging deliver this official wheel. It is a test input, not a build."""
    server.files[f"/{wheel.name}"] = wheel
    append(
        tree / "WORKSPACE",
        f'http_file(name = "official_wheel", downloaded_file_path = "{wheel.name}", '
        f'sha256 = "{sha256_of(wheel)}", urls = ["{server.url}/{wheel.name}"])\n',
    )
    package = tree / "tensorflow/tools/pip_package"
    style = "wheel" if 'name = "wheel"' in (package / "BUILD").read_text() else "build_pip_package"
    (package / "BUILD").write_text((package / f"BUILD.official_{style}").read_text())
    edit(package / "BUILD", "OFFICIAL.whl", wheel.name)
    # Named as a library in the wheel, so that the bill of materials has a link to follow.
    edit(tree / "tensorflow/BUILD", '"_native.so"', '"libtensorflow_framework.so.2"')


def edit(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new))


def tar_of(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


def archive_of(tree, compression="gz", extra=()):
    """The tree under one top folder, as upstream packs it, and then the `extra` members."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=f"w:{compression}") as tar:
        tar.add(tree, "top")
        for member in extra:
            tar.addfile(member)
    return packed.getvalue()


def snapshot(folder):
    """Everything about a folder that a write to it would change."""
    return {
        path: (os.lstat(path).st_ctime_ns, path.is_file() and path.read_bytes())
        for path in (folder, *folder.rglob("*"))
    }
