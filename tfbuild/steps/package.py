"""Collect what Bazel made, and pack it."""

import json
import shutil
from dataclasses import replace
from pathlib import Path, PurePosixPath

import msgspec

from tfbuild.base import assets
from tfbuild.base.errors import BuildError
from tfbuild.base.files import write_json
from tfbuild.packages.packers import PACKERS
from tfbuild.packages.sbom import SBOM, Linked, bill_of_materials
from tfbuild.steps.bazel import bazel_command, write_rc
from tfbuild.steps.build import Build, CommandError
from tfbuild.steps.prefetch import download_flags

_COPY_EACH = 'while [ $# -gt 0 ]; do mkdir -p "${2%/*}"; cp -RL -- "$1" "$2"; shift 2; done'


def package(build: Build, destination: Path) -> tuple[Path, dict[str, str]]:
    """Fills `destination`. Returns the wheel, and the hash of each of Bazel's downloads."""
    plan = build.plan
    collected = destination / "collected"
    packer = PACKERS[plan.package.file]
    _collect(build, packer.COLLECT[plan.situation.packaging], collected)
    linked = msgspec.json.decode((collected / "linked.json").read_bytes(), type=Linked)
    if not linked.followed:
        build.progress.warn("Bazel kept no link command, so the SBOM lists no dependency.")
    write_json(collected / SBOM, bill_of_materials(plan, build.source, linked))
    wheel = packer.pack(plan, build.source, collected, destination)
    if plan.profile.keep:
        (collected / "kept").rename(destination / f"{wheel.name}.files")
    shutil.rmtree(collected)
    return wheel, {name: download.sha256 for name, download in linked.downloads.items()}


def _collect(build: Build, collect: str, collected: Path) -> None:
    plan, engine = build.plan, build.engine
    outbox = build.folder / "outbox"
    script = f'rm -rf "${{1%/*}}" && mkdir -p "$1" && {collect}'
    build.run(
        "Packaging", build.command("sh", "-c", script, "sh", outbox / "built", plan.wheel_name)
    )
    if not plan.recipe.vendored:
        _list_repositories(build, outbox / "repositories.xml")
    program = (assets.folder("scripts") / "link_inputs.py").read_text()
    engine.write(outbox / "link_inputs.py", program)
    licenses = {
        row.repository: {row.license_file: f"LICENSE.{row.title or row.package}"}
        for row in plan.dependencies
        if row.license_file
    }
    command = build.command("python", outbox / "link_inputs.py", outbox, json.dumps(licenses))
    build.run("Reading the link's inputs", command)
    if plan.profile.keep:
        copies = {
            path: outbox / "kept" / path.removeprefix("bazel-bin/").lstrip("/")
            for path in plan.profile.keep
        }
        pairs = [word for pair in copies.items() for word in pair]
        build.run("Collecting files", build.command("sh", "-ec", _COPY_EACH, "sh", *pairs))
    engine.get(outbox, collected)
    engine.remove(outbox)
    (collected / "licenses").mkdir(exist_ok=True)
    if not any(collected.glob("built/*")):
        raise BuildError(
            "TensorFlow's packaging script reported success, but made no wheel.",
            "Its output is at the end of the log.",
        )


def _list_repositories(build: Build, file: PurePosixPath) -> None:
    write_rc(build, query=download_flags(build), logged=False)
    query = bazel_command(build, ["query", "--output=xml", "//external:*"])
    # Only a whole answer gets the name.
    to_file = ["sh", "-c", '"$@" >"$0.part" && mv "$0.part" "$0"', file, *query.arguments]
    try:
        build.run("Listing repositories", replace(query, arguments=to_file))
    except CommandError as error:
        if error.status >= 128:  # Killed, which says nothing of this tree.
            raise
        if not build.engine.read(build.tree / "MODULE.bazel.lock"):  # Bzlmod lists them there.
            build.progress.warn("Bazel cannot list its downloads, so the lock lacks their hashes.")
