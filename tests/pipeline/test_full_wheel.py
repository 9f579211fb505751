"""The `tensorflow` package from end to end, with real Bazel on the stand-in tree."""

import base64
import csv
import hashlib
import json
import os
import platform
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest
from pipeline.servers import PROXIED_HOST, closed_port, tls_proxy
from pipeline.stand_in import edit, make_tree, serve_dependency, snapshot, unstamped

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the flagship is for x86")

LITE = "tfbuild wheel --profile avx2 --package lite"


def check_wheel(result, name, version):
    wheel = Path(result["wheel"])
    assert hashlib.sha256(wheel.read_bytes()).hexdigest() == result["sha256"]
    stem, _, tag = wheel.stem.partition("-cp311-cp311-")
    assert unstamped(stem) == f"{name}-{version}"
    version = stem.partition("-")[2]
    # Neither style's own tag: the extension needs next to nothing of glibc.
    tag = tag.rpartition(".")[2]
    assert tag.startswith("manylinux_2_") and tag.endswith("_x86_64")
    with zipfile.ZipFile(wheel) as archive:
        files = {member: archive.read(member) for member in archive.namelist()}
    assert f"\nVersion: {version}\n" in files[f"{stem}.dist-info/METADATA"].decode()
    assert f"\nTag: cp311-cp311-{tag}\n" in files[f"{stem}.dist-info/WHEEL"].decode()
    assert f"{stem}.data/headers/version.h" in files
    record = files.pop(f"{stem}.dist-info/RECORD").decode().splitlines()
    assert {path: digest for path, digest, _ in csv.reader(record) if digest} == {
        path: "sha256=" + base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode()[:-1]
        for path, data in files.items()
    }


def inputs_of(result):
    lock = json.loads(Path(result["lock"]).read_text())
    assert lock["sha256"] == result["sha256"]
    return lock["inputs"]


# Between them, the two quick cases cover both styles of packaging and both engines.
@pytest.mark.parametrize(
    "engine",
    [
        pytest.param("local", marks=pytest.mark.slow),
        pytest.param("docker", marks=pytest.mark.docker),
    ],
    indirect=True,
)
def test_build_pip_package_is_built_reused_and_rebuilt(build, facts_of, server, engine, tmp_path):
    tree = make_tree(tmp_path / "私の ソース", "2.14.1")
    serve_dependency(tree, server)
    before = snapshot(tree)

    done = build(tree, engine=engine)
    first = done.json
    check_wheel(first, "tensorflow", "2.14.1+avx2.mkl")
    steps = ["fetch", "image", "configure", "prefetch", "compile", "package", "verify"]
    assert [step["name"] for step in first["steps"]] == steps
    assert not first["reused"]
    assert f"pip install '{first['wheel']}'" in done.stderr
    assert server.requests == ["/answer.tar.gz"]
    assert facts_of(first) == {
        "answer": 42,
        "edition": 1,
        "avx2": 1,
        "tool_avx2": 0,
        "mkl": 1,
        "openmp": 1,
        "clang": 0,
        "downloaded": 0,
        # Whether an action reached the server that prefetch did. Only a container prevents it.
        "network": int(engine == "local"),
    }
    inputs = inputs_of(first)
    assert {"--config=mkl", "--copt=-mavx2"} <= set(inputs["bazel"]["flags"])
    assert inputs["bazel"]["version"] == "6.5.0"
    assert snapshot(tree) == before

    again = build(tree, "--jobs", "1", engine=engine).json
    assert again["reused"] and again["sha256"] == first["sha256"]
    assert "compile" not in [step["name"] for step in again["steps"]]

    edit(tree / "tensorflow/native.c", "EDITION 1", "EDITION 2")
    changed = build(tree, engine=engine).json
    assert not changed["reused"]
    assert facts_of(changed)["edition"] == 2
    old, new = Path(first["wheel"]), Path(changed["wheel"])
    assert list(new.parent.glob("*.whl")) == [new] != [old]
    assert (old.parent / "replaced" / old.name).is_file()
    assert inputs_of(changed)["source"]["digest"] != inputs["source"]["digest"]
    assert server.requests == ["/answer.tar.gz"]


