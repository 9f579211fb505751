"""The CycloneDX bill of materials: what the link used. It holds no date, path or random id."""

import re
from typing import Any
from urllib.parse import quote

import msgspec
from packaging.utils import canonicalize_name

from tfbuild.base.files import digest_of, sha256_of
from tfbuild.packages.versions import version_of
from tfbuild.plan.model import Plan
from tfbuild.sources.source import Source

SBOM = "sboms/tfbuild.cdx.json"
_PYTHON_HEADERS = "local_config_python"
# Bazel's own repositories, and the one that --flex makes of TensorFlow's files.
_NOT_OTHERS = ("bazel_tools", "local_config_cc", "tensorflow_core")
_C_SUFFIXES = (".c", ".cc", ".h")

Component = dict[str, Any]


class Download(msgspec.Struct):
    sha256: str
    urls: list[str]


class Linked(msgspec.Struct):
    """What scripts/link_inputs.py found."""

    followed: int
    repositories: list[str]
    static: list[str]  # The compiler's own libraries.
    downloads: dict[str, Download]


def bill_of_materials(plan: Plan, source: Source, linked: Linked) -> dict[str, Any]:
    tensorflow = _component("tensorflow", plan.tensorflow, "Apache-2.0")
    tensorflow["properties"] = [
        {"name": "tfbuild:source", "value": source.digest},
        *({"name": "tfbuild:patch", "value": patch["sha256"]} for patch in source.patches),
    ]
    components = [
        tensorflow,
        *(_of(name, plan, linked) for name in linked.repositories if name not in _NOT_OTHERS),
        *(_component(f"lib{name}") for name in linked.static),
        *_own_code(plan),
    ]
    whole = _component(plan.wheel_name, version_of(plan)) | {"bom-ref": "result"}
    if plan.package.imports:
        whole["purl"] = f"pkg:pypi/{canonicalize_name(plan.wheel_name)}@{quote(version_of(plan))}"
    return {
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "version": 1,
        "metadata": {
            "tools": {"components": [{"type": "application", "name": "tfbuild"}]},
            "component": whole,
        },
        "components": components,
        "dependencies": [{"ref": "result", "dependsOn": [row["bom-ref"] for row in components]}],
    }


def _own_code(plan: Plan) -> list[Component]:
    """The C and C++ that the recipe brings."""
    files = {place: file for place, file in plan.own_files.items() if file.suffix in _C_SUFFIXES}
    digest = digest_of({place: sha256_of(file) for place, file in files.items()})
    return [_component(f"tfbuild-{plan.recipe.name}", sha256=digest)] if files else []


def _of(repository: str, plan: Plan, linked: Linked) -> Component:
    if repository == _PYTHON_HEADERS:
        return _component("python", plan.compiled_with, "PSF-2.0")
    for row in plan.dependencies:
        if row.repository == repository:
            version = re.split("-" if row.file.endswith(".whl") else r"_|\.orig\.", row.file)[1]
            sha256 = row.hash_for(plan.arch.debian)
            component = _component(row.package or row.title, version, row.license, sha256)
            changes = [*row.patches, *filter(None, [row.script])]
            notes = f"Changed by tfbuild's {', '.join(changes)}."
            pedigree = {"patches": [{"type": "unofficial"} for _ in changes], "notes": notes}
            component["bom-ref"] = row.title or row.package
            return component | ({"pedigree": pedigree} if changes else {})
    download = linked.downloads.get(repository, Download("", []))
    places = [{"type": "distribution", "url": url} for url in download.urls]
    component = _component(repository, sha256=download.sha256)
    return component | ({"externalReferences": places} if places else {})


def _component(name: str, version: str = "", license: str = "", sha256: str = "") -> Component:
    optional = {
        "version": version,
        "purl": version and f"pkg:generic/{name}@{quote(version)}",
        "licenses": license and [{"expression": license}],
        "hashes": sha256 and [{"alg": "SHA-256", "content": sha256}],
    }
    known = {key: value for key, value in optional.items() if value}
    return {"type": "library", "bom-ref": name, "name": name} | known
