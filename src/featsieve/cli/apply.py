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
    check_outputs([output], [selection, file, reading.get("labels")], table=output)
    from featsieve.io.names import listing, match_name
    from featsieve.io.tables import SparseTable

    saved = read_saved(selection)
    kept, labels = in_output_order(saved), names_in(saved, "categorical")
    # New data often has no target yet.
    carried = names_in(saved, "adjust", "groups", "order", "weight", "target", "event")
    # Values only pass through, so a column that is unclear can stay the text that it is.
    habits = saved.get("reading", {}) | {"names": kept or carried}
    reading |= {"habits": habits, "lenient": labels, "forgiving": True}
    with showing_progress(), Cluster(scheduler, output=output) as cluster:
        table = open_table(file, reading, cluster)
        if isinstance(table, SparseTable) and table.open_ended:
            table = _with_zeros(table, kept)

        def found(names: list[str]) -> list[str]:
            return [match for name in names if (match := match_name(name, table.names))]

        if absent := [name for name in kept if not found([name])]:
            hint = suggestion(absent[0], table.names)
            raise InputError(
                f"{table.source} lacks {listing(absent)}, which {selection} keeps.{hint}"
            )
        table.weight = next(iter(found(names_in(saved, "weight"))), table.weight)
        own_weight = [table.weight] if table.weight and not saved.get("weight") else []
        if not (names := list(dict.fromkeys(found(kept + own_weight + carried)))):
            raise InputError(f"{selection} keeps no column, and {table.source} has no target.")
        if saved.get("target_kind") == "classes":
            labels = labels + names_in(saved, "target")
        save_table(output, table, names, found(labels))
    for name in filter(table.unclear.__contains__, names):
        note(f"Note: {in_flags(table.unclear[name])}")
    inform(f"Wrote {output}: {counted(table.n_rows, 'row')}, {counted(len(names), 'column')}")


def _with_zeros(table: Any, names: list[str]) -> Any:
    """In svmlight, a column that the file never mentions is all zeros."""
    absent = sorted({name for name in names if re.fullmatch(r"f\d+", name)} - {*table.names})
    matrix = table.matrix.copy()
    matrix.resize(table.n_rows, len(table.names) + len(absent))
    return replace(table, names=table.names + absent, matrix=matrix)
