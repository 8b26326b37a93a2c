"""Canonical correlation analysis (CCA) of two views of a table, and the CCA reduct's use of it.

A view is a list of columns. CCA finds pairs of variates, each a weighted sum of one view's
columns, such that the two of a pair are as correlated as they can be. SU is a column's symmetric
uncertainty with the target. A table is wide if it has fewer rows than the views have columns.
"""

from dataclasses import dataclass

import numpy as np

from featsieve.filters import correlation
from featsieve.filters.standardised import StandardisedValues
from featsieve.information.statistics import Statistics
from featsieve.picks import TOLERANCE, best, ranking

N_DIVERSE = 256  # how many columns `diverse_order` orders by what is new in them
N_DIVERSE_CANDIDATES = 8 * N_DIVERSE  # it takes them from this many of the highest SU
JITTER = 1e-9  # keeps the covariance of collinear columns positive definite


@dataclass
class ViewVariates:
    """One view's side of the canonical pairs."""

    positions: slice  # of the view among the columns of both views
    weights: np.ndarray  # (n_columns, n_pairs): turns standardised columns into the variates
    loadings: np.ndarray  # (n_columns, n_pairs): each column's covariance with each variate


@dataclass
class CanonicalPairs:
    """The result of CCA."""

    values: StandardisedValues  # the first view's columns, then the second's
    views: tuple[ViewVariates, ViewVariates]
    correlations: np.ndarray  # of the pairs, falling
    # The columns' correlation matrix or, if `is_wide`, the R for which that is `R.T @ R`.
    matrix: np.ndarray
    is_wide: bool

    def column_correlation(self, a: int, b: int) -> float:
        """The correlation of the columns at two positions in `values.columns`."""
        return float(self.matrix[:, a] @ self.matrix[:, b] if self.is_wide else self.matrix[a, b])


