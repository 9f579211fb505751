"""`bench`."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

from tfbuild.cli import options
from tfbuild.cli.output import JsonOption, print_json


def bench(
    wheel: Annotated[Path, typer.Argument(metavar="WHEEL", help="A lite or tensorflow wheel.")],
    against: Annotated[
        str, Option("--against", metavar="PEER", help="A wheel, or tflite-runtime==2.14.0.")
    ],
    models: Annotated[
        list[Path] | None,
        Option("--model", metavar="FILE", help="In place of the built-in suite. Repeatable."),
    ] = None,
    shapes: options.Shapes = None,
    arrays: options.Arrays = None,
    threads: Annotated[
        int | None, Option("--threads", min=1, max=1024, help="For each side.")
    ] = None,
    cpus: Annotated[
        int | None, Option("--cpus", min=1, help="Pin each side to this many CPUs.")
    ] = None,
    call: Annotated[
        Literal["invoke", "signature", "resize"],
        Option(
            "--call",
            help="Call Lite models with invoke(), through the signature runner alone, "
            "or with a new length each time.",
        ),
    ] = "invoke",
    rounds: Annotated[
        int, Option("--rounds", min=5, max=1000, help="More tell smaller differences apart.")
    ] = 11,
    strict: Annotated[
        bool,
        Option("--strict", help="Also exit 1 if the wheel is slower on a model."),
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Time a wheel against another on this machine, and check that their outputs agree."""
    from tfbuild.bench.command import bench_wheels, failure_of
    from tfbuild.bench.report import as_table

    comparison = bench_wheels(
        wheel,
        against,
        models or (),
        threads,
        rounds,
        shapes or (),
        arrays,
        strict,
        call=call,
        cpus=cpus,
    )
    if as_json:
        print_json(comparison)
    else:
        print(as_table(comparison))
    raise typer.Exit(1 if failure_of(comparison, strict) else 0)
