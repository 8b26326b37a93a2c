"""Scores that scikit-learn lacks, in the form of its scorers."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.metrics import r2_score, roc_auc_score

from featsieve.comparison import survival

Scorer = Callable[..., float]


def roc_auc(estimator: Any, X: Any, y: np.ndarray, sample_weight: Any = None) -> float:
    """Return the mean ROC AUC of each class against the rest.

    Unlike scikit-learn's, it allows a class that is too rare to be in every fold.
    """
    two = len(estimator.classes_) == 2
    if hasattr(estimator, "decision_function") and (two or not hasattr(estimator, "predict_proba")):
        evidence = estimator.decision_function(X)
        evidence = np.column_stack([-evidence, evidence]) if two else evidence
    else:
        evidence = estimator.predict_proba(X)
    classes = list(zip(estimator.classes_, evidence.T, strict=True))
    areas = [
        roc_auc_score(y == label, own, sample_weight=sample_weight)
        for label, own in classes[two:]
        if 0 < np.mean(y == label) < 1
    ]
    return float(np.mean(areas)) if areas else np.nan


def r2_of_classes(estimator: Any, X: Any, y: np.ndarray, sample_weight: Any = None) -> float:
    """Return the R² of the predicted probabilities, which is Brier's skill score."""
    truth, said = y[:, None] == estimator.classes_, estimator.predict_proba(X)
    return r2_score(truth, said, sample_weight=sample_weight, multioutput="variance_weighted")


def concordance(estimator: Any, X: Any, y: np.ndarray, sample_weight: Any = None) -> float:
    return survival.concordance(y, estimator.predict(X), sample_weight)
