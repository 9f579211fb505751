"""Hash those of tfbuild's own files that shape a result. A comment in them changes no hash."""

import ast
import io
import tokenize
import tomllib
from functools import cache
from itertools import chain
from pathlib import Path

from tfbuild.base import assets
from tfbuild.base.files import digest_of, sha256_of
from tfbuild.base.home import Home
from tfbuild.plan.model import Plan

# By their folders. A package's own files are named in its row.
_FOR_EVERY_RESULT = {
    "templates": ("toolchain/*", "cpu_check.py.j2"),
    "scripts": ("link_inputs.py",),
    "packages": ("cpu_check.py", "sbom.py", "versions.py", "writer.py"),
    "steps": ("package.py",),
    "inspection": ("manylinux.py",),
    "data": ("cpu_bits.toml", "manylinux.toml"),
}
_RULES = sha256_of(Path(__file__))
_hash_of_bytes = cache(sha256_of)


def recipe_hashes(home: Home, plan: Plan) -> dict[str, str]:
    """Of the recipe's tables, the files that it lays in the tree, and the code that packs."""
    components = plan.recipe.components_for(plan.situation)
    tables = [file for row in components for file in sorted(Path(row.folder).glob("*.*"))]
    files = {"recipes": [*tables, *plan.own_files.values()]}
    for patterns in (_FOR_EVERY_RESULT, plan.package.made_by):
        for folder in patterns:
            found = (sorted(assets.folder(folder).glob(pattern)) for pattern in patterns[folder])
            files.setdefault(folder, []).extend(chain(*found))
    named = {
        f"{folder}/{file.relative_to(assets.folder(folder))}": file
        for folder in files
        for file in files[folder]
    }
    # Parsing them would be a tenth of a repeated build, so it is done once for the same bytes.
    subject = f"meanings {digest_of(list(named), [*map(_hash_of_bytes, named.values())], _RULES)}"
    return home.recall(subject, dict[str, str]) or home.remember(
        subject, {name: hash_of_meaning(file) for name, file in named.items()}
    )


def hash_of_meaning(file: Path) -> str:
    if file.suffix == ".toml":
        return digest_of(tomllib.loads(file.read_text("utf-8")))
    if file.suffix in (".py", ".bzl", ".BUILD"):  # Starlark has Python's syntax.
        return digest_of(_code_lines(file.read_text("utf-8")))
    return sha256_of(file)


def _code_lines(source: str) -> list[str]:
    """As text, since the tree and the tokens differ from one Python to the next."""
    lines = source.split("\n")
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if token.type == tokenize.COMMENT:
            row, column = token.start
            lines[row - 1] = lines[row - 1][:column].rstrip()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):  # A docstring.
            for row in range(node.lineno - 1, node.end_lineno or 0):
                lines[row] = ""
    return list(filter(None, lines))
