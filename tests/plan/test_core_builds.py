"""Advice and plans for machines on which upstream's downloads do not run."""

import shlex

import pytest
from packaging.specifiers import SpecifierSet

from tfbuild.base.errors import InputError
from tfbuild.plan.core_builds import core_builds
from tfbuild.plan.profile_files import builtin_names

CELERON = "flags : fpu lm sse sse2 pni ssse3 sse4_1 sse4_2 popcnt\n"
NSYNC = "mutex.cc:(.text+0x4): undefined reference to `nsync::nsync_mu_init(nsync::nsync_mu_s_*)'\n"


def test_only_arm_and_cpus_without_avx_get_advice():
    advised = {name for name in builtin_names() if name != "native" and core_builds(name, "3.13")}
    assert {"sse4", "x86-64", "rpi3", "rpi4-64"} <= advised and not {"avx", "avx2"} & advised
    assert list(core_builds("sse4", "3.8")) == ["libtensorflow"]


@pytest.mark.parametrize("profile", ["x86-64", "sse4", "rpi3", "rpi4-64"])
def test_each_command_plans_its_package_from_debian(profile, tfbuild):
    for package, command in core_builds(profile, "3.13").items():
        plan = tfbuild("plan", *shlex.split(command)[2:], "--json").json
        assert plan["recipe"] == f"{package}-debian"


def test_detect_prints_the_commands(tfbuild, tmp_path):
    (dump := tmp_path / "cpuinfo").write_text(CELERON)
    said = tfbuild("detect", "--cpuinfo", dump).stdout
    assert "Wheel     tfbuild wheel --profile sse4 --source debian --python 3." in said
    assert "C library tfbuild wheel --profile sse4 --package libtensorflow\n" in said


@pytest.mark.parametrize(
    ("log", "command"),
    [
        ("Illegal instruction (core dumped)\n", "wheel --profile sse4 --source debian --python"),
        ("libtensorflow.so.2\nIllegal instruction\n", "--profile sse4 --package libtensorflow"),
        (NSYNC, "cross --target rpi3 --package libtensorflow"),
    ],
)
def test_diagnose_prints_them(log, command, tfbuild, tmp_path):
    (file := tmp_path / "log").write_text(log)
    assert command in " ".join(tfbuild("diagnose", file).stdout.split())


@pytest.mark.parametrize(
    ("profile", "options", "takes"),
    [
        ("x86-64", {"package": "lite"}, False),
        ("x86-64", {"source": "debian"}, False),
        ("sse4", {"package": "lite"}, True),
        ("rpi4-64", {"package": "lite"}, True),
    ],
)
def test_a_numpy_that_needs_sse4_is_not_required_of_a_cpu_without(plan, profile, options, takes):
    allowed = SpecifierSet(plan(profile, python="3.13", **options).numpy)
    assert "2.3.5" in allowed and ("2.4.0" in allowed) == takes


def test_the_c_library_is_from_debian_alone(plan):
    with pytest.raises(InputError, match="only from Debian's source"):
        plan(package="libtensorflow", tf="2.20")
