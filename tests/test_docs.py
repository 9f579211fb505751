"""Each command that the docs show is planned or parsed, and each link leads somewhere."""

import re
import shlex
from pathlib import Path

import pytest
import typer
from pipeline.stand_in import make_tree
from typer.testing import CliRunner

from tfbuild.cli import app
from tfbuild.verify.models import write_samples

TOP = Path(__file__).parents[1]
PAGES = [TOP / "README.md", TOP / "CHANGELOG.md", *sorted(TOP.glob("docs/*/*.md"))]
SHOWN = re.compile(r"^(?: {4}|\$ )(?:.*[ /])??tfbuild (.+?)(?: +[#>].*| \$\(.*)?$", re.M)
COMMANDS = sorted({line for page in PAGES for line in SHOWN.findall(page.read_text())})
PATCH = "--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+new\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """With the files that the docs' commands name."""
    write_samples(made := tmp_path_factory.mktemp("docs"))
    for name in ("m", "one", "other", "model"):
        (made / f"{name}.tflite").write_bytes((made / "float.tflite").read_bytes())
    for name in ("first", "second"):
        (made / f"{name}.patch").write_text(PATCH)
    page = (TOP / "docs/how-to/nightly.md").read_text()
    (made / "matrix.toml").write_text(re.search(r"(?s)\[\[build]].*?\n\n", page)[0])
    (made / "cpuinfo.txt").write_text("flags : fpu lm sse sse2 pni ssse3 sse4_1 sse4_2 popcnt\n")
    make_tree(made / "tensorflow")
    return made


def harmless(words):
    """The same request, through a command that builds nothing. None if there is no such."""
    if words[0] in ("wheel", "cross", "configure"):
        line = re.sub(r" --(detach|provides \S+)", "", shlex.join(words[1:]))
        return ["plan", *shlex.split(line), *(["--python=3.11"] if "--python" not in line else [])]
    if words[0] == "nightly":
        return [*words, "--dry-run"]
    is_quick = words[0] in ("plan", "profiles", "runs", "detect") or words[-1] == "model.tflite"
    return words if is_quick and not {"-", "--ssh"} & set(words) else None


@pytest.mark.parametrize("line", COMMANDS)
def test_a_command(line, folder, tools_home, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("TFBUILD_HOME", str(tools_home))
    words = shlex.split(line)
    typer.main.get_command(app).commands[words[0]].make_context(words[0], words[1:])
    if instead := harmless(words):
        done = CliRunner().invoke(app, instead, catch_exceptions=False)
        assert done.exit_code == 0, done.output


def test_the_commands_were_found():
    assert {line.split()[0] for line in COMMANDS} == set(typer.main.get_command(app).commands)


def anchors(page):
    text = re.sub(r"(?s)```.*?```", "", page.read_text())
    titles = (title.lower() for title in re.findall(r"^#+ (.*)", text, re.M))
    names = [re.sub(r"[^\w\- ]", "", title).replace(" ", "-") for title in titles]
    return {f"{name}-{n}" if (n := names[:i].count(name)) else name for i, name in enumerate(names)}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists() and (not anchor or anchor in anchors(target)), f"{path}#{anchor}"
