"""Lay a recipe's dependencies in the source tree, with a WORKSPACE that takes them from there."""

from dataclasses import replace
from pathlib import Path

import msgspec

from tfbuild.base import assets
from tfbuild.base.errors import InputError
from tfbuild.base.files import atomic, digest_of
from tfbuild.base.home import Home
from tfbuild.base.render import render
from tfbuild.plan import flex
from tfbuild.plan.conditions import holds
from tfbuild.plan.model import Plan
from tfbuild.plan.recipes import VENDOR, Dependency
from tfbuild.sources.pinned import pinned_file
from tfbuild.sources.source import Source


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
    own, official = plan.own_files, recipe.python_files
    workspace = render(
        str(recipe.file("WORKSPACE.j2").relative_to(assets.folder("recipes"))),
        dependencies=[
            msgspec.structs.asdict(row)
            | {"staged_name": _staged_name(row), "strip": row.strip.format(triplet=arch.triplet)}
            for row in rows
        ],
        placeholders=[row for row in recipe.placeholders if holds(row.when, plan.situation)],
        core=next((Path(place).parent for place in own if place.endswith("/core.bzl")), None),
        core_attributes=_core_attributes(plan, source),
    )
    rendered = home.cached("workspaces", digest_of(workspace))
    if not rendered.is_file() or rendered.read_bytes() != workspace.encode():
        with atomic(rendered) as draft:
            draft.write_text(workspace)
    overlay: dict[str, Path | None] = {"WORKSPACE": rendered, **own}
    overlay[f"{VENDOR}/BUILD"] = assets.folder("templates") / "vendor.BUILD"
    for row, archive in zip(rows, archives, strict=True):
        overlay[f"{VENDOR}/{_staged_name(row)}"] = archive
    return replace(
        source,
        overlay=source.overlay | overlay,
        dependencies=[
            {"name": row.file.format(arch=arch.debian), "sha256": row.hash_for(arch.debian)}
            for row in (*rows, *filter(None, [official]))
        ],
        python_files=pinned_file(home, official, arch.debian) if official else None,
    )


def _core_attributes(plan: Plan, source: Source) -> dict[str, object]:
    """For the rule in the core component's repository.bzl."""
    attributes: dict[str, object] = {"patches": [one["sha256"] for one in source.patches]}
    if plan.flex:
        table = flex.table_of(plan.recipe)
        files = flex.files_for(table, plan.flex)
        libraries = {file: table.libraries[file] for file in files if file in table.libraries}
        attributes |= {"files": files, "libraries": libraries}
    return attributes


def _staged_name(row: Dependency) -> str:
    """Bazel tells an archive's type by its name."""
    extension = Path(row.file).suffix
    return row.repository + {".deb": ".deb", ".whl": ".zip"}.get(extension, f".tar{extension}")