@pytest.mark.parametrize(
    "engine",
    ["local", pytest.param("docker", marks=[pytest.mark.docker, pytest.mark.slow])],
    indirect=True,
)
@pytest.mark.long
def test_wheel_rule_is_built_directly_and_through_a_proxy(
    build, facts_of, server, engine, tmp_path
):
    tree = make_tree(tmp_path / "source")
    serve_dependency(tree, server)
    options = ("--set", "wheel_name=tensorflow-cpu")

    # This also obtains the tools, which the proxy would refuse to fetch.
    direct = build(tree, *options, engine=engine).json
    check_wheel(direct, "tensorflow_cpu", "2.19.1+avx2.mkl")
    assert facts_of(direct).items() >= {"answer": 42, "avx2": 1, "tool_avx2": 0, "mkl": 1}.items()

    bundle = tmp_path / "会社の CA.pem"
    with tls_proxy(bundle) as proxy:
        serve_dependency(tree, proxy, answer=43, url=f"https://{PROXIED_HOST}")
        refused = build(tree, *options, engine=engine, env=proxy.environment, status=3)
        assert "certificate" in refused.stderr and "TFBUILD_CA_BUNDLE" in refused.stderr
        assert PROXIED_HOST in refused.stderr and LITE in refused.stderr
        assert proxy.requests == []

        trusting = proxy.environment | {"TFBUILD_CA_BUNDLE": str(bundle)}
        proxied = build(tree, *options, engine=engine, env=trusting).json
        assert proxy.requests == ["/answer.tar.gz"]
    assert facts_of(proxied)["answer"] == 43


@pytest.mark.long
def test_a_failed_compile_is_diagnosed_and_a_patch_mends_it(build, facts_of, server, tmp_path):
    tree = make_tree(tmp_path / "source")
    serve_dependency(tree, server)
    edit(tree / "tensorflow/native.c", "#define EDITION 1", "#include <absent.h>")
    before = snapshot(tree)

    failed = build(tree, status=1).json
    assert "Compiling failed" in failed["error"] and "Fix:" in failed["error"]
    number, _, line = failed["error"].partition("  Line ")[2].splitlines()[0].partition(": ")
    log = Path(failed["fix"].partition("The full log is ")[2].partition(". ")[0])
    assert "absent.h" in line and line in log.read_text().split("\n")[int(number) - 1]
    assert "In a bug report" in failed["fix"] and str(log.parent) in failed["fix"]
    assert not (tmp_path / "出力 先").exists()

    patch = tmp_path / "修正 1.patch"
    patch.write_text(
        "--- a/tensorflow/native.c\n+++ b/tensorflow/native.c\n"
        "@@ -6,3 +6,3 @@\n \n-#include <absent.h>\n+#define EDITION 3\n \n"
    )
    mended = build(tree, "--patch", patch).json
    assert facts_of(mended)["edition"] == 3
    sha256 = hashlib.sha256(patch.read_bytes()).hexdigest()
    assert inputs_of(mended)["patches"] == [{"name": patch.name, "sha256": sha256}]
    assert snapshot(tree) == before


@pytest.mark.parametrize("ref", [("--tf", "2.22"), ("--tf", "master")], ids=["release", "branch"])
def test_unreachable_upstream_names_the_lite_command(tfbuild, tmp_path, ref):
    home = tmp_path / "home"
    with closed_port() as upstream:
        done = tfbuild(
            *(
                "wheel",
                "--profile",
                "avx2-mkl",
                *ref,
                "--engine",
                "local",
                "--out",
                tmp_path / "out",
            ),
            home=home,
            env={"TFBUILD_UPSTREAM": upstream},
        )
    assert done.returncode == 3, done.stderr
    assert "Could not reach" in done.stderr and upstream in done.stderr
    assert LITE in done.stderr
    assert not list(home.glob("work/tools/bazel-*"))


@pytest.mark.slow
def test_the_example_job_reports_on_a_build(server, tools_home, tmp_path):
    serve_dependency(make_tree(tmp_path / "source"), server)
    job = Path(__file__).parents[2] / "examples/prove-flagship.sh"
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "TFBUILD_HOME": str(tools_home)}
    env |= {"DOCKER_HOST": f"unix://{tmp_path}/none", "TFBUILD_UPSTREAM": server.url}
    options = ["--source", tmp_path / "source", "--python", "3.11", "--engine", "local"]
    subprocess.run(["sh", job, *options], cwd=tmp_path, env=env, check=True)
    with tarfile.open(tmp_path / "flagship-report.tar.gz") as report:
        files = {Path(each.name).name: report.extractfile(each) for each in report}
        assert b"exit status 0" in files["outcome.txt"].read()
        assert json.load(files["lock.json"])["wheel"] == json.load(files["inspection.json"])["file"]
