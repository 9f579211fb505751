"""What a packed wheel says of itself: its version, tags and SBOM, and the CPU that it needs."""

import json
import platform
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from msgspec.structs import replace
from packaging.specifiers import SpecifierSet
from packaging.version import Version
from pipeline.packing import lite_plan, packed

from tfbuild.base.files import digest_of
from tfbuild.inspection import inspect_wheel
from tfbuild.inspection.manylinux import with_aliases
from tfbuild.lockfile.own_files import hash_of_meaning
from tfbuild.plan.recipe_files import recipes

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="emulates x86 on x86")


@pytest.fixture
def pack(tmp_path, tools_home):
    def make(edition=1, profile="avx2", python="3.11", linked=(), **changes):
        request, plan = lite_plan(tools_home, profile, python=python)
        return packed(tmp_path, request, replace(plan, **changes), edition, linked)

    return make


def test_other_contents_have_another_version_and_pip_takes_them(pack, tmp_path):
    first, again, other = pack(1), pack(1), pack(2)
    assert first.sha256 == again.sha256 and first.version == again.version != other.version
    assert first.version in SpecifierSet("==2.14.1") and inspect_wheel(first.wheel).problems == []
    pip = [sys.executable, "-m", "pip", "--python", tmp_path / "env/bin/python", "install", "-q"]
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    python = "{}.{}".format(*sys.version_info)
    for edition in (1, 2):
        wheel = pack(edition, "x86-64", python)
        subprocess.run([*pip, "--no-deps", wheel.wheel], check=True)
        program = "import tflite_runtime.interpreter as i, tflite_runtime as t\n"
        program += "print(i.EDITION, t.__version__)"
        said = subprocess.check_output([tmp_path / "env/bin/python", "-c", program], text=True)
        assert said == f"{edition} {wheel.version}\n"


def test_a_mended_recipe_and_a_later_night_sort_higher(pack):
    recipe = recipes()["lite-debian"]
    mended = replace(recipe, revision=recipe.revision + 1)
    rising = [pack(1), pack(2, serial=1), pack(1, serial=2), pack(3, recipe=mended)]
    versions = [Version("2.14.1+avx2"), *(Version(result.version) for result in rising)]
    assert versions == sorted(set(versions))


@pytest.mark.parametrize("name", recipes())
def test_a_changed_recipe_has_a_new_revision(name):
    recipe = recipes()[name]
    folders = (Path(component.folder) for component in recipe.components)
    files = sorted(file for folder in folders for file in folder.rglob("*") if file.is_file())
    found = f"{recipe.revision} {digest_of(list(map(hash_of_meaning, files)))[:12]}"
    known = tomllib.loads(Path(__file__).with_name("revisions.toml").read_text())[name]
    assert found == known, "Raise `revision` in its recipe.toml, and then update revisions.toml."


def test_a_tag_has_its_older_name_too():
    tags = with_aliases("manylinux_2_17_x86_64")
    assert tags == ["manylinux2014_x86_64", "manylinux_2_17_x86_64"]
    assert with_aliases("manylinux_2_28_x86_64") == ["manylinux_2_28_x86_64"]


def test_old_installers_and_poetry_can_take_it(pack):
    one, other = (inspect_wheel(pack(python=python).wheel) for python in ("3.11", "3.13"))
    assert (len(one.tags), one.requires_python, other.requires_python) == (2, ">=3.9", ">=3.9")


def test_the_sbom_names_the_wheel_our_patches_and_our_code(pack):
    result = pack(linked=["XNNPACK", "FP16"])
    with zipfile.ZipFile(result.wheel) as wheel:
        text = wheel.read(f"tflite_runtime-{result.version}.dist-info/sboms/tfbuild.cdx.json")
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(text.decode()) is None
    sbom = json.loads(text)
    purl = f"pkg:pypi/tflite-runtime@{result.version.replace('+', '%2B')}"
    assert sbom["metadata"]["component"]["purl"] == purl
    rows = {row["name"]: row for row in sbom["components"]}
    assert "xnnpack-weights.patch" in rows["xnnpack"]["pedigree"]["notes"]
    assert "pedigree" not in rows["fp16"] and rows["tfbuild-lite-debian"]["hashes"]


@on_x86
@pytest.mark.parametrize(
    ("built", "cpu", "lacking"),
    [
        ("avx2", "sse4", "avx, f16c, fma, avx2"),
        ("avx512", "avx2", "avx512f, avx512cd, avx512bw, avx512dq, avx512vl"),
        ("avx2", "avx2", None),
        ("rpi5", "rpi3-64", "lse, rdm, fp16, dotprod, rcpc"),
    ],
)
def test_on_a_lesser_cpu_the_import_names_what_it_lacks(pack, tfbuild, built, cpu, lacking):
    wheel = pack(profile=built).wheel
    done = tfbuild("verify", wheel, "--profile", cpu, "--engine", "local", "--json")
    log = Path(done.stderr.partition("Log: ")[2].splitlines()[0]).read_text()
    if lacking:
        assert f"ImportError: This wheel needs a CPU with {lacking}, which this one lacks" in log
        assert f" {cpu} --package lite --source debian" in log
        assert f"which {cpu} lacks" in done.json["reasons"][0]
    else:  # It gets as far as the interpreter, which this wheel only pretends to have.
        assert "has no attribute 'Interpreter'" in done.json["reasons"][0]
