"""The intraclass correlation (ICC): how alike the rows of a group are.

By a one-way analysis of variance, ICC = (B - W) / (B + (m - 1) W), where B and W are the mean
squares between and within groups, and m is the size of a group.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from featsieve.diagnostics import series

FEWEST_REPEATS = 7  # rows beyond the first of their group


@dataclass(frozen=True)
class Resemblance:
    """How alike the rows of a group are, on average over some columns."""

    correlation: float  # the ICC
    of_neighbours: float  # the correlation between a row of group g and one of group g + 1
    error: float  # the standard error of one column's ICC where the groups mean nothing

    @classmethod
    def within(cls, groups: np.ndarray, matrix: np.ndarray) -> Self:
        """Measure `matrix` (n_rows, n_columns) in `groups` (n_rows,), which are numbered from 0.

        A row of group -1 is left out. With too little to go by, the error is infinite.
        """
        if groups.min() < 0:
            matrix = matrix[groups >= 0]
            groups = groups[groups >= 0]
        sizes = np.bincount(groups)
        n_rows = len(groups)
        n_groups = np.count_nonzero(sizes)
        if n_groups < 2 or n_rows - n_groups < FEWEST_REPEATS:
            return cls(0.0, 0.0, np.inf)
        matrix = series.standardised(matrix)
        matrix = matrix[:, matrix.any(axis=0)]
        if not matrix.size:
            return cls(0.0, 0.0, np.inf)

        means = series.group_means(groups, matrix)
        between_squares = sizes @ np.mean(means**2, axis=1)
        between = between_squares / (n_groups - 1)
        # A standardised column's total sum of squares is n_rows.
        within = (n_rows - between_squares) / (n_rows - n_groups)
        # The usual m for groups of unequal sizes.
        size = (n_rows - sizes @ sizes / n_rows) / (n_groups - 1)
        weights = np.sqrt(sizes[1:] * sizes[:-1])
        products = np.mean(means[1:] * means[:-1], axis=1)
        return cls(
            correlation=(between - within) / (between + (size - 1) * within),
            of_neighbours=weights @ products / max(weights.sum(), 1),
            error=np.sqrt(2 / (n_groups - 1) + 2 / (n_rows - n_groups)) / size,
        )

    def exceeds(self, least: float, may_be_measurement: bool) -> bool:
        """Is the ICC over `least`, and beyond chance?

        The groups are the values of a column, which may be a measurement and not an ID. Rows with
        the same measurement resemble each other, but no more than they resemble those with the
        next value. So if it `may_be_measurement`, only the difference counts.
        """
        correlation = self.correlation
        if may_be_measurement:
            correlation -= max(self.of_neighbours, 0)
        return correlation > max(least, series.SIGNIFICANT * self.error)
