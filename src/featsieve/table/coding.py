"""Code a table that is in memory: numbers into bins, and levels into bytes."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

from featsieve import threads
from featsieve.kernels import layout
from featsieve.kernels.cuts import CUTS, DISTINCT, GAPS, MAX_CUTS, cut_dense, cut_sparse
from featsieve.kernels.information import XLOGX, xlogx_table
from featsieve.kernels.jit import read_only
from featsieve.kernels.simd import TILE
from featsieve.kernels.sorting import argsort_lines
from featsieve.table import screening
from featsieve.table.coded import DensePart, Part, SparsePart, zeroed_codes
from featsieve.table.columns import Block, Columns
from featsieve.table.scheme import N_FACTS, Scheme
from featsieve.table.target import Rows

CHUNK_CELLS = 1 << 16  # of floats in one job, so that the sort stays in the cache
CHUNK_BYTES = 1 << 20


def code_table(columns: Columns, rows: Rows, n_bins: int) -> tuple[Scheme, Part]:
    """Code the columns, cutting numbers by MDL or, if `n_bins` is not 0, by quantiles."""
    coder = (_DenseCoder if columns.sparse is None else _SparseCoder)(columns, rows, n_bins)
    part = coder.code()
    return Scheme(columns, len(rows), coder.levels, coder.facts, coder.cuts, part.margins), part


def float_lines(values: np.ndarray, order: np.ndarray) -> np.ndarray:
    """A rows x columns matrix of numbers as float64 lines, with the rows in `order`."""
    if values.dtype not in (np.float32, np.float64):
        values = values.astype(np.float64)
    lines = np.empty((values.shape[1], len(order)))
    layout.gather_floats(read_only(values), order, lines)
    return lines


def count_levels(levels: np.ndarray, n_levels: int, rows: Rows) -> np.ndarray:
    """The levels x classes counts of one column's slots."""
    cells = levels.astype(np.intp) * rows.n_classes + rows.classes
    weights = rows.weights if len(rows.weights) else None
    return np.bincount(cells, weights, n_levels * rows.n_classes).reshape(-1, rows.n_classes)


class _Coder:
    def __init__(self, columns: Columns, rows: Rows, n_bins: int) -> None:
        self.columns, self.rows, self.n_bins = columns, rows, n_bins
        self.levels = np.ones(len(columns), np.int64)
        self.facts = np.zeros((len(columns), N_FACTS))
        self.cuts: list[tuple[np.ndarray, np.ndarray]] = []
        needs_more = len(rows) >= len(XLOGX) and not columns.nominal.all()
        self.xlogx = xlogx_table(len(rows) + 2) if needs_more else XLOGX

    def add_cuts(self, positions: np.ndarray, cuts: np.ndarray) -> None:
        facts = self.facts[positions]
        self.levels[positions] = facts[:, CUTS] + 1 + (facts[:, GAPS] > 0)
        self.cuts.append((positions, cuts.copy()))

    def merged_levels(self, position: int, levels: np.ndarray, n_levels: int) -> np.ndarray:
        """Byte codes, with GAP for -1, for a nominal column that may have too many levels."""
        counts = count_levels(levels + 1, n_levels + 1, self.rows)[1:]
        distinct, present = np.count_nonzero(counts.any(axis=1)), np.count_nonzero(levels >= 0)
        self.facts[position, DISTINCT] = distinct
        codes = screening.byte_codes(counts, distinct, present, len(levels))
        return np.asarray(np.append(codes, layout.GAP).astype(np.uint8)[levels])


