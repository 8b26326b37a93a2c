"""Rows held as byte codes, dense or sparse, and the counts that can be taken of them.

A level is a bin or a label of a column, and a cell's code is the number of its level. A class is a
label or a bin of the target. The stored rows are those with a target and a weight above 0.
"""

from abc import ABC, abstractmethod
from functools import cached_property, reduce
from typing import Any

import numpy as np

from featsieve import threads
from featsieve.kernels import counting
from featsieve.kernels.jit import aligned, read_only
from featsieve.kernels.layout import gather_lines
from featsieve.table.columns import Columns
from featsieve.table.rows import Rows

MAX_PACKED_LEVELS = 17  # the bit sets of more would take over twice the memory of the codes
JOB_CELLS = 1 << 20


def start_offsets(sizes: np.ndarray) -> np.ndarray:
    """Where each item starts in a list of items of these sizes, and where the last one ends."""
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=starts[1:])
    return starts


def level_totals(margins: np.ndarray) -> np.ndarray:
    """`margins.sum(axis=1)`, which NumPy does slowly for such short rows."""
    if margins.shape[1] > 4:
        return np.asarray(np.einsum("lc->l", margins))
    return np.asarray(reduce(np.add, margins.T))


def zeroed_codes(n_columns: int, n_rows: int, will_be_filled: bool = False) -> np.ndarray:
    """(columns, rows) bytes, padded for the kernels, and zeroed unless they will be filled."""
    return aligned(n_columns, n_rows, np.uint8, np.empty if will_be_filled else np.zeros)


class Part(ABC):
    """Some rows of a coded table: all of them in memory, or one partition on a cluster.

    Rows are stored class by class, as `rows` describes. A `subset` selects among those stored
    rows. Column j has `levels[j]` codes, from place `starts[j]` in the list of all levels.
    """

    margins: np.ndarray  # (all levels, classes) the weight of each level in each class
    ends: np.ndarray | None = None  # (2, columns) the least and greatest values; NaN if not known
    offset = 0  # how many rows the earlier partitions store

    def __init__(self, rows: Rows, levels: np.ndarray, raw: Columns | None) -> None:
        self.rows = rows
        self.raw = raw  # the values before coding, if they are kept
        self.levels = levels
        self.starts = start_offsets(levels)

    @cached_property
    def totals(self) -> np.ndarray:
        """(all levels,) The weight of each level."""
        return level_totals(self.margins)

    @abstractmethod
    def count(self, first: np.ndarray, second: np.ndarray, by_class: bool) -> np.ndarray:
        """The table of each pair of columns `first[p]` and `second[p]`, in one flat array.

        A table is (first's levels, second's levels), with a third axis if `by_class`.
        """

    @abstractmethod
    def by_column(self, columns: np.ndarray, subset: Any = slice(None)) -> np.ndarray:
        """(columns, subset) The codes of some columns in some stored rows."""

    @abstractmethod
    def regrouped(self, classes: np.ndarray, n_classes: int) -> "Part":
        """The same codes, to be counted by other `classes`, one for each stored row."""

    def floats(self, columns: np.ndarray, subset: Any = slice(None)) -> np.ndarray:
        """(subset, columns) The raw values of some columns in some stored rows."""
        assert self.raw is not None
        return self.raw.floats(columns, self.rows.order[subset])

    def _regrouped_rows(self, classes: np.ndarray, n_classes: int) -> Rows:
        weights = self.rows.weights if len(self.rows.weights) else None
        return Rows.by_class(classes, n_classes, weights)

    def _zeroed_tables(self, first: np.ndarray, second: np.ndarray, by_class: bool) -> np.ndarray:
        n_classes = self.rows.n_classes if by_class else 1
        return np.zeros(self.levels[first] @ self.levels[second] * n_classes)


