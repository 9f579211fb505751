"""Make a wheel check the CPU when it is imported, before it can meet an illegal instruction."""

import ast
from pathlib import Path

from tfbuild.base import assets
from tfbuild.base.render import render
from tfbuild.plan.model import Plan
from tfbuild.plan.profile_files import builtin_names, load_profile

_MODULE = "_tfbuild_cpu"


def add_cpu_check(plan: Plan, contents: Path) -> None:
    """`contents` is the unpacked wheel."""
    arch, start = plan.profile.arch, contents / plan.package.imports / "__init__.py"
    places = assets.table("cpu_bits", dict[str, dict[str, dict[str, int | str]]])[arch]
    needed = [name for name in plan.profile.features if name in places]
    if not (needed and start.is_file()):
        return
    others = (row for row in map(load_profile, builtin_names()) if row.arch == arch and not row.mkl)
    profiles = [(row.name, [name for name in row.features if name in places]) for row in others]
    source = ["--source", plan.recipe.source] if plan.recipe.source else ["--tf", plan.tensorflow]
    python = [] if plan.abi3 else ["--python", plan.python]
    check = render(
        "cpu_check.py.j2",
        arch=arch,
        needed=needed,
        places=places,
        # The check names the first that fits. Of those that need the same, that is the oldest.
        profiles=sorted(profiles, key=lambda profile: -len(profile[1])),
        command="wheel --profile" if arch == "x86_64" else "cross --target",
        options=" ".join(["--package", plan.package.name, *source, *python]),
    )
    start.with_name(f"{_MODULE}.py").write_text(check)
    lines = start.read_bytes().splitlines(keepends=True)
    lines.insert(_preamble_lines(start), f"from . import {_MODULE}\n".encode())
    start.write_bytes(b"".join(lines))


def _preamble_lines(module: Path) -> int:
    """A docstring and `from __future__` have to stay first."""
    for node in ast.parse(module.read_bytes()).body:
        is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if not is_text and not (isinstance(node, ast.ImportFrom) and node.module == "__future__"):
            return min(part.lineno for part in (node, *getattr(node, "decorator_list", ()))) - 1
    return 0
