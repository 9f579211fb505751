"""Packing, tags, the SBOM, the index and the smoke test, on what upstream's build really makes.

The stand-in hands over PyPI's wheel as Bazel's output. That is a test input, and never a build.
"""

import json
import os
import re
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from pipeline.stand_in import hand_over, make_tree, serve_dependency, unstamped

pytestmark = [pytest.mark.slow, pytest.mark.docker]

MOST_MEGABYTES = 500
# The oldest glibc that each official wheel is tagged for.
GLIBC = {"2.14.1": 17, "2.16.2": 17, "2.19.1": 17, "2.22.0": 27}


def run_measured(arguments, home, tmp_path):
    """Run tfbuild. Returns its JSON, and the peak memory of its own process in megabytes."""
    with (tmp_path / "out.json").open("w") as out, (tmp_path / "said.txt").open("w") as said:
        process = subprocess.Popen(
            [sys.executable, "-m", "tfbuild", *map(str, arguments), "--json"],
            env=os.environ | {"TFBUILD_HOME": str(home)},
            stdout=out,
            stderr=said,
        )
        peak = 0
        while process.poll() is None:
            seen = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
            peak = int(seen[1]) * 1024 / 1e6 if seen else peak
            time.sleep(0.1)
    assert process.returncode == 0, (tmp_path / "said.txt").read_text()
    return json.loads((tmp_path / "out.json").read_text()), peak


@pytest.mark.parametrize("engine", ["docker"], indirect=True)
@pytest.mark.parametrize("release", GLIBC)
def test_an_official_wheel_goes_from_configure_to_a_verdict_and_an_index(
    tfbuild, tools_home, official_wheel, server, engine, release, tmp_path
):
    project = os.environ.get("TFBUILD_TEST_PROJECT", "tensorflow_cpu")
    official, tree = official_wheel(f"{project}=={release}"), make_tree(tmp_path / "tree", release)
    serve_dependency(tree, server)
    hand_over(tree, server, official)
    options = ["--profile", "avx2-mkl", "--python", "3.11", "--set", f"wheel_name={project}"]
    places = ["--source", tree, "--out", tmp_path / "dist", "--engine", engine]

    result, megabytes = run_measured(["wheel", *options, *places], tools_home, tmp_path)
    print(f"{release}: {megabytes:.0f} MB, {result['steps']}")
    assert 10 < megabytes < MOST_MEGABYTES
    assert result["verdict"] == "runs" and "It trains" in " ".join(result["reasons"])
    wheel = Path(result["wheel"])
    stem = wheel.name.partition("-cp311-cp311-")[0]
    assert unstamped(stem) == f"{project}-{release}+avx2.mkl"
    assert wheel.name.endswith(f"manylinux_2_{GLIBC[release]}_x86_64.whl")
    assert tfbuild("inspect", wheel, "--json").json["problems"] == []

    with zipfile.ZipFile(official) as before, zipfile.ZipFile(wheel) as after:
        sbom = after.read(f"{stem}.dist-info/sboms/tfbuild.cdx.json").decode()
        assert contents(after) == contents(before)
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(sbom) is None
    assert {"tensorflow", "answer"} <= {row["name"] for row in json.loads(sbom)["components"]}

    matrix = tmp_path / "matrix.toml"
    matrix.write_text(
        f'[[build]]\nprofiles = ["avx2-mkl"]\npython = ["3.11"]\nsource = "{tree}"\n'
        f'set = ["wheel_name={project}"]\nengine = "{engine}"\n'
    )
    night, megabytes = run_measured(
        ["nightly", matrix, "--out", tmp_path / "site"], tools_home, tmp_path
    )
    assert megabytes < MOST_MEGABYTES
    index = Path(night["builds"][0]["index"]).as_uri()
    pip = [sys.executable, "-m", "pip", "--isolated", "download", "--no-deps", "--quiet"]
    wanted = ["--only-binary=:all:", "--python-version=3.11", f"--index-url={index}", project]
    subprocess.run([*pip, *wanted, "--dest", tmp_path / "got"], check=True)
    assert os.listdir(tmp_path / "got") == [wheel.name]


def contents(wheel):
    """Each file's checksum, but for the metadata and the CPU's check, and with no version."""
    return {
        re.sub(r"^[^/]*\.data/", "data/", member.filename): member.CRC
        for member in wheel.infolist()
        if ".dist-info/" not in member.filename
        and not member.is_dir()
        and member.filename not in ("tensorflow/__init__.py", "tensorflow/_tfbuild_cpu.py")
    }
