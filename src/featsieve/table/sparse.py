"""Code the stored values of a sparse table. The zeros of a column are one entry for each class."""

import numpy as np
import pandas as pd

from featsieve import threads
from featsieve.kernels.cuts import Entries
from featsieve.table.coded import Part, SparsePart, running
from featsieve.table.columns import Columns
from featsieve.table.findings import Findings
from featsieve.table.merging import MANY_LEVELS, merged_line
from featsieve.table.rows import Rows

CHUNK_ENTRIES = 1 << 18


def code_sparse(columns: Columns, rows: Rows, found: Findings, table: np.ndarray) -> Part:
    matrix = columns.sparse[rows.order]
    matrix.sort_indices()
    codes, zero_codes = np.zeros(len(matrix.data), np.uint8), np.zeros(len(columns), np.uint8)
    filled = np.flatnonzero(sizes := np.diff(matrix.indptr))

    def cut(positions: np.ndarray) -> None:
        stored = slice(matrix.indptr[positions[0]], matrix.indptr[positions[-1] + 1])
        values, column = matrix.data[stored], np.arange(len(positions)).repeat(sizes[positions])
        entries, places = _entries(values, column, matrix.indices[stored], rows)
        has_gaps = np.bincount(column, np.isnan(values)) > 0
        below_zero = entries.starts + np.bincount(column, values < 0).astype(int)
        found.has_gaps[positions] = has_gaps
        splits, _ = found.cut(positions, entries, table)
        found.spans[positions[sizes[positions] < len(rows) - 1]] = 0  # zero repeats
        earlier = np.searchsorted(splits, entries.starts)
        bins = np.searchsorted(splits, places, side="right") - earlier[column]
        codes[stored] = bins + np.isnan(values)
        zero_place = np.minimum(below_zero, entries.stops - 1)
        zero_codes[positions] = np.searchsorted(splits, zero_place, "right") - earlier

    ends = np.cumsum(sizes[filled] + rows.n_classes) // CHUNK_ENTRIES
    chunks = np.split(filled, np.flatnonzero(np.diff(ends)) + 1) if len(filled) else []
    threads.run(cut, chunks, "coding columns")
    for j in np.flatnonzero(columns.nominal & (found.distinct > MANY_LEVELS)).tolist():
        line = matrix[:, [j]].toarray()[:, 0]
        merged = merged_line(levels := pd.factorize(line)[0], rows, found.study, j)[0]
        found.levels[j] = int(merged.max(where=levels >= 0, initial=0)) + 1 + found.has_gaps[j]
        merged = merged.clip(max=int(found.levels[j]) - 1)
        codes[matrix.indptr[j] : matrix.indptr[j + 1]] = merged[line != 0]
        zero_codes[j] = merged[np.argmax(line == 0)]
    coded = type(matrix)((codes, matrix.indices, matrix.indptr), matrix.shape)
    return SparsePart(coded, zero_codes, rows, found.levels, columns)


def _entries(
    values: np.ndarray, column: np.ndarray, slots: np.ndarray, rows: Rows
) -> tuple[Entries, np.ndarray]:
    """The columns' entries, and the place of each stored value among them."""
    k, count = rows.n_classes, int(column[-1]) + 1
    classes, masses, everyone = rows.classes[slots], rows.masses[slots], rows.class_weights
    zeros = everyone - np.bincount(column * k + classes, masses, count * k).reshape(count, k)
    zero_columns, zero_classes = np.nonzero(zeros > 1e-11 * everyone)
    all_values = np.append(values, np.zeros(len(zero_columns)))
    all_columns = np.append(column, zero_columns)
    order = np.argsort(all_values)  # and then by column, several times quicker than `lexsort`
    order = order[np.sort(all_columns[order] << 32 | np.arange(len(order))) & 0xFFFFFFFF]
    starts = running(np.bincount(all_columns))
    entries = Entries(
        all_values[order],
        np.append(classes, zero_classes).astype(np.int16)[order],
        np.append(masses, zeros[zero_columns, zero_classes])[order],
        starts[:-1],
        starts[1:] - np.bincount(column, np.isnan(values)).astype(int),
        k,
    )
    places = np.empty_like(order)
    places[order] = np.arange(len(order))
    return entries, places[: len(values)]