class DensePart(Part):
    """A byte for every cell. Columns of few levels are also `packed` into a bit set for each level.

    A count of two packed columns is then the popcount of an AND. Weighted rows are never packed.

    Attributes
    ----------
    codes : (columns, stored rows) uint8.
    bits : (bit sets, words) uint64, with a bit for each row. A column's last level needs no set.
    bit_starts : (columns + 1,) column j has the sets from `bit_starts[j]` on, or none.
    word_bounds : (classes + 1,) the words of each class, which begins a new word.
    """

    def __init__(
        self,
        codes: np.ndarray,
        rows: Rows,
        levels: np.ndarray,
        raw: Columns | None,
        pack: bool = True,
        at_once: bool = True,
    ) -> None:
        """`codes` must come from `zeroed_codes`.

        If columns are to be packed, that happens either `at_once`, in the pass that counts the
        margins, or when `bits` is first read.
        """
        super().__init__(rows, levels, raw)
        self.codes = codes
        self.packed = (levels <= MAX_PACKED_LEVELS) & (pack and len(rows.weights) == 0)
        self.bit_starts = start_offsets((levels - 1) * self.packed)
        self.word_bounds = start_offsets((np.diff(rows.bounds) + 63) // 64)
        self._bits, self.margins = self._pack_and_count(at_once)

    def __sizeof__(self) -> int:
        """What Dask goes by when it decides which parts to spill."""
        blocks = self.raw.blocks if self.raw else []
        code_bytes = np.count_nonzero(self.levels > 1) * len(self.rows)
        raw_bytes = sum(block.values.nbytes for block in blocks)
        return int(code_bytes + self.rows.order.nbytes + raw_bytes)

    @property
    def bits(self) -> np.ndarray:
        if len(self._bits) < self.bit_starts[-1]:
            self._bits = self._pack_and_count(True)[0]
        return self._bits

    @cached_property
    def row_bits(self) -> np.ndarray:
        """The bit set of all rows. The last word of a class may have bits to spare."""
        n_spare = -np.diff(self.rows.bounds) % 64
        last_words = self.word_bounds[1:] - 1
        bits = np.full(self.word_bounds[-1], ~np.uint64(0))
        bits[last_words[n_spare > 0]] >>= n_spare[n_spare > 0].astype(np.uint64)
        return bits

    def counting_arrays(self, by_class: bool) -> Any:
        """The first arguments of `counting.count_pairs`. Unless `by_class`, there is one class."""
        bounds = self.rows.bounds
        word_bounds = self.word_bounds
        if not by_class:
            bounds = np.array([0, bounds[-1]])
            word_bounds = np.array([0, word_bounds[-1]])
        margins = self.margins.ravel() if by_class else self.totals
        return (
            self.codes, bounds, self.rows.weights, self.starts, self.bit_starts, word_bounds,
            self.bits, margins,
        )  # fmt: skip

    def count(self, first: np.ndarray, second: np.ndarray, by_class: bool) -> np.ndarray:
        tables = self._zeroed_tables(first, second, by_class)
        arguments = (*self.counting_arrays(by_class), first, second, tables)
        counting.count_pairs(*arguments)
        return tables

    def by_column(self, columns: np.ndarray, subset: Any = slice(None)) -> np.ndarray:
        if isinstance(subset, slice):
            return np.ascontiguousarray(self.codes[columns, subset])
        codes = np.empty((len(columns), len(subset)), np.uint8)
        gather_lines(read_only(self.codes), columns, subset, np.arange(len(columns)), codes)
        return codes

    def regrouped(self, classes: np.ndarray, n_classes: int) -> Part:
        rows = self._regrouped_rows(classes, n_classes)
        codes = zeroed_codes(*self.codes.shape)
        columns = np.flatnonzero(self.levels > 1)
        gather_lines(read_only(self.codes), columns, rows.order, columns, codes)
        return type(self)(codes, rows, self.levels, None, pack=bool(self.bit_starts[-1]))

    def _pack_and_count(self, pack: bool) -> tuple[np.ndarray, np.ndarray]:
        """The bit sets, of which there are none unless `pack`, and the margins."""
        rows = self.rows
        bits = aligned(self.bit_starts[-1] if pack else 0, self.word_bounds[-1], np.uint64)
        margins = np.zeros((self.starts[-1], rows.n_classes))
        layout = rows.bounds, rows.weights, self.starts, self.bit_starts, self.word_bounds

        def work(span: slice) -> None:
            counting.pack_and_count(self.codes, *layout, span.start, span.stop, bits, margins)

        threads.run(work, threads.spans(len(self.codes), JOB_CELLS // max(len(rows), 1)))
        return bits, margins


class SparsePart(Part):
    """A byte for each cell whose value is not 0. The zeros of column j have `zero_codes[j]`."""

    def __init__(
        self,
        codes: Any,
        zero_codes: np.ndarray,
        rows: Rows,
        levels: np.ndarray,
        raw: Columns | None,
    ) -> None:
        """`codes` is a CSC matrix of (stored rows, columns)."""
        super().__init__(rows, levels, raw)
        self.codes = codes
        self.zero_codes = zero_codes
        self.margins = self._count_margins()

    def count(self, first: np.ndarray, second: np.ndarray, by_class: bool) -> np.ndarray:
        margins = self.margins if by_class else self.totals
        n_classes = self.rows.n_classes if by_class else 1
        tables = self._zeroed_tables(first, second, by_class)
        counting.count_sparse_pairs(
            self.codes.indptr, self.codes.indices, self.codes.data, self.zero_codes,
            self.rows.classes, self.rows.weights, self.starts, margins.ravel(), n_classes,
            first, second, np.zeros(len(self.rows), np.uint8), tables,
        )  # fmt: skip
        return tables

    def by_column(self, columns: np.ndarray, subset: Any = slice(None)) -> np.ndarray:
        stored = self.codes[:, columns][subset].tocoo()
        codes = np.repeat(self.zero_codes[columns, None], stored.shape[0], axis=1)
        codes[stored.col, stored.row] = stored.data
        return codes

    def regrouped(self, classes: np.ndarray, n_classes: int) -> Part:
        rows = self._regrouped_rows(classes, n_classes)
        return SparsePart(self.codes[rows.order], self.zero_codes, rows, self.levels, None)

    def _count_margins(self) -> np.ndarray:
        """Count the stored cells, and give the rest of each class to the columns' zero codes."""
        rows = self.rows
        stored_rows = self.codes.indices
        levels = self.starts[:-1].repeat(np.diff(self.codes.indptr)) + self.codes.data
        weights = rows.weights[stored_rows] if len(rows.weights) else rows.weights
        margins = np.zeros((self.starts[-1], rows.n_classes))
        counting.count_levels(levels, rows.classes[stored_rows], weights, margins)
        class_weights = rows.class_weights
        zeros = class_weights - np.add.reduceat(margins, self.starts[:-1])
        zeros[zeros <= 1e-11 * class_weights] = 0  # rounding error
        margins[self.starts[:-1] + self.zero_codes] += zeros
        return margins
