"""The lock: everything that decides a result's bytes, and the request that makes them again."""

import hashlib
import re
import tarfile
import zipfile
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from tfbuild.base.errors import InputError
from tfbuild.base.files import digest_of, sha256_of
from tfbuild.base.formats import read_document
from tfbuild.base.redaction import each_text, redacted
from tfbuild.plan.model import BazelCall, Plan
from tfbuild.plan.profile import Profile
from tfbuild.plan.request import Request

FORMAT = 1

# A login for these may change every day, and never reaches the result.
_ONLY_FOR_SERVERS = ("--remote_", "--bes_", "--experimental_remote_")

Hashes = dict[str, str]
Part = TypeVar("Part", bound=msgspec.Struct)


class LockedSource(msgspec.Struct):
    kind: str
    location: str
    ref: str
    digest: str


class Inputs(msgspec.Struct, kw_only=True, omit_defaults=True):
    """Resources are not among them. A new key needs a default, to keep old locks' hashes."""

    package: str
    tensorflow: str
    python: str
    wheel_name: str
    local_version: str
    arch: str
    source: LockedSource
    patches: list[Hashes]
    dependencies: list[Hashes]
    configure: dict[str, dict[str, str]]
    bazel: BazelCall
    keep: tuple[str, ...]
    engine: str
    toolchain: Hashes
    tools: dict[str, Hashes]
    recipe: Hashes
    dev_number: int | None = None
    serial: int | None = None
    profile_data: str | None = None  # The hash of the file beside a tuned wheel's lock.
    outside: Hashes = {}  # Files of this machine that a link or a flag names.
    hidden: str | None = None  # See `hidden_digest`.
    flex: tuple[str, ...] = ()  # The TensorFlow operators.


class Patch(msgspec.Struct):
    name: str
    content: bytes  # As Base64.


class Asked(msgspec.Struct):
    profile: Profile
    image: str | None
    patches: list[Patch]


class Lock(msgspec.Struct, kw_only=True):
    format: int = FORMAT
    tfbuild: str
    wheel: str
    sha256: str
    request: Asked
    inputs: Inputs
    inputs_sha256: str
    downloads: Hashes  # What Bazel fetched. The source pins these, so they are not inputs.
    files: Hashes

    @property
    def is_abi3(self) -> bool:
        return "-abi3-" in self.wheel


def locked_flags(plan: Plan) -> tuple[str, ...]:
    return tuple(map(redacted, plan.bazel.flags))


def public(part: Part) -> Part:
    """As it reads once it has been stored, without its secrets."""
    return msgspec.convert(each_text(msgspec.to_builtins(part), redacted), type(part))


def hidden_digest(plan: Plan) -> str | None:
    """Stands for the values that a lock leaves out, and that a build may compile in."""
    flags = (flag for flag in plan.bazel.flags if not flag.startswith(_ONLY_FOR_SERVERS))
    texts = (*flags, *plan.configure.env.values(), *plan.profile.prompts.values())
    whole = "\n".join(text for text in texts if redacted(text) != text)
    return _slow_digest(whole) if whole else None


@cache
def _slow_digest(text: str) -> str:
    """Locks are published, and a quick hash would let a password be found by guessing."""
    salt = redacted(text).encode()
    return hashlib.scrypt(text.encode(), salt=salt, n=1 << 14, r=8, p=5, dklen=16).hex()


def asked_of(request: Request, plan: Plan) -> Asked:
    """With the patches themselves, so that the lock is enough."""
    profile = public(msgspec.structs.replace(plan.profile, jobs=None, cpus=None, memory=None))
    patches = [Patch(patch.name, patch.read_bytes()) for patch in request.patches]
    return Asked(profile, request.image, patches)


def make_lock(wheel: Path, asked: Asked, inputs: Inputs, downloads: Hashes) -> Lock:
    return Lock(
        tfbuild=version("tfbuild"),
        wheel=wheel.name,
        sha256=sha256_of(wheel),
        request=asked,
        inputs=inputs,
        inputs_sha256=digest_of(inputs),
        downloads=downloads,
        files=_files_in(wheel),
    )


def read_lock(path: Path) -> Lock:
    remedy = "Give the .lock.json beside the wheel. The wheel's own command writes it again."
    lock = read_document(path, "lock", Lock, FORMAT, remedy)
    if odd := _unusable_text(lock):
        raise InputError(f"{path} is damaged: it cannot hold {odd!r}.", remedy)
    return lock


def _unusable_text(lock: Lock) -> str | None:
    """The first text that is no use as the flag, variable or file name that it would become."""
    inputs, env = lock.inputs, lock.inputs.configure.get("env", {})
    shapes = {
        r"[^\x00]*": (inputs.source.location, inputs.source.ref, lock.request.image or ""),
        r"(?!\.\.?$)[^\x00/]+": (lock.wheel, *(patch.name for patch in lock.request.patches)),
        r"\w[\w.+-]*": (inputs.local_version, inputs.bazel.version, *env),
    }
    words = (*inputs.bazel.flags, *inputs.bazel.targets, *env.values())
    odd = [word for word in words if not word.isprintable()]
    odd += [text for shape in shapes for text in shapes[shape] if not re.fullmatch(shape, text)]
    return next((text or " " for text in odd), None)


def _files_in(result: Path) -> Hashes:
    def sha256(file: Any) -> str:
        return hashlib.file_digest(file, "sha256").hexdigest()

    if result.suffix == ".whl":
        with zipfile.ZipFile(result) as wheel:
            return {name: sha256(wheel.open(name)) for name in wheel.namelist()}
    with tarfile.open(result) as tar:
        return {member.name: sha256(tar.extractfile(member)) for member in tar if member.isfile()}
