"""`tfbuild verify`: does a wheel run on a profile's machine?"""

import re
import shlex
from pathlib import Path
from typing import Annotated

import typer

from tfbuild.cli import options
from tfbuild.cli.output import JsonOption, print_json

# From a wheel with no TensorFlow operators, and from one with others.
_LACKS_FLEX = re.compile(r"Select TensorFlow op|\(Flex\w+\) failed|Op type not registered")


def verify(
    wheel: Annotated[Path, typer.Argument(metavar="WHEEL", help="Anyone's .whl file.")],
    profile: options.ProfileOption,
    model: Annotated[
        Path | None, typer.Option("--model", metavar="FILE", help="Also run this .tflite model.")
    ] = None,
    shapes: options.Shapes = None,
    arrays: options.Arrays = None,
    settings: options.Settings = None,
    engine: options.Engine = options.EngineChoice.auto,
    as_json: JsonOption = False,
) -> None:
    """Run a wheel's code on a profile's CPU and system, emulated where need be."""
    from tfbuild.inspection.feeds import Feed, feeds_for
    from tfbuild.plan.profile_files import load_profile
    from tfbuild.verify.command import verify_wheel
    from tfbuild.verify.job import UsersModel

    feeds = feeds_for([model] if model else [], shapes or (), arrays)
    users = UsersModel(model, feeds.get(model, Feed())) if model else None
    verdict = verify_wheel(wheel, load_profile(profile, settings or ()), users, engine)
    if model and _LACKS_FLEX.search(" ".join(verdict.reasons)):
        words = [
            "tfbuild",
            "wheel",
            "--profile",
            profile,
            "--package",
            "lite",
            "--flex",
            str(model),
        ]
        words += [word for setting in settings or () for word in ("--set", setting)]
        verdict.reasons.append(f"To build a wheel with those operators: {shlex.join(words)}")
    if as_json:
        print_json(verdict)
    else:
        print("\n  ".join([verdict.verdict, *verdict.reasons]))
    if verdict.verdict == "fails":
        raise typer.Exit(1)
