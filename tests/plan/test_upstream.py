"""Where a plan follows upstream's own build, and what it refuses because that cannot work."""

import re

import pytest
from pipeline.stand_in import append, make_tree

from tfbuild.base.errors import InputError
from tfbuild.plan.request import TreeFacts
from tfbuild.sources.tree import facts_of_folder
from tfbuild.steps.bazel import bazelrc_of

ONEDNN_ON = "--per_file_copt=tensorflow/core/util/port[.]cc@-DENABLE_MKL"


def flags_of(made):
    return set(made.bazel.flags)


@pytest.mark.parametrize(
    ("tf", "clang", "config"),
    [
        ("2.14", "clang-16=16.0.6", "mkl"),
        ("2.15", "clang-17=17.0.6", None),
        ("2.17", "clang-17=17.0.6", None),
        ("2.18", "clang-18=18.1.8", None),
        ("2.22", "clang-18=18.1.8", None),
    ],
)
def test_the_flagship_has_upstreams_clang_and_threads(plan, tf, clang, config):
    made = plan("avx2-mkl", tf=tf)
    assert made.toolchain.clang[0] == clang
    assert [flag for flag in made.bazel.flags if "--config" in flag] == (
        [f"--config={config}"] if config else []
    )
    assert (ONEDNN_ON in made.bazel.flags) == (config is None)
    assert any("openmp" in name for name in made.toolchain.clang) == (config == "mkl")
    assert {f"--{kind}linkopt=-Wl,--undefined-version" for kind in ("", "host_")} < flags_of(made)
    assert "python3" in made.toolchain.packages


@pytest.mark.parametrize("tf", ["2.10", "2.19", "2.21"])
def test_a_cross_build_that_would_fail_at_its_last_link_is_refused(plan, tf):
    with pytest.raises(InputError, match="build on the ARM machine"):
        plan("rpi5", package="tensorflow", tf=tf)


@pytest.mark.parametrize("end", ["", ".git", "/archive/refs/tags/v2.1.0.tar.gz"])
def test_litert_is_refused_by_name(plan, end):
    with pytest.raises(InputError, match="is LiteRT"):
        plan(package="lite", source=f"https://example.org/google-ai-edge/LiteRT{end}")


def test_only_gcc_turns_the_downloaded_compiler_off(plan, tmp_path):
    local = "--config=clang_local"
    assert local not in flags_of(plan(tf="2.22"))
    assert local in flags_of(plan("rpi5", package="lite", tf="2.22"))
    assert local not in flags_of(plan("rpi5", package="lite", tf="2.20"))
    # The tree decides, whatever its release.
    tree = make_tree(tmp_path / "tree", "2.20.0")
    append(
        tree / ".bazelrc", "build --repo_env USE_HERMETIC_CC_TOOLCHAIN=1\nbuild:clang_local -s\n"
    )
    assert local in flags_of(plan("avx2", "compiler=gcc", tree=facts_of_folder(tree)))


def test_gcc_is_refused_for_the_newest_releases_but_not_on_a_guess(plan):
    for named in ({}, {"tf": "2.21"}):
        with pytest.raises(InputError, match=r"(?s)-emit-llvm.*compiler=clang"):
            plan("avx2", "compiler=gcc", **named)
    for unread in ({"source": "old.tar.gz"}, {"tf": "a" * 40}):
        assert plan("avx2", "compiler=gcc", **unread).toolchain.program == "gcc"


@pytest.mark.parametrize(
    ("settings", "options", "value"),
    [
        ((), {"tf": "2.19"}, "True"),
        ((), {"tf": "2.22", "package": "lite"}, ""),
        (("cuda=true",), {"tf": "2.19"}, ""),
        (("cuda=true",), {"tf": "2.20"}, "True"),
    ],
)
def test_pywrap(plan, settings, options, value):
    flags = [flag for flag in plan("avx2", *settings, **options).bazel.flags if "PYWRAP" in flag]
    assert flags == [f"--repo_env=USE_PYWRAP_RULES={value}"]


def test_a_candidate_keeps_its_suffix_when_the_tree_states_none(plan, tmp_path):
    tree = facts_of_folder(make_tree(tmp_path / "tree", "2.20.0"))
    made = plan(tf="v2.20.0-rc0", tree=tree)
    assert made.tensorflow == "2.20.0rc0"
    assert "--repo_env=ML_WHEEL_VERSION_SUFFIX=-rc0" in flags_of(made)
    assert not [flag for flag in plan(tree=tree).bazel.flags if "SUFFIX" in flag]


def test_a_gpu_that_clang_lacks_is_refused(plan):
    for capability in ("12.0", "sm_100"):
        with pytest.raises(InputError, match="cuda_nvcc") as refused:
            plan("avx2", "cuda=true", f"cuda_compute_capabilities=8.6,{capability}")
    advice = re.findall(r"--set (\S*\w)", refused.value.remedy)
    followed = plan("avx2", "cuda=true", "cuda_compute_capabilities=12.0", *advice)
    assert followed.configure.env["HERMETIC_CUDA_VERSION"] == "12.8.0"
    made = plan("avx2", "cuda=true", "cuda_compute_capabilities=compute_90")
    assert "--repo_env=HERMETIC_CUDA_COMPUTE_CAPABILITIES=compute_90" in flags_of(made)
    nvcc = ("cuda_compute_capabilities=12.0", "bazel_flags=--config=cuda_nvcc")
    assert "--config=cuda_nvcc" in flags_of(plan("avx2", "cuda=true", *nvcc))


@pytest.mark.parametrize(("tf", "imported"), [("1.4", True), ("1.12", True), ("1.13", False)])
def test_old_bazels_are_led_back_to_the_answers(plan, tf, imported):
    rc = bazelrc_of(plan(tf=tf, python="3.6"), [])
    assert ("\nimport %workspace%/.bazelrc\n" in rc) == imported


def test_only_the_tested_recipe_has_no_warning(plan):
    assert plan(package="lite").warnings == ()
    for options in ({}, {"package": "lite", "tf": "2.19"}):
        assert "never compiled" in plan(**options).warnings[-1]
    assert "TF_ENABLE_ONEDNN_OPTS=1" in plan("avx2-mkl").warnings[0]


def test_a_dry_run_warns_too(tfbuild, tmp_path):
    (tmp_path / "matrix.toml").write_text('[[build]]\nprofiles = ["avx2-mkl", "rpi3"]\n')
    arguments = ("nightly", tmp_path / "matrix.toml", "--dry-run", "--out", tmp_path, "--json")
    done = tfbuild(*arguments, home=tmp_path / "home")
    assert "warning: avx2-mkl: This recipe is unproven" in done.stderr
    assert [bool(build["warnings"]) for build in done.json["builds"]] == [True, False]


def test_a_cross_build_with_bazel_8_is_refused(plan):
    tree = TreeFacts(version="2.22.0", bazel="8.0.0")
    with pytest.raises(InputError, match="Bazel 8 ignores --crosstool_top"):
        plan("rpi5", package="lite-c", source="/tree", tree=tree)
