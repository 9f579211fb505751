"""`tfbuild verify`: does a wheel run on a profile's machine?"""

import re
import shlex
from pathlib import Path
from typing import Annotated

import typer

from tfbuild.cli import options
from tfbuild.cli.output import JsonOption, print_json

_LACKS_OPERATOR = re.compile(r"Didn't find op|builtin_code out of range|unresolved custom op")
# From a wheel with no TensorFlow operators, and from one with others.
_LACKS_FLEX = re.compile(r"Select TensorFlow op|\(Flex\w+\) failed|Op type not registered")


def verify(
    wheel: Annotated[Path, typer.Argument(metavar="WHEEL", help="Anyone's .whl file.")],
    profile: options.ProfileOption,
    models: Annotated[
        list[Path] | None,
        typer.Option("--model", metavar="FILE", help="Also run this .tflite model. Repeatable."),
    ] = None,
    against: Annotated[
        str | None,
        typer.Option(
            "--against", metavar="PEER", help="Compare answers with a wheel, or a requirement."
        ),
    ] = None,
    pythons: Annotated[
        list[str] | None,
        typer.Option("--python", metavar="X.Y", help="Run it on this Python. Repeatable."),
    ] = None,
    shapes: options.Shapes = None,
    arrays: options.Arrays = None,
    settings: options.Settings = None,
    engine: options.Engine = options.EngineChoice.auto,
    as_json: JsonOption = False,
) -> None:
    """Run a wheel's code on a profile's CPU and system, emulated where need be."""
    from tfbuild.inspection.feeds import Feed, feeds_for
    from tfbuild.plan.model_needs import needs_of
    from tfbuild.plan.profile_files import load_profile
    from tfbuild.plan.pythons import python_version
    from tfbuild.verify.command import verify_wheel
    from tfbuild.verify.job import UsersModel

    needs = {model: needs_of(model, "--model") for model in models or ()}
    feeds = feeds_for(list(needs), shapes or (), arrays)
    users = [UsersModel(model, feeds.get(model, Feed())) for model in needs]
    target, versions = load_profile(profile, settings or ()), map(python_version, pythons or ())
    verdict = verify_wheel(wheel, target, users, against, [*dict.fromkeys(versions)], engine)
    said = " ".join(verdict.reasons)
    for model in needs if _LACKS_OPERATOR.search(said) else ():  # Lite names only the first.
        if lacking := [f"{one.name} {one.version}" for one in needs[model] if one.lacking]:
            verdict.reasons.append(f"{model.name}: tfbuild's own Lite lacks {', '.join(lacking)}.")
    flex = [model for model in needs if any(one.name.startswith("Flex") for one in needs[model])]
    if flex and _LACKS_FLEX.search(said):
        words = ["tfbuild", "wheel", "--profile", profile, "--package", "lite"]
        words += [word for model in flex for word in ("--flex", str(model))]
        words += [word for setting in settings or () for word in ("--set", setting)]
        verdict.reasons.append(f"To build a wheel with those operators: {shlex.join(words)}")
    if as_json:
        print_json(verdict)
    else:
        print("\n  ".join([verdict.verdict, *verdict.reasons]))
    if verdict.verdict == "fails":
        raise typer.Exit(1)
