"""What every command has: an example in its help, and no option that silently replaces another."""

from collections import defaultdict
from itertools import pairwise
from typing import Any

from typer.core import TyperCommand, TyperOption

from tfbuild.base.errors import InputError

EXAMPLES = {
    "wheel": "wheel --profile native --package lite",
    "cross": "cross --target rpi3",
    "nightly": "nightly matrix.toml --out site",
    "plan": "plan --profile avx2-mkl --source debian",
    "configure": "configure --profile avx2 --source ~/tensorflow",
    "profiles": "profiles rpi3",
    "detect": "detect --cpuinfo cpuinfo.txt",
    "doctor": "doctor --package lite",
    "inspect": "inspect model.tflite",
    "verify": "verify dist/*.whl --profile rpi3 --model model.tflite",
    "bench": "bench dist/*.whl --against ai-edge-litert",
    "diagnose": "diagnose build.log",
    "rebuild": "rebuild dist/*.whl.lock.json",
    "runs": "runs --json",
    "logs": "logs last --follow",
    "stop": "stop last",
    "cache": "cache --older-than 30d --dry-run",
}


class Command(TyperCommand):
    def __init__(self, name: str, **settings: Any) -> None:
        super().__init__(name, **settings)
        self.short_help = self.help  # Or the list of commands cuts it off.
        self.epilog = f"\b\nExample:\n  tfbuild {EXAMPLES[name]}"

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        given: dict[str, set[str]] = defaultdict(set)
        for word, following in pairwise([*args, ""]):
            name, equals, value = word.partition("=")
            given[name].add(value if equals else following)
        for option in self.params:
            takes_one = isinstance(option, TyperOption) and not (option.multiple or option.is_flag)
            if takes_one and len(given[option.opts[0]]) > 1:
                raise InputError(
                    f"{option.opts[0]} is given twice, and takes one value.",
                    "Run the command once for each. To build several, give `nightly` a matrix.",
                )
        return super().parse_args(ctx, args)
