"""`featsieve apply`: cut another file down to a saved selection."""

from pathlib import Path
from typing import Annotated, Any

import typer

from featsieve.cli import flags
from featsieve.cli.opening import load_table
from featsieve.cli.outputs import check_outputs, save_table
from featsieve.cli.roles import ALL
from featsieve.cli.terminal import note, showing_progress
from featsieve.errors import InputError, suggestion


@flags.with_reading_flags
def apply(
    selection: Annotated[
        Path, typer.Argument(metavar="SELECTION", help="A file written by select --save.")
    ],
    file: flags.File,
    output: Annotated[Path, flags.OUTPUT],
    *,
    reading: dict[str, Any],
) -> None:
    """Keep the columns of a saved selection in another file."""
    check_outputs([output], [selection, file], table=output)
    from featsieve.io.names import listing, match_name
    from featsieve.io.selection import load_selection
    from featsieve.io.tables import DenseTable

    saved = load_selection(selection)
    with showing_progress():
        # Values only pass through, so a column that is unclear can stay the text that it is.
        lenient = () if "stray_words" in reading else [ALL]
        table = load_table(file, reading, lenient).with_columns(saved.selected)
        found = {name: match_name(name, table.names) for name in saved.selected}
        if absent := [name for name, match in found.items() if match is None]:
            raise InputError(
                f"{table.source} lacks {listing(absent)}, which {selection} keeps."
                + suggestion(absent[0], table.names)
            )
        # New data often has no target yet.
        carried = (saved.weight, table.weight, saved.target)
        matches = [*found.values(), *(match_name(name, table.names) for name in carried if name)]
        names = list(dict.fromkeys(filter(None, matches)))
        labels = list(filter(None, (match_name(name, names) for name in saved.labels)))
        table.weight = match_name(saved.weight, names) if saved.weight else table.weight
        save_table(output, table, names, labels)
        if isinstance(table, DenseTable) and table.spellings and "stray_words" not in reading:
            _note_stray_words(table.take([name for name in names if name not in labels]))
    note(f"Wrote {output}: {table.n_rows:,} rows, {len(names):,} columns")


def _note_stray_words(frame: Any) -> None:
    import pandas as pd

    for name, column in frame.items():
        if column.dtype.kind == "O":
            is_number = pd.to_numeric(column.dropna().head(100_000), errors="coerce").notna()
            if 0.5 < is_number.mean() < 1:
                note(
                    f"Column {name!r} has words among its numbers, so it stays text. "
                    "--stray-words gap reads them as missing."
                )
