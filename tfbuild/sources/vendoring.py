"""Lay a recipe's dependencies in the source tree, with a WORKSPACE that takes them from there."""

from dataclasses import replace
from pathlib import Path

import msgspec

from tfbuild.base.errors import InputError
from tfbuild.base.files import atomic, digest_of
from tfbuild.base.home import Home
from tfbuild.base.render import render
from tfbuild.plan import flex
from tfbuild.plan.model import Plan
from tfbuild.plan.recipes import Dependency
from tfbuild.sources.pinned import pinned_file
from tfbuild.sources.source import Source

FOLDER = "tfbuild_vendor"


def with_dependencies(home: Home, source: Source, plan: Plan) -> Source:
    recipe, arch, rows = plan.recipe, plan.arch, plan.dependencies
    if not recipe.vendored:
        return source
    if "WORKSPACE" in source.overlay:
        raise InputError(
            f"A patch changes WORKSPACE, which tfbuild replaces in the {recipe.source} source.",
            "Take that file out of the patch, or use --tf or another --source.",
        )
    archives = [pinned_file(home, row, arch.debian) for row in rows]
    workspace = render(
        f"{recipe.name}/WORKSPACE.j2",
        dependencies=[
            msgspec.structs.asdict(row)
            | {"staged_name": _staged_name(row), "strip": row.strip.format(triplet=arch.triplet)}
            for row in rows
        ],
        placeholders=recipe.placeholders,
        triplet=arch.triplet,
        flex=_flex_attributes(plan, source) if plan.flex else {},
    )
    rendered = home.cached("workspaces", digest_of(workspace))
    if not rendered.is_file() or rendered.read_bytes() != workspace.encode():
        with atomic(rendered) as draft:
            draft.write_text(workspace)
    overlay: dict[str, Path | None] = {"WORKSPACE": rendered}
    for file in (recipe.folder / "bazel").iterdir():
        overlay[f"{FOLDER}/{file.name}"] = file
    flex_files = recipe.folder.glob("flex/*") if plan.flex else ()
    for file in (*recipe.folder.glob("src/*/*"), *flex_files):
        overlay[f"{FOLDER}/{file.relative_to(recipe.folder)}"] = file
    for row, archive in zip(rows, archives, strict=True):
        overlay[f"{FOLDER}/{_staged_name(row)}"] = archive
    return replace(
        source,
        overlay=source.overlay | overlay,
        dependencies=[
            {"name": row.file.format(arch=arch.debian), "sha256": row.hash_for(arch.debian)}
            for row in rows
        ],
    )


def _flex_attributes(plan: Plan, source: Source) -> dict[str, object]:
    """For the rule in the recipe's flex/repository.bzl."""
    table = flex.table_in(plan.recipe.folder)
    files = flex.files_for(table, plan.flex)
    libraries = {file: table.libraries[file] for file in files if file in table.libraries}
    return {
        "files": files,
        "libraries": libraries,
        "patches": [one["sha256"] for one in source.patches],
    }


def _staged_name(row: Dependency) -> str:
    """Bazel tells an archive's type by its name."""
    extension = Path(row.file).suffix
    return row.repository + {".deb": ".deb", ".whl": ".zip"}.get(extension, f".tar{extension}")
