"""The two further builds of a tuning: one that counts, and one that uses the counts."""

import re
from dataclasses import replace
from pathlib import Path

import msgspec

from tfbuild.base.files import sha256_of
from tfbuild.steps.build import Build
from tfbuild.tuning import counts

COUNTS_FOLDER = "/tfbuild-counts"  # GCOV_PREFIX moves it when the wheel runs.
# Not XNNPACK's kernels: they are single loops of intrinsics, alike under any optimisation.
_COUNTED = r"tensorflow/lite/.*\.cc?$,external/(XNNPACK|pthreadpool)/src/[^/]*\.c$"
_OPTIMISE = (
    "-fprofile-correction",
    "-fprofile-partial-training",  # What these models never ran stays as fast as it was.
    "-Wno-missing-profile",
    "-flto",
)


def instrumented(build: Build) -> Build:
    generate = f"-fprofile-generate={COUNTS_FOLDER}"
    flags = (f"--per_file_copt={_COUNTED}@{generate}", f"--linkopt={generate}")
    return _variant(build, "counting", flags)


def optimised(build: Build, archive: Path) -> Build:
    """Only files that ran hot change, so the rest come from Bazel's cache."""
    files = counts.unpack(build.home, archive)
    # GCC names each after its object's path, with # for /.
    stems = sorted({re.sub(r".*#|(\.pic)?\.gcda", "", file.name) for file in files})
    sources = "|".join(re.sub(r"[^\w-]", ".", stem) for stem in stems)
    options = ",".join((f"-fprofile-use={_place_of(archive)}", *_OPTIMISE))
    flags = (f"--per_file_copt=/({sources})\\.cc?$@{options}", "--linkopt=-flto")
    return with_counts(_variant(build, "tuned", flags), archive)


def with_counts(build: Build, archive: Path) -> Build:
    place = _place_of(archive)
    files = {f"{place}/{file.name}": file for file in counts.unpack(build.home, archive)}
    # Bazel does not know that the compiler reads them, and would not send them to a worker.
    plan = msgspec.structs.replace(build.plan, remote=build.plan.remote.without_executor())
    source = replace(build.source, overlay=build.source.overlay | files)
    return replace(build, plan=plan, source=source, counts=archive)


def _place_of(archive: Path) -> str:
    """With its hash, which so enters each action's key."""
    return f"tensorflow/tfbuild_counts/{sha256_of(archive)[:16]}"


def _variant(build: Build, name: str, flags: tuple[str, ...]) -> Build:
    plan = build.plan
    bazel = msgspec.structs.replace(plan.bazel, flags=(*plan.bazel.flags, *flags))
    version = f"{plan.local_version}.{name}"
    return replace(build, plan=msgspec.structs.replace(plan, bazel=bazel, local_version=version))
