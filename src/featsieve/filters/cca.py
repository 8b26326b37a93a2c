"""Canonical correlation analysis of two views, and the columns that it finds repeated."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from featsieve.filters import correlation
from featsieve.filters.features import ValueFeatures
from featsieve.information.statistics import Statistics
from featsieve.picks import TOLERANCE, best, ranking

VARIED = 256  # how many columns are ordered by what is new in them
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

    def correlation(self, a: int, b: Any) -> Any:
        """Of the columns at these places among the features."""
        return self.matrix[:, a] @ self.matrix[:, b] if self.wide else self.matrix[a, b]


def halves(columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two equal views; an odd column joins the second."""
    return columns[: len(columns) // 2], columns[len(columns) // 2 :]


def canonical(
    stats: Statistics, first: np.ndarray, second: np.ndarray, ridge: float | None
) -> Canonical:
    features = ValueFeatures.learn(stats, np.concatenate([first, second]))
    if ridge is None:  # as columns near the rows in number, every correlation nears 1
        crowding = len(features.columns) / stats.evidence.rows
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

    a_white, b_white = (_whitener(view.covariance, ridge) for view in (a, b))
    u, correlations, vt = np.linalg.svd(a_white @ cross @ b_white.T, full_matrices=False)
    a.directions, b.directions = a_white.T @ u, b_white.T @ vt.T
    weights = a.weights()  # a pair's sign is arbitrary, so make its largest weight positive
    largest = np.argmax(np.abs(weights) >= np.abs(weights).max(axis=0) * (1 - 1e-6), axis=0)
    signs = np.where(weights[largest, np.arange(len(largest))] < 0, -1, 1)
    a.directions, b.directions = a.directions * signs, b.directions * signs
    return Canonical(features, (a, b), correlations.clip(0, 1), matrix, wide)


def _whitener(covariance: np.ndarray, ridge: float) -> np.ndarray:
    # SciPy's triangular solver has its own BLAS, whose threads fight with NumPy's.
    ridged = covariance + (ridge + JITTER) * np.eye(len(covariance))
    return np.linalg.inv(np.linalg.cholesky(ridged))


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


def varied_order(
    stats: Statistics, found: Canonical, columns: np.ndarray, keep: list[int]
) -> np.ndarray:
    """Order columns by SU times the share of variance that the likest earlier one leaves.

    The reduct breaks its ties in this order. On wide tables all is a tie, and by SU alone it
    would take one near-copy after another.
    """
    ordered = ranking(stats.su, columns)
    head = np.union1d(ordered[: 8 * VARIED], keep).astype(int)
    head = head[np.isin(head, found.features.columns)]
    by_position = np.argsort(found.features.columns)
    places = by_position[np.searchsorted(found.features.columns, head, sorter=by_position)]
    matrix = found.matrix[:, places] if found.wide else found.matrix[np.ix_(places, places)]
    among = replace(found, matrix=matrix)
    forced = [place for place, column in enumerate(head) if column in keep]
    novelty, waiting, chosen = np.ones(len(head)), np.ones(len(head), bool), []
    for _ in range(min(VARIED, len(head))):
        place = forced.pop() if forced else best(np.where(waiting, stats.su[head] * novelty, -1))
        novelty = np.minimum(novelty, 1 - among.correlation(place, slice(None)) ** 2)
        waiting[place] = False
        chosen.append(head[place])
    first = np.array(chosen, int)
    return np.append(first[np.isin(first, columns)], ordered[~np.isin(ordered, first)])
