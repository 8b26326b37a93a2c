"""The built-in models for each kind of target, and users' own in the same form. None is tuned."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import config_context, ensemble, get_config
from sklearn.base import BaseEstimator, clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from featsieve.comparison.models.neighbours import NeighbourClassifier, NeighbourRegressor
from featsieve.comparison.models.survival import Cox, RelativeRate
from featsieve.comparison.models.target import TargetValues
from featsieve.errors import OptionError, suggestion
from featsieve.table.targets import Censored, Classes, Number

NEIGHBOURS = 5
SURVIVAL_ROWS = 20  # in a leaf or a vote: fewer often hold no event, and so all tie
MAX_GRAM_ROWS = 6_000  # within these two limits, an SVM gets its whole kernel matrix from BLAS
MIN_GRAM_COLUMNS = 10
VERY_WIDE = 20_000  # columns
VERY_WIDE_DEPTH = 64  # the most levels of a single tree on such a table
# The boosted trees.
TREES = 50
LEAVES = 8
LEARNING_RATE = 0.15
ROWS_PER_BIN = 12  # on a short, wide table finer bins only cost time
MIN_BINS = 15
MAX_BINS = 63

ModelInput = Literal["raw", "scaled", "binned"]


@dataclass(frozen=True)
class ModelSpec:
    """How to make and fit one model.

    Attributes
    ----------
    make : takes the training matrix, and returns an unfitted estimator that suits its shape.
    input : "raw" for the columns as they are; "scaled" for standardised numbers and indicators of
        levels; "binned" for indicators alone, of levels and of quintiles.
    weight_parameter : the parameter of `fit` that takes weights, or None if there is none.
    is_builtin : if so, weights are scaled to a mean of 1, or their unit would change its penalty.
    """

    make: Callable[[Any], Any]
    input: ModelInput = "scaled"
    weight_parameter: str | None = "sample_weight"
    is_builtin: bool = True

    def fit(self, X: Any, y: Any, weights: np.ndarray | None) -> Any:
        """Return a new estimator, fitted."""
        estimator = self.make(X)
        arguments = {}
        if weights is not None and self.weight_parameter is not None:
            unit = weights.mean() if self.is_builtin else 1
            arguments[self.weight_parameter] = weights / unit
        # A built-in model requests no metadata, so the user's setting must not apply to it.
        with config_context(enable_metadata_routing=False if self.is_builtin else None):
            estimator.fit(X, y, **arguments)
        return estimator


class OnePerTarget(BaseEstimator):
    """Fits each of the `estimators`, in place, to its column of a frame of targets.

    `weight_parameter` is the name by which they take weights.
    """

    def __init__(self, estimators: list[Any], weight_parameter: str | None) -> None:
        self.estimators = estimators
        self.weight_parameter = weight_parameter

    def fit(self, X: Any, y: pd.DataFrame, sample_weight: Any = None) -> Self:
        weights = {} if sample_weight is None else {str(self.weight_parameter): sample_weight}
        for estimator, (_, target) in zip(self.estimators, y.items(), strict=True):
            estimator.fit(X, target.to_numpy(), **weights)
        self.estimators_ = self.estimators
        return self

    def predict(self, X: Any) -> np.ndarray:
        predictions = [estimator.predict(X) for estimator in self.estimators_]
        return pd.DataFrame(dict(enumerate(predictions))).to_numpy()  # numbers stay numbers

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        targets = pd.DataFrame(y).items()
        scores = [
            estimator.score(X, target.to_numpy(), sample_weight=sample_weight)
            for estimator, (_, target) in zip(self.estimators_, targets, strict=True)
        ]
        return float(np.mean(scores))


def resolve_model(given: Any, values: TargetValues, raw: bool) -> ModelSpec:
    """Return the built-in model of this name, or the user's estimator.

    `raw` says whether the user's estimator gets the columns as they are, or encoded. `values` is
    the target, and has `parts` if there are several. Each then gets a model of its own, unless the
    estimator takes several and they are all of one kind.
    """
    if values.parts:
        each = [resolve_model(given, part, raw) for part in values.parts]
        if _takes_several_targets(given) and not values.is_mixed:
            return each[0]
        return _one_per_target(each)
    builtin = MODELS[values.kind]
    if isinstance(given, str) and given in builtin:
        return builtin[given]
    if isinstance(given, str | type) or not hasattr(given, "fit"):
        raise OptionError(
            f"There is no model named {given!r} for {values.target.description}."
            f"{suggestion(given, builtin)} "
            f"Give a scikit-learn estimator or one of {', '.join(builtin)}."
        )
    return users_model(given, "raw" if raw else "scaled")


def users_model(estimator: Any, input: ModelInput = "raw") -> ModelSpec:
    parameter = weight_parameter(estimator)
    return ModelSpec(lambda _: clone(estimator), input, parameter, is_builtin=False)


def dummy_model(values: TargetValues) -> ModelSpec:
    """Return the model that ignores the columns, and so shows what guessing scores."""
    if values.parts:
        return _one_per_target([dummy_model(part) for part in values.parts])
    return _DUMMIES[values.kind]


def default_models(values: TargetValues) -> tuple[str, ...]:
    if values.kind == Number.kind:
        return "knn", "cart", "linear", "svm", "boost"
    if values.kind != Classes.kind:  # a censored time, or several targets
        return "linear", "boost"
    if values.has_rare_class:  # neighbours, a full tree and an SVM's margin rank rows poorly
        return "nb", "linear", "boost"
    return "1nn", "knn", "cart", "nb", "svm", "boost"


def weight_parameter(estimator: Any) -> str | None:
    """Return the name by which the estimator's `fit` takes weights; a Pipeline's last step's.

    Under metadata routing, a Pipeline takes no step's name: its steps request the weights.
    """
    is_routed = get_config()["enable_metadata_routing"]
    if is_routed and get_routing_for_object(estimator).consumes("fit", ["sample_weight"]):
        return "sample_weight"
    if isinstance(estimator, Pipeline):
        name, last_step = estimator.steps[-1]
        inner = weight_parameter(last_step)
        return inner if inner is None or is_routed else f"{name}__{inner}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


def _one_per_target(models: list[ModelSpec]) -> ModelSpec:
    inner = models[0].weight_parameter

    def make(X: Any) -> OnePerTarget:
        return OnePerTarget([model.make(X) for model in models], inner)

    return replace(models[0], make=make, weight_parameter="sample_weight" if inner else None)


def _takes_several_targets(estimator: Any) -> bool:
    if isinstance(estimator, Pipeline):
        return _takes_several_targets(estimator[-1])
    return hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).target_tags.multi_output


def _rbf(X: Any) -> Any:
    """Return the RBF kernel in its faster form: past a few columns, BLAS beats libsvm."""
    n_rows, n_columns = X.shape
    return _rbf_matrix if n_columns >= MIN_GRAM_COLUMNS and n_rows <= MAX_GRAM_ROWS else "rbf"


def _rbf_matrix(X: Any, train: Any) -> np.ndarray:
    """Return exp(-gamma |x - t|^2), (len(X), len(train)), with scikit-learn's `gamma="scale"`."""
    variance = train.power(2).mean() - train.mean() ** 2 if sparse.issparse(train) else train.var()
    gamma = 1 / (train.shape[1] * variance) if variance else 1.0
    if sparse.issparse(train):
        return rbf_kernel(X, train, gamma=gamma)
    # Two more columns put the squared norms into the product, which saves four passes over it.
    left = np.column_stack([2 * X, -(X * X).sum(axis=1), -np.ones(len(X))])
    right = np.column_stack([train, np.ones(len(train)), (train * train).sum(axis=1)])
    exponents = (gamma * left) @ right.T
    return np.exp(exponents, out=exponents)


