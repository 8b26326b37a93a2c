"""Nearest neighbours that take weights, and let equally near rows vote.

A few nominal columns leave many rows at the same distance. scikit-learn takes the first of them,
so in a file sorted by class a small selection would always predict the first class.
"""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.neighbors import NearestNeighbors

MAX_VOTERS = 30
TOLERANCE = 1e-9


class _Neighbours(BaseEstimator):
    def __init__(self, k: int) -> None:
        self.k = k

    def fit(self, X: Any, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        order = np.random.default_rng(0).permutation(len(y))  # a fair sample of a larger tie
        self._search = NearestNeighbors(n_neighbors=min(MAX_VOTERS, len(y)), algorithm="brute")
        self._search.fit(X[order])
        self._answers = y[order]
        self._weights = np.ones(len(y)) if sample_weight is None else sample_weight[order]
        return self

    def _poll(self, X: Any) -> tuple[np.ndarray, np.ndarray]:
        """Return, for each row, what its voters say and how much each counts."""
        distances, voters = self._search.kneighbors(X)
        squares = distances**2
        reach = squares[:, [min(self.k, voters.shape[1]) - 1]] * (1 + TOLERANCE) + TOLERANCE
        return self._answers[voters], self._weights[voters] * (squares <= reach)


class NeighbourClassifier(ClassifierMixin, _Neighbours):
    def fit(self, X: Any, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        self.classes_, numbers = np.unique(y, return_inverse=True)
        return super().fit(X, numbers, sample_weight)

    def predict_proba(self, X: Any) -> np.ndarray:
        answers, votes = self._poll(X)
        tally = np.zeros((len(votes), len(self.classes_)))
        np.add.at(tally, (np.arange(len(votes))[:, None], answers), votes)
        return tally / tally.sum(axis=1, keepdims=True)

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class NeighbourRegressor(RegressorMixin, _Neighbours):
    def predict(self, X: Any) -> np.ndarray:
        answers, votes = self._poll(X)
        return np.average(answers, axis=1, weights=votes)
