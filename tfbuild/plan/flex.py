"""--flex: the TensorFlow operators that models use, and the source files that give them."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import msgspec

from tfbuild.base.errors import InputError
from tfbuild.plan.profile import Profile
from tfbuild.plan.recipes import Recipe
from tfbuild.plan.request import Request

PREFIX = "Flex"  # Of such an operator's name in a model.
JOB_MB = 2048  # One compiler's memory, on the largest kernels.
_DEFINE = re.compile(r"\b\w*(with_flex|with_select_tf_ops)\b")
_MOST_NAMED = 20

Lists = dict[str, list[str]]


class Functions(msgspec.Struct):
    called_by: list[str]
    operators: list[str]
    files: list[str]


class Table(msgspec.Struct):
    """The Flex component's operators.toml, which explains the keys."""

    functions: Functions
    lacking: Lists
    operators: Lists
    helpers: Lists
    libraries: Lists


@cache
def _table_in(file: Path) -> Table:
    return msgspec.convert(tomllib.loads(file.read_text("utf-8")), Table)


def table_of(recipe: Recipe) -> Table:
    return _table_in(recipe.file("operators.toml"))


def operators_of(request: Request, recipe: Recipe) -> tuple[str, ...]:
    """Those that the request needs. Refuses one that the recipe cannot give."""
    if not (request.flex or request.custom_operators):
        return ()
    if not recipe.flex:
        raise InputError(
            "--flex is for Lite from Debian's source.",
            "Use --package lite, and leave out --tf and --source.",
        )
    customs, table = request.custom_operators, table_of(recipe)
    names = sorted({name.removeprefix(PREFIX) for name in customs if name.startswith(PREFIX)})
    if missing := [name for name in names if name not in table.operators]:
        reasons = [
            f"{name!r} needs {table.lacking[name][0]}, which tfbuild does not build."
            if name in table.lacking
            else f"{name!r} is not among TensorFlow {recipe.release['version']}'s portable kernels."
            for name in missing[:_MOST_NAMED]
        ]
        raise InputError(
            "\n  ".join(["--flex cannot give every operator that the models use:", *reasons]),
            "Do that step outside the model, and convert it again.",
        )
    return tuple(names)


def warnings_about(
    request: Request, profile: Profile, recipe: Recipe, operators: tuple[str, ...]
) -> list[str]:
    warnings = []
    if request.flex and not operators:
        warnings.append("The models need no TensorFlow operator, so this is the ordinary build.")
    customs = {name for name in request.custom_operators if not name.startswith(PREFIX)}
    if unknown := sorted(customs - set(recipe.custom_operators))[:_MOST_NAMED]:
        warnings.append(
            f"A model uses {', '.join(map(repr, unknown))}, unknown to Lite and TensorFlow. "
            "Unless a --patch registers it, the result will fail on that model."
        )
    if recipe.flex and (by_hand := next(filter(_DEFINE.search, profile.bazel_flags), None)):
        warnings.append(
            f"{by_hand} does nothing in this source. For TensorFlow's operators, use --flex MODEL."
        )
    return warnings


def files_for(table: Table, operators: Iterable[str]) -> Lists:
    """Each file to compile beside the core, and the operators that it is to register."""
    wanted, waiting = set(operators), []
    if wanted & set(table.functions.called_by):
        wanted |= set(table.functions.operators)
        waiting += table.functions.files
    files: Lists = {}
    for name in sorted(wanted):
        for file in table.operators[name]:
            files.setdefault(file, []).append(name)
    waiting += [helper for file in files for helper in table.helpers.get(file, ())]
    while waiting:
        if (file := waiting.pop()) not in files:
            files[file] = []
            waiting += table.helpers.get(file, ())
    return dict(sorted(files.items()))
