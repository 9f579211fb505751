"""`configure`."""

import sys
from typing import Annotated

import typer

from tfbuild.cli import options
from tfbuild.cli.output import JsonOption, print_json


def configure(
    context: typer.Context,
    profile: options.ProfileOption,
    source: Annotated[
        str, typer.Option("--source", metavar="DIR", help="Your checkout, which is written to.")
    ],
    package: options.Package = None,
    python: options.Python = None,
    settings: options.Settings = None,
    jobs: options.Jobs = None,
    cpus: options.Cpus = None,
    memory: options.Memory = None,
    as_json: JsonOption = False,
) -> None:
    """Answer ./configure in your own checkout, and print the Bazel command."""
    from tfbuild.checkout import configure_checkout
    from tfbuild.cli.request import request_from

    done = configure_checkout(request_from(context, profile))
    if not as_json:
        print(f"Wrote {done.bazelrc}. To build, run:", file=sys.stderr)
        print(done.command)
        return
    print_json(
        {
            "run": done.run.name,
            "command": done.command,
            "bazelrc": done.bazelrc,
            "flags": done.plan.all_flags,
            "targets": done.plan.bazel.targets,
            "log": done.run.progress.log,
            "warnings": done.run.progress.warnings,
        }
    )
