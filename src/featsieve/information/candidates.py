"""A fixed list of columns that is measured against one selected column after another.

A column of few levels is "packed": each level has a bit set of its rows, in words of 64 rows. The
rows are sorted by class, and class c has the words `word_bounds[c]` to `word_bounds[c + 1]`. A cell
of a contingency table is then the number of bits that two sets share. A panel interleaves the bit
sets of LANES levels, so that vector instructions count them together. All measures are in bits.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from featsieve import threads
from featsieve.information.provider import LocalProvider
from featsieve.information.statistics import Statistics
from featsieve.kernels.information import XLOGX, xlogx_table
from featsieve.kernels.jit import aligned
from featsieve.kernels.panels import LANES, fill_panels, sum_xlogx
from featsieve.table.coded import MAX_PACKED_LEVELS, DensePart

MAX_WORDS = 96  # of 64 rows, for each class; longer bit sets are as quick to count pair by pair
FEW_WORDS = 16  # in all; for these, building panels is quicker than one count pair by pair
MIN_COLUMNS = 64  # packed ones, for panels to be used
STEPS_PER_JOB = 1 << 18  # about this many vector operations are worth a thread

PairMeasure = Callable[[np.ndarray, int], np.ndarray]


def plain_dense_part(stats: Statistics) -> DensePart | None:
    """The table, if it is dense and in memory, and its counts need no gap policy or strata."""
    part = stats.provider.part if isinstance(stats.provider, LocalProvider) else None
    gaps_are_levels = stats.shares is None
    is_plain = gaps_are_levels and not stats.given  # the columns that are adjusted for
    return part if is_plain and isinstance(part, DensePart) else None


class Candidates:
    """The pair measures of `Statistics` for all of `columns` at once, each of shape (n_columns,).

    On a short, dense table in memory, the columns' bit sets are copied once into panels (see
    `kernels/panels.py`), which are several times quicker to count than separate pairs. Columns
    and tables that do not allow this go to `Statistics`. The results are the same.
    """

    def __init__(self, stats: Statistics, columns: np.ndarray) -> None:
        self.stats = stats
        self.columns = columns
        self._part = plain_dense_part(stats)

    def joint(self, pick: int) -> np.ndarray:
        """I(column, pick; y) = H(y) - H(y | column, pick)."""
        panels = self._panels
        if panels is None or not panels.can_count(pick):
            return self.stats.joint(self.columns, pick)
        joint = self.stats.class_entropy - panels.conditional_class_entropies(pick)
        return self._with_other_columns(joint, self.stats.joint, pick)

    def mutual(self, pick: int) -> np.ndarray:
        """I(column; pick) = H(column) + H(pick) - H(column, pick)."""
        panels = self._panels
        if panels is None or not panels.can_count(pick):
            return self.stats.mutual(self.columns, pick)
        mutual = panels.entropies + panels.entropy(pick) - panels.joint_entropies(pick)
        return self._with_other_columns(np.maximum(mutual, 0), self.stats.mutual, pick)

    def uncertainty(self, pick: int) -> np.ndarray:
        """SU(column, pick) = 2 I(column; pick) / (H(column) + H(pick))."""
        panels = self._panels
        if panels is None or not panels.can_count(pick):
            return self.stats.uncertainty(self.columns, pick)
        su = 2 - 2 * panels.joint_entropies(pick) / (panels.entropies + panels.entropy(pick))
        return self._with_other_columns(su, self.stats.uncertainty, pick)

    @cached_property
    def use_panels(self) -> bool:
        """Are these columns quicker to measure here than pair by pair?"""
        part = self._part
        if part is None or part.word_bounds[-1] > MAX_WORDS * self.stats.n_classes:
            return False
        return bool(np.count_nonzero(part.packed[self.columns]) >= MIN_COLUMNS)

    @property
    def pay_at_once(self) -> bool:
        """Are they quicker even for a single pick, counting the time to build the panels?"""
        return self._part is not None and self._part.word_bounds[-1] <= FEW_WORDS

    @cached_property
    def _panels(self) -> "_Panels | None":
        if self._part is None or not self.use_panels:
            return None
        return _Panels(self._part, self.columns[self._part.packed[self.columns]])

    def _with_other_columns(self, found: np.ndarray, measure: PairMeasure, pick: int) -> np.ndarray:
        """`found` has a value for each packed column. Fill in the others by `measure`."""
        if len(found) == len(self.columns):
            return found
        assert self._panels is not None
        in_panels = self._panels.part.packed[self.columns]
        merged = np.empty(len(self.columns))
        merged[in_panels] = found
        merged[~in_panels] = measure(self.columns[~in_panels], pick)
        return merged


@dataclass
class _PanelJob:
    """The panels of a span of the columns, with scratch space for the thread that counts them."""

    span: slice
    panels: np.ndarray  # (n_panels, n_words, LANES)
    owners: np.ndarray  # (n_panels, LANES): the column of each lane, counted from the span's start
    counts: np.ndarray  # scratch, (MAX_PACKED_LEVELS * (n_classes + 1), LANES)


class _Panels:
    """Entropies in bits of columns that have bit sets, alone or with one more such column."""

    def __init__(self, part: DensePart, columns: np.ndarray) -> None:
        self.part = part
        self._columns = columns
        self._n_rows = len(part.rows)
        # n log2 n for each count n. Over N rows, N * H = N log2 N - sum(n log2 n).
        self._xlogx = XLOGX if self._n_rows < len(XLOGX) else xlogx_table(self._n_rows + 1)
        self._bits = part.bits
        self._bounds_of_one_class = part.word_bounds[[0, -1]]  # to count regardless of class

        # The rough cost of one pick, if it has as many levels as each column: cells x steps a cell.
        levels = part.levels[columns]
        steps = levels @ levels * (part.word_bounds[-1] / 8 + part.rows.n_classes)
        n_jobs = int(min(steps // STEPS_PER_JOB + 1, 2 * threads.count()))
        self._jobs = threads.run(self._fill, threads.even_spans(len(columns), n_jobs))

    def can_count(self, column: int) -> bool:
        return bool(self.part.packed[column])

    def entropy(self, column: int) -> float:
        """H(column), for any column of the table."""
        counts = self.part.totals[self.part.starts[column] : self.part.starts[column + 1]]
        cell_terms = sum(self._xlogx[int(count)] for count in counts.tolist())
        return float(self._xlogx[self._n_rows] - cell_terms) / self._n_rows

    @cached_property
    def entropies(self) -> np.ndarray:
        """H(column) for each column."""
        return self._entropies_with(self.part.row_bits[None])  # one level that holds all rows

    def joint_entropies(self, other: int) -> np.ndarray:
        """H(column, other) for each column."""
        return self._entropies_with(self._bit_sets(other))

    def conditional_class_entropies(self, other: int) -> np.ndarray:
        """H(y | column, other) for each column."""
        return self._sum_xlogx(self._bit_sets(other), self.part.word_bounds) / -self._n_rows

    def _entropies_with(self, bit_sets: np.ndarray) -> np.ndarray:
        """Each column's joint entropy with the one whose levels are `bit_sets` (levels, words)."""
        cell_terms = self._sum_xlogx(bit_sets, self._bounds_of_one_class)
        return np.asarray((self._xlogx[self._n_rows] - cell_terms) * (1 / self._n_rows))

    def _bit_sets(self, column: int) -> np.ndarray:
        """(n_levels, n_words) The column's bit sets. The last is not stored: it is what is left."""
        stored = self._bits[self.part.bit_starts[column] : self.part.bit_starts[column + 1]]
        return np.concatenate([stored, ~np.bitwise_or.reduce(stored, keepdims=True)])

    def _fill(self, span: slice) -> _PanelJob:
        """Copy the bit sets of a span of the columns into panels, with a lane for each level."""
        part = self.part
        columns = self._columns[span]
        n_panels = -(-int(part.levels[columns].sum()) // LANES)
        n_words = int(part.word_bounds[-1])
        panels = aligned(n_panels, n_words * LANES, np.uint64).reshape(n_panels, n_words, LANES)
        panels[-1] = 0  # the unused lanes add nothing to column 0
        owners = np.zeros((n_panels, LANES), np.uint32)
        fill_panels(self._bits, part.bit_starts, columns, part.row_bits, panels, owners)
        counts = aligned(MAX_PACKED_LEVELS * (part.rows.n_classes + 1), LANES, np.uint64)
        return _PanelJob(span, panels, owners, counts)

    def _sum_xlogx(self, bit_sets: np.ndarray, word_bounds: np.ndarray) -> np.ndarray:
        """For each column, sum(n log2 n) over the cells of its table with the levels `bit_sets`.

        If `word_bounds` has several classes, the cells are counted by class, and the terms of their
        totals are subtracted. That gives -n_rows * H(y | both columns).
        """
        sums = np.zeros(len(self._columns))

        def add(job: _PanelJob) -> None:
            sum_xlogx(
                job.panels,
                job.owners,
                bit_sets,
                word_bounds,
                self._xlogx,
                job.counts,
                sums[job.span],
            )

        threads.run(add, self._jobs)
        return sums
