"""`tfbuild inspect`: what any wheel or model is and needs."""

from pathlib import Path
from typing import Annotated

import typer

from tfbuild.cli.output import JsonOption, print_json


def inspect(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Anyone's .whl or .tflite file.")],
    full: Annotated[
        bool, typer.Option("--full", help="Decode all x86 code, where large wheels are sampled.")
    ] = False,
    json: JsonOption = False,
) -> None:
    """Show what a wheel or a Lite model is and needs, without running it."""
    from msgspec.structs import asdict

    from tfbuild.inspection import inspect_wheel, platform_tag
    from tfbuild.inspection.describe import describe

    if file.suffix.lower() in (".tflite", ".lite"):
        return _inspect_model(file, json)
    inspection = inspect_wheel(file, sample=not full)
    if json:
        print_json({"platform_tag": platform_tag(inspection), **asdict(inspection)})
    else:
        print(describe(inspection))


def _inspect_model(model: Path, json: bool) -> None:
    from tfbuild.inspection.model_files import inputs_of
    from tfbuild.plan.model_needs import needs_of

    needs = needs_of(model, "`inspect`")
    lacking = [f"{need.name} {need.version}: {need.lacking}" for need in needs if need.lacking]
    inputs = inputs_of(model)
    if json:
        slots = [{"name": one.names[0], "shape": one.shape, "type": one.type} for one in inputs]
        print_json({"file": model.name, "inputs": slots, "operators": needs, "lacking": lacking})
        return
    width = max(map(len, ["Operator", *(need.name for need in needs)]))
    lines = [f"Input {one.names[0]}: {one.type} [{one}]" for one in inputs]
    lines += [f"{'Operator':{width}} Version Types"]
    lines += [f"{need.name:{width}} {need.version:<7} {', '.join(need.types)}" for need in needs]
    lines += [f"LACKING {line}." for line in lacking] or ["Our Lite has each, in that version."]
    print("\n".join([*lines, "Only a run shows that each takes those types: `verify --model`."]))
