"""The models that judge a selection, for each kind of target. None is tuned."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import sparse
from sklearn import ensemble
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.naive_bayes import MultinomialNB
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from featsieve.comparison.neighbours import NeighbourClassifier, NeighbourRegressor
from featsieve.comparison.survival import Cox, RelativeRate

NEIGHBOURS = 5
SURVIVAL_ROWS = 20  # to a leaf or a vote: fewer often hold no event, and so all tie
MAX_GRAM_ROWS = 6_000
MIN_GRAM_COLUMNS = 10
VERY_WIDE, VERY_WIDE_DEPTH = 20_000, 64
TREES, LEAVES, LEARNING_RATE = 50, 8, 0.15
ROWS_A_BIN, BINS = 12, (15, 63)  # on a short, wide table finer bins only cost time


@dataclass(frozen=True)
class Model:
    """How to make an unfitted estimator that suits a training matrix, and what it reads."""

    make: Callable[[Any], Any]
    reads: Literal["scaled", "binned", "raw"] = "scaled"
    weighted_by: str | None = "sample_weight"
    """The parameter of `fit` that takes weights."""
    ours: bool = True
    """Then weights are scaled to a mean of 1, or their unit would change its penalty."""

    def fitted(self, X: Any, y: Any, weights: np.ndarray | None) -> Any:
        estimator = self.make(X)
        if weights is None or self.weighted_by is None:
            estimator.fit(X, y)
        else:
            estimator.fit(
                X, y, **{self.weighted_by: weights / (weights.mean() if self.ours else 1)}
            )
        return estimator


def _kernel(X: Any) -> Any:
    """Return the RBF kernel in its faster form: past a few columns, BLAS beats libsvm."""
    return _gram if X.shape[1] >= MIN_GRAM_COLUMNS and X.shape[0] <= MAX_GRAM_ROWS else "rbf"


def _tree(X: Any) -> dict[str, Any]:
    """On very wide, sparse data a full tree peels off one row a level, and takes minutes."""
    return {"max_depth": VERY_WIDE_DEPTH if X.shape[1] > VERY_WIDE else None, "random_state": 0}


def _boosted(X: Any, on_bins: type, on_values: type, **loss: str) -> Any:
    """Return boosted trees: on bins, which is quicker, unless the matrix is sparse."""
    shape = {
        "learning_rate": LEARNING_RATE,
        "max_leaf_nodes": LEAVES,
        "min_samples_leaf": int(np.clip(X.shape[0] // 20, 2, 20)),
        "random_state": 0,
    }
    if sparse.issparse(X):
        return on_values(n_estimators=TREES, max_depth=None, **shape)
    bins = int(np.clip(X.shape[0] // ROWS_A_BIN, *BINS))
    return on_bins(max_iter=TREES, max_bins=bins, early_stopping=False, **loss, **shape)


_BOOSTED_CLASSIFIERS = ensemble.HistGradientBoostingClassifier, ensemble.GradientBoostingClassifier
_BOOSTED_REGRESSORS = ensemble.HistGradientBoostingRegressor, ensemble.GradientBoostingRegressor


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


CLASSIFIERS = {
    "1nn": Model(lambda _: NeighbourClassifier(1)),
    "knn": Model(lambda _: NeighbourClassifier(NEIGHBOURS)),
    "cart": Model(lambda X: DecisionTreeClassifier(**_tree(X))),
    # Over indicators this is categorical naive Bayes, without CategoricalNB's loop on columns.
    "nb": Model(lambda _: MultinomialNB(alpha=0.5), reads="binned"),
    "svm": Model(lambda X: SVC(kernel=_kernel(X))),
    "linear": Model(lambda _: LogisticRegression(max_iter=1_000)),
    "boost": Model(lambda X: _boosted(X, *_BOOSTED_CLASSIFIERS)),
}
REGRESSORS = {
    "1nn": Model(lambda _: NeighbourRegressor(1)),
    "knn": Model(lambda _: NeighbourRegressor(NEIGHBOURS)),
    "cart": Model(lambda X: DecisionTreeRegressor(min_samples_leaf=5, **_tree(X))),
    "svm": Model(
        lambda X: TransformedTargetRegressor(
            SVR(kernel=_kernel(X)), transformer=StandardScaler(), check_inverse=False
        )
    ),
    "linear": Model(lambda _: RidgeCV(np.logspace(-2, 4, 7))),
    "boost": Model(lambda X: _boosted(X, *_BOOSTED_REGRESSORS)),
}
SURVIVAL_MODELS = {
    "knn": Model(lambda _: RelativeRate(NeighbourRegressor(SURVIVAL_ROWS))),
    "cart": Model(
        lambda X: RelativeRate(
            DecisionTreeRegressor(criterion="poisson", min_samples_leaf=SURVIVAL_ROWS, **_tree(X))
        )
    ),
    "linear": Model(lambda _: Cox()),
    "boost": Model(lambda X: RelativeRate(_boosted(X, *_BOOSTED_REGRESSORS, loss="poisson"))),
}
