"""Rows held as byte codes, dense or sparse, and the counts that can be taken of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property, partial, reduce
from typing import Any

import numpy as np

from featsieve import threads
from featsieve.kernels import counting
from featsieve.kernels.jit import aligned, read_only
from featsieve.kernels.layout import gather_lines
from featsieve.table.columns import Columns
from featsieve.table.rows import Rows

MAX_PACKED_LEVELS = 17  # more would take over twice the room of the bytes


def running(sizes: np.ndarray) -> np.ndarray:
    """Where each item starts in a list of items of these sizes, and where the last one ends."""
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=starts[1:])
    return starts


def level_totals(margins: np.ndarray) -> np.ndarray:
    """`margins.sum(axis=1)`, which NumPy does slowly for such short rows."""
    if margins.shape[1] > 4:
        return np.asarray(np.einsum("lc->l", margins))
    return np.asarray(reduce(np.add, margins.T))


class Part(ABC):
    """Some rows of a coded table: all of them in memory, or one partition on a cluster."""

    margins: np.ndarray  # levels x classes
    ends: np.ndarray | None = None  # each column's least and greatest value, NaN if not known
    offset = 0  # how many slots the parts before this one have

    def __init__(self, rows: Rows, levels: np.ndarray, raw: Columns | None) -> None:
        self.rows, self.raw = rows, raw
        self.levels, self.starts = levels, running(levels)

    @cached_property
    def totals(self) -> np.ndarray:
        return level_totals(self.margins)

    @abstractmethod
    def count(self, first: np.ndarray, second: np.ndarray, by_class: bool) -> np.ndarray:
        """The table of each pair of columns, in the layout of `kernels.counting`."""

    @abstractmethod
    def lines(self, columns: np.ndarray, slots: Any = slice(None)) -> np.ndarray:
        """The codes of some columns in some slots, a line a column."""

    @abstractmethod
    def regrouped(self, classes: np.ndarray, n_classes: int) -> "Part":
        """The same codes, to be counted by these classes of the slots."""

    def _grouped(self, classes: np.ndarray, n_classes: int) -> Rows:
        return Rows.group(classes, n_classes, self.rows.weights if len(self.rows.weights) else None)

    def _zeroed_tables(self, first: np.ndarray, second: np.ndarray, by_class: bool) -> np.ndarray:
        layers = self.rows.n_classes if by_class else 1
        return np.zeros(self.levels[first] @ self.levels[second] * layers)

    def floats(self, columns: np.ndarray, slots: Any = slice(None)) -> np.ndarray:
        """The raw values of some columns, as slots x columns."""
        assert self.raw is not None
        return self.raw.floats(columns, self.rows.order[slots])


def zeroed_codes(n_columns: int, n_rows: int, will_be_filled: bool = False) -> np.ndarray:
    return aligned(n_columns, n_rows, np.uint8, np.empty if will_be_filled else np.zeros)


class DensePart(Part):
    def __init__(
        self,
        codes: np.ndarray,
        rows: Rows,
        levels: np.ndarray,
        raw: Columns | None,
        pack: bool = True,
        at_once: bool = True,
    ) -> None:
        """`codes` must come from `zeroed_codes`. Bit sets are packed `at_once`, or when needed."""
        super().__init__(rows, levels, raw)
        self.codes = codes
        self.packed = (levels <= MAX_PACKED_LEVELS) & (pack and len(rows.weights) == 0)
        self.bit_starts = running((levels - 1) * self.packed)
        self.word_bounds = running(-(-np.diff(rows.bounds) // 64))
        self._bits, self.margins = self._pack_and_count(at_once)

    def _pack_and_count(self, pack: bool) -> tuple[np.ndarray, np.ndarray]:
        bits = aligned(self.bit_starts[-1] * pack, self.word_bounds[-1], np.uint64)
        rows, margins = self.rows, np.zeros((self.starts[-1], self.rows.n_classes))
        layout = rows.bounds, rows.weights, self.starts, self.bit_starts, self.word_bounds
        threads.run(
            lambda span: counting.pack_and_count(
                self.codes, *layout, span.start, span.stop, bits, margins
            ),
            threads.spans(len(self.codes), (1 << 20) // max(len(rows), 1)),
        )
        return bits, margins

    def __sizeof__(self) -> int:
        """What Dask goes by when it decides which parts to spill."""
        blocks = self.raw.blocks if self.raw else []
        used = np.count_nonzero(self.levels > 1) * len(self.rows)
        return int(used + self.rows.order.nbytes + sum(block.values.nbytes for block in blocks))

    @property
    def bits(self) -> np.ndarray:
        if len(self._bits) < self.bit_starts[-1]:
            self._bits = self._pack_and_count(True)[0]
        return self._bits

    @cached_property
    def row_bits(self) -> np.ndarray:
        """The bit set of all rows. The last word of each class has room to spare."""
        sizes = np.diff(self.rows.bounds)
        bits, partial = np.full(self.word_bounds[-1], ~np.uint64(0)), sizes % 64 > 0
        bits[self.word_bounds[1:][partial] - 1] >>= (-sizes[partial] % 64).astype(np.uint64)
        return bits

    @cached_property
    def _counters(self) -> dict[bool, Callable[..., None]]:
        def layout(ends: Any, margins: np.ndarray) -> Callable[..., None]:
            return partial(
                counting.count_pairs,
                self.codes, self.rows.bounds[ends], self.rows.weights, self.starts,
                self.bit_starts, self.word_bounds[ends], self.bits, margins.ravel(),
            )  # fmt: skip

        return {True: layout(slice(None), self.margins), False: layout([0, -1], self.totals)}

    def count(self, first: np.ndarray, second: np.ndarray, by_class: bool) -> np.ndarray:
        tables = self._zeroed_tables(first, second, by_class)
        self._counters[by_class](first, second, tables)
        return tables

    def lines(self, columns: np.ndarray, slots: Any = slice(None)) -> np.ndarray:
        if isinstance(slots, slice):
            return np.ascontiguousarray(self.codes[columns, slots])
        lines = np.empty((len(columns), len(slots)), np.uint8)
        gather_lines(read_only(self.codes), columns, slots, np.arange(len(columns)), lines)
        return lines

    def regrouped(self, classes: np.ndarray, n_classes: int) -> Part:
        rows, codes = self._grouped(classes, n_classes), zeroed_codes(*self.codes.shape)
        columns = np.flatnonzero(self.levels > 1)
        gather_lines(read_only(self.codes), columns, rows.order, columns, codes)
        return type(self)(codes, rows, self.levels, None, pack=bool(self.bit_starts[-1]))


class SparsePart(Part):
    def __init__(
        self,
        codes: Any,
        zero_codes: np.ndarray,
        rows: Rows,
        levels: np.ndarray,
        raw: Columns | None,
    ) -> None:
        """`codes` is a CSC matrix of slots x columns; a cell not stored has the zero code."""
        super().__init__(rows, levels, raw)
        self.codes, self.zero_codes = codes, zero_codes
        k, count = rows.n_classes, len(levels)
        column = np.repeat(np.arange(count), np.diff(codes.indptr))
        classes, masses = rows.classes[codes.indices], rows.masses[codes.indices]
        cells = (self.starts[column] + codes.data) * k + classes
        self.margins = np.bincount(cells, masses, self.starts[-1] * k).astype(float).reshape(-1, k)
        stored = np.bincount(column * k + classes, masses, count * k).reshape(-1, k)
        zeros = rows.class_weights - stored
        self.margins[self.starts[:-1] + zero_codes] += zeros * (zeros > 1e-11 * rows.class_weights)

    def count(self, first: np.ndarray, second: np.ndarray, by_class: bool) -> np.ndarray:
        margins, layers = (self.margins, self.rows.n_classes) if by_class else (self.totals, 1)
        tables = self._zeroed_tables(first, second, by_class)
        counting.count_sparse_pairs(
            self.codes.indptr, self.codes.indices, self.codes.data, self.zero_codes,
            self.rows.classes, self.rows.weights, self.starts, margins.ravel(), layers,
            first, second, np.zeros(len(self.rows), np.uint8), tables,
        )  # fmt: skip
        return tables

    def lines(self, columns: np.ndarray, slots: Any = slice(None)) -> np.ndarray:
        stored = self.codes[:, columns][slots].tocoo()
        lines = np.repeat(self.zero_codes[columns, None], stored.shape[0], axis=1)
        lines[stored.col, stored.row] = stored.data
        return lines

    def regrouped(self, classes: np.ndarray, n_classes: int) -> Part:
        rows = self._grouped(classes, n_classes)
        return SparsePart(self.codes[rows.order], self.zero_codes, rows, self.levels, None)
