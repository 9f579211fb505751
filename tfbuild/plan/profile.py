"""A profile: the machine that a wheel is for. docs/reference/profiles.md describes each key."""

import re
import unicodedata
from itertools import pairwise
from pathlib import PurePosixPath
from typing import Annotated, Literal

import msgspec

from tfbuild.base.errors import InputError, suggest
from tfbuild.base.files import digest_of
from tfbuild.hardware.features import x86_features
from tfbuild.hardware.host import Host
from tfbuild.plan.platforms import HOST_OS, instead_of_system, platforms
from tfbuild.plan.resources import parse_memory


class Profile(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    name: str = ""
    description: str = ""
    arch: str = "x86_64"
    os: str | None = None
    features: tuple[str, ...] = ()
    emulate: str = ""
    copts: tuple[str, ...] = ()
    mkl: bool = False
    cuda: bool = False
    cuda_compute_capabilities: tuple[str, ...] = ()
    cxx11_abi: bool | None = None
    compiler: Literal["gcc", "clang", "pinned"] | None = None
    wheel_name: str | None = None
    configure: dict[str, str] = {}
    prompts: dict[str, str] = {}
    bazel_flags: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    jobs: Annotated[int, msgspec.Meta(ge=1, le=10_000)] | None = None
    cpus: Annotated[float, msgspec.Meta(gt=0, le=10_000)] | None = None
    memory: str | None = None


_ARMV6 = r"armv?[56]\w*|armel|(r|raspberry-?)?pi-?(0|1|-?zero)(-?w)?"
# Key, what each value (or each name in a table) must match, and an example.
_SHAPES = (
    ("features", r"[\w.-]+", "avx2"),
    ("emulate", r"([\w.+=,-]+)?", "Haswell"),
    ("copts", r"-.+", "-mtune=znver3"),
    ("bazel_flags", r"--?[\w@/][^\s=]*(=.*)?", "--config=nogcp"),
    ("targets", r"(@[\w.~+-]*)?//[\w./:+=,@~-]+", "//tensorflow/tools/lib_package:libtensorflow"),
    ("keep", r"[^/-].*", "bazel-bin/tensorflow/tools/lib_package/libtensorflow.tar.gz"),
    ("wheel_name", r"[A-Za-z0-9]([\w.-]*[A-Za-z0-9])?", "tensorflow_cpu"),
    ("configure", r"[A-Za-z_]\w*", "TF_NEED_ROCM"),
    ("prompts", r".*\S.*", "with ROCm support"),
    ("cuda_compute_capabilities", r"([3-9]|[1-9]\d)\.\d|(sm|compute)_([3-9]|[1-9]\d)\da?", "8.6"),
)


def check(profile: Profile, origin: str) -> None:
    """Refuse values that have the right type and make no sense."""

    def refuse(key: str, value: str, remedy: str) -> InputError:
        return InputError(f"In {origin}, `{key}` cannot be {value!r}.", remedy)

    # A header that was split at a space, whose later parts would show as mistakes of their own.
    for flag, after in pairwise(profile.bazel_flags):
        if "_header" in flag and not after.startswith("--"):
            remedy = "Write the flag, the name and the value with = between them, all in quotes."
            raise InputError(f"A header in `bazel_flags` is in several parts, in {origin}.", remedy)
    for key in profile.__struct_fields__:
        for text in _texts(getattr(profile, key)):
            if key != "description" and not text.isprintable():
                raise refuse(key, text, "Remove the line break or invisible character.")
    for key, pattern, example in _SHAPES:
        value = getattr(profile, key)
        for text in list(value) if isinstance(value, dict) else _texts(value):
            if not re.fullmatch(pattern, text, re.ASCII):
                raise refuse(key, text, f"Write it like {example!r}.")
    for answer in profile.configure.values():
        # ./configure copies answers between double quotes, into a bazelrc and a shell script.
        if re.search(r'["`\\]|\$\(', answer):
            raise refuse("configure", answer, "Remove the quote, backslash or $(.")
    for path in profile.keep:
        if ".." in PurePosixPath(path).parts:
            raise refuse("keep", path, "Name a path inside the source tree or bazel-bin.")
    for flag in (*profile.copts, *profile.bazel_flags):
        if re.search(r"-m(arch|tune|cpu)=native", flag):
            raise refuse(
                "copts" if flag in profile.copts else "bazel_flags",
                flag,
                'Its meaning changes from machine to machine. Write extends = "native" instead.',
            )
    refuse_armv6(profile.arch)
    if profile.arch not in (arches := [*platforms().architectures, "native"]):
        raise refuse("arch", profile.arch, suggest(profile.arch, arches))
    if profile.os is not None and profile.os not in (*platforms().systems, HOST_OS):
        raise refuse("os", profile.os, instead_of_system(profile.os))
    for feature in profile.features:
        if profile.arch == "x86_64" and feature not in x86_features():
            raise refuse("features", feature, suggest(feature, x86_features()))
        if profile.arch not in ("x86_64", "native") and feature in x86_features():
            raise refuse("features", feature, f"It is x86's. Extend a profile for {profile.arch}.")
    if profile.arch == "native" and profile.features:
        raise refuse(
            "features",
            ", ".join(profile.features),
            'A native profile has this machine\'s features. To choose them, set arch = "x86_64".',
        )
    if profile.memory is not None:
        parse_memory(profile.memory, 0)


def ascii_name(profile: Profile) -> str:
    """Its name for versions and addresses, which drop all but ASCII. A hash stands for the rest."""
    name = unicodedata.normalize("NFC", profile.name)
    return name if name.isascii() else f"{name}-x{digest_of(name)[:6]}"


def refuse_armv6(name: str) -> None:
    """Refuse an architecture or a board that is older than any profile, and resembles one."""
    if re.fullmatch(_ARMV6, name, re.I):
        raise InputError(
            "tfbuild cannot build for ARMv6, as in the Pi 1, Zero and Zero W, or for an older ARM. "
            "A wheel for armv7l does not run there.",
            "A Pi Zero 2 W or Pi 2 takes --target rpi3. For ARMv6 itself, upstream describes a "
            "CMake cross build of Lite, which is unproven: we have not tried it.",
        )


def _texts(value: object) -> list[str]:
    if isinstance(value, dict):
        return [*value, *value.values()]
    if isinstance(value, tuple):
        return list(value)
    return [value] if isinstance(value, str) else []


def on_host(profile: Profile, host: Host) -> Profile:
    """With `native` spelt out, so that the word never reaches a cache key or a lock."""
    if profile.arch != "native":
        return profile
    refuse_armv6(host.arch)
    if host.arch not in platforms().architectures:
        raise InputError(
            f"tfbuild has no native profile for {host.arch}.",
            f"It builds only for {', '.join(platforms().architectures)}.",
        )
    return msgspec.structs.replace(profile, arch=host.arch, features=host.features)
