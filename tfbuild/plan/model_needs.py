"""What a .tflite model needs, and which of that our Lite lacks."""

from pathlib import Path

from msgspec import Struct

from tfbuild.inspection.model_files import Operator, operators_of, schema
from tfbuild.plan import flex
from tfbuild.plan.recipe_files import choose_recipe
from tfbuild.plan.recipes import Recipe


class Need(Struct, frozen=True):
    name: str
    version: int
    types: tuple[str, ...]
    lacking: str | None  # Why our Lite cannot run it.


def needs_of(model: Path, option: str) -> list[Need]:
    operators, recipe = operators_of(model, option), choose_recipe("lite", None, None)
    return [Need(one.name, one.version, one.types, _why_lacking(one, recipe)) for one in operators]


def _why_lacking(operator: Operator, recipe: Recipe) -> str | None:
    if not operator.is_custom:
        if not (versions := schema().versions.get(operator.name)):
            return "our Lite has no such operator"
        has = f"our Lite has only version {', '.join(map(str, versions))}"
        return None if operator.version in versions else has
    if not operator.name.startswith(flex.PREFIX):
        return None if operator.name in recipe.custom_operators else "it is another project's"
    if operator.name.removeprefix(flex.PREFIX) in flex.table_of(recipe).operators:
        return "it is TensorFlow's own, and needs a build with --flex"
    return "it is TensorFlow's own, and --flex cannot give it"
