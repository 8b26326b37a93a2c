"""The classifiers and regressors that judge a selection."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import sparse
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

NEIGHBOURS = 5
MAX_GRAM_ROWS = 6_000
MIN_GRAM_COLUMNS = 50


@dataclass(frozen=True)
class Model:
    """How to make an unfitted estimator for training data of a given shape, and what it reads."""

    make: Callable[[int, int], Any]
    reads: Literal["scaled", "binned", "raw"] = "scaled"


def _kernel(rows: int, columns: int) -> Any:
    """Return the RBF kernel in its faster form: on wide data one matrix product beats libsvm."""
    return _gram if columns >= MIN_GRAM_COLUMNS and rows <= MAX_GRAM_ROWS else "rbf"


def _gram(X: Any, train: Any) -> np.ndarray:
    variance = train.power(2).mean() - train.mean() ** 2 if sparse.issparse(train) else train.var()
    return rbf_kernel(X, train, gamma=1 / (train.shape[1] * variance) if variance else 1.0)


MODELS: dict[str, dict[str, Model]] = {
    "classes": {
        "1nn": Model(lambda *_: KNeighborsClassifier(1)),
        "knn": Model(lambda rows, _: KNeighborsClassifier(min(NEIGHBOURS, rows))),
        "cart": Model(lambda *_: DecisionTreeClassifier(random_state=0)),
        # Over indicators this is categorical naive Bayes, without CategoricalNB's loop on columns.
        "nb": Model(lambda *_: MultinomialNB(alpha=0.5), reads="binned"),
        "svm": Model(lambda *shape: SVC(kernel=_kernel(*shape))),
        "linear": Model(lambda *_: LogisticRegression(max_iter=1_000)),
    },
    "numeric": {
        "1nn": Model(lambda *_: KNeighborsRegressor(1)),
        "knn": Model(lambda rows, _: KNeighborsRegressor(min(NEIGHBOURS, rows))),
        "cart": Model(lambda *_: DecisionTreeRegressor(min_samples_leaf=5, random_state=0)),
        "svm": Model(
            lambda *shape: TransformedTargetRegressor(
                SVR(kernel=_kernel(*shape)), transformer=StandardScaler(), check_inverse=False
            )
        ),
        "linear": Model(lambda *_: RidgeCV(np.logspace(-2, 4, 7))),
    },
}
DEFAULT_MODELS = {
    "classes": ("1nn", "knn", "cart", "nb", "svm"),
    "numeric": ("1nn", "knn", "cart", "linear", "svm"),
}
DEFAULT_SCORING = {"classes": "accuracy", "numeric": "r2"}
