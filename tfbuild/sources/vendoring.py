"""Lay a recipe's dependencies in the source tree, with a WORKSPACE that takes them from there."""

from dataclasses import replace
from pathlib import Path

import msgspec

from tfbuild.base.errors import InputError
from tfbuild.base.files import atomic, digest_of
from tfbuild.base.home import Home
from tfbuild.base.render import render
from tfbuild.plan.platforms import Architecture
from tfbuild.plan.recipes import Dependency, Recipe
from tfbuild.sources.pinned import pinned_file
from tfbuild.sources.source import Source

FOLDER = "tfbuild_vendor"


def with_dependencies(home: Home, source: Source, recipe: Recipe, arch: Architecture) -> Source:
    if not recipe.vendored:
        return source
    if "WORKSPACE" in source.overlay:
        raise InputError(
            f"A patch changes WORKSPACE, which tfbuild replaces in the {recipe.source} source.",
            "Take that file out of the patch, or use --tf or another --source.",
        )
    archives = [pinned_file(home, row, arch.debian) for row in recipe.dependencies]
    workspace = render(
        f"{recipe.name}/WORKSPACE.j2",
        dependencies=[
            msgspec.structs.asdict(row)
            | {"staged_name": _staged_name(row), "strip": row.strip.format(triplet=arch.triplet)}
            for row in recipe.dependencies
        ],
        placeholders=recipe.placeholders,
        triplet=arch.triplet,
    )
    rendered = home.cached("workspaces", digest_of(workspace))
    if not rendered.is_file() or rendered.read_bytes() != workspace.encode():
        with atomic(rendered) as draft:
            draft.write_text(workspace)
    overlay: dict[str, Path | None] = {"WORKSPACE": rendered}
    for file in (recipe.folder / "bazel").iterdir():
        overlay[f"{FOLDER}/{file.name}"] = file
    for file in recipe.folder.glob("src/*/*"):
        overlay[f"{FOLDER}/{file.relative_to(recipe.folder)}"] = file
    for row, archive in zip(recipe.dependencies, archives, strict=True):
        overlay[f"{FOLDER}/{_staged_name(row)}"] = archive
    return replace(
        source,
        overlay=source.overlay | overlay,
        dependencies=[
            {"name": row.file.format(arch=arch.debian), "sha256": row.hash_for(arch.debian)}
            for row in recipe.dependencies
        ],
    )


def _staged_name(row: Dependency) -> str:
    """Bazel tells an archive's type by its name."""
    extension = Path(row.file).suffix
    return row.repository + (extension if extension == ".deb" else f".tar{extension}")
