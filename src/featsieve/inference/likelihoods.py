"""Linear, logistic and Cox regression, for the coefficient of one column of interest.

That column is the first of the design matrix. The others are confounders, whose coefficients
may be redundant or infinite without harm. Each stratum has its own intercept or baseline
hazard, so a confounder with hundreds of levels needs no indicator columns.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, log_expit, logit

MAX_ITERATIONS = 40
MAX_HALVINGS = 30
TOLERANCE = 1e-7
RIDGE = 1e-11  # of the largest information; lets redundant confounders be solved for
MAX_PARTNERS = 30  # in a larger stratum, a row is paired with this many on each side


@dataclass(frozen=True)
class Derivatives:
    """A log-likelihood and its derivatives at one value of the coefficients."""

    log_likelihood: float
    scores: np.ndarray  # rows x terms: each row's share of the gradient
    information: np.ndarray  # terms x terms: minus the second derivative
    centred: np.ndarray  # rows x terms: the design, less what the intercepts absorb
    curvature: np.ndarray  # rows: each row's weight times the variance that the model gives it


@dataclass(frozen=True)
class Fit:
    """The first coefficient at the maximum of a likelihood, and what its error is made from."""

    coefficient: float
    derivatives: Derivatives
    inverse_information: np.ndarray  # terms x terms
    is_penalised: bool


class Likelihood(ABC):
    """A likelihood over a design of rows x terms. `strata` numbers the rows' strata from 0."""

    def __init__(self, design: np.ndarray, weights: np.ndarray, strata: np.ndarray) -> None:
        self.design = design
        self.weights = weights
        self.strata = strata

    @abstractmethod
    def derivatives(self, coefficients: np.ndarray) -> Derivatives:
        """Evaluate the likelihood, with the intercepts at their best values."""

    def fit(self) -> Fit | None:
        """Maximise the likelihood. Return None if that fails even with a penalty.

        If the first column separates the outcomes, the maximum is at infinity. Its coefficient
        then gets the weak log-F(1, 1) prior of Greenland and Mansournia (Statistics in Medicine,
        2015), which is worth half an event and half a non-event.
        """
        return self._newton(prior_weight=0.0) or self._newton(prior_weight=1.0)

    def _newton(self, prior_weight: float) -> Fit | None:
        """Newton's method with step halving. Return None unless the first coefficient settles.

        The log prior of that coefficient b, which is b / 2 - ln(1 + e^b), is added `prior_weight`
        times.
        """

        def objective(at: Derivatives, first: float) -> float:
            return at.log_likelihood + prior_weight * float(first / 2 + log_expit(-first))

        coefficients = np.zeros(self.design.shape[1])
        current = self.derivatives(coefficients)
        ridge = RIDGE * current.information.max() * np.eye(len(coefficients))
        for _ in range(MAX_ITERATIONS):
            prior_share = expit(coefficients[0])
            gradient = current.scores.sum(axis=0)
            gradient[0] += prior_weight * (0.5 - prior_share)
            information = current.information + ridge
            information[0, 0] += prior_weight * prior_share * (1 - prior_share)
            inverse = np.linalg.inv(information)
            # As a coefficient runs off to infinity, its information falls to about the ridge.
            if not 0 < inverse[0, 0] * ridge[0, 0] < 1e-3:
                return None
            step = inverse @ gradient
            if abs(step[0]) < TOLERANCE and step @ gradient < TOLERANCE:
                return Fit(float(coefficients[0] + step[0]), current, inverse, prior_weight > 0)

            before = objective(current, coefficients[0])
            for _ in range(MAX_HALVINGS):
                current = self.derivatives(coefficients + step)
                if objective(current, coefficients[0] + step[0]) >= before - TOLERANCE:
                    break
                step = step / 2
            else:
                return None
            coefficients = coefficients + step
        return None


