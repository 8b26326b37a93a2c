"""`--labels`: a second table that describes the samples, joined on the labels of the rows."""

import warnings
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from featsieve.errors import FeatsieveWarning, InputError
from featsieve.io.names import listing
from featsieve.io.options import ReadOptions
from featsieve.io.reading import load
from featsieve.io.tables import DenseTable
from featsieve.io.text.numbers import trimmed
from featsieve.io.writing import as_text
from featsieve.report.text import counted

_SHARED_OPTIONS = ("encoding", "decimal", "date_order", "gaps", "stray_words")


def row_labels(table: DenseTable) -> pa.Array:
    """The cells of the first column, whether it has a name or not."""
    return trimmed(as_text(table.written(table.names[:1], as_spelled=True)[0]))


def with_labels(table: Any, file: str) -> DenseTable:
    """`table` with the columns of `file`, joined on the one that holds most of its row labels."""
    habits = {name: table.options.given_or_usual(name) for name in _SHARED_OPTIONS}
    sheet = load(file, ReadOptions(habits=habits, lenient=table.options.lenient, forgiving=True))
    if not isinstance(table, DenseTable) or not isinstance(sheet, DenseTable):
        raise InputError("A sparse file has no row labels to join on.")
    labels, cells = row_labels(table), sheet.written(sheet.names, as_spelled=True)
    columns = {name: trimmed(as_text(cells[name])) for name in cells.column_names}
    key = max(columns, key=lambda name: pc.is_in(labels, columns[name].drop_null()).true_count)
    own, rows = columns[key].drop_null(), pc.index_in(labels, columns[key], skip_nulls=True)
    if rows.null_count == len(rows):
        is_across = not table.options.transpose and any(
            pc.is_in(column, pa.array(table.names)).true_count for column in columns.values()
        )
        raise InputError(
            f"No column of {file} holds any of the row labels of {table.source}, which are "
            f"{listing(labels.to_pylist(), 6)}."
            + " It holds the names of its columns, so give --transpose."
            * is_across
        )
    if twice := [row["values"] for row in own.value_counts().to_pylist() if row["counts"] > 1]:
        raise InputError(f"{file} has more than one row for {listing(twice)}.")
    added = [name for name in sheet.names if name != key]
    if both := sorted({*added} & {*table.names}):
        raise InputError(f"{file} and {table.source} both have {listing(both)}. Rename one.")

    for has, lacks, ours, theirs in ((table, sheet, labels, own), (sheet, table, own, labels)):
        if odd := ours.filter(pc.invert(pc.is_in(ours, theirs))).unique().to_pylist():
            unmatched = f"{lacks.source} lacks {listing(odd)}, which {has.source} has."
            warnings.warn(FeatsieveWarning(unmatched), stacklevel=2)
    stored = table.stored
    for name in added:
        stored = stored.append_column(name, sheet.stored[name].take(rows))
    found = f"{counted(len(rows) - rows.null_count, 'row')} found in {file}"
    return replace(
        table,
        stored=stored,
        names=table.names + added,
        joined=added,
        decisions=[*table.decisions, found],
        unclear=table.unclear | sheet.unclear,
    )
