"""A lock, told as an in-toto statement with SLSA provenance. It is not signed."""

from datetime import UTC, datetime
from typing import Any

from tfbuild.lockfile.lock import FORMAT, Lock
from tfbuild.runs.run import Run


def provenance_of(lock: Lock, run: Run) -> dict[str, Any]:
    inputs, source = lock.inputs, lock.inputs.source
    # A folder's digest is tfbuild's own, of names and contents.
    kind = "gitCommit" if len(source.digest) == 40 else "sha256"
    kind = "tfbuildFolder" if source.kind == "folder" else kind
    files = {row["name"]: row["sha256"] for row in (*inputs.patches, *inputs.dependencies)}
    for hashes in (lock.downloads, *inputs.tools.values()):
        files |= hashes
    files["profile data"] = inputs.profile_data or ""
    return {
        "_type": "https://in-toto.io/Statement/v1",
        "subject": [{"name": lock.wheel, "digest": {"sha256": lock.sha256}}],
        "predicateType": "https://slsa.dev/provenance/v1",
        "predicate": {
            "buildDefinition": {
                "buildType": f"urn:tfbuild:lock:{FORMAT}",
                "externalParameters": {
                    "profile": lock.request.profile,
                    "package": inputs.package,
                    "python": inputs.python,
                    "source": source,
                    "patches": inputs.patches,
                    "image": lock.request.image,
                    "flex": inputs.flex,
                    "tuned": inputs.profile_data is not None,
                },
                "internalParameters": {
                    "engine": inputs.engine,
                    "toolchain": inputs.toolchain,
                    "configure": inputs.configure,
                    "bazel": inputs.bazel,
                },
                "resolvedDependencies": [
                    {"name": "tensorflow", "digest": {kind: source.digest}},
                    *({"name": name, "digest": {"sha256": h}} for name, h in files.items() if h),
                ],
            },
            "runDetails": {
                "builder": {"id": "urn:tfbuild", "version": {"tfbuild": lock.tfbuild}},
                "metadata": {
                    "invocationId": run.name,
                    "startedOn": run.journal.started,
                    "finishedOn": datetime.now(UTC),
                },
            },
        },
    }
