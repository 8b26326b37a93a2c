"""Code a table that is in memory: numbers into bins, and levels into bytes."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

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


def code_table(columns: Columns, rows: Rows, binnings: list[int]) -> list[tuple[Scheme, Part]]:
    """Code the columns once for each binning: 0 for MDL, or a number of quantile bins."""
    coders: list[Any]
    if columns.sparse is None:
        coders = [_DenseCoder(columns, rows, n_bins) for n_bins in binnings]
        jobs = [job for coder in coders for job in coder.nominal_jobs()]
        jobs += [partial(_cut, coders, *chunk) for chunk in _numeric_chunks(columns, len(rows))]
        threads.run(lambda job: job(), jobs, "coding columns")
    else:
        coders = [_SparseCoder(columns, rows, n_bins) for n_bins in binnings]
    # Only the first binning is used for counts of pairs.
    parts = [coder.part(for_pairs=coder is coders[0]) for coder in coders]
    return [
        (Scheme(columns, len(rows), coder.levels, coder.facts, coder.cuts, part.margins), part)
        for coder, part in zip(coders, parts, strict=True)
    ]


def _numeric_chunks(columns: Columns, n_rows: int) -> Iterator[tuple[Block, slice]]:
    for block in columns.blocks:
        # Neighbours in a row share a cache line, so take a few at once even when tall.
        least = 4 if block.values.strides[1] < block.values.strides[0] else 1
        width = 0 if block.nominal else len(block.positions)
        yield from (
            (block, span) for span in threads.spans(width, max(CHUNK_CELLS // n_rows, least))
        )


def _cut(coders: list["_DenseCoder"], block: Block, span: slice) -> None:
    """Sort some columns once, and cut them for each coder."""
    rows, positions = coders[0].rows, block.positions[span]
    lines = float_lines(block.values[:, span], rows.order)
    orders = argsort_lines(lines)
    # Whole counts are quicker, and the dtype of the weights chooses them.
    weights = rows.weights if len(rows.weights) else np.zeros(0, np.int64)
    for coder in coders:
        cuts = cut_dense(
            lines, orders, rows.classes, weights, rows.n_classes, coder.n_bins, coder.xlogx,
            positions, coder.codes, coder.facts,
        )  # fmt: skip
        coder.add_cuts(positions, cuts)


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
        needs_more = len(rows) >= len(XLOGX) and not n_bins and not columns.nominal.all()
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
    def __init__(self, columns: Columns, rows: Rows, n_bins: int) -> None:
        super().__init__(columns, rows, n_bins)
        self.codes = zeroed_codes(len(columns), len(rows))

    def part(self, for_pairs: bool) -> Part:
        return DensePart(self.codes, self.rows, self.levels, self.columns, pack=for_pairs)

    def nominal_jobs(self) -> Iterator[Callable[[], None]]:
        for block in (block for block in self.columns.blocks if block.nominal):
            if self._is_row_major(block):
                self._transpose(block)
            narrow = block.values.dtype == np.uint8
            work = self._copy_levels if narrow else self._merge_levels
            step = CHUNK_BYTES // len(self.rows) if narrow else 1
            yield from (
                partial(work, block, span) for span in threads.spans(len(block.positions), step)
            )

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
    def part(self, for_pairs: bool) -> Part:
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
