"""Rewrite the recipes' patches from git commits, each with its header and three lines of context.

A new FOLDER first gets a git repository for each patched source, with a commit for each patch. The
subject is the patch's file name, and the body is its header. Change those commits as you like, list
any new patch in its component or recipe, and run this again with the same FOLDER.
"""

import argparse
import os
import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tfbuild.base.home import Home
from tfbuild.base.programs import call
from tfbuild.plan.recipe_files import recipes
from tfbuild.plan.recipes import Pin
from tfbuild.sources.archive import unpack
from tfbuild.sources.pinned import pinned_file

RECIPE = recipes()["tensorflow-debian"]  # It has all but the patch for --flex.
FOLDER = next(Path(row.folder) for row in RECIPE.components if row.name == "lite")
# The user's own settings could change how a diff looks.
GIT = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}


def all_series() -> dict[str, tuple[Pin, list[Path]]]:
    """For each patched source, its archive and its patches in order."""
    assert RECIPE.tensorflow
    own = [Path(file) for row in RECIPE.patches for file in row.files]
    series = {"tensorflow": (RECIPE.tensorflow, own)}
    for row in RECIPE.dependencies:
        names = [label.partition("/lite:")[2] for label in row.patches if "/lite:" in label]
        if names:
            series[row.package] = (row, [FOLDER / "bazel" / name for name in names])
    return series


def git(tree: Path, *words: str | Path) -> str:
    author = ("-c", "user.name=tfbuild", "-c", "user.email=")
    return call(["git", *author, *words], cwd=tree, env=GIT)


def commit_patches(tree: Path, archive: Pin, patches: list[Path]) -> None:
    unpack(pinned_file(Home.find(), archive, "source"), tree, archive.file)
    git(tree, "init")
    git(tree, "add", "--force", ".")
    git(tree, "commit", "--message", archive.file)
    for patch in patches:
        header = re.split(r"^(?:diff --git|--- a/)", patch.read_text(), flags=re.M)[0]
        git(tree, "apply", "--index", patch)
        git(tree, "commit", "--message", f"{patch.name}\n\n{header}")


def write_patches(tree: Path, patches: list[Path]) -> None:
    commits = git(tree, "log", "--reverse", "--format=%H %s").splitlines()[1:]
    subjects = [line.partition(" ")[2] for line in commits]
    if subjects != [patch.name for patch in patches]:
        sys.exit(f"{RECIPE.name} must list the commits of {tree}, in order: {subjects}")
    for line, patch in zip(commits, patches, strict=True):
        commit = line.partition(" ")[0]
        header = git(tree, "log", "-1", "--format=%b", commit).strip()
        diff = git(tree, "diff", "--unified=3", f"{commit}^", commit)
        patch.write_text(f"{header}\n\n" + re.sub(r"^index \w+\.\.\w+.*\n", "", diff, flags=re.M))


def refresh(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, (archive, patches) in all_series().items():
        if not (folder / name).exists():
            commit_patches(folder / name, archive, patches)
        write_patches(folder / name, patches)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?", help="Default: a temporary one")
    with TemporaryDirectory() as temporary:
        refresh((parser.parse_args().folder or Path(temporary)).resolve())
