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
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from featsieve.evaluation.neighbours import neighbours

NEIGHBOURS = 5
MAX_GRAM_ROWS = 6_000
MIN_GRAM_COLUMNS = 10
VERY_WIDE, VERY_WIDE_DEPTH = 20_000, 64


@dataclass(frozen=True)
class Model:
    """How to make an unfitted estimator for training data of a given shape, and what it reads."""

    make: Callable[[int, int], Any]
    reads: Literal["scaled", "binned", "raw"] = "scaled"


def _kernel(rows: int, columns: int) -> Any:
    """Return the RBF kernel in its faster form: past a few columns, BLAS beats libsvm."""
    return _gram if columns >= MIN_GRAM_COLUMNS and rows <= MAX_GRAM_ROWS else "rbf"


def _tree(columns: int) -> dict[str, Any]:
    """On very wide, sparse data a full tree peels off one row a level, and takes minutes."""
    return {"max_depth": VERY_WIDE_DEPTH if columns > VERY_WIDE else None, "random_state": 0}


def _gram(X: Any, train: Any) -> np.ndarray:
    """Return the RBF kernel with scikit-learn's `gamma="scale"`."""
    variance = train.power(2).mean() - train.mean() ** 2 if sparse.issparse(train) else train.var()
    gamma = 1 / (train.shape[1] * variance) if variance else 1.0
    if sparse.issparse(train):
        return rbf_kernel(X, train, gamma=gamma)
    # Two more columns put the squared norms into the product, which saves four passes over it.
    left = np.column_stack([2 * X, -(X * X).sum(axis=1), -np.ones(len(X))])
    right = np.column_stack([train, np.ones(len(train)), (train * train).sum(axis=1)])
    exponents = (gamma * left) @ right.T
    return np.exp(exponents, out=exponents)


MODELS: dict[str, dict[str, Model]] = {
    "classes": {
        "1nn": Model(lambda rows, _: neighbours("classes", 1, rows)),
        "knn": Model(lambda rows, _: neighbours("classes", NEIGHBOURS, rows)),
        "cart": Model(lambda _, width: DecisionTreeClassifier(**_tree(width))),
        # Over indicators this is categorical naive Bayes, without CategoricalNB's loop on columns.
        "nb": Model(lambda *_: MultinomialNB(alpha=0.5), reads="binned"),
        "svm": Model(lambda *shape: SVC(kernel=_kernel(*shape))),
        "linear": Model(lambda *_: LogisticRegression(max_iter=1_000)),
    },
    "numeric": {
        "1nn": Model(lambda rows, _: neighbours("numeric", 1, rows)),
        "knn": Model(lambda rows, _: neighbours("numeric", NEIGHBOURS, rows)),
        "cart": Model(lambda _, width: DecisionTreeRegressor(min_samples_leaf=5, **_tree(width))),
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
    "numeric": ("knn", "cart", "linear", "svm"),
}
DEFAULT_SCORING = {"classes": "accuracy", "numeric": "r2"}
