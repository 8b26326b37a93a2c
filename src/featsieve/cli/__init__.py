"""The command line. Commands import numerical libraries only when they run."""

import gc
from collections.abc import Sequence
from typing import Annotated

import typer

from featsieve import __version__
from featsieve.cli.apply import apply
from featsieve.cli.compare import compare
from featsieve.cli.discretize import discretize
from featsieve.cli.inspect import inspect
from featsieve.cli.prune import prune
from featsieve.cli.select import select
from featsieve.cli.spelling import in_flags
from featsieve.cli.terminal import note, warnings_as_notes
from featsieve.errors import FeatsieveError

USER_MISTAKE = 2  # the exit status

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(select)
app.command()(apply)
app.command()(prune)
app.command()(compare)
app.command()(inspect)
app.command()(discretize)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"featsieve {__version__}")
        raise typer.Exit


@app.callback()
def _featsieve(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Find the columns of a table that predict a target, and say why."""


def run() -> int:
    """The entry point of the `featsieve` program: `main`, with less garbage collection."""
    # Imports and compiling make many objects and little garbage, and at exit none of it matters.
    gc.set_threshold(2_000_000)
    try:
        return main()
    finally:
        gc.freeze()


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    try:
        with warnings_as_notes():
            # On Windows, a pattern of parts would otherwise be expanded even if it is quoted.
            app(arguments, prog_name="featsieve", windows_expand_args=False)
    except SystemExit as stop:
        return int(stop.code or 0)
    except FeatsieveError as error:
        note(f"Error: {in_flags(error)}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        note(f"Error: {place}{error.strerror or error}")
    except MemoryError:
        note("Error: Out of memory. Use fewer rows or columns, or a larger machine.")
    return USER_MISTAKE
