"""Refuse what cannot work, naming the nearest thing that does, and warn about the rest."""

import msgspec
from packaging.version import Version

from tfbuild.base.errors import InputError
from tfbuild.hardware.host import Host
from tfbuild.plan import tables
from tfbuild.plan.conditions import Situation, holding, in_range
from tfbuild.plan.platforms import architecture, platforms
from tfbuild.plan.profile import Profile
from tfbuild.plan.recipe_files import choose_recipe
from tfbuild.plan.recipes import Recipe
from tfbuild.plan.systems import reaches
from tfbuild.plan.tables import Release
from tfbuild.plan.toolchain import DEBIAN_CROSS_GLIBC, takes_debians_python


def refusal(
    recipe: Recipe, situation: Situation, profile: Profile, guessed: bool = False
) -> InputError | None:
    """Why this cannot be built. Nothing is refused for a version that is only `guessed`."""
    plain = profile.name.removesuffix("-mkl")
    without_mkl = f"--profile {plain}" if plain != profile.name else "--set mkl=false"
    for row in holding(recipe.refusals, situation):
        if not (guessed and "tensorflow" in row.when):
            return InputError(row.why, row.instead.format(without_mkl=without_mkl))
    package = tables.packages()[situation.package]
    if not in_range(situation.tensorflow, f">={package.since}"):
        first = next(
            row for row in tables.releases() if in_range(row.version, f">={package.since}")
        )
        return InputError(
            f"tfbuild builds {package.name} from TensorFlow {package.since} on.",
            f"The nearest is --tf {first.version} --python {first.python[-1]}. "
            "Or leave out --tf and --source, for the recipe that is tested.",
        )
    needs_headers = takes_debians_python(situation) and (recipe.vendored or package.imports)
    return _python_refusal(recipe, situation) if needs_headers else None


def _python_refusal(recipe: Recipe, situation: Situation) -> InputError | None:
    """For a cross build that takes Python's headers from a system which its compiler reaches."""
    known = platforms()
    glibc = tables.pinned_compiler(situation.arch).glibc if situation.pinned else DEBIAN_CROSS_GLIBC
    shipping = known.shipping().items()
    shipped = [python for python, name in shipping if reaches(glibc, known.systems[name].glibc)]
    if situation.python in shipped:
        return None
    remedy = f"Use --python {' or '.join(sorted(shipped, key=Version))}"
    if not recipe.source:
        remedy += ", with a release that takes it, such as --tf 2.19.1"
    elif not situation.pinned and (
        architecture(situation.arch).conda or situation.python in known.shipping()
    ):
        remedy += ", or --set compiler=pinned"
    return InputError(
        f"No Debian or Raspberry Pi OS that this compiler reaches has Python {situation.python}.",
        f"{remedy}.",
    )


def refuse_other_characters(profile: Profile) -> None:
    """Bazel hands each character beyond ASCII to the compiler as a question mark."""
    for flag in (*profile.copts, *profile.bazel_flags, *profile.configure.values()):
        if odd := next((letter for letter in flag if not letter.isascii()), None):
            raise InputError(
                f"Bazel cannot pass on the {odd} in {flag!r}.",
                f"In a C string, write it as \\U{ord(odd):08x}. For a path, make a link to it with "
                "an ASCII name.",
            )


def with_caveat(error: InputError) -> InputError:
    """For a remedy that may lead to a recipe which has never been compiled."""
    caveat = "Only Debian's source has been compiled; any other build is unproven."
    return InputError(error.cause, f"{error.remedy} {caveat}")


def other_releases(situation: Situation, profile: Profile) -> list[Release]:
    """The releases that --tf could name, with everything else left as it is."""

    def works(row: Release) -> bool:
        # A compiler that was only the recipe's default does not follow to another source.
        chosen = situation.compiler if profile.compiler and not situation.pinned else None
        compiler = chosen or ("gcc" if situation.cross else row.compiler)
        there = msgspec.structs.replace(
            situation,
            tensorflow=row.version,
            bazel=row.bazel,
            compiler=compiler,
            vendored=False,
            pinned=False,
        )
        refused = refusal(choose_recipe(situation.package, None, row.version), there, profile)
        return compiler in tables.images()[row.image].compilers and not refused

    return [row for row in tables.releases() if situation.python in row.python and works(row)]


def usable_part(
    recipe: Recipe, situation: Situation, profile: Profile
) -> tuple[Profile, list[str]]:
    """The profile less the features that the release's compiler lacks, and a warning for each."""
    rows = [row for row in holding(recipe.omissions, situation) if row.feature in profile.features]
    omitted = {row.feature for row in rows}
    features = tuple(name for name in profile.features if name not in omitted)
    return msgspec.structs.replace(profile, features=features), [row.why for row in rows]


def warnings_about(recipe: Recipe, situation: Situation, profile: Profile) -> list[str]:
    warnings = [row.why for row in holding(recipe.warnings, situation)]
    if profile.cuda and not profile.cuda_compute_capabilities:
        warnings.append(
            "No cuda_compute_capabilities are set, so one that suits the release is assumed. "
            "Name your GPU's, as in --set cuda_compute_capabilities=8.6."
        )
    if profile.cuda_compute_capabilities and not profile.cuda:
        warnings.append("cuda_compute_capabilities has no effect without cuda = true.")
    if "CC_OPT_FLAGS" in profile.configure and "--config=opt" not in profile.bazel_flags:
        warnings.append(
            "CC_OPT_FLAGS has no effect without --config=opt. Put compiler flags in `copts`."
        )
    return warnings


def refuse_tuning(situation: Situation, profile: Profile, host: Host) -> None:
    if not tables.packages()[situation.package].tunable:
        raise InputError(f"--tune cannot tune {situation.package}.", "Use --package lite.")
    if situation.cross or not set(profile.features) <= set(host.features):
        raise InputError(
            f"--tune times the wheel here, and this machine cannot run one for {profile.name}.",
            "Leave out --tune, or run tfbuild on a machine of that kind.",
        )
    if situation.compiler != "gcc":
        raise InputError("--tune works with GCC only.", "Use --set compiler=gcc.")
