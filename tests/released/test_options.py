"""Every released command line still parses, and the manual still lists the released surface."""

import re
from pathlib import Path

import pytest
import typer
from released.surface import COMMANDS, LOCAL, SURFACE, has_key, options_of
from typer.testing import CliRunner

from tfbuild.cli import app

DOCS = Path(__file__).parents[2] / "docs"


def parse(*words):
    """Give a command line to the real parser. With --help at the end, no command runs."""
    return CliRunner().invoke(app, [*words, "--help"], prog_name="tfbuild")


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_takes_all_its_released_options_at_once(command):
    """The parser refuses an unknown option, or a flag with a value, before it acts on --help."""
    released = COMMANDS[command]
    valued = released.get("options", []) + released.get("repeatable", [])
    words = [f"{name}={'local' if name == '--engine' else 5}" for name in valued]
    done = parse(command, *words, *released["flags"])
    assert done.exit_code == 0, done.output
    assert done.stdout.startswith(f"Usage: tfbuild {command} ")
    if "--engine" in valued:
        choices = re.search(r"--engine \W?([\w|]+)", done.stdout)[1].split("|")
        assert set(SURFACE["engines"]) <= set(choices)


def test_help_does_not_excuse_an_unknown_option():
    assert parse("wheel", "--no-such=5").exit_code == 2


@pytest.mark.parametrize("command", COMMANDS)
def test_options_keep_their_kinds_and_defaults_and_nothing_more_is_required(command):
    released, parameters = COMMANDS[command], typer.main.get_command(app).commands[command].params
    today = {name: one for one in parameters for name in one.opts if name.startswith("-")}
    assert [name for name in options_of(command) if name not in today] == []
    assert {name for name in options_of(command) if today[name].is_flag} == set(released["flags"])
    assert all(today[name].multiple for name in released.get("repeatable", []))
    defaults = released.get("defaults", {})
    assert {name: str(today[name].default) for name in defaults} == defaults

    positional = [one for one in parameters if not one.opts[0].startswith("-")]
    names = released.get("arguments", [])
    assert len(positional) >= len(names)
    today |= dict(zip(names, positional, strict=False))
    allowed = {today[name].name for name in released.get("required", [])}
    assert {one.name for one in parameters if one.required} <= allowed


def test_version(tfbuild, home):
    assert re.fullmatch(r"tfbuild \d\S+\n", tfbuild("--version", home=home).stdout)


@pytest.mark.parametrize(
    ("options", "package"),
    [
        (("--target", "rpi3"), "lite"),
        (("--target", "rpi5"), "lite"),
        (("--profile", "rpi3"), "lite"),
        (("--profile", "arm64", "--tf", "2.20"), "tensorflow"),
    ],
)
def test_plan_has_the_default_package_of_the_command_that_it_shows(ask, options, package):
    assert ask("plan", *options, *LOCAL)["package"] == package


@pytest.mark.parametrize("options", [(), ("--profile", "rpi3", "--target", "rpi3")])
def test_plan_takes_either_a_profile_or_a_target(refused, options):
    assert "either --profile or --target" in refused("plan", *options, *LOCAL, status=2)


def quoted_words(text):
    """The words that stand between backticks. `steps[].name` gives `steps` and `name`."""
    return {word for code in re.findall(r"`([^`\n]+)`", text) for word in words_of(code)}


def words_of(code):
    return re.findall(r"[\w-]+", code)


@pytest.fixture(scope="module")
def manual():
    return (DOCS / "reference/commands.md").read_text("utf-8")


@pytest.mark.parametrize("command", COMMANDS)
def test_the_manual_lists_a_command_with_its_keys(manual, command):
    rows = "\n".join(re.findall(rf"^\| \[?`{command}[ `].*", manual, re.M))
    assert rows, f"docs/reference/commands.md has no table row for {command}"
    listed = quoted_words(
        (DOCS / "reference/checks.md").read_text("utf-8") if command == "inspect" else rows
    )
    keys = COMMANDS[command].get("keys", [])
    assert [key for key in keys if not set(words_of(key)) <= listed] == []


def test_the_manual_lists_the_options_settings_statuses_and_stored_files(manual):
    wanted = {*options_of("wheel"), *options_of("cross"), "--against"}
    for kind in ("settings", "engines", "packages", "error_keys"):
        wanted |= set(SURFACE[kind])
    assert wanted - quoted_words(manual) == set()
    assert [status for status in SURFACE["exit_statuses"] if f"\n| {status} |" not in manual] == []
    assert [name for name in SURFACE["stored_files"] if f"`{name}`" not in manual] == []


def test_every_other_long_option_is_on_some_page():
    words = {word for page in DOCS.rglob("*.md") for word in words_of(page.read_text("utf-8"))}
    released = {name for command in COMMANDS for name in options_of(command)}
    assert {name for name in released if name.startswith("--")} - words == set()


@pytest.mark.parametrize("document", [{}, {"a": []}, {"a": [{"b": 1}, {}]}, {"a": [None]}])
def test_the_key_check_notices_a_missing_key(document):
    assert has_key({"a": [{"b": None}]}, "a[].b") and not has_key(document, "a[].b")
