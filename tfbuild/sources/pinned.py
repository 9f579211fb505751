"""Get the files that a recipe pins by hash."""

import sys
from pathlib import Path

from packaging.utils import parse_wheel_filename

from tfbuild.base.download import alternatives, cached, download
from tfbuild.base.errors import MachineError
from tfbuild.base.files import scratch_folder
from tfbuild.base.home import Home
from tfbuild.base.network import is_offline
from tfbuild.base.programs import ProgramError, call
from tfbuild.base.trust import download_environment
from tfbuild.debian.pins import Pinned, archive_file
from tfbuild.plan.recipes import Pin


def pinned_file(home: Home, row: Pin, arch: str) -> Path:
    name, kind = row.file.format(arch=arch), row.kind_for(arch)
    if row.url:
        return download(home, name, [row.url], row.sha256[kind])
    if name.endswith(".whl"):
        return cached(home, row.sha256[kind]) or _wheel(home, name, row.sha256[kind])
    folder = f"{row.package[: 4 if row.package.startswith('lib') else 1]}/{row.package}"
    return archive_file(home, name, Pinned(folder, row.sha256[kind], row.sha1.get(kind, "")))


def _wheel(home: Home, name: str, sha256: str) -> Path:
    """Through pip, which knows this machine's index, or else from the user's alternatives."""
    if is_offline():
        return download(home, name, [], sha256)
    project, version, _, tags = parse_wheel_filename(name)
    tag = min(tags, key=str)
    options = ["--no-deps", "--only-binary=:all:", f"--platform={tag.platform}"]
    options += [f"--python-version={tag.interpreter[2:]}", f"{project}=={version}"]
    with scratch_folder(home.path) as scratch:
        try:
            command = [sys.executable, "-m", "pip", "download", f"--dest={scratch}", *options]
            call(command, env=download_environment(home))
        except ProgramError as error:
            if not alternatives():
                raise MachineError(
                    f"pip could not get {name}:\n{error}",
                    "Check pip's settings, or set TFBUILD_ALTERNATIVES to a folder that holds it.",
                ) from None
        return download(home, name, [str(scratch / name)], sha256)
