"""Request and facts in, plan out. Nothing here touches the network, an engine or the clock."""

import re

import msgspec
from packaging.specifiers import SpecifierSet
from packaging.version import Version

from tfbuild.base.errors import InputError
from tfbuild.hardware.host import Host
from tfbuild.hardware.limits import Capacity
from tfbuild.plan import flex, objections, tables
from tfbuild.plan.answers import configure_answers
from tfbuild.plan.conditions import Situation
from tfbuild.plan.flags import output_flags
from tfbuild.plan.model import BazelCall, Configure, Plan
from tfbuild.plan.origin import Origin, parse_origin
from tfbuild.plan.platforms import HOST_OS, architecture, platforms
from tfbuild.plan.profile import Profile, ascii_name, on_host
from tfbuild.plan.pythons import as_abi3, asked_python, to_verify_on
from tfbuild.plan.recipe_files import choose_recipe
from tfbuild.plan.recipes import Recipe
from tfbuild.plan.release import find_release, pinned_release, python_refusal, version_of_ref
from tfbuild.plan.remote import check_remote
from tfbuild.plan.request import Request, TreeFacts
from tfbuild.plan.resources import share_out
from tfbuild.plan.situation import situation_of
from tfbuild.plan.status import unproven_warnings
from tfbuild.plan.systems import check_system, default_system
from tfbuild.plan.toolchain import choose_toolchain


def make_plan(
    request: Request, host: Host, engine: Capacity | None = None, tree: TreeFacts | None = None
) -> Plan:
    recipe = recipe_for(request, host)
    asked = _with_compiler(request, _profile_on(request, host), recipe)
    package = recipe.adapted(_package_for(request, asked))
    origin = parse_origin(request.source, request.tf, recipe)
    release, warnings = (
        (pinned_release(recipe), []) if recipe.source else find_release(request.tf, tree)
    )
    python = asked_python(request, asked, package, release, host)
    situation = situation_of(asked, release, recipe, package, python, host)
    situation = as_abi3(situation, release) if request.may_be_abi3 else situation
    verified_on, python_warnings = to_verify_on([python, *request.more_pythons], situation)
    _refuse_impossible(request, recipe, release, situation, asked, origin, tree)
    operators = flex.operators_of(request, recipe)
    situation = msgspec.structs.replace(situation, flex=bool(operators))
    check_remote(request.remote, situation)
    if request.tune:
        objections.refuse_tuning(situation, asked, host)
    toolchain = choose_toolchain(release, situation, request.image)
    system = asked.os or default_system(toolchain, python)
    warnings += [*check_system(system, toolchain, situation, python, host), *python_warnings]
    profile, omissions = objections.usable_part(
        recipe, situation, msgspec.structs.replace(asked, os=system)
    )
    warnings += [*omissions, *objections.warnings_about(recipe, situation, profile)]
    warnings += flex.warnings_about(request, profile, recipe, operators)
    resources, resource_warnings = share_out(
        engine or host.capacity,
        flex.JOB_MB if operators else package.job_mb,
        profile.jobs if request.remote.executor else request.jobs or profile.jobs,
        profile.cpus if request.cpus is None else request.cpus,
        request.memory or profile.memory,
    )
    wheel_name = re.sub(r"[-_.]+", "_", profile.wheel_name or package.distribution).lower()
    configure = configure_answers(profile, situation, tree)
    values = _flag_values(profile, release, configure)
    flags = output_flags(recipe, profile, situation, tree, wheel_name=wheel_name, **values)
    unproven = unproven_warnings(recipe, situation)
    return Plan(
        recipe=recipe,
        package=package,
        toolchain=toolchain,
        system=platforms().systems.get(system),
        tensorflow=release.version,
        python=python,
        abi3=release.abi3 if situation.abi3 else None,
        verified_on=verified_on,
        oldest_python=min(python, *release.python, key=Version),
        numpy=_numpy_range(release, situation),
        wheel_name=wheel_name,
        local_version=_local_version(profile) + (".flex" if operators else ""),
        flex=operators,
        profile=profile,
        source=origin,
        configure=configure,
        bazel=BazelCall(
            release.bazel,
            tuple(flags),
            (*package.targets[situation.packaging], *profile.targets),
        ),
        resources=resources,
        remote=request.remote.given(request.jobs),
        situation=situation,
        warnings=(*warnings, *resource_warnings, *unproven),
        unproven=tuple(unproven),
    )


def recipe_for(request: Request, host: Host) -> Recipe:
    package = _package_for(request, _profile_on(request, host))
    return choose_recipe(package.name, request.source, request.tf)


def _profile_on(request: Request, host: Host) -> Profile:
    profile = on_host(request.profile, host)
    if profile.os == HOST_OS and profile.arch != host.arch:
        raise InputError(
            'os = "host" cannot describe a machine of another architecture.',
            "Leave out `os`, or name the target's, such as debian12.",
        )
    return profile


def _refuse_impossible(
    request: Request,
    recipe: Recipe,
    release: tables.Release,
    situation: Situation,
    profile: Profile,
    origin: Origin,
    tree: TreeFacts | None,
) -> None:
    objections.refuse_other_characters(profile)
    # Until another source is read, its version and so its Pythons are a guess.
    known = tree or recipe.source
    named = version_of_ref(request.tf) if request.tf else request.source is None
    if error := objections.refusal(recipe, situation, profile, guessed=not (known or named)):
        raise error if recipe.source else objections.with_caveat(error)
    if situation.python not in release.python and (known or request.source is None):
        others = [] if request.source else objections.other_releases(situation, profile)
        what = f"{situation.package} {release.version} from {origin}"
        error = python_refusal(situation.python, release, what, others)
        raise objections.with_caveat(error) if others or not recipe.source else error


def _numpy_range(release: tables.Release, situation: Situation) -> str:
    """From 2.4 on, PyPI's NumPy for x86-64 does not start without SSE4.2."""
    usual = release.numpy_range(situation.python)
    is_too_new = (
        situation.arch == "x86_64" and not situation.sse4_2 and "2.4" in SpecifierSet(usual)
    )
    return f"{usual},<2.4" if is_too_new else usual


def _flag_values(
    profile: Profile, release: tables.Release, answers: Configure
) -> dict[str, object]:
    """What the tables' flags may name in braces."""
    return {
        "cxx11_abi": int(release.cxx11_abi if profile.cxx11_abi is None else profile.cxx11_abi),
        "candidate": "".join(map(str, Version(release.version).pre or ())),
        "capabilities": answers.env.get("HERMETIC_CUDA_COMPUTE_CAPABILITIES")
        or answers.env.get("TF_CUDA_COMPUTE_CAPABILITIES"),
    }


def _package_for(request: Request, profile: Profile) -> tables.Package:
    arch = architecture(profile.arch)
    is_target = request.as_target and request.profile.arch == profile.arch  # `native` is not.
    usual = (is_target and arch.target_package) or arch.default_package
    return tables.package(request.package or usual)


def _with_compiler(request: Request, profile: Profile, recipe: Recipe) -> Profile:
    """Naming an image asks for its compiler."""
    has_other = profile.compiler or request.image
    if recipe.pinned_compiler and request.may_pin and not has_other:
        return msgspec.structs.replace(profile, compiler="pinned")
    return profile


def _local_version(profile: Profile) -> str:
    words = re.findall(r"[a-z0-9]+", ascii_name(profile).lower()) or ["custom"]
    words = [word for word in words if word != "mkl"] + ["mkl"] * profile.mkl
    # Versions drop the leading zeros of a number.
    return ".".join(str(int(word)) if word.isdigit() else word for word in words) or "custom"
