"""Rewrite tfbuild/data/lite_operators.toml, from the patched source and LiteRT's newest schema.

Run it with a Python that has ai-edge-litert.
"""

import json
import re
import textwrap
from collections import defaultdict
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from tfbuild.base import assets
from tfbuild.base.home import Home
from tfbuild.hardware.host import this_host
from tfbuild.plan.planner import make_plan
from tfbuild.plan.profile_files import load_profile
from tfbuild.plan.request import Request
from tfbuild.sources.fetch import fetch_source, with_patches

HEAD = """# Written by maintenance/generate_lite_operators.py.
# `types` and `builtins` are the names in Lite's schema, in the order of their numbers.
# `versions` has those that our Lite runs.
"""
REGISTERED = re.compile(r"AddBuiltin\(\s*BuiltinOperator_(\w+),[^;]*?\(\)([^;]*)\);")


def registered_versions(home: Home) -> dict[str, list[int]]:
    plan = make_plan(Request(profile=load_profile("x86-64"), package="lite"), this_host(home))
    source = fetch_source(home, plan.source, Path("dist"))
    source = with_patches(home, source, plan.recipe.patch_files(plan.situation))
    code = source.locate("tensorflow/lite/core/kernels/register.cc").read_text()
    versions = defaultdict(list)
    for name, rest in REGISTERED.findall(re.sub(r"/\*.*?\*/|//.*", "", code)):
        numbers = [int(number) for number in re.findall(r"\d+", rest)] or [1]
        versions[name] += range(numbers[0], numbers[-1] + 1)
    newer = (assets.folder("recipes") / "components/lite/src/loading/newer.h").read_text()
    for name, last in re.findall(r"\{tflite::BuiltinOperator_(\w+), (\d+)\}", newer):
        versions[name] = list(range(1, int(last) + 1))
    versions.update(
        {f"STABLEHLO_{name}": [1] for name in ("COMPOSITE", "GATHER", "PAD", "SCATTER")}
    )
    return dict(sorted(versions.items()))


def listed(key: str, names: type, spelling: Callable[[str], str] = str) -> str:
    numbered = {number: name for name, number in vars(names).items() if name.isupper()}
    words = " ".join(f'"{spelling(numbered[number])}",' for number in range(len(numbered)))
    return f"{key} = [\n{textwrap.indent(textwrap.fill(words, 96), '    ')}\n]"


def main() -> None:
    schema = import_module("ai_edge_litert.schema_py_generated")
    lines = [HEAD, listed("types", schema.TensorType, str.lower)]
    lines += [listed("builtins", schema.BuiltinOperator), "\n[versions]"]
    lines += [
        f"{name} = {json.dumps(one)}" for name, one in registered_versions(Home.find()).items()
    ]
    (assets.folder("data") / "lite_operators.toml").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
