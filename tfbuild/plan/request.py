"""What the user asked for, and what a source tree says of itself."""

from pathlib import Path

import msgspec

from tfbuild.plan.profile import Profile
from tfbuild.plan.remote import Remote


class Request(msgspec.Struct, frozen=True, kw_only=True):
    profile: Profile
    package: str | None = None
    tf: str | None = None
    source: str | None = None
    python: str | None = None
    more_pythons: tuple[str, ...] = ()  # Further ones that an abi3 wheel must run on.
    patches: tuple[Path, ...] = ()
    tune: tuple[Path, ...] = ()
    flex: tuple[Path, ...] = ()
    custom_operators: tuple[str, ...] = ()  # What those models use, as they name it.
    models: tuple[Path, ...] = ()  # Further ones that the result must run.
    jobs: int | None = None
    cpus: float | None = None
    memory: str | None = None
    image: str | None = None
    remote: Remote = Remote()
    as_target: bool = False  # The profile names a target, as it does for `cross`.
    may_pin: bool = True  # Whether a profile with no `compiler` may get the pinned one.
    may_be_abi3: bool = True

    @property
    def must_run(self) -> tuple[Path, ...]:
        return tuple(dict.fromkeys((*self.flex, *self.models)))


class TreeFacts(msgspec.Struct, frozen=True, kw_only=True):
    """Where the tree is silent, the release table stands."""

    version: str
    bazel: str | None = None
    python: tuple[str, ...] = ()
    packaging: str | None = None
    downloads_compiler: bool = False
    configs: frozenset[str] = frozenset()
    configure_words: frozenset[str] = frozenset()