def halves(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two equal views; an odd column joins the second."""
    return columns[: len(columns) // 2], columns[len(columns) // 2 :]


def canonical_pairs(
    stats: Statistics, first: np.ndarray, second: np.ndarray, ridge: float | None
) -> CanonicalPairs:
    """CCA of the columns `first` and `second`, with `ridge` added to their variances.

    The canonical correlations are the singular values of the cross-covariance of the two views,
    once each is whitened. On a wide table each view is first reduced to its principal components.
    A `ridge` of None is columns / effective rows if that exceeds a half, and otherwise 0.
    """
    values = StandardisedValues.learn(stats, np.concatenate([first, second]))
    if ridge is None:  # as the columns near the rows in number, every correlation nears 1
        columns_per_row = len(values.columns) / stats.evidence.effective_rows
        ridge = columns_per_row if columns_per_row > 0.5 else 0.0
    left = slice(0, len(first))
    right = slice(len(first), len(values.columns))

    is_wide = correlation.is_wide(stats, values.columns)
    left_basis = None
    right_basis = None
    if is_wide:
        matrix = correlation.scaled_rows(stats, values)
        left_basis, left_covariance = _principal_components(matrix[:, left])
        right_basis, right_covariance = _principal_components(matrix[:, right])
        cross = (matrix[:, left] @ left_basis).T @ (matrix[:, right] @ right_basis)
    else:
        matrix = correlation.correlation_matrix(stats, values)
        left_covariance = matrix[left, left]
        right_covariance = matrix[right, right]
        cross = matrix[left, right]

    left_whitener = _whitener(left_covariance, ridge)
    right_whitener = _whitener(right_covariance, ridge)
    whitened_cross = left_whitener @ cross @ right_whitener.T
    u, correlations, vt = np.linalg.svd(whitened_cross, full_matrices=False)
    views = (
        _variates(left, left_basis, left_covariance, left_whitener.T @ u),
        _variates(right, right_basis, right_covariance, right_whitener.T @ vt.T),
    )
    _fix_signs(views)
    return CanonicalPairs(values, views, correlations.clip(0, 1), matrix, is_wide)


def _principal_components(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An orthonormal (n_columns, rank) basis of the rows, and their covariance in that basis."""
    variances, loadings = correlation.eigendecomposition_of_rows(rows)
    rank = max(np.count_nonzero(variances > JITTER * variances[0]), 1)
    basis = loadings[:, :rank]
    basis /= np.sqrt(np.maximum(variances[:rank], JITTER))
    return basis, np.diag(variances[:rank])


def _whitener(covariance: np.ndarray, ridge: float) -> np.ndarray:
    """The W for which `W @ (covariance + ridge * I) @ W.T` is the identity."""
    ridged = covariance + (ridge + JITTER) * np.eye(len(covariance))
    # Not SciPy's triangular solver: it has its own BLAS, whose threads compete with NumPy's.
    return np.linalg.inv(np.linalg.cholesky(ridged))


def _variates(
    positions: slice, basis: np.ndarray | None, covariance: np.ndarray, weights: np.ndarray
) -> ViewVariates:
    """One view's weights and loadings, by column.

    `covariance` (k, k) and `weights` (k, n_pairs) are in terms of the (n_columns, k) `basis`, or
    of the columns themselves if that is None.
    """
    loadings = covariance @ weights
    if basis is None:
        return ViewVariates(positions, weights, loadings)
    return ViewVariates(positions, basis @ weights, basis @ loadings)


def _fix_signs(views: tuple[ViewVariates, ViewVariates]) -> None:
    """The sign of a pair is arbitrary, so make its largest weight in the first view positive."""
    weights = views[0].weights
    sizes = np.abs(weights)
    largest = np.argmax(sizes >= sizes.max(axis=0) * (1 - 1e-6), axis=0)  # the first of equals
    signs = np.where(weights[largest, np.arange(len(largest))] < 0, -1, 1)
    for view in views:
        view.weights *= signs
        view.loadings *= signs


def n_pairs_to_merge(pairs: CanonicalPairs, granularity: int | None) -> int:
    """How many of the most correlated pairs count as duplicates, of which one side is enough.

    It is `granularity`, or by default half of the pairs.
    """
    n_pairs = len(pairs.correlations)
    return (n_pairs + 1) // 2 if granularity is None else min(granularity, n_pairs)


def redundant_columns(
    stats: Statistics, pairs: CanonicalPairs, n_pairs: int, min_correlation: float, keep: list[int]
) -> dict[int, int]:
    """The columns that the first `n_pairs` drop, each with the column that stands for it.

    A pair is matched, in each view, to the unmatched column with the largest absolute loading. If
    those two are correlated by `min_correlation`, the one with less SU with the target is dropped.
    """
    loadings = [np.abs(view.loadings[:, :n_pairs]) for view in pairs.views]
    dropped = {}
    for pair in range(n_pairs):
        positions = []  # of the two matched columns in `pairs.values.columns`
        for view, view_loadings in zip(pairs.views, loadings, strict=True):
            matched = best(view_loadings[:, pair])
            view_loadings[matched] = -1  # so that no later pair takes it
            positions.append(view.positions.start + matched)
        if abs(pairs.column_correlation(*positions)) < min_correlation - TOLERANCE:
            continue
        both = np.sort(pairs.values.columns[positions])
        stays = best(stats.su[both] + 2 * np.isin(both, keep))  # SU is at most 1, so `keep` wins
        goes = int(both[1 - stays])
        if goes not in keep:
            dropped[goes] = int(both[stays])
    return dropped


def diverse_order(
    stats: Statistics, pairs: CanonicalPairs, columns: np.ndarray, keep: list[int]
) -> np.ndarray:
    """Order `columns` greedily by SU x (1 - r²), with r the highest correlation with any before.

    The reduct breaks its ties in this order. On a wide table everything ties, and by SU alone it
    would take one near copy after another. The columns of `keep` go first. After N_DIVERSE columns
    the rest follow by SU.
    """
    by_su = ranking(stats.su, columns)
    candidates = np.union1d(by_su[:N_DIVERSE_CANDIDATES], keep).astype(int)
    candidates, _, positions = np.intersect1d(candidates, pairs.values.columns, return_indices=True)
    if pairs.is_wide:
        matrix = pairs.matrix[:, positions]
    else:
        matrix = pairs.matrix[np.ix_(positions, positions)]

    su = stats.su[candidates]
    forced = np.flatnonzero(np.isin(candidates, keep)).tolist()
    novelty = np.ones(len(candidates))  # 1 - r²
    is_waiting = np.ones(len(candidates), bool)
    order = []
    for _ in range(min(N_DIVERSE, len(candidates))):
        chosen = forced.pop() if forced else best(np.where(is_waiting, su * novelty, -1))
        correlations = matrix[:, chosen] @ matrix if pairs.is_wide else matrix[chosen]
        novelty = np.minimum(novelty, 1 - correlations**2)
        is_waiting[chosen] = False
        order.append(chosen)
    first = candidates[order]
    return np.append(first[np.isin(first, columns)], by_su[~np.isin(by_su, first)])
