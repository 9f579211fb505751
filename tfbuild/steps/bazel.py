"""Write Bazel's rc file and command line."""

import os
from collections.abc import Sequence
from pathlib import PurePosixPath

from tfbuild.base import network, trust
from tfbuild.base.files import digest_of
from tfbuild.base.redaction import redacted
from tfbuild.base.render import render
from tfbuild.engines.engine import SYSTEM_PATH, Command
from tfbuild.lockfile.withheld import private_answers
from tfbuild.plan import tables
from tfbuild.plan.conditions import flags_of
from tfbuild.plan.model import Plan
from tfbuild.steps.build import Build
from tfbuild.steps.remote import headers

BAZELRC = ".tfbuild.bazelrc"
_SHARED_WORK = ("--disk_cache", "--remote_cache", "--remote_http_cache", "--remote_executor")
# For the pip that Bazel runs in trees from 2.14.
_PIP_VARIABLES = ("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_TRUSTED_HOST")


def write_rc(
    build: Build, remote: Sequence[str] = (), query: Sequence[str] = (), logged: bool = True
) -> None:
    """Write the build's flags into its copy of the source, where no other user can read them.

    `remote` has those for a server, and `query` those for Bazel's command of that name.
    """
    caches = flags_of(
        tables.bazel_flags()["caches"],
        build.plan.situation,
        caches=build.engine.root / "caches",
        system_path=SYSTEM_PATH,
        host_toolchain=_with_outside(build, build.tools.host_digest),
        toolchain=_with_outside(build, build.tools.target_digest),
    )
    # The plan's flags come last, so that a profile may name other caches.
    flags = [*caches, *remote, *build.plan.all_flags]
    if build.apart:
        flags = [flag for flag in flags if not flag.startswith(_SHARED_WORK)]
    if any(redacted(flag) != flag for flag in flags):
        flags.append("--noannounce_rc")  # TensorFlow has Bazel print every flag.
    rc = bazelrc_of(build.plan, flags, query=query)
    build.engine.write(build.tree / BAZELRC, rc)
    if logged:
        build.progress.output(rc.encode())


def _with_outside(build: Build, compiler: str) -> str:
    """Bazel no more watches the files that a flag names than it does the compiler."""
    return (digest_of(compiler, build.outside) if build.outside else compiler)[:16]


def bazelrc_of(
    plan: Plan, flags: Sequence[str], startup: Sequence[str] = (), query: Sequence[str] = ()
) -> str:
    imports = flags_of(tables.bazel_flags()["imports"], plan.situation)
    return render("bazelrc.j2", imports=imports, flags=flags, startup=startup, query=query)


def startup_options(build: Build) -> list[str]:
    """The options with which Bazel finds its own files, and the trusted authorities."""
    store = build.trusted / trust.JAVA_STORE
    tools, user_root = build.tools, build.tools.bazel.user_root
    output_base = f"bazel-{digest_of(tools.host_digest, tools.bazel.packages)[:8]}"
    return [
        f"--output_base={build.folder / output_base}",
        f"--host_jvm_args=-Djavax.net.ssl.trustStore={store}",
        f"--host_jvm_args=-Djavax.net.ssl.trustStorePassword={trust.JAVA_PASSWORD}",
        *([f"--output_user_root={tools.bazel_folder / user_root}"] if user_root else []),
    ]


def bazel_command(
    build: Build, arguments: list[str], online: bool = False, heap_mb: int | None = None
) -> Command:
    tools = build.tools
    # The same with and without the network, since a change would make Bazel fetch again.
    environment = _download_environment(build.trusted) | tools.environment(build.tree)
    startup = [
        # --batch puts every flag and variable on Java's command line, for any user to read.
        # Otherwise Bazel starts a server, which the engine ends with the command.
        "--max_idle_secs=10" if _has_secrets(build.plan, environment) else "--batch",
        f"--bazelrc={BAZELRC}",
        *flags_of(tables.bazel_flags()["startup"], build.plan.situation),
        *startup_options(build),
        *([f"--host_jvm_args=-Xmx{heap_mb}m"] if heap_mb else []),
    ]
    display = ["--color=no", "--curses=no", "--show_progress_rate_limit=1"]
    words = [*startup, arguments[0], *display, *arguments[1:]]
    program = tools.bazel_folder / tools.bazel.program
    return build.command(program, *words, env=environment, network=online)


def _has_secrets(plan: Plan, environment: dict[str, str]) -> bool:
    urls = plan.remote.urls().values()
    texts = (*environment.values(), *plan.all_flags, *urls)
    answers = private_answers(plan.profile)
    return bool(answers or (urls and headers())) or any(redacted(text) != text for text in texts)


def _download_environment(trusted: PurePosixPath) -> dict[str, str]:
    environment = network.proxy_environment() | network.ca_environment(trusted / trust.BUNDLE)
    for name, proxy in environment.items():
        # Most programs take host:port for a proxy; Bazel insists on a scheme.
        if name.lower() in ("http_proxy", "https_proxy") and "://" not in proxy:
            environment[name] = f"http://{proxy}"
    return environment | {name: os.environ[name] for name in _PIP_VARIABLES if name in os.environ}
