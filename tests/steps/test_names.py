"""Steps ask the plan and the engine what to do. They do not test for names."""

import ast
from pathlib import Path

import tfbuild.steps
from tfbuild.plan import tables
from tfbuild.plan.recipe_files import recipes

SOURCES = {"upstream", "git", "archive", "folder", *(row.source for row in recipes().values())}
NAMES = {"local", "docker", *tables.packages(), *recipes(), *SOURCES} - {""}


def compared_names(code):
    tests = (
        node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Compare | ast.Match)
    )
    parts = (part for test in tests for part in ast.walk(test))
    return {part.value for part in parts if isinstance(part, ast.Constant)} & NAMES


def test_no_step_compares_the_name_of_a_package_source_or_engine():
    assert compared_names('a = engine.name in ("local", "other")') == {"local"}
    steps = list(Path(tfbuild.steps.__file__).parent.glob("*.py"))
    assert len(steps) > 10
    assert {step.name: compared_names(step.read_text()) for step in steps} == {
        step.name: set() for step in steps
    }
