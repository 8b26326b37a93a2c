"""`--labels`: a second table that describes the samples, joined on the labels of the rows.

A row's label is its cell in the main table's first column. The second table is the sample sheet,
and its key is the column that holds those labels.
"""

import warnings
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from featsieve.cells.arrays import trimmed
from featsieve.errors import FeatsieveWarning, InputError
from featsieve.io.names import ROW_LABELS, listing, match_name, resolve_name
from featsieve.io.options import ReadOptions
from featsieve.io.reading import load
from featsieve.io.tables import DenseTable
from featsieve.io.writing import as_text
from featsieve.report.text import counted

UNNAMED_KEY = "row_label"  # how --labels-key names a first column that has no name
_SHARED_OPTIONS = ("encoding", "decimal", "date_order", "gaps", "stray_words")
_MIN_DISTINCT_SHARE = 0.9  # of a column that may be the key


def row_labels(table: DenseTable) -> pa.Array:
    """The cells of the first column, whether it has a name or not."""
    first = table.names[:1]
    return trimmed(as_text(table.to_arrow(first, spelled=first)[0]))


def with_labels(table: Any, file: str, key: str | None = None) -> DenseTable:
    """`table` with the other columns of `file`, by a left join. Without a `key`, one is found."""
    sheet = _read_sheet(file, table.options)
    if not isinstance(table, DenseTable) or not isinstance(sheet, DenseTable):
        raise InputError("A sparse file has no row labels to join on.")
    labels = row_labels(table)
    cells = sheet.to_arrow(sheet.names, spelled=sheet.names)
    columns = {
        UNNAMED_KEY if name == ROW_LABELS else name: _respelled(as_text(cells[name]), labels)
        for name in cells.column_names
    }
    if key is None:
        key = _find_key(table, labels, columns, file)
    elif key not in columns:
        key = resolve_name(key, sheet.names)
    rows = pc.index_in(labels, columns[key], skip_nulls=True)
    if rows.null_count == len(rows):
        raise InputError(
            f"Column {key!r} of {file} holds none of the row labels of {table.source}."
        )
    keys = columns[key].drop_null()
    repeated = [row["values"] for row in keys.value_counts().to_pylist() if row["counts"] > 1]
    if repeated:
        raise InputError(f"{file} has more than one row for {listing(repeated)}.")
    added = [name for name in sheet.names if name != key]
    shared = sorted({*added} & {*table.names})
    if shared:
        raise InputError(f"{file} and {table.source} both have {listing(shared)}. Rename one.")
    _warn_of_unmatched(labels, table.source, keys, file)
    _warn_of_unmatched(keys, file, labels, table.source)

    stored = table.stored
    for name in added:
        stored = stored.append_column(name, sheet.stored[name].take(rows))
    found = f"{counted(len(rows) - rows.null_count, 'row')} found in {file} by its column {key!r}"
    return replace(
        table,
        stored=stored,
        schema=stored.schema,
        names=table.names + added,
        joined=added,
        nominal=table.nominal + [name for name in sheet.nominal if name != key],
        decisions=[*table.decisions, found],
        hints=table.hints | {"labels_key": key},
        unclear=table.unclear | sheet.unclear,
    )


def _respelled(cells: pa.Array, labels: pa.Array) -> pa.Array:
    """The trimmed `cells`, with each that is one of `labels` in that label's own spelling.

    Another program may have saved 7 as 007 or 7.0. If either side tells such spellings apart,
    only equal ones match.
    """
    cells = trimmed(cells)
    sides = cells, labels
    plain = [pc.replace_substring_regex(side, r"^0*(\d+)(?:\.0+)?$", r"\1") for side in sides]
    if any(len(new.unique()) < len(old.unique()) for new, old in zip(plain, sides, strict=True)):
        return cells
    matches = labels.take(pc.index_in(*plain, skip_nulls=True))
    return pc.coalesce(matches.cast(cells.type), cells)


def _read_sheet(file: str, options: ReadOptions) -> Any:
    """Read the sample sheet. The main file's `options` only settle what its content leaves open.

    A column whose type is unclear stays text, and is not refused.
    """
    hints = {name: options.given_or_hinted(name) for name in _SHARED_OPTIONS}
    hints["text"] = options.hints.get("text", ())
    declared: Any = {"categorical": options.categorical, "lenient": options.lenient}
    return load(file, ReadOptions(hints=hints, allow_unclear=True, **declared))


def _find_key(table: DenseTable, labels: pa.Array, columns: dict[str, pa.Array], file: str) -> str:
    """The column that holds the row labels. Two that would join different rows are an error.

    The most matches do not settle it, since a running number holds the labels 1, 2, 3 as fully as
    the true key does. So every nearly distinct column with over half as many is a possible key.
    """
    distinct = labels.unique().drop_null()
    n_matched = {name: pc.is_in(distinct, cells).true_count for name, cells in columns.items()}
    best = max(columns, key=n_matched.__getitem__)
    if not n_matched[best]:
        problem = f"No column of {file} holds any of the row labels of {table.source}, which are "
        problem += f"{listing(labels.to_pylist(), 6)}."
        names = pa.array(table.names)
        has_names = any(pc.is_in(_respelled(c, names), names).true_count for c in columns.values())
        if has_names and not table.options.transpose:
            problem += " It holds the names of its columns, so give --transpose."
        raise InputError(problem)
    # The key of the saved selection, or the name that the table itself gives its labels.
    for declared in (table.options.hints.get("labels_key"), table.stored.field(0).name):
        name = declared and match_name(declared, list(columns))
        if name and n_matched[name]:
            return name
    keys = [
        name
        for name, cells in columns.items()
        if 2 * n_matched[name] > n_matched[best]
        and len(cells.unique()) >= _MIN_DISTINCT_SHARE * (len(cells) - cells.null_count)
    ]
    joins = [pc.index_in(labels, columns[name], skip_nulls=True) for name in keys]
    if any(not rows.equals(joins[0]) for rows in joins):
        raise InputError(
            f"The row labels of {table.source} are in more than one column of {file}: "
            f"{listing(keys)}. Name the one to join on with --labels-key."
        )
    return keys[0] if keys else best


def _warn_of_unmatched(labels: pa.Array, source: str, others: pa.Array, other_source: str) -> None:
    unmatched = labels.filter(pc.invert(pc.is_in(labels, others))).unique().to_pylist()
    if unmatched:
        note = f"{other_source} lacks {listing(unmatched)}, which {source} has."
        warnings.warn(FeatsieveWarning(note), stacklevel=2)
