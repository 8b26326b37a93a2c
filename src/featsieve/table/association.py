"""Cramer's V and the correlation ratio, between many columns at once, with gaps."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from featsieve.table.rank_correlation import as_dense, dense_if_quicker


class Association(NamedTuple):
    """Arrays that broadcast to (n_first, n_second), with an entry for each pair of columns."""

    values: np.ndarray  # from 0 to 1, on the rows in which neither column has a gap
    n_shared: np.ndarray  # the number of those rows
    n_levels: np.ndarray  # the most labels that either column has in them


@dataclass
class OneHot:
    """The one-hot encoding of some columns of labels. A gap sets no level."""

    matrix: Any  # (n_levels, n_rows) CSC, with the levels of one column after those of another
    is_present: np.ndarray  # (n_columns, n_rows)
    owners: np.ndarray  # (n_levels,) the column of each level
    members: Any  # (n_columns, n_levels) CSR; a product with it sums over each column's levels

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        """`values` is (n_rows, n_columns), with a number for each label and NaN for a gap."""
        from scipy import sparse

        codes = np.column_stack([pd.factorize(column)[0] for column in values.T])
        sizes = np.maximum(codes.max(axis=0) + 1, 1)
        owners = np.repeat(np.arange(len(sizes)), sizes)
        is_present = codes >= 0
        first_levels = np.cumsum(sizes) - sizes
        levels = (codes + first_levels)[is_present]
        row_starts = np.append(0, np.cumsum(is_present.sum(axis=1)))
        by_row = (np.ones(len(levels)), levels, row_starts)  # CSR's data, indices and indptr
        matrix = sparse.csr_array(by_row, shape=(len(values), len(owners))).T
        members = sparse.csr_array((np.ones(len(owners)), (owners, np.arange(len(owners)))))
        return cls(matrix, is_present.T, owners, members)


def cramers_v(first: OneHot, second: OneHot) -> Association:
    """Cramer's V of each column of `first` with each of `second`.

    V^2 = (sum of n_ab^2 / (n_a n_b) - 1) / (the smaller number of levels - 1), over the cells
    (a, b) of the pair's contingency table. One matrix product gives the tables of all pairs.
    """
    from scipy import sparse

    counts = sparse.coo_array(dense_if_quicker(first.matrix) @ dense_if_quicker(second.matrix).T)
    first_totals = as_dense(counts @ second.members.T)  # (first's levels, second's columns)
    second_totals = as_dense(first.members @ counts)  # (first's columns, second's levels)
    # For each cell that is not empty: its column of `first` and of `second`, and its term.
    down = first.owners[counts.row]
    across = second.owners[counts.col]
    terms = counts.data**2 / (first_totals[counts.row, across] * second_totals[down, counts.col])

    n_shared = first.members @ first_totals
    pair = np.ravel_multi_index((down, across), n_shared.shape)
    phi_squared = np.bincount(pair, terms, n_shared.size).reshape(n_shared.shape) - 1
    first_levels = first.members @ (first_totals > 0)
    second_levels = (second_totals > 0) @ second.members.T
    freedom = np.minimum(first_levels, second_levels) - 1
    squared = phi_squared.clip(0) / np.where(freedom > 0, freedom, np.inf)
    return Association(np.sqrt(squared), n_shared, np.maximum(first_levels, second_levels))


def correlation_ratio(labels: OneHot, numbers: np.ndarray) -> Association:
    """The correlation ratio of each column of labels with each column of numbers.

    Its square is the share of a number's variance that lies between the means of the levels.
    `numbers` is (n_rows, n_columns), as `rescaled` gives them, with NaN for a gap.
    """
    is_present = ~np.isnan(numbers)
    if is_present.all():  # `counts` has the rows of each level in which each number is present
        counts = labels.matrix.sum(axis=1)[:, None]
    else:
        numbers = np.where(is_present, numbers, 0.0)
        counts = labels.matrix @ is_present.astype(float)
    sums = labels.matrix @ numbers  # (n_levels, n_columns)
    squares = labels.is_present @ numbers**2

    # The sums of squares of a one-way analysis of variance, each (labels, numbers).
    n_shared = labels.members @ counts
    of_the_mean = (labels.members @ sums) ** 2 / np.maximum(n_shared, 1)
    between = labels.members @ (sums**2 / np.maximum(counts, 1)) - of_the_mean
    total = squares - of_the_mean
    varies = total > 1e-9 * squares
    squared = between.clip(0) / np.where(varies, total, np.inf)
    return Association(np.sqrt(squared), n_shared, labels.members @ (counts > 0))


def rescaled(values: np.ndarray) -> np.ndarray:
    """Columns moved and scaled into [-1, 1], so that their squares neither overflow nor cancel.

    An infinity counts as the column's most extreme finite value.
    """
    is_finite = np.isfinite(values)
    low = values.min(axis=0, where=is_finite, initial=np.finfo(float).max)
    high = values.max(axis=0, where=is_finite, initial=np.finfo(float).min)
    half_range = high / 2 - low / 2
    scaled = (values - (low / 2 + high / 2)) / np.where(half_range > 0, half_range, 1.0)
    return np.ascontiguousarray(scaled.clip(-1, 1))
