"""Sorted columns with their classes: the one form in which numbers are cut into bins.

The cuts are at quantiles, or by minimum description length (MDL), as in Fayyad and Irani's rule. A
split's gain is its information about the classes, in bits times the weight of the rows.
"""

from dataclasses import dataclass

import numpy as np

from featsieve.kernels import mdl
from featsieve.kernels.information import XLOGX
from featsieve.kernels.sorting import count_runs
from featsieve.table.binning import quantile_splits

BLOCK_POWER = 0.4  # MDL reads a column of n entries in blocks of about n to this power
MIN_BLOCK = 32


@dataclass
class SortedColumns:
    """Lists of (value, class, weight) entries, by rising value and without gaps.

    Column j has the entries from `starts[j]` to `stops[j]`. An entry may be one row of a dense
    column, all the zeros of one class in a sparse column, or one cell of a histogram. A split is
    the index of an entry that begins a new bin.
    """

    values: np.ndarray
    classes: np.ndarray  # int16
    weights: np.ndarray  # float64, or int8 if all are 1, which is quicker
    starts: np.ndarray
    stops: np.ndarray
    n_classes: int
    # Optional, to save time: the gain of each column's best split, or mdl.UNKNOWN; and the counts
    # of the classes in the columns for which it is known.
    first_gains: np.ndarray | None = None
    class_sizes: np.ndarray | None = None

    @classmethod
    def of_histogram(cls, values: np.ndarray, counts: np.ndarray) -> "SortedColumns":
        """One column, from its rising `values` and the (values, classes) weight of each."""
        cells, classes = np.nonzero(counts)
        weights = counts[cells, classes]
        starts, stops = np.array([[0], [len(cells)]])
        return cls(values[cells], classes.astype(np.int16), weights, starts, stops, counts.shape[1])

    def entries(self, column: int) -> slice:
        return slice(self.starts[column], self.stops[column])

    def count_values(self) -> tuple[np.ndarray, np.ndarray]:
        """For each column, the number of distinct values, and of those with several classes."""
        n_distinct, n_mixed = np.zeros((2, len(self.starts)), np.int64)
        count_runs(self.values, self.classes, self.starts, self.stops, n_distinct, n_mixed)
        return n_distinct, n_mixed

    def quantile_splits(self, columns: np.ndarray, n_bins: int) -> np.ndarray:
        """The splits of some columns into bins of about equal weight."""
        weights = self.weights if self.weights.dtype.kind == "f" else np.zeros(0)
        starts = self.starts[columns]
        return quantile_splits(self.values, weights, starts, self.stops[columns], n_bins)[0]

    def mdl_splits(
        self, columns: np.ndarray, rows_per_weight: float, lookup: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The splits that MDL accepts in some columns, and the gain of each one's best split.

        `rows_per_weight` is how many independent rows a weight of 1 is worth. `lookup` holds
        x log x for whole x, and is quickest if it reaches the number of rows.
        """
        starts = self.starts[columns]
        stops = self.stops[columns]
        if self.first_gains is None or self.class_sizes is None:
            gains = np.full(len(starts), mdl.UNKNOWN)
            class_sizes = np.zeros(self.n_classes)
        else:
            gains = self.first_gains[columns]
            class_sizes = self.class_sizes
        longest = int((stops - starts).max())
        block_size = max(int(longest**BLOCK_POWER), 6 * self.n_classes, MIN_BLOCK)
        max_blocks = longest // block_size + 1
        count_type = np.float64 if self.weights.dtype.kind == "f" else np.int64
        counts = np.zeros((mdl.N_WORKING_COUNTS + max_blocks + 1, self.n_classes), count_type)
        marks = np.zeros(len(self.values), np.bool_)
        mdl.mark_mdl_splits(
            self.values, self.classes, self.weights, starts, stops, rows_per_weight, lookup,
            block_size, class_sizes, counts, np.empty(self.n_classes), np.empty(max_blocks),
            np.empty((2 * mdl.MAX_CUTS + 1, 2), np.int64), gains, marks,
        )  # fmt: skip
        return np.flatnonzero(marks), gains


class FirstGains:
    """Finds the gain of the best split of short columns that all hold the same unweighted rows.

    Most columns of a wide table get no cut, and this one quick pass is all that they then need.
    """

    max_rows = len(XLOGX) - 1

    def __init__(self, class_bounds: np.ndarray) -> None:
        """Class c has the rows from `class_bounds[c]` to `class_bounds[c + 1]`.

        A gain is a sum of terms x log x, over the classes' counts and the sizes of the two sides.
        `_class_steps` (n,) is the change in the former as each row of a class in turn moves to the
        left. `_size_terms` (n,) holds the latter, for a split after each entry.
        """
        n_rows = class_bounds[-1]
        sizes = np.diff(class_bounds)
        self.class_sizes = sizes.astype(float)
        self._class_starts = class_bounds[:-1]
        left = np.arange(n_rows) - self._class_starts.repeat(sizes)
        right = sizes.repeat(sizes) - left
        self._class_steps = XLOGX[left + 1] - XLOGX[left] + XLOGX[right - 1] - XLOGX[right]
        self._size_terms = XLOGX[n_rows] - XLOGX[1 : n_rows + 1] - XLOGX[:n_rows][::-1]

    def of(self, values: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """The gain for each of these (columns, rows) sorted columns; unknown if it has a gap."""
        has_gaps = np.isnan(values[:, -1])
        if has_gaps.any():
            gains = np.full(len(values), mdl.UNKNOWN)
            gains[~has_gaps] = self.of(values[~has_gaps], classes[~has_gaps])
            return gains
        gains = np.empty(len(values))
        tables = self._class_starts, self._class_steps, self._size_terms
        scratch = np.empty((2, len(self.class_sizes)), np.int64)
        mdl.find_first_gains(values, classes, *tables, scratch, gains)
        gains[gains < 1e-9] = 0  # rounding error
        return gains
