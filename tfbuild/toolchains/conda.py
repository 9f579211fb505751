"""Programs from conda-forge, each set in a folder that works from any path."""

import json
import re
import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tfbuild.base import assets
from tfbuild.base.download import NotFoundError, download
from tfbuild.base.errors import InputError, MachineError
from tfbuild.base.files import digest_of, flush, lock_for, read_hashes, scratch_folder, write_json
from tfbuild.base.home import Home
from tfbuild.base.network import place_in, refuse_offline
from tfbuild.base.programs import ProgramError, call
from tfbuild.base.trust import download_environment

CHANNEL = "TFBUILD_CONDA_CHANNEL"
_FILE_NAME = re.compile(r"\w[\w.+!-]*\.(?:conda|tar\.bz2)")
_MANIFEST = "tfbuild-packages.json"

# It may change the installed folder, and returns the packages that it added.
Finish = Callable[[Path], dict[str, str]]


class ChannelLacksError(MachineError):
    """The channel answered, and does not have a package."""


@dataclass(frozen=True)
class Tool:
    folder: Path
    packages: dict[str, str]


def pins_key(platform: str, specs: Sequence[str]) -> str:
    return " ".join([platform, *specs])


def pins_of(platform: str, specs: Sequence[str]) -> dict[str, str]:
    """The path and hash of each file, as they ship with tfbuild. Empty if there are none."""
    return assets.table("conda_pins", dict[str, dict[str, str]]).get(pins_key(platform, specs), {})


def conda_tool(
    home: Home,
    platform: str,
    specs: Sequence[str],
    finish: Finish = lambda folder: {},
    variant: object = None,
) -> Tool:
    """Install the pinned files. Specs with no pins are solved, and keep their first versions."""
    pins, name = pins_of(platform, specs), specs[0].partition("=")[0]

    def locate() -> dict[str, tuple[str, list[str]]]:
        paths = pins or ask_conda(home, specs[0], "solve", platform, *specs)
        return {Path(path).name: (sha256, [path]) for path, sha256 in paths.items()}

    folder = home.tool(f"{name}-{digest_of(platform, specs, pins, variant)[:12]}")
    return _installed(home, platform, folder, locate, finish)


def locked_tool(
    home: Home, platform: str, packages: dict[str, str], finish: Finish = lambda folder: {}
) -> Tool:
    """Install just these files, as another `Tool` listed them."""
    files = {
        name: (sha256, [f"{platform}/{name}", f"noarch/{name}"])
        for name, sha256 in packages.items()
        if _FILE_NAME.fullmatch(name)
    }
    if not files:
        raise InputError("It names no package.", "Use the lock as tfbuild wrote it.")
    folder = home.tool(f"locked-{digest_of(platform, packages)[:12]}")
    return _installed(home, platform, folder, lambda: files, finish)


def _installed(
    home: Home,
    platform: str,
    folder: Path,
    locate: Callable[[], dict[str, tuple[str, list[str]]]],
    finish: Finish,
) -> Tool:
    """`locate` gives each file's hash, and the paths in the channel where it may be."""
    with lock_for(folder):
        # Packages write their folder's name into files, so this cannot be made elsewhere first.
        if (packages := read_hashes(folder / _MANIFEST)) is None:
            shutil.rmtree(folder, ignore_errors=True)
            files = locate()
            with scratch_folder(home.work) as scratch:
                for name, (sha256, paths) in files.items():
                    # rattler tells a package's format by its name.
                    shutil.copyfile(_download(home, name, paths, sha256), scratch / name)
                _run_client(home, folder.name, "install", platform, str(scratch), str(folder))
            packages = {name: sha256 for name, (sha256, _) in files.items()} | finish(folder)
            flush(folder)
            write_json(folder / _MANIFEST, packages)
    return Tool(folder, packages)


def _download(home: Home, name: str, paths: list[str], sha256: str) -> Path:
    try:
        return download(home, name, [f"{channel()}/{path}" for path in paths], sha256)
    except NotFoundError as error:
        raise ChannelLacksError(
            error.cause,
            f"Set {CHANNEL} to a whole mirror of conda-forge, or TFBUILD_ALTERNATIVES to a folder "
            "that holds the file.",
        ) from None


def channel() -> str:
    """The address of conda-forge: the setting, or else the one that conda's client knows."""
    from rattler import Channel
    from rattler.exceptions import InvalidChannelError

    try:
        return Channel(place_in(CHANNEL, "conda-forge")).base_url.rstrip("/")
    except InvalidChannelError:
        raise InputError(
            f"{CHANNEL} is not a channel.", "Set it to the address of a mirror of conda-forge."
        ) from None


def ask_conda(home: Home, what: str, action: str, *arguments: str) -> Any:
    """Put a question to the channel's index. `what` names its object in errors."""
    refuse_offline(what)
    channel()  # Refuses a bad setting, which the client would repeat in its error.
    return _run_client(home, what, action, *arguments)


def _run_client(home: Home, what: str, action: str, *arguments: str) -> Any:
    program = Path(__file__).with_name("conda_client.py")
    packages = home.claim(home.work / "conda")
    command = [sys.executable, "-P", str(program), action, str(packages), *arguments]
    try:
        return json.loads(call(command, env=download_environment(home)))
    except ProgramError as error:
        kind = ChannelLacksError if "Cannot solve" in str(error) else MachineError
        raise kind(
            f"Could not get {what} from conda-forge:\n{error}",
            f"Check the network, HTTPS_PROXY and TFBUILD_CA_BUNDLE, or set {CHANNEL} "
            "to a mirror of conda-forge.",
        ) from None
