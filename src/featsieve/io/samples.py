"""A table with its features in rows, and a second table that describes the samples."""

import warnings
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from featsieve.errors import FeatsieveWarning, InputError
from featsieve.io.names import listing
from featsieve.io.options import ReadOptions
from featsieve.io.parts.joining import agree, in_threads, join
from featsieve.io.source import failures_named
from featsieve.io.tables import DenseTable
from featsieve.io.text.grid import Sheet, keys_of
from featsieve.io.text.numbers import TEXT, trimmed
from featsieve.io.writing import as_text


def row_labels(table: DenseTable) -> pa.Array:
    """The cells of the first column, whether it has a name or not."""
    return trimmed(as_text(table.written(table.names[:1], as_spelled=True)[0]))


def transposed(table: DenseTable, options: ReadOptions) -> DenseTable:
    """Turn the cells as they are spelled, and only then decide what each new column is."""
    cells = table.written(table.names, as_spelled=True)
    names, *samples = map(as_text, cells.columns)
    if not samples or pa.types.is_floating(table.stored.field(0).type):
        raise InputError(f"To transpose {table.source}, its first column must name the rows.")
    with failures_named(f"{table.source}, transposed"):
        keys = keys_of(["", *names.fill_null("").to_pylist()])
    n = len(samples)
    turned = pa.concat_arrays(samples).take(np.arange(n * len(names)).reshape(n, -1).T.ravel())
    columns = [
        pa.array(cells.column_names[1:], TEXT),
        *(turned[j : j + n] for j in range(0, len(turned), n)),
    ]
    mark = options.decimal or table.habits.get(
        "decimal", None if table.habits.get("separator") == ";" else "."
    )
    habits = table.habits | {"header": True}
    sheet = Sheet(
        source=table.source,
        decisions=[],
        habits=habits,
        keys=keys,
        options=options,
        columns=columns,
        mark=mark,
    )
    turned = join(*agree(table.source, [sheet], options, in_threads))
    habits = turned.habits | {"header": table.habits.get("header"), "transpose": True}
    return replace(turned, decisions=[*table.decisions, "transposed"], habits=habits)


def with_labels(table: DenseTable, sheet: DenseTable) -> DenseTable:
    """`table` with the columns of `sheet`, joined on the one that holds most of its row labels."""
    if not isinstance(table, DenseTable) or not isinstance(sheet, DenseTable):
        raise InputError("A sparse file has no row labels to join on.")
    labels, cells = row_labels(table), sheet.written(sheet.names, as_spelled=True)
    columns = {name: trimmed(as_text(cells[name])) for name in cells.column_names}
    key = max(columns, key=lambda name: pc.is_in(labels, columns[name].drop_null()).true_count)
    own, rows = columns[key].drop_null(), pc.index_in(labels, columns[key], skip_nulls=True)
    if rows.null_count == len(rows):
        found = f"the row labels of {table.source}: {listing(labels.to_pylist(), 6)}"
        raise InputError(f"No column of {sheet.source} holds any of {found}.")
    if twice := [row["values"] for row in own.value_counts().to_pylist() if row["counts"] > 1]:
        raise InputError(f"{sheet.source} has more than one row for {listing(twice)}.")
    added = [name for name in sheet.names if name != key]
    if both := sorted({*added} & {*table.names}):
        raise InputError(
            f"{sheet.source} and {table.source} both have {listing(both)}. Rename one."
        )
    for has, lacks, ours, theirs in ((table, sheet, labels, own), (sheet, table, own, labels)):
        if odd := ours.filter(pc.invert(pc.is_in(ours, theirs))).unique().to_pylist():
            note = f"{lacks.source} lacks {listing(odd)}, which {has.source} has."
            warnings.warn(FeatsieveWarning(note), stacklevel=2)
    stored = table.stored
    for name in added:
        stored = stored.append_column(name, sheet.stored[name].take(rows))
    decisions = [*table.decisions, f"{len(rows) - rows.null_count:,} rows found in {sheet.source}"]
    changed: dict = {"names": table.names + added, "joined": added, "decisions": decisions}
    return replace(table, stored=stored, unclear=table.unclear | sheet.unclear, **changed)
