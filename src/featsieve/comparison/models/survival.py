"""Models of a censored time, and their score. Each predicts a risk: higher means sooner.

A target is an array of (event, time) records, as in scikit-survival, so its models work too.
"""

from typing import Any, Self

import numpy as np
from scipy.optimize import minimize
from sklearn.base import BaseEstimator, clone

from featsieve.table.targets import Censored, Labels, Target, learn_target, risk_sets
from featsieve.table.targets.risk_sets import RiskSets


class _RiskModel(BaseEstimator):
    def score(self, X: Any, y: Any, sample_weight: np.ndarray | None = None) -> float:
        """Return Harrell's concordance. `y` is in any form that the selectors take."""
        labels = Labels(y, sample_weight)
        records = event_records(learn_target(labels, Censored.kind), labels)
        rows = labels.counted  # a mask of those with a target and a weight above 0
        weights = None if labels.weights is None else labels.weights[rows]
        return concordance(records[rows], self.predict(X)[rows], weights)


class Cox(_RiskModel):
    """Cox's proportional hazards model, with Breslow's rule for ties.

    It maximises the partial log-likelihood less `n_columns * |coef|^2 / 2`. That ridge penalty
    expects all standardised columns together to move the log hazard by about 1.
    """

    def fit(self, X: Any, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        sets = RiskSets(y["time"], y["event"], weights)
        penalty = X.shape[1]

        def loss_and_gradient(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
            log_risk = X @ coefficients
            risk = np.exp((log_risk - log_risk.max()).clip(-300))  # a common factor cancels
            # Each event adds its log risk, less the log of the summed risk of the rows at risk.
            likelihood = (weights * y["event"]) @ np.log(risk)
            likelihood -= sets.events @ np.log(sets.at_risk(risk))
            martingale_residuals = y["event"] - sets.expected(risk)
            slope = X.T @ (weights * martingale_residuals)
            loss = penalty * coefficients @ coefficients / 2 - likelihood
            return loss, penalty * coefficients - slope

        start = np.zeros(X.shape[1])
        self.coef_ = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B").x
        return self

    def predict(self, X: Any) -> np.ndarray:
        return X @ self.coef_


class RelativeRate(_RiskModel):
    """A regressor on each row's events over those expected by its time (LeBlanc and Crowley, 1992).

    The expected events are the Nelson-Aalen cumulative hazard of all rows. Weighted by them, the
    mean of that ratio over any rows is their relative hazard.
    """

    def __init__(self, regressor: Any) -> None:
        self.regressor = regressor

    def fit(self, X: Any, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        weights = np.ones(len(y)) if sample_weight is None else sample_weight
        expected = RiskSets(y["time"], y["event"], weights).expected()
        rows = np.flatnonzero(expected)  # one that left before the first event says nothing
        rates = y["event"][rows] / expected[rows]
        self.regressor_ = clone(self.regressor)
        self.regressor_.fit(X[rows], rates, sample_weight=(weights * expected)[rows])
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self.regressor_.predict(X)


def event_records(target: Target, labels: Labels) -> np.ndarray:
    """Return a censored target as an array of (event, time) records."""
    times, events = target.outcomes(labels).T
    records: Any = np.empty(len(times), [("event", bool), ("time", float)])
    records["event"] = events == 1
    records["time"] = times
    return np.asarray(records)


def concordance(y: np.ndarray, risk: np.ndarray, weights: np.ndarray | None = None) -> float:
    """Return Harrell's C for (event, time) records; NaN if the order of no pair is known."""
    return risk_sets.concordance(y["time"], y["event"], risk, weights)
