"""Lite is one wheel for every Python from 3.10 on."""

import pytest

from tfbuild.base.errors import InputError

LIMITED = "--per_file_copt=tensorflow/lite/python/.*@-DPy_LIMITED_API=0x030A0000"


@pytest.mark.parametrize(
    ("profile", "asked", "compiled_with", "verified_on", "system"),
    [
        ("avx2", "3.10", "3.10", "3.10", "manylinux2014"),
        ("avx2", "3.15", "3.10", "3.15", "manylinux2014"),
        ("avx2", "3.19", "3.10", "3.15", "manylinux2014"),
        ("rpi4-64", "3.15", "3.10", "3.14", "manylinux2014"),
        ("rpi3", "3.10", "3.11", "3.11", "debian12"),
        ("rpi3", "3.12", "3.11", "3.11", "debian12"),
        ("rpi3", "3.13", "3.11", "3.13", "debian13"),
    ],
)
def test_any_later_python_gets_the_abi3_wheel(
    plan, profile, asked, compiled_with, verified_on, system
):
    made = plan(profile, package="lite", python=asked)
    assert (made.python, made.abi3, made.pythons) == (asked, "3.10", "3.10+")
    assert (made.compiled_with, made.verified_on) == (compiled_with, (verified_on,))
    assert made.profile.os == system and LIMITED in made.bazel.flags
    is_warned = any(f"verifies the wheel on {verified_on}" in line for line in made.warnings)
    assert is_warned == (asked != verified_on)
    first = plan(profile, package="lite", python="3.11")
    for deciding in ("situation", "bazel", "toolchain", "configure", "numpy", "oldest_python"):
        assert getattr(made, deciding) == getattr(first, deciding)


@pytest.mark.parametrize(
    "options",
    [
        {"package": "lite", "python": "3.9"},
        {"package": "lite", "python": "3.11", "tf": "2.19.1"},
        {"package": "lite", "python": "3.11", "may_be_abi3": False},  # As an old lock asks.
        {"package": "tensorflow", "python": "3.11", "source": "debian"},
    ],
)
def test_the_others_are_for_one_python(plan, options):
    made = plan(**options)
    assert made.abi3 is None and LIMITED not in made.bazel.flags
    assert made.pythons == made.compiled_with == options["python"]


def test_the_c_library_takes_any_of_them(plan):
    made = plan(package="lite-c", python="3.19")
    assert (made.abi3, made.compiled_with) == (None, "3.10") and LIMITED not in made.bazel.flags


@pytest.mark.parametrize("python", ["3.8", "4.0"])
def test_a_python_that_no_wheel_serves(plan, python):
    with pytest.raises(InputError, match=r"it takes 3\.9 and later"):
        plan(package="lite", python=python)
