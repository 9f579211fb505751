"""Hash those of tfbuild's own files that shape a result. A comment in them changes no hash."""

import ast
import io
import tokenize
import tomllib
from functools import cache
from pathlib import Path

from tfbuild.base import assets
from tfbuild.base.files import digest_of, sha256_of

# By their folders.
_PATTERNS = {
    "recipes": ("{recipe}/*.*", "{recipe}/bazel/*", "{recipe}/src/*/*"),
    "templates": ("toolchain/*", "lite/*"),
    "scripts": ("link_inputs.py",),
    "packages": ("*.py",),
    "steps": ("package.py",),
    "inspection": ("manylinux.py",),
    "data": ("manylinux.toml",),
}


@cache
def recipe_hashes(recipe: str, flex: bool = False) -> dict[str, str]:
    more = {"recipes": (*_PATTERNS["recipes"], "{recipe}/flex/*.*")} if flex else {}
    return {
        f"{folder}/{file.relative_to(assets.folder(folder))}": hash_of_meaning(file)
        for folder, patterns in (_PATTERNS | more).items()
        for pattern in patterns
        for file in sorted(assets.folder(folder).glob(pattern.format(recipe=recipe)))
    }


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
