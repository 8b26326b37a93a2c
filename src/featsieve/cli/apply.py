"""`featsieve apply`: cut another file down to a saved selection."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from featsieve.cli import flags
from featsieve.cli.cluster import Cluster
from featsieve.cli.opening import open_table
from featsieve.cli.outputs import check_outputs, save_table
from featsieve.cli.spelling import in_flags
from featsieve.cli.terminal import inform, note, showing_progress
from featsieve.errors import InputError, suggestion
from featsieve.report.text import counted
from featsieve.saved.format import in_output_order, names_in, read_saved


@flags.with_reading_flags
def apply(
    selection: Annotated[
        Path, typer.Argument(metavar="SELECTION", help="A file written by select --save.")
    ],
    file: flags.File,
    output: Annotated[Path, flags.OUTPUT],
    scheduler: flags.Scheduler = None,
    *,
    reading: dict[str, Any],
) -> None:
    """Keep the columns of a saved selection in another file."""
    # The decorator gathers the flags on how to parse the file into `reading`.
    check_outputs([output], [selection, file, reading.get("labels")], table=output)
    saved = read_saved(selection)
    kept = in_output_order(saved)
    # These are written if the file has them. New data often has no target yet.
    carried = names_in(saved, "adjust", "groups", "order", "weight", "target", "event")
    # Where this file leaves a doubt, it is read as the selection's own file was.
    hints = saved.get("reading", {}) | {"names": kept or carried, "text": names_in(saved, "text")}
    # Values only pass through: every row is kept, and an unclear column stays the text that it is.
    reading |= {"hints": hints, "allow_unclear": True, "keep_empty_rows": True}
    nominal = names_in(saved, "categorical")
    with showing_progress(), Cluster(scheduler, output=output) as cluster:
        table = open_table(file, reading, cluster, columns={"categorical": nominal})
        if getattr(table, "open_ended", False):  # svmlight
            table = _with_zeros(table, kept)
        _check_has_columns(table, kept, selection)
        if saved.get("weight"):
            table.weight = next(iter(_found(table, [saved["weight"]])), table.weight)
        elif table.weight:  # the file's own row weights
            carried.insert(0, table.weight)
        names = _found(table, kept + carried)
        if not names:
            raise InputError(f"{selection} keeps no column, and {table.source} has no target.")
        classes = names_in(saved, "target") if saved.get("target_kind") == "classes" else []
        save_table(output, table, names, _found(table, nominal + classes))
    for name in names:
        if name in table.unclear:
            note(f"Note: {in_flags(table.unclear[name])}")
    inform(f"Wrote {output}: {counted(table.n_rows, 'row')}, {counted(len(names), 'column')}")


def _found(table: Any, names: list[str]) -> list[str]:
    """Those of `names` that the table has, each once and as the table spells it."""
    from featsieve.io.names import match_name

    return list(dict.fromkeys(filter(None, (match_name(name, table.names) for name in names))))


def _check_has_columns(table: Any, kept: list[str], selection: Path) -> None:
    from featsieve.io.names import listing

    absent = [name for name in kept if not _found(table, [name])]
    if absent:
        hint = suggestion(absent[0], table.names)
        raise InputError(f"{table.source} lacks {listing(absent)}, which {selection} keeps.{hint}")


def _with_zeros(table: Any, names: list[str]) -> Any:
    """The sparse table with a column of zeros for each name such as f7 that it lacks."""
    absent = sorted({name for name in names if re.fullmatch(r"f\d+", name)} - {*table.names})
    matrix = table.matrix.copy()
    matrix.resize(table.n_rows, len(table.names) + len(absent))
    return replace(table, names=table.names + absent, matrix=matrix)