class _DenseCoder(_Coder):
    def code(self) -> Part:
        self.codes = zeroed_codes(len(self.columns), len(self.rows))
        row_major = [block for block in self.columns.blocks if self._is_row_major(block)]
        for block in row_major:
            self._transpose(block)
        jobs = [job for block in self.columns.blocks for job in self._jobs(block)]
        threads.run(lambda job: job(), jobs, "coding columns")
        return DensePart(self.codes, self.rows, self.levels, self.columns)

    def _is_row_major(self, block: Block) -> bool:
        """Is the whole table one C-ordered matrix of byte codes?"""
        values = block.values
        whole = block.nominal and values.shape[1] == len(self.columns) and values.flags.c_contiguous
        return whole and values.itemsize == 1 and min(values.shape[1], len(self.rows)) >= TILE

    def _transpose(self, block: Block) -> None:
        source, order = read_only(block.values), self.rows.order
        threads.run(
            lambda span: layout.gather_row_major(source, order, span.start, span.stop, self.codes),
            threads.spans(len(order), 64 * (1 + CHUNK_BYTES // 64 // source.shape[1])),
        )

    def _jobs(self, block: Block) -> Iterator[Callable[[], None]]:
        width, n = block.values.shape[1], max(len(self.rows), 1)
        if not block.nominal:
            # Neighbours in a row share a cache line, so take a few at once even when tall.
            least = 4 if block.values.strides[1] < block.values.strides[0] else 1
            spans, work = threads.spans(width, max(CHUNK_CELLS // n, least)), self._cut
        elif block.values.dtype == np.uint8:
            spans, work = threads.spans(width, CHUNK_BYTES // n), self._copy_levels
        else:
            spans, work = threads.spans(width, 1), self._merge_levels
        return (partial(work, block, span) for span in spans)

    def _cut(self, block: Block, span: slice) -> None:
        rows, positions = self.rows, block.positions[span]
        lines = float_lines(block.values[:, span], rows.order)
        # Whole counts are quicker, and the dtype of the weights chooses them.
        weights = rows.weights if len(rows.weights) else np.zeros(0, np.int64)
        cuts = cut_dense(
            lines, argsort_lines(lines), rows.classes, weights, rows.n_classes, self.n_bins,
            self.xlogx, positions, self.codes, self.facts,
        )  # fmt: skip
        self.add_cuts(positions, cuts)

    def _copy_levels(self, block: Block, span: slice) -> None:
        positions = block.positions[span]
        if not self._is_row_major(block):
            source = read_only(np.ascontiguousarray(block.values[:, span].T))
            lines = np.arange(len(source))
            layout.gather_lines(source, lines, self.rows.order, positions, self.codes)
        self._close(positions)

    def _merge_levels(self, block: Block, span: slice) -> None:
        position = block.positions[span]
        levels = block.values[self.rows.order, span.start]
        self.codes[position] = self.merged_levels(position[0], levels, len(block.labels))
        self._close(position)

    def _close(self, positions: np.ndarray) -> None:
        layout.close_levels(self.codes, positions, self.levels, self.facts[:, GAPS])


class _SparseCoder(_Coder):
    def code(self) -> Part:
        rows = self.rows
        matrix = self.columns.sparse[rows.order]
        matrix.sort_indices()
        pointers, slots = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64)
        codes = np.zeros(len(slots), np.uint8)
        zero_codes = np.zeros(len(self.columns), np.uint8)
        # With this many bins, each value of a nominal column has its own, if a byte can hold them.
        n_bins = np.where(self.columns.nominal, MAX_CUTS + 1, self.n_bins)

        def cut(span: slice) -> None:
            cuts = cut_sparse(
                pointers[span.start : span.stop + 1], slots, matrix.data, rows.classes,
                rows.weights, rows.class_weights, n_bins[span], self.xlogx,
                codes, zero_codes[span], self.facts[span],
            )  # fmt: skip
            self.add_cuts(np.arange(span.start, span.stop), cuts)

        step = len(zero_codes) * 4 * CHUNK_CELLS // (len(slots) + len(zero_codes))
        threads.run(cut, threads.spans(len(zero_codes), step), "coding columns")
        for j in np.flatnonzero(self.columns.nominal & (self.facts[:, DISTINCT] >= layout.GAP)):
            line = matrix[:, [j]].toarray()[:, 0]
            levels, labels = pd.factorize(line)
            merged = self.merged_levels(j, levels, len(labels))
            self.levels[j] = merged.max(where=levels >= 0, initial=0) + 1 + (levels.min() < 0)
            merged = merged.clip(max=int(self.levels[j]) - 1)
            codes[pointers[j] : pointers[j + 1]] = merged[line != 0]
            zero_codes[j] = merged[np.argmax(line == 0)]
        matrix.data, matrix.indices, matrix.indptr = codes, slots, pointers
        return SparsePart(matrix, zero_codes, rows, self.levels, self.columns)
