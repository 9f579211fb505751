"""Which compiler and which system a build gets, and what is refused for them."""

import re

import msgspec
import pytest

from tfbuild.base.errors import InputError, MachineError
from tfbuild.plan.platforms import platforms
from tfbuild.plan.remote import Remote
from tfbuild.steps.preflight import check_builder

LITE = {"package": "lite"}
PYTHONS = ("3.9", "3.10", "3.11", "3.12", "3.13", "3.14", "3.15")
NAMED = {
    "manylinux2014": "2.17",
    "manylinux_2_28": "2.28",
    "rhel8": "2.28",
    "rhel9": "2.34",
    "amazonlinux2023": "2.34",
    "ubuntu20.04": "2.31",
    "ubuntu22.04": "2.35",
    "ubuntu24.04": "2.39",
    "debian11": "2.31",
}


@pytest.mark.parametrize("python", PYTHONS[:-1])
@pytest.mark.parametrize("profile", ["avx2", "arm64"])
def test_64_bit_lite_is_pinned_and_for_glibc_2_17(plan, profile, python):
    made = plan(profile, python=python, **LITE)
    assert (made.toolchain.kind, made.system.glibc) == ("pinned", "2.17")
    assert made.toolchain.packages == () and made.warnings == ()


@pytest.mark.parametrize(
    ("options", "python", "system"),
    [
        ({}, "3.11", "debian12"),
        ({"python": "3.9"}, "3.9", "debian11"),
        ({"python": "3.13"}, "3.13", "debian13"),
    ],
)
def test_32_bit_arm_takes_the_system_that_ships_its_python(plan, options, python, system):
    made = plan("rpi3", **options)
    assert (made.python, made.profile.os, made.toolchain.glibc) == (python, system, "2.31")
    assert made.toolchain.python_headers.names == (f"libpython{made.compiled_with}-dev",)


def test_raspberry_pi_os_11_keeps_its_own_numpy(plan):
    made = plan("rpi3", "os=debian11")
    assert (made.python, made.numpy, made.system.numpy) == ("3.9", ">=1.19.3", "1.19.5")


@pytest.mark.parametrize(("name", "glibc"), NAMED.items())
def test_a_named_system_changes_no_flag(plan, name, glibc):
    made = plan("avx2", f"os={name}", **LITE)
    assert made.system.glibc == glibc and made.bazel == plan("avx2", **LITE).bazel


def test_a_system_that_the_user_set_stays(plan):
    made = plan("rpi3", "os=debian12", python="3.13")
    assert made.profile.os == "debian12" and "Debian 12 has Python 3.11" in made.warnings[0]
    assert plan("rpi5", "os=debian12", python="3.13", **LITE).profile.os == "debian12"


@pytest.mark.parametrize(
    ("profile", "settings", "options", "kind"),
    [
        ("avx2", ["compiler=gcc"], {}, "own"),
        ("avx2", ["compiler=clang"], {}, "own"),
        ("avx2", [], {"image": "ubuntu:24.04"}, "own"),
        ("avx2", ["compiler=gcc"], {"remote": Remote(executor="grpc://127.0.0.1:1")}, "own"),
        ("avx2", [], {"may_pin": False}, "own"),
        ("rpi3", ["compiler=gcc"], {}, "cross"),
    ],
)
def test_the_engines_own_compiler_stays_a_choice(plan, profile, settings, options, kind):
    made = plan(profile, *settings, **options, **LITE)
    assert (made.toolchain.kind, made.profile.os) == (kind, "debian12")
    assert "g++" in made.toolchain.packages


def test_the_pinned_compiler_can_be_asked_for(plan):
    assert plan("avx2", "compiler=pinned", image="ubuntu:24.04", **LITE).situation.pinned
    assert plan("avx2", "compiler=pinned", tf="2.19", **LITE).situation.pinned
    with pytest.raises(InputError, match="is for Debian"):
        plan("avx2", "compiler=pinned")


@pytest.mark.parametrize(("tf", "system"), [("2.19", "debian12"), ("2.22", "manylinux_2_28")])
def test_the_full_wheel_gets_the_floor_of_its_toolchain(plan, tf, system):
    assert plan("avx2-mkl", tf=tf).profile.os == system


@pytest.mark.parametrize(
    ("profile", "settings", "options", "needed"),
    [
        ("avx2", ["os=manylinux2014"], {"tf": "2.22"}, "2.27"),
        ("avx2", ["os=rhel9"], {"tf": "2.19"}, "2.35"),
        ("avx2", ["os=rhel8", "compiler=gcc"], LITE, "2.35"),
        ("rpi3", ["os=manylinux2014"], {}, "2.29"),
        ("rpi3", ["os=debian11", "compiler=gcc"], {"python": "3.11"}, "2.35"),
    ],
)
def test_a_lower_floor_is_refused_and_each_remedy_plans(plan, profile, settings, options, needed):
    with pytest.raises(InputError, match=f"would need {needed}") as refused:
        plan(profile, *settings, **options)
    offered = re.findall(r"--set (\w+=[\w.]*\w)", refused.value.remedy)
    assert offered
    for setting in offered:
        plan(profile, *settings, setting, **options)


def test_an_old_machine_may_build_the_full_wheel_for_itself(plan, host):
    old = msgspec.structs.replace(host, glibc="2.28")
    assert plan("avx2", "os=rhel8", tf="2.19", host=old).system.glibc == "2.28"


@pytest.mark.parametrize(
    "asked", ["rpi0", "rpi-zero", "pi-zero-w", "rpi1", "armv6l", "arch=armv6l"]
)
def test_armv6_is_not_sent_to_armv7(plan, asked):
    with pytest.raises(InputError, match="cannot build for ARMv6") as refused:
        plan(*(["rpi3", asked] if "=" in asked else [asked]))
    assert "armv7l" not in refused.value.remedy and "unproven" in refused.value.remedy


def test_a_machine_without_bazel_is_refused(plan, host):
    with pytest.raises(InputError, match="cannot build for ARMv6"):
        plan("native", host=msgspec.structs.replace(host, arch="armv6l"))
    with pytest.raises(MachineError, match="cross --target rpi3"):
        check_builder(msgspec.structs.replace(host, arch="armv7l"))
    check_builder(host)


def test_a_remedy_says_when_it_is_unproven(plan):
    def remedy(*arguments, **options):
        with pytest.raises(InputError) as refused:
            plan(*arguments, **options)
        return refused.value.remedy

    assert "unproven" in remedy("avx2", "cuda=true", **LITE)
    assert "unproven" in remedy("rpi5", package="tensorflow")
    assert "unproven" not in remedy("avx2-mkl", **LITE)


def test_every_python_of_the_recipe_has_a_numpy_to_verify_with():
    assert tuple(platforms().pythons) == PYTHONS