class LinearLikelihood(Likelihood):
    """Weighted least squares. The likelihood is that of errors with a variance of 1."""

    def __init__(
        self, design: np.ndarray, outcome: np.ndarray, weights: np.ndarray, strata: np.ndarray
    ) -> None:
        super().__init__(centre(design, weights, strata), weights, strata)
        self.outcome = centre(outcome[:, None], weights, strata)[:, 0]
        self.information = (self.design.T * weights) @ self.design

    def derivatives(self, coefficients: np.ndarray) -> Derivatives:
        residuals = self.outcome - self.design @ coefficients
        scores = self.design * (self.weights * residuals)[:, None]
        log_likelihood = -float(self.weights @ residuals**2) / 2
        return Derivatives(log_likelihood, scores, self.information, self.design, self.weights)


class LogisticLikelihood(Likelihood):
    """Logistic regression of `events`, which are 0 or 1. Each stratum must hold both."""

    def __init__(
        self, design: np.ndarray, events: np.ndarray, weights: np.ndarray, strata: np.ndarray
    ) -> None:
        super().__init__(centre(design, weights, strata), weights, strata)
        self.events = events
        self._event_totals = stratum_sums(weights * events, strata)
        self._intercepts = logit(self._event_totals / stratum_sums(weights, strata))

    def derivatives(self, coefficients: np.ndarray) -> Derivatives:
        log_odds, fitted = self._with_intercepts(self.design @ coefficients)
        curvature = self.weights * fitted * (1 - fitted)
        centred = centre(self.design, curvature, self.strata)
        scores = centred * (self.weights * (self.events - fitted))[:, None]
        log_likelihood = float(self.weights @ log_expit((2 * self.events - 1) * log_odds))
        information = (centred.T * curvature) @ centred
        return Derivatives(log_likelihood, scores, information, centred, curvature)

    def _with_intercepts(self, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's log odds and probability, once each stratum expects the events that it has.

        `offsets` (rows,) are the log odds without intercepts. Newton's method finds those, starting
        from where the last call left them.
        """
        for _ in range(MAX_ITERATIONS):
            log_odds = offsets + self._intercepts[self.strata]
            fitted = expit(log_odds)
            expected = self.weights * fitted
            slopes = stratum_sums(expected * (1 - fitted), self.strata)
            steps = (self._event_totals - stratum_sums(expected, self.strata)) / slopes.clip(1e-12)
            # A full step could overshoot, where most probabilities are near 0 or 1.
            self._intercepts += np.arcsinh(steps).clip(-2, 2)
            if np.abs(steps).max() < TOLERANCE:
                break
        return log_odds, fitted


class PairedLogisticLikelihood(Likelihood):
    """Logistic regression in small strata, where fitted intercepts would inflate the odds ratio.

    Of two rows of one stratum, of which one had the event, the chance that it was the first
    depends only on their difference. The likelihood multiplies these chances, weighted as in the
    Mantel-Haenszel estimate (Liang, Biometrics, 1987). For matched pairs, this is conditional
    logistic regression. Pairs share rows, so errors must be clustered by stratum.
    """

    def __init__(
        self, design: np.ndarray, events: np.ndarray, weights: np.ndarray, strata: np.ndarray
    ) -> None:
        super().__init__(centre(design, weights, strata), weights, strata)
        self.cases, controls = _discordant_pairs(events, strata)  # row numbers, one for each pair
        self.differences = design[self.cases] - design[controls]
        sizes = np.bincount(strata)
        mean_weights = stratum_sums(weights, strata) / sizes
        # Mantel and Haenszel divide by the stratum's weight, here that of the rows within a row's
        # reach. It is halved, so that a matched pair of rows of weight 1 has a weight of 1.
        divisors = mean_weights * sizes.clip(max=2 * MAX_PARTNERS) / 2
        self.pair_weights = weights[self.cases] * weights[controls] / divisors[strata[controls]]

    def derivatives(self, coefficients: np.ndarray) -> Derivatives:
        log_odds = self.differences @ coefficients
        fitted = expit(log_odds)
        scores = np.zeros(self.design.shape)
        pair_scores = self.differences * (self.pair_weights * (1 - fitted))[:, None]
        np.add.at(scores, self.cases, pair_scores)  # a pair's score goes to its row with the event
        curvature = self.pair_weights * fitted * (1 - fitted)
        information = (self.differences.T * curvature) @ self.differences
        log_likelihood = float(self.pair_weights @ log_expit(log_odds))
        return Derivatives(log_likelihood, scores, information, self.design, self.weights)


def _discordant_pairs(events: np.ndarray, strata: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The row with the event and the row without it, for the pairs that share a stratum."""
    # Shuffled, since rows that come sorted by outcome would have few discordant neighbours.
    shuffled = np.random.default_rng(0).permutation(len(strata))
    order = shuffled[np.argsort(strata[shuffled], kind="stable")]
    first_rows = []
    second_rows = []
    for distance in range(1, MAX_PARTNERS + 1):
        first = order[:-distance]
        second = order[distance:]
        is_pair = (strata[first] == strata[second]) & (events[first] != events[second])
        first_rows.append(first[is_pair])
        second_rows.append(second[is_pair])
    first = np.concatenate(first_rows)
    second = np.concatenate(second_rows)
    first_is_case = events[first] == 1
    return np.where(first_is_case, first, second), np.where(first_is_case, second, first)


class CoxLikelihood(Likelihood):
    """Cox's partial likelihood, with Breslow's rule for tied times.

    The rows' scores are the score residuals of Lin and Wei (JASA, 1989).
    """

    def __init__(
        self,
        design: np.ndarray,
        times: np.ndarray,
        events: np.ndarray,
        weights: np.ndarray,
        strata: np.ndarray,
    ) -> None:
        super().__init__(centre(design, weights, strata), weights, strata)
        self.events = events
        # There is a risk set for each time in each stratum, in order of stratum and then of time.
        distinct_times, time_numbers = np.unique(times, return_inverse=True)
        keys = strata * len(distinct_times) + time_numbers
        distinct_keys, self._risk_set = np.unique(keys, return_inverse=True)  # each row's last set
        self._set_strata = distinct_keys // len(distinct_times)  # (sets,)
        self._deaths = np.bincount(self._risk_set, weights * events)  # (sets,) the events' weight

    def derivatives(self, coefficients: np.ndarray) -> Derivatives:
        design = self.design
        risk_set = self._risk_set
        log_risk = (design @ coefficients).clip(-300, 300)
        risk = self.weights * np.exp(log_risk)

        # (sets, 1 + terms) The sums of the risk, and of risk times each term: over the rows that
        # leave at each time, and then over all that remain until it.
        leaving = [np.bincount(risk_set, values) for values in (risk, *(design.T * risk))]
        remaining = _running_sums(np.column_stack(leaving)[::-1], self._set_strata[::-1])[::-1]
        at_risk = remaining[:, 0]
        means = remaining[:, 1:] / at_risk[:, None]  # of the design in each risk set

        # Breslow's baseline hazard, and that times the means, summed up to each row's own time.
        hazard = self._deaths / at_risk
        increments = np.column_stack([hazard, means * hazard[:, None]])
        cumulative = _running_sums(increments, self._set_strata)[risk_set]
        expected = risk * cumulative[:, 0]  # each row's expected events
        observed = self.weights * self.events

        # The sum, over a row's risk sets, of (its terms - their means) x its expected events there.
        exposure = design * expected[:, None] - cumulative[:, 1:] * risk[:, None]
        scores = (design - means[risk_set]) * observed[:, None] - exposure
        information = (design.T * expected) @ design - (means.T * self._deaths) @ means
        log_likelihood = float(observed @ log_risk - self._deaths @ np.log(at_risk))
        centred = exposure / expected.clip(1e-300)[:, None]
        return Derivatives(log_likelihood, scores, information, centred, expected)


def _running_sums(values: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Cumulative sums down the columns of `values`, anew in each of the sorted `strata`."""
    if strata[0] == strata[-1]:
        return values.cumsum(axis=0)
    return np.asarray(pd.DataFrame(values).groupby(strata).cumsum())


def stratum_sums(values: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """The sum of a vector in each stratum. One stratum is the usual case, and far quicker."""
    return np.bincount(strata, values) if strata.any() else values.sum(keepdims=True)


def centre(matrix: np.ndarray, weights: np.ndarray, strata: np.ndarray) -> np.ndarray:
    """Subtract from each column of a rows x columns matrix its weighted mean in each stratum."""
    totals = stratum_sums(weights, strata).clip(1e-300)
    means = np.column_stack([stratum_sums(weights * column, strata) for column in matrix.T])
    return np.asarray(matrix - (means / totals[:, None])[strata])
