"""What a lock records of a tree that uses Bzlmod, whose downloads `bazel query` does not list."""

import json
import subprocess
import sys

from tfbuild.base import assets

REGISTRY = "https://registry.test/modules"
LOCK = {
    "registryFileHashes": {
        f"{REGISTRY}/zlib/1.3/MODULE.bazel": "1" * 64,
        f"{REGISTRY}/zlib/1.3/source.json": "2" * 64,
        f"{REGISTRY}/unfetched/1.0/source.json": "3" * 64,
    },
    "moduleExtensions": {
        "@@xla+//third_party:extensions.bzl%third_party": {
            "general": {
                "generatedRepoSpecs": {
                    "eigen": {"attributes": {"sha256": "4" * 64, "urls": ["https://eigen.test/a"]}},
                    "unfetched": {"attributes": {"sha256": "5" * 64}},
                    "generated": {"attributes": {}},
                }
            }
        }
    },
}


def test_the_downloads_come_from_bzlmods_lock_file(tmp_path):
    tree, outbox = tmp_path / "tree", tmp_path / "outbox"
    binaries = tmp_path / "base/execroot/_main/bazel-out/k8-opt/bin"
    fetched = ("zlib+", "xla++third_party+eigen", "xla++third_party+generated")
    for folder in (tree, outbox / "built", binaries):
        folder.mkdir(parents=True)
    for name in fetched:
        (tmp_path / "base/external" / name).mkdir(parents=True)
    (tree / "bazel-bin").symlink_to(binaries)
    (tree / "bazel-out").symlink_to(binaries.parents[1])
    (tree / "MODULE.bazel.lock").write_text(json.dumps(LOCK))
    script = assets.folder("scripts") / "link_inputs.py"
    subprocess.run([sys.executable, script, outbox, "{}"], cwd=tree, check=True)
    assert json.loads((outbox / "linked.json").read_text())["downloads"] == {
        "zlib+": {"sha256": "2" * 64, "urls": [f"{REGISTRY}/zlib/1.3/source.json"]},
        "xla++third_party+eigen": {"sha256": "4" * 64, "urls": ["https://eigen.test/a"]},
    }
