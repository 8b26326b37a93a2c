"""The class counts of the levels of some columns, stacked in one table."""

import numpy as np

from featsieve.information.statistics import Statistics
from featsieve.table.coded import start_offsets


class LevelTables:
    """One row for each level of `columns`, column after column.

    Attributes
    ----------
    sizes, starts : (n_columns,)
        Each column's number of levels, and its first row.
    raw_counts : (n_levels, n_classes)
        The weight of each level in each class. A gap is its column's last level.
    counts : (n_levels, n_classes)
        The same after the missing-value policy has moved or dropped the gaps.
    totals : (n_levels,)
        `raw_counts` summed over the classes.
    shares : (n_levels,) or None
        The share of its column's gap that the policy gives to each level. None if gaps stay levels.
    has_gaps : (n_columns,)
    gaps : array of int
        The rows that are gaps.
    """

    def __init__(self, stats: Statistics, columns: np.ndarray) -> None:
        codebook = stats.codebook
        levels = codebook.level_numbers(columns)
        self.columns = columns
        self.sizes = codebook.levels[columns]
        self.starts = start_offsets(self.sizes)[:-1]
        self.raw_counts = codebook.margins.take(levels, axis=0)
        self.counts = self.raw_counts if stats.shares is None else stats.margins[levels]
        self.totals = codebook.totals[levels]
        self.shares = None if stats.shares is None else stats.shares[levels]
        self.has_gaps = codebook.has_gaps[columns]
        self.gaps = (self.starts + self.sizes - 1)[self.has_gaps]

    def by_column(self, values: np.ndarray) -> np.ndarray:
        """Sum (n_levels, ...) values over the levels of each column."""
        return np.asarray(np.add.reduceat(values, self.starts))

    def by_level(self, values: np.ndarray) -> np.ndarray:
        """Repeat (n_columns, ...) values for each level of their column."""
        return np.repeat(values, self.sizes, axis=0)

    def pointwise(self) -> np.ndarray:
        """log2 p(x, c) / (p(x) p(c)) for each level x and class c; 0 where they never meet."""
        class_totals = self.by_level(self.by_column(self.counts))
        expected = self.counts.sum(axis=1, keepdims=True) * class_totals
        observed = self.counts * class_totals.sum(axis=1, keepdims=True)
        ratio = np.divide(observed, expected, out=np.ones_like(observed), where=self.counts > 0)
        return np.asarray(np.log2(ratio))

    def fill_gaps(self, values: np.ndarray) -> np.ndarray:
        """Overwrite each gap's row of `values` (n_levels, n_classes), and return them.

        It becomes the sum of its column's rows, each times its entry in `shares`. Nothing changes
        if gaps are levels of their own.
        """
        if self.shares is not None:
            values[self.gaps] = self.by_column(values * self.shares[:, None])[self.has_gaps]
        return values
