"""The arguments and flags that several commands share."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from featsieve.cli.terminal import being_quiet

Command = Callable[..., None]


def _flag(panel: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, rich_help_panel=panel, show_default=False, **settings)


def in_panel(panel: str) -> Callable[..., Any]:
    """A maker of Typer options that --help lists under the heading `panel`."""

    def flag(metavar: str, help: str, *names: str) -> Any:
        return typer.Option(*names, metavar=metavar, help=help, rich_help_panel=panel)

    return flag


_column = functools.partial(_flag, "Columns", metavar="COLUMN")
_columns = functools.partial(_flag, "Columns", metavar="A,B")
_reading = functools.partial(_flag, "Reading the file (decided from its content unless given)")

File = Annotated[
    str,
    typer.Argument(
        metavar="FILE",
        help="CSV or other delimited text, a workbook, Parquet, Feather, JSON Lines, Stata, SPSS, "
        "SAS, ARFF, svmlight or .mat; a folder or quoted pattern of parts; - for standard input.",
    ),
]
OUTPUT = typer.Option(
    "--output", "-o", help="Write the table: .csv, .tsv, .parquet, .feather, .xlsx or .arff."
)
Output = Annotated[Path | None, OUTPUT]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
_QUIET = typer.Option("--quiet", "-q", help="Print only the result, warnings and errors.")
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]

# Each is the parameter of `assign_roles` of the same name.
_COLUMN_FLAGS: dict[str, tuple[Any, Any]] = {
    "target": (
        list[str],
        _column(
            "--target",
            "-t",
            help="The column to predict: a name, a position from 1, or last. Repeatable.",
        ),
    ),
    "event": (str, _column(help="Whether the event happened at the target's time (survival).")),
    "target_kind": (
        str,
        _column(metavar="classes|numeric", help="Whether the target is labels or an amount."),
    ),
    "weight": (str, _column(help="The column that holds each row's weight.")),
    "groups": (str, _column(help="Rows with one value here belong together, as one patient's.")),
    "order": (str, _column(help="The column that puts the rows in order of time.")),
    "categorical": (list[str], _columns(help="Columns whose numbers are labels; or all.")),
    "exclude": (list[str], _columns(help="Columns to leave out.")),
    "keep": (list[str], _columns(help="Columns to keep whatever their score.")),
    "adjust": (list[str], _columns(help="Columns to allow for, such as age; never selected.")),
    "together": (list[str], _columns(help="Columns that are kept or dropped as one; repeatable.")),
}
# Each is the `read_table` option of the same name, but for the two about labels.
_READING_FLAGS: dict[str, tuple[Any, Any]] = {
    "format": (
        str,
        _reading(metavar="NAME", help="Such as csv, xlsx, parquet, jsonl, stata or arff."),
    ),
    "encoding": (str, _reading(metavar="NAME", help="Such as utf-8, cp1252, gbk or shift_jis.")),
    "separator": (str, _reading(metavar="CHAR", help="One character, tab or space.")),
    "quotes": (bool, _reading("--quotes/--no-quotes", help="Whether quotes enclose fields.")),
    "header": (
        bool,
        _reading("--header/--no-header", help="Whether the first line holds the column names."),
    ),
    "skip_lines": (str, _reading(metavar="1-3,9", help="Lines, or rows of a sheet, to ignore.")),
    "decimal": (str, _reading(metavar="MARK", help="The decimal mark: point or comma.")),
    "gaps": (str, _reading(metavar="A,B", help="The values that mean missing, besides empty.")),
    "stray_words": (
        str,
        _reading(metavar="gap|text", help="Read words among numbers as gaps, or all as text."),
    ),
    "date_order": (str, _reading(metavar="dmy|mdy", help="How to read 01/02/2024.")),
    "sheet": (str, _reading(metavar="NAME", help="A workbook's sheet, by name or position.")),
    "transpose": (bool, _reading("--transpose", help="The features are in rows.")),
    "labels": (str, _reading(metavar="FILE", help="A table of the samples, joined on row labels.")),
    "labels_key": (str, _reading(metavar="COLUMN", help="The column of --labels to join on.")),
    "max_memory": (float, _reading(metavar="GB", help="The most memory that a table may take.")),
}


def with_reading_flags(command: Command) -> Command:
    """Give `command` --quiet, and the reading flags, which reach it as the dict `reading`."""

    @functools.wraps(command)
    def run(reading: dict[str, Any], **arguments: Any) -> None:
        with being_quiet(reading.pop("quiet", False)):
            command(reading=reading, **arguments)

    return _with_flags(run, "reading", _READING_FLAGS | {"quiet": (bool, _QUIET)})


def with_column_flags(*names: str) -> Callable[[Command], Command]:
    """Give a command these column flags, or all. Those that are set reach it as the dict `columns`.

    A column flag gives some columns a role, as --target and --exclude do.
    """
    chosen = {name: _COLUMN_FLAGS[name] for name in names or _COLUMN_FLAGS}
    return lambda command: _with_flags(command, "columns", chosen)


def _with_flags(command: Command, group: str, flags: dict[str, tuple[Any, Any]]) -> Command:
    """Add `flags` to the signature that Typer reads, in place of the parameter `group`.

    Each flag is (its type, its Typer option). Those that were set reach `command` in one dict.
    """

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        values = {name: arguments.pop(name) for name in flags}
        command(**arguments, **{group: {k: v for k, v in values.items() if v is not None}})

    parameters = inspect.signature(command, eval_str=True).parameters
    own = [parameter for parameter in parameters.values() if parameter.name != group]
    added = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None,
            annotation=Annotated[kind | None, option],
        )
        for name, (kind, option) in flags.items()
    ]
    run.__signature__ = inspect.Signature([*own, *added])  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *added)}
    return run
