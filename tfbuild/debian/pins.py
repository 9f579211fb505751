"""Sets of Debian's packages, by the paths and hashes that ship in data/debian_pins.toml."""

import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

import msgspec

from tfbuild.base import assets
from tfbuild.base.download import NotFoundError, UnreachableError, cached, download, keep
from tfbuild.base.errors import MachineError
from tfbuild.base.files import sha256_of
from tfbuild.base.home import Home
from tfbuild.debian.apt import apt
from tfbuild.debian.mirror import debian_mirror, snapshot_archive


class PackageSet(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Some packages of one suite, with what they depend on unless they are wanted `alone`."""

    suite: str
    arch: str
    names: tuple[str, ...]
    alone: bool = False
    without: tuple[str, ...] = ()

    def __str__(self) -> str:
        """Its key among the pins."""
        others = [f"-{name}" for name in self.without] + ["(alone)"] * self.alone
        return " ".join([self.suite, self.arch, *self.names, *others])


class Pinned(msgspec.Struct, frozen=True, array_like=True):
    folder: str  # Below the mirror's pool/main.
    sha256: str
    sha1: str  # The snapshot archive knows a file by this.


def pins_of(wanted: PackageSet) -> dict[str, Pinned]:
    """By apt's name for each file. Empty for a set that has no pins."""
    return assets.table("debian_pins", dict[str, dict[str, Pinned]]).get(str(wanted), {})


def package_files(home: Home, wanted: PackageSet) -> dict[str, Path]:
    """Each file in the cache, by its name. Only a set with no pins needs apt."""
    if pins := pins_of(wanted):
        # apt writes a version's epoch into the name, and the archive leaves it out.
        return {
            name: archive_file(home, re.sub(r"_\d+%3a", "_", name), pin)
            for name, pin in pins.items()
        }
    with apt(home, wanted.suite, wanted.arch) as client:
        debs = client.binaries(wanted.names, with_dependencies=not wanted.alone)
        return {
            deb.name: keep(home, deb, sha256_of(deb))
            for deb in debs
            if deb.name.partition("_")[0] not in wanted.without
        }


def archive_file(home: Home, name: str, pin: Pinned) -> Path:
    """From the cache, the mirror or an alternative, and else from the snapshot archive."""
    if file := cached(home, pin.sha256):
        return file
    urls: list[str] = []
    with suppress(MachineError):  # The machine has no mirror.
        tops = [mirror := debian_mirror()]
        if mirror.endswith("/debian"):  # Many keep the releases that have ended beside it.
            tops.append(f"{mirror}-archive/debian")
        urls = [f"{top}/pool/main/{pin.folder}/{quote(name)}" for top in tops]
    snapshot = f"{snapshot_archive()}/file/{pin.sha1}"
    try:
        return download(home, name, urls, pin.sha256, last_resort=snapshot)
    except NotFoundError as error:
        raise MachineError(
            error.cause,
            "Check TFBUILD_DEBIAN_MIRROR and TFBUILD_DEBIAN_SNAPSHOT, or set TFBUILD_ALTERNATIVES "
            "to a folder that holds the file.",
        ) from None
    except UnreachableError as error:
        mirror = "Set TFBUILD_DEBIAN_MIRROR to a Debian mirror that this machine reaches."
        raise UnreachableError(error.cause, f"{mirror} {error.remedy}") from None