def _tree_options(X: Any) -> dict[str, Any]:
    """On very wide, sparse data a full tree splits off one row a level, and takes minutes."""
    return {"max_depth": VERY_WIDE_DEPTH if X.shape[1] > VERY_WIDE else None, "random_state": 0}


def _boosted_trees(X: Any, loss: str) -> Any:
    """Return histogram boosting, or for a sparse matrix, which that refuses, plain boosting."""
    classifies = loss == "log_loss"
    options = {
        "learning_rate": LEARNING_RATE,
        "max_leaf_nodes": LEAVES,
        "min_samples_leaf": int(np.clip(X.shape[0] // 20, 2, 20)),
        "random_state": 0,
    }
    if sparse.issparse(X):
        kind = (
            ensemble.GradientBoostingClassifier
            if classifies
            else ensemble.GradientBoostingRegressor
        )
        return kind(n_estimators=TREES, max_depth=None, **options)
    kind = (
        ensemble.HistGradientBoostingClassifier
        if classifies
        else ensemble.HistGradientBoostingRegressor
    )
    bins = int(np.clip(X.shape[0] // ROWS_PER_BIN, MIN_BINS, MAX_BINS))
    return kind(loss=loss, max_iter=TREES, max_bins=bins, early_stopping=False, **options)


def _support_vector_regressor(X: Any) -> Any:
    """The target is standardised, because SVR's default margin and penalty are in its unit."""
    return TransformedTargetRegressor(
        SVR(kernel=_rbf(X)), transformer=StandardScaler(), check_inverse=False
    )


def _survival_tree(X: Any) -> Any:
    options = _tree_options(X) | {"min_samples_leaf": SURVIVAL_ROWS}
    return RelativeRate(DecisionTreeRegressor(criterion="poisson", **options))


MODELS = {  # by the kind of target, and then by name
    Classes.kind: {
        "1nn": ModelSpec(lambda _: NeighbourClassifier(1)),
        "knn": ModelSpec(lambda _: NeighbourClassifier(NEIGHBOURS)),
        "cart": ModelSpec(lambda X: DecisionTreeClassifier(**_tree_options(X))),
        # Over indicators this is categorical naive Bayes, without CategoricalNB's loop on columns.
        "nb": ModelSpec(lambda _: MultinomialNB(alpha=0.5), input="binned"),
        "svm": ModelSpec(lambda X: SVC(kernel=_rbf(X))),
        "linear": ModelSpec(lambda _: LogisticRegression(max_iter=1_000)),
        "boost": ModelSpec(lambda X: _boosted_trees(X, "log_loss")),
    },
    Number.kind: {
        "1nn": ModelSpec(lambda _: NeighbourRegressor(1)),
        "knn": ModelSpec(lambda _: NeighbourRegressor(NEIGHBOURS)),
        "cart": ModelSpec(lambda X: DecisionTreeRegressor(min_samples_leaf=5, **_tree_options(X))),
        "svm": ModelSpec(_support_vector_regressor),
        "linear": ModelSpec(lambda _: RidgeCV(np.logspace(-2, 4, 7))),
        "boost": ModelSpec(lambda X: _boosted_trees(X, "squared_error")),
    },
    Censored.kind: {
        "knn": ModelSpec(lambda _: RelativeRate(NeighbourRegressor(SURVIVAL_ROWS))),
        "cart": ModelSpec(_survival_tree),
        "linear": ModelSpec(lambda _: Cox()),
        "boost": ModelSpec(lambda X: RelativeRate(_boosted_trees(X, "poisson"))),
    },
}
_DUMMIES = {
    Classes.kind: ModelSpec(lambda _: DummyClassifier()),
    Number.kind: ModelSpec(lambda _: DummyRegressor()),
    Censored.kind: ModelSpec(lambda _: RelativeRate(DummyRegressor())),
}
