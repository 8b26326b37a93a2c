"""Nearest neighbours that take weights, and let equally near rows vote.

A few nominal columns leave many rows at the same distance. scikit-learn takes the first of them,
so in a file sorted by class a small selection would always predict the first class.
"""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.neighbors import NearestNeighbors

MAX_VOTERS = 30  # neighbours that are looked up, however many tie
TOLERANCE = 1e-9  # squared distances this close are equal


class _TiedNeighbours(BaseEstimator):
    """The `k` nearest training rows vote, and so does any row as near as the k-th."""

    def __init__(self, k: int) -> None:
        self.k = k

    def fit(self, X: Any, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        # Shuffled, so that a tie among more than MAX_VOTERS rows is sampled fairly.
        order = np.random.default_rng(0).permutation(len(y))
        self.search_ = NearestNeighbors(n_neighbors=min(MAX_VOTERS, len(y)), algorithm="brute")
        self.search_.fit(X[order])
        self.targets_ = y[order]
        self.weights_ = np.ones(len(y)) if sample_weight is None else sample_weight[order]
        return self

    def _votes(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """Return the targets of each row's neighbours, and their weights: (rows, MAX_VOTERS).

        A neighbour that is farther than the k-th has a weight of 0.
        """
        distances, neighbours = self.search_.kneighbors(X)
        squares = distances**2
        kth = min(self.k, neighbours.shape[1]) - 1
        radius = squares[:, [kth]] * (1 + TOLERANCE) + TOLERANCE
        return self.targets_[neighbours], self.weights_[neighbours] * (squares <= radius)


class NeighbourClassifier(ClassifierMixin, _TiedNeighbours):
    def fit(self, X: Any, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        self.classes_, class_numbers = np.unique(y, return_inverse=True)
        return super().fit(X, class_numbers, sample_weight)

    def predict_proba(self, X: Any) -> np.ndarray:
        classes, weights = self._votes(X)
        totals = np.zeros((len(weights), len(self.classes_)))
        np.add.at(totals, (np.arange(len(weights))[:, None], classes), weights)
        return totals / totals.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class NeighbourRegressor(RegressorMixin, _TiedNeighbours):
    def predict(self, X: Any) -> np.ndarray:
        targets, weights = self._votes(X)
        return np.average(targets, axis=1, weights=weights)
