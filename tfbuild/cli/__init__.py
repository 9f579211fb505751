"""The command line: parse, call, print. Commands import their work late, to start quickly."""

import signal
import sys
from typing import Any, NoReturn

import typer
from typer.core import TyperGroup

from tfbuild.base.errors import (
    INTERRUPTED,
    InputError,
    MachineError,
    TfbuildError,
    of_os_error,
    of_unwritable_name,
)
from tfbuild.base.streams import guard_streams, lost_output
from tfbuild.cli.bench import bench
from tfbuild.cli.build import cross, wheel
from tfbuild.cli.cache import cache
from tfbuild.cli.command import Command
from tfbuild.cli.configure import configure
from tfbuild.cli.detect import detect
from tfbuild.cli.diagnose import diagnose
from tfbuild.cli.doctor import doctor
from tfbuild.cli.inspect import inspect
from tfbuild.cli.nightly import nightly
from tfbuild.cli.output import print_json
from tfbuild.cli.plan import plan, profiles
from tfbuild.cli.rebuild import rebuild
from tfbuild.cli.runs import logs, runs, stop
from tfbuild.cli.verify import verify


class _Commands(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if args[0] in ("build", "compile", "make"):  # The nearest spelling would be `rebuild`.
            raise InputError(f"There is no command {args[0]!r}.", "Did you mean `tfbuild wheel`?")
        return super().resolve_command(ctx, args)


app = typer.Typer(
    cls=_Commands,
    help="Turn a hardware profile into a TensorFlow wheel that is proven to run there.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"tfbuild {version('tfbuild')}")
        raise typer.Exit


@app.callback()
def _options(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, is_eager=True, help="Show the version."
    ),
) -> None:
    pass


# Commands, in the order of --help.
app.command("wheel", cls=Command)(wheel)
app.command("cross", cls=Command)(cross)
_SHORT_COMMANDS = (plan, configure, profiles, detect, doctor, inspect, verify, bench, diagnose)
for other in (nightly, *_SHORT_COMMANDS, rebuild, runs, logs, stop, cache):
    app.command(cls=Command)(other)


def _fail(error: TfbuildError) -> NoReturn:
    print(f"error: {error}", file=sys.stderr)
    _tell_programs(error.cause, error.remedy)
    sys.exit(error.exit_status)


def _tell_programs(cause: str, remedy: str) -> None:
    if "--json" in sys.argv:
        print_json({"error": cause, "fix": remedy})


def _interrupt(number: int, frame: object) -> NoReturn:
    # A second Ctrl-C would cut the tidying short, and leave a container compiling.
    for ignored in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ignored, signal.SIG_IGN)
    raise KeyboardInterrupt


def main() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt)
    guard_streams()
    try:
        app(prog_name="tfbuild")
    except SystemExit as ending:
        # Typer exits after it has shown a bad option, whose class it does not export.
        if describe := getattr(ending.__context__, "format_message", None):
            _tell_programs(describe(), "Add --help to the command, to see its options.")
        if lost := lost_output():
            _fail(MachineError(f"Cannot write the output: {lost.strerror}.", "Send it elsewhere."))
        raise
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except TfbuildError as error:
        _fail(error)
    except OSError as error:
        _fail(of_os_error(error))
    except UnicodeEncodeError as error:
        _fail(of_unwritable_name(error))
