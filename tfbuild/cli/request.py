"""Make a request of the options that `plan`, `wheel`, `cross` and `configure` share."""

import os
from pathlib import Path

import msgspec
import typer

from tfbuild.inspection.model_files import custom_operators
from tfbuild.plan.profile_files import load_profile
from tfbuild.plan.remote import Remote
from tfbuild.plan.request import Request


class _Options(msgspec.Struct):
    """Each has the same name in every command. A command may lack any of them."""

    package: str | None = None
    tf: str | None = None
    source: str | None = None
    python: str | None = None
    settings: tuple[str, ...] = ()
    patches: tuple[Path, ...] = ()
    tune: tuple[Path, ...] = ()
    flex: tuple[Path, ...] = ()
    jobs: int | None = None
    cpus: float | None = None
    memory: str | None = None
    image: str | None = None
    remote_cache: str | None = None
    remote_executor: str | None = None


def request_from(context: typer.Context, profile: str, as_target: bool = False) -> Request:
    # Typer may give None for a repeatable option that was left out.
    values = {name: value for name, value in context.params.items() if value is not None}
    given = msgspec.convert(values, _Options, dec_hook=lambda kind, path: kind(path))
    flex = tuple(Path(os.path.expanduser(model)) for model in given.flex)
    return Request(
        profile=load_profile(profile, given.settings),
        as_target=as_target,
        package=given.package,
        tf=given.tf,
        source=given.source,
        python=given.python,
        patches=given.patches,
        tune=given.tune,
        flex=flex,
        custom_operators=custom_operators(flex),
        jobs=given.jobs,
        cpus=given.cpus,
        memory=given.memory,
        image=given.image,
        remote=Remote(given.remote_cache, given.remote_executor),
    )
