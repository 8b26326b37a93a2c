"""Scorers in the form `scorer(estimator, X, y, sample_weight=...)`, where higher is better.

`values` is the target. If there are several, `values.parts` has each of them, and they are "mixed"
if some are classes and some are numbers.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from inspect import signature
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.metrics import get_scorer, get_scorer_names, r2_score, roc_auc_score

from featsieve.comparison.models import survival
from featsieve.comparison.models.estimators import OnePerTarget
from featsieve.comparison.models.target import TargetValues
from featsieve.errors import Option, OptionError, suggestion
from featsieve.table.targets import Censored, Classes

_REGRESSION_WORDS = ("r2", "error", "variance", "deviance")  # in the names of scorers


@dataclass(frozen=True)
class Metric:
    """A scorer and its name, which is "score" for a user's own function."""

    name: str
    scorer: Callable[..., float]

    def is_defined(self, values: TargetValues, rows: np.ndarray) -> bool:
        """Whether these held-out rows can be scored: a ranking needs rows that differ."""
        if values.parts:
            return any(self.is_defined(part, rows) for part in values.parts)
        if self.name == "roc_auc" or values.kind == Censored.kind:
            return values.varies(rows)
        return True


def default_scoring(values: TargetValues) -> str:
    if values.kind == Censored.kind:
        return "concordance"
    if all(part.kind == Classes.kind for part in values.parts or [values]):
        return "roc_auc" if values.has_rare_class else "accuracy"
    return "r2"


def scores_numbers(name: str) -> bool:
    """Whether scikit-learn's scorer of this name is one for regression."""
    return any(word in name for word in _REGRESSION_WORDS)


def resolve_metric(scoring: Any, values: TargetValues) -> Metric:
    """Return the metric that the option `scoring` names, or is."""
    if callable(scoring):
        metric = Metric("score", scoring)
    else:
        metric = Metric(str(scoring), _named_scorer(str(scoring), values))
    if values.weights is not None and not _takes_weights(metric.scorer):
        raise OptionError("With weights, a scoring function must take sample_weight.")
    return metric


def accuracy(estimator: Any, X: Any, y: np.ndarray, sample_weight: Any = None) -> float:
    """Return the weighted share of right predictions.

    scikit-learn's scorer spends longer checking the labels than a small model takes to fit.
    """
    if not isinstance(estimator, ClassifierMixin):
        return get_scorer("accuracy")(estimator, X, y, sample_weight=sample_weight)
    return float(np.average(np.ravel(estimator.predict(X)) == y, weights=sample_weight))


def roc_auc(estimator: Any, X: Any, y: np.ndarray, sample_weight: Any = None) -> float:
    """Return the mean ROC AUC of each class against the rest.

    Unlike scikit-learn's, it allows a class that is too rare to be in every fold.
    """
    classes = estimator.classes_
    is_binary = len(classes) == 2
    has_margins = hasattr(estimator, "decision_function")
    if has_margins and (is_binary or not hasattr(estimator, "predict_proba")):
        scores = estimator.decision_function(X)
    else:
        scores = estimator.predict_proba(X)
    scores = np.reshape(scores, (len(y), -1))
    if is_binary:  # both classes have the same area
        classes = classes[1:]
        scores = scores[:, -1:]
    areas = [
        roc_auc_score(y == label, class_scores, sample_weight=sample_weight)
        for label, class_scores in zip(classes, scores.T, strict=True)
        if 0 < np.mean(y == label) < 1
    ]
    return float(np.mean(areas)) if areas else np.nan


def r2_of_probabilities(estimator: Any, X: Any, y: np.ndarray, sample_weight: Any = None) -> float:
    """Return the R² of the predicted probabilities of the classes, which is Brier's skill score."""
    return r2_score(
        y[:, None] == estimator.classes_,
        estimator.predict_proba(X),
        sample_weight=sample_weight,
        multioutput="variance_weighted",
    )


def concordance(estimator: Any, X: Any, y: np.ndarray, sample_weight: Any = None) -> float:
    return survival.concordance(y, estimator.predict(X), sample_weight)


def _named_scorer(name: str, values: TargetValues) -> Callable[..., float]:
    if values.parts:
        return partial(_mean_over_targets, name, _scorer_of_each_target(name, values))
    if values.kind == Censored.kind:
        if name != "concordance":
            raise OptionError(
                f"A censored target is scored by concordance, not by {name!r}. Leave ",
                Option("scoring"), " out.",
            )  # fmt: skip
        return concordance
    if values.kind == Classes.kind and name in _CLASS_SCORERS:
        return _CLASS_SCORERS[name]
    if name not in get_scorer_names():
        raise OptionError(
            f"There is no scorer {name!r}.{suggestion(name, get_scorer_names())} "
            "Give one of scikit-learn's names, such as accuracy, roc_auc or r2."
        )
    if scores_numbers(name) and values.y.dtype.kind == "U":  # classes that are numbers will do
        raise OptionError(
            f"{name!r} scores numbers, but the target holds classes. Leave ",
            Option("scoring"), " out, or give one such as accuracy or roc_auc.",
        )  # fmt: skip
    return get_scorer(name)


def _scorer_of_each_target(name: str, values: TargetValues) -> list[Callable[..., float]]:
    if not values.is_mixed:
        return [_named_scorer(name, part) for part in values.parts]
    if name != "r2":
        raise OptionError(
            f"Labels and numbers together are scored by r2, not by {name!r}. Leave ",
            Option("scoring"), " out, or compare the targets apart.",
        )  # fmt: skip
    return [
        r2_of_probabilities if part.kind == Classes.kind else get_scorer("r2")
        for part in values.parts
    ]


def _mean_over_targets(
    name: str, scorers: list[Any], estimator: Any, X: Any, y: pd.DataFrame, **weights: Any
) -> float:
    """Return the mean score of the targets, or scikit-learn's if one estimator learned them all."""
    if not isinstance(estimator, OnePerTarget):
        return get_scorer(name)(estimator, X, y, **weights)
    scores = [
        scorer(model, X, target.to_numpy(), **weights)
        for scorer, model, (_, target) in zip(
            scorers, estimator.estimators_, y.items(), strict=True
        )
    ]
    return float(np.nanmean(scores))


def _takes_weights(scorer: Callable[..., float]) -> bool:
    return any(
        parameter.name == "sample_weight" or parameter.kind is parameter.VAR_KEYWORD
        for parameter in signature(scorer).parameters.values()
    )


_CLASS_SCORERS: dict[str, Callable[..., float]] = {"accuracy": accuracy, "roc_auc": roc_auc}
