import json
import re
import subprocess
import sys

import msgspec
import pytest

from tfbuild.base.errors import InputError
from tfbuild.plan import tables
from tfbuild.plan.request import TreeFacts
from tfbuild.sources.tree import facts_of_folder


def remarks(made):
    return [warning for warning in made.warnings if warning not in made.unproven]


def test_the_recipe_from_2017(plan):
    made = plan(
        "native",
        "mkl=true",
        "cxx11_abi=false",
        tf="1.4.0-rc1",
        python="2.7",
        memory="2048M",
        cpus=0.5,
    )
    needs = ("JEMALLOC", "GCP", "HDFS", "S3", "GDR", "VERBS", "OPENCL", "CUDA", "MPI")
    variables = {"TF_ENABLE_XLA", "CC_OPT_FLAGS", *(f"TF_NEED_{name}" for name in needs)}
    assert variables <= made.configure.env.keys()
    assert made.bazel.version == "0.5.4"
    assert {
        "--copt=-mavx2",
        "--copt=-mbmi2",
        "--config=mkl",
        "--cxxopt=-D_GLIBCXX_USE_CXX11_ABI=0",
        "--local_resources=2048,.5,1.0",
    } <= set(made.all_flags)


def test_the_command_prints_the_promised_keys():
    command = "plan --profile rpi3 --set targets=//a:b --jobs 1 --json"
    output = subprocess.check_output([sys.executable, "-m", "tfbuild", *command.split()])
    document = json.loads(output)
    assert (document["package"], document["tensorflow"]) == ("lite", "2.14.1")
    assert document["bazel"]["targets"][1:] == ["//a:b"]
    assert document["resources"]["jobs"] == 1
    assert {"python", "configure", "warnings"} <= document.keys()


def test_instruction_flags_never_reach_the_build_tools(plan):
    made = plan("avx512")
    assert "--copt=-mavx512vl" in made.all_flags
    assert not [flag for flag in made.all_flags if flag.startswith("--host_copt=-m")]
    assert "-m" not in made.configure.env["CC_OPT_FLAGS"]


@pytest.mark.parametrize(
    ("tf", "python", "asked", "gone"),
    [
        ("1.11", "3.6", "TF_NEED_NGRAPH", "TF_NEED_S3"),
        ("1.12", "3.6", "TF_NEED_IGNITE", "TF_NEED_JEMALLOC"),
        ("2.1", "3.7", "TF_NEED_OPENCL_SYCL", "TF_NEED_MPI"),
        ("2.13", "3.11", "TF_DOWNLOAD_CLANG", "TF_NEED_CLANG"),
        ("2.14", "3.11", "TF_NEED_CLANG", "TF_DOWNLOAD_CLANG"),
    ],
)
def test_each_release_answers_its_own_prompts(plan, tf, python, asked, gone):
    env = plan(tf=tf, python=python).configure.env
    assert asked in env
    assert gone not in env


@pytest.mark.parametrize(
    ("ref", "version", "warning"),
    [
        ("2.14", "2.14.1", None),
        ("v2.16.1", "2.16.1", None),
        ("2.14.9", "2.14.9", "last patch"),
        ("r2.15", "2.15.1", "until a build reads"),
        ("master", tables.releases()[-1].version, "until a build reads"),
        ("9.1.0", "9.1.0", "newer than"),
    ],
)
def test_refs(plan, ref, version, warning):
    made = plan(tf=ref)
    assert made.tensorflow == version
    assert [warning in text for text in remarks(made)] == ([True] if warning else [])


def test_a_tree_overrules_the_table(plan, tmp_path):
    for name, text in {
        "configure": "",
        "configure.py": "get_var('TF_NEED_MPI')",
        ".bazelversion": "7.4.1\n# A comment\n",
        ".bazelrc": "build:mkl --define=mkl=true\n",
        "requirements_lock_3_13.txt": "",
        "tensorflow/tf_version.bzl": 'TF_VERSION = "2.14.0"\n',
        "tensorflow/tools/pip_package/BUILD": 'tf_wheel(name = "wheel")',
    }.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    tree = facts_of_folder(tmp_path)
    made = plan("avx2-mkl", source=str(tmp_path), python="3.13", tree=tree)
    assert (made.tensorflow, made.bazel.version) == ("2.14.0", "7.4.1")
    assert made.bazel.targets == ("//tensorflow/tools/pip_package:wheel",)
    assert {"--local_resources=cpu=8", "--config=mkl"} <= set(made.all_flags)
    assert made.configure.env["TF_NEED_MPI"] == "0"
    with pytest.raises(InputError, match=r"Use --python 3\.13\. Only"):
        plan(source=str(tmp_path), python="3.11", tree=tree)


def test_a_config_that_the_tree_lacks_is_dropped_unless_it_is_mkl(plan):
    tree = TreeFacts(version="2.20.0")
    assert "--config=cuda_wheel" in plan("avx2", "cuda=true", tf="2.20.0").bazel.flags
    assert "--config=cuda_wheel" not in plan("avx2", "cuda=true", tree=tree).bazel.flags
    with pytest.raises(InputError, match="mkl=false"):
        plan("avx2-mkl", tree=TreeFacts(version="2.14.1"))


