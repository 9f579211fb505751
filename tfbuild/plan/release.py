"""Find the release row for a request, and correct it by the source."""

import re

import msgspec
from packaging.version import Version

from tfbuild.base.errors import InputError
from tfbuild.plan import tables
from tfbuild.plan.recipes import Recipe
from tfbuild.plan.request import TreeFacts
from tfbuild.plan.tables import Release


def version_of_ref(ref: str) -> str | None:
    """The release that `--tf` names, or None for a branch or commit. 2.14 means its last patch."""
    if not re.match(r"v?\d+\.\d+", ref):
        return None
    try:
        version = Version(ref)
    except ValueError:  # Not a version, or a number too long to be one.
        return None
    if len(version.release) > 2:
        return str(version)
    known = (row.version for row in tables.releases() if _series(row.version) == version.release)
    return next(known, f"{version.base_version}.0")


def find_release(ref: str | None, tree: TreeFacts | None) -> tuple[Release, list[str]]:
    """The row, with `version` set to the one being built, and warnings."""
    rows = tables.releases()
    warnings = []
    version = tree.version if tree else version_of_ref(ref) if ref else rows[-1].version
    named = version_of_ref(ref or "")
    if named and Version(named).base_version == version:
        version = named  # A candidate's tree may state only the release that it leads to.
    if version is None:
        release_branch = re.fullmatch(r"r(\d+\.\d+)", ref or "")
        version = (release_branch and version_of_ref(release_branch[1])) or rows[-1].version
        warnings.append(f"{ref!r} is planned as {version} until a build reads its source.")
    earlier = [row for row in rows if _series(row.version) <= _series(version)]
    if not earlier:
        raise InputError(
            f"TensorFlow {version} is older than any that tfbuild knows.",
            f"The oldest is --tf {rows[0].version}.",
        )
    row = earlier[-1]
    if _series(row.version) != _series(version):
        if row is not rows[-1]:
            raise InputError(
                f"There is no TensorFlow {version}.", f"The nearest is --tf {row.version}."
            )
        warnings.append(
            f"TensorFlow {version} is newer than tfbuild's table, "
            f"so it is planned like {row.version}."
        )
    elif not tree and Version(version).release > Version(row.version).release:
        warnings.append(f"The last patch that tfbuild knows is {row.version}, not {version}.")
    row = msgspec.structs.replace(row, version=version)
    if tree:
        row = msgspec.structs.replace(
            row,
            bazel=tree.bazel or row.bazel,
            python=tree.python or row.python,
            packaging=tree.packaging or row.packaging,
            downloads_compiler=tree.downloads_compiler,
        )
    return row, warnings


def pinned_release(recipe: Recipe) -> Release:
    """The row for a recipe's own source, with the recipe's corrections."""
    row, _ = find_release(recipe.release["version"], None)
    return msgspec.convert(msgspec.structs.asdict(row) | recipe.release, Release)


def python_refusal(python: str, release: Release, what: str, others: list[Release]) -> InputError:
    """`others` are the releases that would work with this Python."""
    nearest = min(release.python, key=lambda known: _distance(known, python))
    remedy = f"Use --python {nearest}"
    if others:
        closest = min(others, key=lambda row: _distance(row.version, release.version))
        remedy += f", or --tf {closest.version}, the nearest release for Python {python}"
    taken = f"{release.python[0]} and later" if release.abi3 else ", ".join(release.python)
    return InputError(f"{what} cannot use Python {python}; it takes {taken}.", f"{remedy}.")


def _series(version: str) -> tuple[int, ...]:
    return Version(version).release[:2]


def _distance(one: str, other: str) -> int:
    (major, minor), (other_major, other_minor) = _series(one), _series(other)
    return abs((major - other_major) * 100 + minor - other_minor)
