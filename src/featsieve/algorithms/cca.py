"""Canonical correlation analysis of two views, and the columns that it finds repeated."""

from dataclasses import dataclass

import numpy as np

from featsieve.algorithms.picks import TOLERANCE, best
from featsieve.statistics import correlation
from featsieve.statistics.features import ValueFeatures
from featsieve.statistics.information import Statistics

JITTER = 1e-9  # keeps a covariance of collinear columns positive definite


@dataclass
class View:
    """One view's columns in a basis: themselves, or the span of the rows if that is smaller."""

    places: slice
    basis: np.ndarray | None
    covariance: np.ndarray
    directions: np.ndarray | None = None  # a column for each canonical pair

    def _in_columns(self, vectors: np.ndarray) -> np.ndarray:
        return vectors if self.basis is None else self.basis @ vectors

    def weights(self) -> np.ndarray:
        """What turns the standardised columns into the variates."""
        assert self.directions is not None
        return self._in_columns(self.directions)

    def loadings(self, count: int) -> np.ndarray:
        """Each column's covariance with each of the first variates."""
        assert self.directions is not None
        return self._in_columns(self.covariance @ self.directions[:, :count])


@dataclass
class Canonical:
    features: ValueFeatures
    views: tuple[View, View]
    correlations: np.ndarray
    matrix: np.ndarray  # the columns' correlations, or a root of them if `wide`
    wide: bool

    def correlation(self, a: int, b: int) -> float:
        return float(self.matrix[:, a] @ self.matrix[:, b] if self.wide else self.matrix[a, b])


def halves(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two equal views; an odd column joins the second."""
    return columns[: len(columns) // 2], columns[len(columns) // 2 :]


def canonical(
    stats: Statistics, first: np.ndarray, second: np.ndarray, ridge: float | None
) -> Canonical:
    from scipy.linalg import solve_triangular

    features = ValueFeatures.learn(stats, np.concatenate([first, second]))
    if ridge is None:  # as columns near the rows in number, every correlation nears 1
        crowding = len(features.columns) / stats.scheme.total
        ridge = crowding if crowding > 0.5 else 0.0
    left, right = slice(0, len(first)), slice(len(first), len(features.columns))
    if wide := correlation.is_wide(stats, features.columns):
        matrix = correlation.root(stats, features)
        (a, a_rows), (b, b_rows) = (_row_space(matrix, side) for side in (left, right))
        cross = a_rows.T @ b_rows
    else:
        matrix = correlation.correlations(stats, features)
        a, b = (View(side, None, matrix[side, side]) for side in (left, right))
        cross = matrix[left, right]

    a_root, b_root = (
        np.linalg.cholesky(view.covariance + (ridge + JITTER) * np.eye(len(view.covariance)))
        for view in (a, b)
    )
    whitened = solve_triangular(a_root, solve_triangular(b_root, cross.T, lower=True).T, lower=True)
    u, correlations, vt = np.linalg.svd(whitened, full_matrices=False)
    a.directions = solve_triangular(a_root, u, lower=True, trans="T")
    b.directions = solve_triangular(b_root, vt.T, lower=True, trans="T")
    weights = a.weights()  # a pair's sign is arbitrary, so make its largest weight positive
    largest = np.argmax(np.abs(weights) >= np.abs(weights).max(axis=0) * (1 - 1e-6), axis=0)
    signs = np.where(weights[largest, np.arange(len(largest))] < 0, -1, 1)
    a.directions, b.directions = a.directions * signs, b.directions * signs
    return Canonical(features, (a, b), correlations.clip(0, 1), matrix, wide)


def _row_space(root: np.ndarray, places: slice) -> tuple[View, np.ndarray]:
    """The view in the basis of its thin SVD, and the rows' coordinates there."""
    values, basis = correlation.root_spectrum(root[:, places])
    rank = max(np.count_nonzero(values > JITTER * values[0]), 1)
    basis = basis[:, :rank]
    basis /= np.sqrt(np.maximum(values[:rank], JITTER))
    return View(places, basis, np.diag(values[:rank])), root[:, places] @ basis


def pairs_to_merge(found: Canonical, granularity: int | None) -> int:
    pairs = len(found.correlations)
    return (pairs + 1) // 2 if granularity is None else min(granularity, pairs)


def repeated_columns(
    stats: Statistics, found: Canonical, count: int, min_correlation: float, keep: list[int]
) -> dict[int, int]:
    """For each of the most correlated pairs, the column to drop and the one that stands for it."""
    columns, dropped = found.features.columns, {}
    loadings = [np.abs(view.loadings(count)) for view in found.views]
    for pair in range(count):
        places = []
        for view, loading in zip(found.views, loadings, strict=True):
            place = best(loading[:, pair])
            loading[place] = -1  # matched
            places.append(view.places.start + place)
        if abs(found.correlation(*places)) < min_correlation - TOLERANCE:
            continue
        both = np.sort(columns[places])
        stays = best(stats.su[both] + 2 * np.isin(both, keep))
        if both[1 - stays] not in keep:
            dropped[int(both[1 - stays])] = int(both[stays])
    return dropped
