"""`runs`, `logs` and `stop`."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from tfbuild.base.errors import RESUMES, BuildError
from tfbuild.base.streams import is_output_closed, screened
from tfbuild.cli.output import JsonOption, print_json

if TYPE_CHECKING:
    from tfbuild.base.home import Home
    from tfbuild.runs.run import Run

RunName = Annotated[str, typer.Argument(metavar="RUN", help="A name from `runs`, or `last`.")]


def start_long_run(home: "Home", detach: bool, as_json: bool) -> "Run":
    """For commands that take --detach."""
    from tfbuild.runs import terminal
    from tfbuild.runs.run import Run

    terminal.survive_hangup()
    run = Run(home)
    if detach and not terminal.detach(run):
        print(f"Follow it with: tfbuild logs {run.name} --follow", file=sys.stderr)
        if as_json:
            print_json({"run": run.name, "log": run.progress.log})
        else:
            print(run.name)
        raise typer.Exit
    return run


def runs(as_json: JsonOption = False) -> None:
    """List the runs, oldest first."""
    from tfbuild.base.home import Home
    from tfbuild.runs.manage import list_runs

    listed = list_runs(Home.find())
    if as_json:
        print_json({"runs": listed})
        return
    for row in listed:
        step = "" if row.status == "done" else row.step
        what = row.command or (row.error or "").replace("\n", " ")
        print(f"{row.run}  {row.status:<11}  {step:<9}  {what}")
    if not listed:
        print("No runs yet.")


def logs(
    run: RunName,
    follow: Annotated[
        bool, typer.Option("--follow", "-f", help="Until the run ends, with its exit status.")
    ] = False,
) -> None:
    """Print a run's full log."""
    from tfbuild.base.home import Home
    from tfbuild.runs.journal import find_run, read_journal
    from tfbuild.runs.manage import read_log

    folder = find_run(Home.find(), run)
    for chunk in read_log(folder, follow):
        # As bytes, since a compiler may have written in any encoding.
        text = screened(chunk.decode(errors="surrogateescape"))
        sys.stdout.buffer.write(text.encode(errors="surrogateescape"))
        sys.stdout.buffer.flush()
        if is_output_closed():  # As with `| head`.
            return
    if follow:
        journal = read_journal(folder)
        if journal.exit_status is None:
            raise BuildError(
                f"Run {folder.name} was killed during {journal.step}.",
                RESUMES,
            )
        raise typer.Exit(journal.exit_status)


def stop(run: RunName, as_json: JsonOption = False) -> None:
    """Stop a run, with its compilers and containers. Finished work is kept."""
    from tfbuild.base.home import Home
    from tfbuild.runs.journal import find_run
    from tfbuild.stop import stop_run

    home = Home.find()
    folder = find_run(home, run)
    stopped = stop_run(home, folder)
    if as_json:
        print_json({"run": folder.name, "stopped": stopped})
    elif stopped:
        print(f"Stopped {folder.name}. {RESUMES}")
    else:
        print(f"{folder.name} had already ended.")
