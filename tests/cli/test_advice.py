"""The command line builds what was asked or refuses, and its advice can be followed."""

import shlex

import pytest
import typer
from typer.testing import CliRunner

from tfbuild.base.errors import InputError
from tfbuild.cli import app
from tfbuild.plan.profile_files import load_profile

COMMANDS = typer.main.get_command(app).commands
PLAN = ("plan", "--profile", "avx2", "--package", "lite")


@pytest.fixture
def run(tools_home, monkeypatch):
    monkeypatch.setenv("TFBUILD_HOME", str(tools_home))
    return lambda *words: CliRunner().invoke(
        app, words, prog_name="tfbuild", catch_exceptions=False
    )


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_a_whole_summary_and_an_example_that_parses(run, name):
    assert COMMANDS[name].help in " ".join(run("--help").stdout.split())
    example = shlex.split(run(name, "--help").stdout.partition("Example:")[2])
    assert example[:2] == ["tfbuild", name] and run(*example[1:], "--help").exit_code == 0


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ((*PLAN, "--profile", "sse4"), "--profile is given twice"),
        ((*PLAN, "--python=3.11", "--python", "3.12"), "--python is given twice"),
        ((*PLAN, "--set", "copts=-DNAME=日本"), r"\\U000065e5"),
        (("build",), "tfbuild wheel"),
    ],
)
def test_a_refusal(run, words, said):
    with pytest.raises(InputError, match=said):
        run(*words)


@pytest.mark.parametrize("flags", ["--remote_header Key=s3cret", "--bes_header=Key=Bearer s3cret"])
def test_a_header_in_several_parts_is_not_repeated(flags):
    with pytest.raises(InputError, match="several parts") as raised:
        load_profile("avx2", [f"bazel_flags={flags}"])
    assert "s3cret" not in str(raised.value)


def test_a_wheels_own_tag_names_its_system():
    for tag in ("manylinux_2_17", "manylinux_2_17_x86_64", "manylinux2014_x86_64"):
        assert load_profile("avx2", [f"os={tag}"]).os == "manylinux2014"


@pytest.mark.parametrize(
    ("system", "said"),
    [
        ("debian10", "os=manylinux_2_28"),
        ("ubuntu18.04", "os=manylinux2014"),
        ("musllinux_1_2", "glibc only"),
        ("centos6", "none older than 2.17"),
    ],
)
def test_another_system_gets_one_whose_wheels_run_there(system, said):
    with pytest.raises(InputError, match=said):
        load_profile("avx2", [f"os={system}"])


def test_help_gives_the_default_package(run):
    assert "Default: tensorflow" in " ".join(run("wheel", "--help").stdout.split())
