"""Code the stored values of a sparse table. The zeros of a column are one entry for each class."""

from typing import Any

import numpy as np
import pandas as pd

from featsieve import threads
from featsieve.kernels.cuts import Entries
from featsieve.kernels.layout import GAP
from featsieve.kernels.mdl import MAX_CUTS
from featsieve.table.coded import Part, SparsePart, running
from featsieve.table.columns import Columns
from featsieve.table.rows import Rows
from featsieve.table.scheme import Findings
from featsieve.table.screening import merged_levels

CHUNK_ENTRIES = 1 << 18


def code_sparse(
    columns: Columns, rows: Rows, binnings: list[int], table: np.ndarray
) -> list[tuple[Findings, Part]]:
    matrix = columns.sparse[rows.order]
    matrix.sort_indices()
    coders = [_Coder(matrix, n_bins) for n_bins in binnings]
    filled = np.flatnonzero(sizes := np.diff(matrix.indptr))

    def cut(positions: np.ndarray) -> None:
        stored = slice(matrix.indptr[positions[0]], matrix.indptr[positions[-1] + 1])
        values, column = matrix.data[stored], np.arange(len(positions)).repeat(sizes[positions])
        entries, places = _entries(values, column, matrix.indices[stored], rows)
        has_gaps = np.bincount(column, np.isnan(values)) > 0
        below_zero = entries.starts + np.bincount(column, values < 0).astype(int)
        for coder in coders:
            # With this many bins, each value of a nominal column has its own, if a byte can.
            n_bins = np.where(columns.nominal[positions], MAX_CUTS + 1, coder.n_bins)
            coder.found.has_gaps[positions] = has_gaps
            splits, _ = coder.found.cut(positions, entries, n_bins, table)
            coder.found.spans[positions[sizes[positions] < len(rows) - 1]] = 0  # zero repeats
            earlier = np.searchsorted(splits, entries.starts)
            bins = np.searchsorted(splits, places, side="right") - earlier[column]
            coder.codes[stored] = bins + np.isnan(values)
            zero_place = np.minimum(below_zero, entries.stops - 1)
            coder.zero_codes[positions] = np.searchsorted(splits, zero_place, "right") - earlier

    ends = np.cumsum(sizes[filled] + rows.n_classes) // CHUNK_ENTRIES
    chunks = np.split(filled, np.flatnonzero(np.diff(ends)) + 1) if len(filled) else []
    threads.run(cut, chunks, "coding columns")
    return [(coder.found, coder.part(columns, rows)) for coder in coders]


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
    order = np.lexsort((all_values, all_columns))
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


class _Coder:
    def __init__(self, matrix: Any, n_bins: int) -> None:
        self.matrix, self.n_bins, self.found = matrix, n_bins, Findings(matrix.shape[1])
        self.codes = np.zeros(len(matrix.data), np.uint8)
        self.zero_codes = np.zeros(matrix.shape[1], np.uint8)

    def part(self, columns: Columns, rows: Rows) -> Part:
        matrix, found = self.matrix, self.found
        for j in np.flatnonzero(columns.nominal & (found.distinct >= GAP)):
            line = matrix[:, [j]].toarray()[:, 0]
            levels, labels = pd.factorize(line)
            merged, _ = merged_levels(levels, len(labels), rows)
            found.levels[j] = int(merged.max(where=levels >= 0, initial=0)) + 1 + found.has_gaps[j]
            merged = merged.clip(max=int(found.levels[j]) - 1)
            self.codes[matrix.indptr[j] : matrix.indptr[j + 1]] = merged[line != 0]
            self.zero_codes[j] = merged[np.argmax(line == 0)]
        coded = type(matrix)((self.codes, matrix.indices, matrix.indptr), matrix.shape)
        return SparsePart(coded, self.zero_codes, rows, found.levels, columns)
