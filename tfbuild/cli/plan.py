"""`plan` and `profiles`."""

import shlex
from typing import TYPE_CHECKING, Annotated

import typer

from tfbuild.base.errors import InputError
from tfbuild.cli import options
from tfbuild.cli.output import JsonOption, print_json, warn

if TYPE_CHECKING:
    from tfbuild.plan.model import Plan


def plan(
    context: typer.Context,
    profile: Annotated[str | None, options.PROFILE] = None,
    target: Annotated[str | None, options.TARGET] = None,
    package: options.Package = None,
    tf: options.Tf = None,
    source: options.Source = None,
    python: options.Python = None,
    settings: options.Settings = None,
    patches: options.Patches = None,
    tune: options.Tune = None,
    flex: options.Flex = None,
    jobs: options.Jobs = None,
    cpus: options.Cpus = None,
    memory: options.Memory = None,
    engine: options.Engine = options.EngineChoice.auto,
    image: options.Image = None,
    remote_cache: options.RemoteCache = None,
    remote_executor: options.RemoteExecutor = None,
    out: options.Out = options.DEFAULT_OUT,
    as_json: JsonOption = False,
) -> None:
    """Show what `wheel` or `cross` would run. Needs no source, engine or network."""
    import msgspec

    from tfbuild.base.home import Home
    from tfbuild.cli.request import request_from
    from tfbuild.hardware.host import this_host
    from tfbuild.plan.planner import make_plan
    from tfbuild.sources.tree import facts_if_at_hand

    if (profile is None) == (target is None):
        raise InputError(
            "`plan` needs either --profile or --target.",
            "Give --profile to see what `wheel` builds, or --target to see what `cross` builds.",
        )
    request = request_from(context, profile or target or "", as_target=target is not None)
    made = make_plan(request, this_host(Home.find()), tree=facts_if_at_hand(request))
    if as_json:
        document = msgspec.structs.asdict(made)
        document |= {"recipe": made.recipe.name, "package": made.package.name}
        document["bazel"] = msgspec.structs.replace(made.bazel, flags=made.all_flags)
        document["resources"] = msgspec.structs.replace(made.resources, jobs=made.jobs)
        for private in ("situation", "unproven", "dev_number", "serial"):
            del document[private]
        print_json(document)
        return
    print(_describe(made))
    for warning in made.warnings:
        warn(warning)


def _describe(made: "Plan") -> str:
    resources, toolchain = made.resources, made.toolchain
    sections = {
        "Package": [
            f"{made.package.name}: {made.wheel_name} {made.tensorflow}+{made.local_version}"
        ],
        "For": [f"{made.profile.arch}, os {made.profile.os}, Python {made.pythons}"],
        "Source": [f"{made.source} {made.source.ref}".strip()],
        "Recipe": [made.recipe.name],
        "Flex": list(made.flex),
        "Toolchain": [f"{toolchain.title} on {toolchain.base}, Bazel {made.bazel.version}"],
        "Resources": [f"{made.jobs} jobs, {resources.cpus:g} cores, {resources.memory_mb} MB"],
        "Remote": [f"{role} {url}" for role, url in made.remote.urls().items()],
        "./configure": [f"{name}={value}" for name, value in made.configure.env.items()],
        "bazel build": [shlex.quote(word) for word in (*made.all_flags, *made.bazel.targets)],
    }
    return "\n".join(
        f"{title if number == 0 else '':13}{line}"
        for title, lines in sections.items()
        for number, line in enumerate(lines)
    )


def profiles(
    name: Annotated[str | None, typer.Argument(help="A name, or a .toml file.")] = None,
    as_json: JsonOption = False,
) -> None:
    """List the profiles, or show one resolved."""
    import json

    import msgspec

    from tfbuild.base.home import Home
    from tfbuild.hardware.host import this_host
    from tfbuild.plan.profile import on_host
    from tfbuild.plan.profile_files import builtin_names, load_profile

    if name is None:
        listed = [load_profile(builtin) for builtin in builtin_names()]
        if as_json:
            print_json({"profiles": listed})
        else:
            print("\n".join(f"{profile.name:12}{profile.description}" for profile in listed))
        return
    profile = on_host(load_profile(name), this_host(Home.find()))
    if as_json:
        print_json(profile)
        return
    # Printed as TOML, to be saved and edited.
    for key, value in msgspec.structs.asdict(profile).items():
        if key == "name":
            print(f"# {value}")
        elif value is None or value == {}:
            print(f"# {key} is not set")
        elif isinstance(value, dict):
            for entry, text in value.items():
                quoted = [json.dumps(word, ensure_ascii=False) for word in (entry, text)]
                print(f"{key}.{quoted[0]} = {quoted[1]}")
        else:
            print(f"{key} = {json.dumps(value, ensure_ascii=False)}")
