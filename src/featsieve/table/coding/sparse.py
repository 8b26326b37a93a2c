"""Code the stored values of a sparse table, in time that depends only on how many there are.

The matrix is CSC, and its stored values are those other than 0. To cut a column into bins, they are
sorted as entries of (value, class, weight). All the zeros of one class are a single entry.
"""

from typing import Any

import numpy as np
import pandas as pd

from featsieve import threads
from featsieve.kernels.information import XLOGX, xlogx_table
from featsieve.table.coded import Part, SparsePart, start_offsets
from featsieve.table.coding.many_levels import MANY_LEVELS, code_many_levels
from featsieve.table.columns import Columns
from featsieve.table.rows import Rows
from featsieve.table.sorted_columns import SortedColumns
from featsieve.table.summary import ColumnSummary

BATCH_ENTRIES = 1 << 18


def code_sparse(columns: Columns, rows: Rows, summary: ColumnSummary) -> Part:
    """Fill in `summary`, and return the codes: of each stored value, and of each column's zeros."""
    matrix = columns.sparse[rows.order]
    matrix.sort_indices()
    codes = np.zeros(len(matrix.data), np.uint8)
    zero_codes = np.zeros(len(columns), np.uint8)
    n_stored = np.diff(matrix.indptr)
    is_long = not summary.n_bins and len(rows) >= len(XLOGX)
    lookup = xlogx_table(len(rows) + 2) if is_long else XLOGX

    def code_batch(positions: np.ndarray) -> None:
        stored = slice(matrix.indptr[positions[0]], matrix.indptr[positions[-1] + 1])
        values = matrix.data[stored]
        column = np.arange(len(positions)).repeat(n_stored[positions])  # of each value
        sorted_columns, entry = _sort(values, column, matrix.indices[stored], rows)
        summary.has_gaps[positions] = np.bincount(column, np.isnan(values)) > 0
        splits, cuts = summary.cut(positions, sorted_columns, lookup)
        # Two zeros are a repeat even if they share an entry, and a span of 0 says "no identifier".
        summary.spans[positions[n_stored[positions] < len(rows) - 1]] = 0
        # A split is an entry that begins a bin, so an entry's bin is the number of its column's
        # splits up to it. Gaps come after all.
        is_split = np.zeros(len(sorted_columns.values), np.int32)
        is_split[splits] = 1
        splits_so_far = is_split.cumsum()
        bins = splits_so_far[entry] - splits_so_far[sorted_columns.starts][column]
        codes[stored] = bins + np.isnan(values)
        zero_codes[positions] = (cuts.points < 0).sum(axis=1)

    filled = np.flatnonzero(n_stored)
    batch_numbers = np.cumsum(n_stored[filled] + rows.n_classes) // BATCH_ENTRIES
    batches = np.split(filled, np.flatnonzero(np.diff(batch_numbers)) + 1) if len(filled) else []
    threads.run(code_batch, batches, "coding columns")
    for j in np.flatnonzero(columns.nominal & (summary.distinct > MANY_LEVELS)).tolist():
        stored = slice(matrix.indptr[j], matrix.indptr[j + 1])
        codes[stored], zero_codes[j] = _merged_codes(matrix, j, rows, summary)
    coded = type(matrix)((codes, matrix.indices, matrix.indptr), matrix.shape)
    return SparsePart(coded, zero_codes, rows, summary.levels, columns)


def _sort(
    values: np.ndarray, column: np.ndarray, stored_rows: np.ndarray, rows: Rows
) -> tuple[SortedColumns, np.ndarray]:
    """Return the sorted entries of some columns, and the index of each stored value's entry.

    `column` and `stored_rows` are like `values`. They give each one's column, from 0 and rising,
    and its index in `rows`.
    """
    n_classes = rows.n_classes
    n_columns = int(column[-1]) + 1
    classes = rows.classes[stored_rows]
    weights = rows.weights[stored_rows] if len(rows.weights) else np.ones(len(values))
    stored_weights = np.bincount(column * n_classes + classes, weights, n_columns * n_classes)
    class_weights = rows.class_weights
    zero_weights = class_weights - stored_weights.reshape(n_columns, n_classes)
    zero_columns, zero_classes = np.nonzero(zero_weights > 1e-11 * class_weights)

    all_values = np.append(values, np.zeros(len(zero_columns)))
    all_columns = np.append(column, zero_columns)
    # By value, and then by column. Sorting packed integers is several times quicker than lexsort.
    order = np.argsort(all_values)
    packed = all_columns[order] << 32 | np.arange(len(order))  # the column, and the rank by value
    order = order[np.sort(packed) & 0xFFFFFFFF]
    starts = start_offsets(np.bincount(all_columns))
    sorted_columns = SortedColumns(
        all_values[order],
        np.append(classes, zero_classes).astype(np.int16)[order],
        np.append(weights, zero_weights[zero_columns, zero_classes])[order],
        starts[:-1],
        starts[1:] - np.bincount(column, np.isnan(values)).astype(int),
        n_classes,
    )
    entry = np.empty_like(order)
    entry[order] = np.arange(len(order))
    return sorted_columns, entry[: len(values)]


def _merged_codes(
    matrix: Any, position: int, rows: Rows, summary: ColumnSummary
) -> tuple[np.ndarray, int]:
    """For a nominal column of many levels: the codes of its stored values, and of its zeros.

    The labels stay apart if they are well filled, and share one code if they do not beat chance.
    Otherwise a row's code is a grade of its leave-one-out target encoding, so it may differ within
    a label. All zeros take the code of the first. This also sets the column's `summary.levels`.
    """
    values = matrix[:, [position]].toarray()[:, 0]
    levels = pd.factorize(values)[0]
    codes = code_many_levels(levels, rows, summary.context, position)[0]
    n_codes = int(codes.max(where=levels >= 0, initial=0)) + 1 + summary.has_gaps[position]
    summary.levels[position] = n_codes
    codes = codes.clip(max=int(n_codes) - 1)  # a gap gets the last code
    return codes[values != 0], codes[np.argmax(values == 0)]