@pytest.mark.parametrize(
    ("profile", "options", "remedy"),
    [
        ("avx2-mkl", {"package": "lite"}, "--profile avx2"),
        ("avx2", {"package": "light"}, "Did you mean 'lite'"),
        ("rpi5", {"source": "debian", "package": "tensorflow"}, "--package lite"),
        ("avx2", {"tf": "1.2"}, "--tf 1.4.1"),
        ("avx2", {"tf": "1.16"}, "--tf 1.15.5"),
        ("avx2", {"tf": "2.14", "python": "3.12"}, "--python 3.11, or --tf 2.16.2"),
        ("avx2", {"python": "three"}, "--python 3.11"),
        # No release has both Lite's targets and Python 2.7, so none is offered.
        ("avx2", {"package": "lite", "python": "2.7"}, "Use --python 3.9."),
        ("avx2", {"package": "lite", "tf": "2.4"}, "--tf 2.5.3 --python 3.9"),
        ("avx2", {"image": "debian\nRUN true"}, "--image debian:12"),
        ("rpi3", {"package": "tensorflow"}, "--package lite"),
        ("rpi3", {"package": "lite", "tf": "2.19"}, "Leave out --tf"),
        ("rpi5", {"package": "lite", "tf": "2.19", "python": "3.10"}, "--python 3.11 or 3.13"),
        ("rpi5", {"package": "tensorflow"}, "build on the ARM machine"),
        ("rpi3", {"python": "3.8"}, "--python 3.9 or 3.11 or 3.13"),
        ("rpi5", {"tf": "2.9"}, "--package lite"),
    ],
)
def test_refusals_name_the_nearest_that_works(plan, profile, options, remedy):
    with pytest.raises(InputError) as refused:
        plan(profile, **options)
    assert remedy in refused.value.remedy
    if offer := re.fullmatch(r"--tf (\S+) --python (\S+)", remedy):
        assert plan(profile, **{**options, "tf": offer[1], "python": offer[2]}).python == offer[2]


def test_the_c_library_reads_python_versions_like_the_wheels(plan):
    assert plan(package="lite-c", python="3.12.4").python == "3.12"


@pytest.mark.parametrize(
    ("tf", "python", "answers", "configs"),
    [
        (
            "1.12",
            "3.6",
            {
                "TF_CUDA_COMPUTE_CAPABILITIES": "6.1,7.0",
                "CUDA_TOOLKIT_PATH": "/usr/local/cuda",
                "GCC_HOST_COMPILER_PATH": "${COMPILER}",
                "TF_CUDA_CLANG": "0",
            },
            ["cuda"],
        ),
        (
            "2.14",
            "3.11",
            {
                "TF_CUDA_COMPUTE_CAPABILITIES": "sm_61,7.0",
                "CUDA_TOOLKIT_PATH": None,
                "CLANG_CUDA_COMPILER_PATH": "${COMPILER}",
                "TF_NEED_TENSORRT": "0",
            },
            ["cuda"],
        ),
        (
            "2.18",
            "3.11",
            {
                "HERMETIC_CUDA_COMPUTE_CAPABILITIES": "sm_61,7.0",
                "TF_CUDA_COMPUTE_CAPABILITIES": None,
                "HERMETIC_CUDA_VERSION": None,
            },
            ["cuda", "cuda_wheel"],
        ),
    ],
)
def test_cuda_in_each_era(plan, tf, python, answers, configs):
    made = plan("avx2", "cuda=true", "cuda_compute_capabilities=sm_61,7.0", tf=tf, python=python)
    assert made.configure.env["TF_NEED_CUDA"] == "1"
    assert {name: made.configure.env.get(name) for name in answers} == answers
    assert re.findall(r"--config=(\w+)", " ".join(made.all_flags)) == configs
    assert "never compiled for CUDA" in made.unproven[0]


def test_cuda_without_capabilities_assumes_one_and_says_so(plan):
    made = plan("avx2", "cuda=true")
    assert made.configure.env["HERMETIC_CUDA_COMPUTE_CAPABILITIES"] == "7.5"
    assert "--set cuda_compute_capabilities=" in remarks(made)[-1]


def test_cuda_is_refused_for_lite_and_for_cross_builds(plan, host):
    for profile, package in (("avx2", "lite"), ("arm64", "tensorflow")):
        with pytest.raises(InputError, match="cuda=false"):
            plan(profile, "cuda=true", package=package)
    jetson = msgspec.structs.replace(host, arch="aarch64", features=())
    assert "--config=cuda" in plan("arm64", "cuda=true", host=jetson).bazel.flags


@pytest.mark.parametrize("setting", ["cuda_compute_capabilities=8.6", "configure.CC_OPT_FLAGS=-O1"])
def test_a_setting_that_does_nothing_is_pointed_out(plan, setting):
    assert "no effect" in plan("avx2", setting).warnings[0]


@pytest.mark.parametrize(("tf", "kept"), [("1.14", False), ("1.15", True)])
def test_native_leaves_out_what_an_old_compiler_lacks(plan, host, tf, kept):
    newer = msgspec.structs.replace(host, features=(*host.features, "avx512f", "avx512vnni"))
    made = plan("native", host=newer, tf=tf, python="3.7")
    assert "--copt=-mavx512f" in made.all_flags
    assert ("--copt=-mavx512vnni" in made.all_flags) == kept
    assert any("avx512vnni" in warning for warning in made.warnings) != kept
