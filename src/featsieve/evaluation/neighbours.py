"""Nearest neighbours that let equally near rows vote.

A few nominal columns leave many rows at the same distance. scikit-learn takes the first of them,
so in a file sorted by class a small selection would always predict the first class.
"""

from functools import partial
from typing import Any

import numpy as np
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

MAX_VOTERS = 30
TOLERANCE = 1e-9


class _Shuffled:
    """Makes the voters a fair sample of a larger tie."""

    def fit(self, X: Any, y: np.ndarray) -> Any:
        order = np.random.default_rng(0).permutation(len(y))
        return super().fit(X[order], y[order])  # type: ignore[misc]


class _Classifier(_Shuffled, KNeighborsClassifier):
    pass


class _Regressor(_Shuffled, KNeighborsRegressor):
    pass


def neighbours(kind: str, k: int, rows: int) -> Any:
    """Return k nearest neighbours for a target of this kind; without ties, scikit-learn's own."""
    model = _Classifier if kind == "classes" else _Regressor
    return model(min(MAX_VOTERS, rows), weights=partial(_votes, min(k, rows)), algorithm="brute")


def _votes(k: int, distances: np.ndarray) -> np.ndarray:
    squares = distances**2
    return (squares <= squares[:, [k - 1]] * (1 + TOLERANCE) + TOLERANCE).astype(float)
