"""Numbers attached to the levels of some columns."""

import numpy as np

from featsieve.information.statistics import Statistics
from featsieve.table.coded import running


class LevelTables:
    """The levels x classes counts of some columns, stacked, after the missing-value policy."""

    def __init__(self, stats: Statistics, columns: np.ndarray) -> None:
        scheme, numbers = stats.scheme, stats.scheme.level_numbers(columns)
        self.columns, self.sizes = columns, scheme.levels[columns]
        self.starts = running(self.sizes)[:-1]
        self.raw_counts, self.totals = scheme.margins.take(numbers, axis=0), scheme.totals[numbers]
        self.counts = self.raw_counts if stats.shares is None else stats.margins[numbers]
        self.shares = None if stats.shares is None else stats.shares[numbers]
        self.has_gaps = scheme.has_gaps[columns]
        self.gaps = (self.starts + self.sizes - 1)[self.has_gaps]

    def by_column(self, values: np.ndarray) -> np.ndarray:
        """Sum values over the levels of each column."""
        return np.asarray(np.add.reduceat(values, self.starts))

    def by_level(self, values: np.ndarray) -> np.ndarray:
        """Repeat each column's value for each of its levels."""
        return np.repeat(values, self.sizes, axis=0)

    def pointwise(self) -> np.ndarray:
        """log2 p(x, c) / (p(x) p(c)) for each level and class; 0 where they never meet."""
        classes = self.by_level(self.by_column(self.counts))
        expected = self.counts.sum(axis=1, keepdims=True) * classes
        observed = self.counts * classes.sum(axis=1, keepdims=True)
        ratio = np.divide(observed, expected, out=np.ones_like(observed), where=self.counts > 0)
        return np.asarray(np.log2(ratio))

    def fill_gaps(self, values: np.ndarray) -> np.ndarray:
        """Give each gap the expected value of the levels that the policy sends it to."""
        if self.shares is not None:
            values[self.gaps] = self.by_column(values * self.shares[:, None])[self.has_gaps]
        return values
