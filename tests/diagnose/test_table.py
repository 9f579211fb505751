"""The table stays quick to search, and its advice stays true."""

import io
import re
import shlex
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from tfbuild.cli import app
from tfbuild.diagnose import diagnose_stream
from tfbuild.diagnose.phrases import spellings
from tfbuild.diagnose.table import knowledge, squashed, table
from tfbuild.plan.profile_files import load_profile
from tfbuild.verify.models import write_samples

FAMILIES = table().causes
FIXES = [family.fix for family in FAMILIES.values()]
FIXES += [sign.fix for family in FAMILIES.values() for sign in family.signs if sign.fix]
FIXES += [variant.fix for family in FAMILIES.values() for variant in family.variants]


def test_choices_and_word_lists_multiply():
    assert list(spellings("{a|b} {end}", {"end": ["x", "y"]})) == ["a x", "a y", "b x", "b y"]


def test_few_phrases_need_a_pass_of_their_own():
    short = [anchor for anchor in knowledge().index.short if anchor.isascii()]
    assert len(short) <= 7, short
    assert len(knowledge().patterns) <= 2


def test_each_variant_has_a_condition_that_can_hold():
    for variant in (variant for family in FAMILIES.values() for variant in family.variants):
        texts = squashed(variant.line + variant.near)
        assert texts and not any(b"..." in text for text in texts)


def test_explained_causes_exist():
    assert {cause for family in FAMILIES.values() for cause in family.explains} <= FAMILIES.keys()


def commands_in_fixes():
    commands = {command for fix in FIXES for command in re.findall(r"`tfbuild (\w[^`]*)`", fix)}
    for word, value in {"VERSION": "2.19.1", "PROFILE": "rpi3"}.items():
        commands = {re.sub(rf"\b{word}\b", value, command) for command in commands}
    return sorted(commands)


@pytest.mark.parametrize("command", commands_in_fixes())
def test_the_real_command_line_takes_each_command_in_a_fix(
    command, tools_home, monkeypatch, tmp_path
):
    name, *words = shlex.split(command)
    get_command(app).commands[name].make_context(name, list(words))
    if name in ("wheel", "cross", "plan"):
        monkeypatch.setenv("TFBUILD_HOME", str(tools_home))
        write_samples(tmp_path)
        words = [word.replace("MODEL.tflite", str(tmp_path / "float.tflite")) for word in words]
        if "--provides" in words:  # `plan` has no such option.
            del words[words.index("--provides") : words.index("--provides") + 2]
        python = [] if "--python" in words else ["--python", "3.11"]
        done = CliRunner().invoke(app, ["plan", *python, *words])
        assert done.exit_code == 0, done.exception


def test_each_setting_in_a_fix_is_a_real_one():
    settings = {words for fix in FIXES for words in re.findall(r"`--set ([^`]+)`", fix)}
    assert settings
    for setting in settings:
        load_profile("avx2", shlex.split(setting))  # It refuses any other.


def test_a_missing_lite_runtime_is_answered_with_lite():
    for log in (
        b"ERROR: No matching distribution found for tflite_runtime",
        b"ModuleNotFoundError: No module named 'tflite_runtime'",
    ):
        (finding,) = diagnose_stream(io.BytesIO(log))
        assert "--package lite --python 3.12`" in finding.fix


def test_the_manual_lists_every_cause():
    manual = (Path(__file__).parents[2] / "docs/reference/failures.md").read_text(encoding="utf-8")
    assert [cause for cause in FAMILIES if f"`{cause}`" not in manual] == []
