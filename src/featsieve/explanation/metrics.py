"""Scores of held-out predictions, with their standard errors.

Every score is a ratio of two sums over the test rows, such as correct rows over all rows. That
gives one way to pool folds, which is to join their rows, and one formula for the error.

`rows` are always the positions of the test rows in a `Sample`, which has their weights and target.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from featsieve.sample import Sample

TIME_BLOCKS = 20  # stretches of time that count as independent of each other
# Closer predictions are tied. The models work in single precision on residuals, so the rounding
# of a prediction depends on the row's own target, and must not decide anything.
TIED_CHANCES = 1e-5
TIED_RISKS = 1e-3


@dataclass(frozen=True)
class Ratio:
    """A score as sum(numerators) / sum(denominators). Each array has an entry for each test row."""

    rows: np.ndarray  # positions in the sample
    numerators: np.ndarray
    denominators: np.ndarray
    rows_per_term: int = 1  # 2 for a score over pairs, where each pair is entered at both its rows

    @classmethod
    def pooled(cls, folds: Sequence[Self]) -> Self:
        return cls(
            np.concatenate([fold.rows for fold in folds]),
            np.concatenate([fold.numerators for fold in folds]),
            np.concatenate([fold.denominators for fold in folds]),
            folds[0].rows_per_term,
        )

    @property
    def value(self) -> float:
        total = self.denominators.sum()
        return float(self.numerators.sum() / total) if total > 0 else np.nan

    def standard_error(self, clusters: np.ndarray) -> float:
        """The error by the delta method, if the rows of each cluster depend on each other.

        `clusters` numbers all rows of the sample. With e the sum of (numerator - value *
        denominator) in a cluster, the variance is G / (G - 1) sum(e^2) / sum(denominators)^2
        over G clusters. For a score over pairs this is DeLong's variance.
        """
        clusters = clusters[self.rows]
        n_clusters = np.count_nonzero(np.bincount(clusters))
        if n_clusters < 2 or np.isnan(self.value):
            return np.nan
        deviations = np.bincount(clusters, self.numerators - self.value * self.denominators)
        variance = deviations @ deviations * n_clusters / (n_clusters - 1)
        return float(self.rows_per_term * np.sqrt(variance) / self.denominators.sum())


def clusterings(sample: Sample) -> list[np.ndarray]:
    """Each way in which rows may depend on each other, as a cluster number for each row."""
    found = [np.arange(len(sample))]
    if sample.groups is not None:
        found.append(sample.groups)
    if sample.times is not None:
        n_earlier = np.searchsorted(np.sort(sample.times), sample.times)
        found.append(n_earlier * TIME_BLOCKS // len(sample))
    return found


def metric_name(sample: Sample) -> str:
    """The measure that users know for this kind of target."""
    target = sample.codebook.target
    if target.kind == "classes":
        return "ROC AUC" if target.n_classes == 2 else "accuracy"
    return "concordance" if target.kind == "survival" else "R squared"


def accuracy(sample: Sample, rows: np.ndarray, probabilities: np.ndarray) -> Ratio:
    """The share of `rows` whose class is the likeliest of `probabilities` (rows, classes).

    Where k classes tie, each counts 1 / k.
    """
    weights = sample.weights[rows]
    is_likeliest = probabilities >= probabilities.max(axis=1, keepdims=True) - TIED_CHANCES
    is_right = is_likeliest[np.arange(len(rows)), sample.classes[rows]]
    return Ratio(rows, weights * is_right / is_likeliest.sum(axis=1), weights)


def r_squared(
    sample: Sample, rows: np.ndarray, deviations: np.ndarray, residuals: np.ndarray
) -> Ratio:
    """1 - sum(w residuals^2) / sum(w deviations^2), with deviations from the target's mean.

    Both are (rows, outputs).
    """
    weights = sample.weights[rows]
    total = weights * np.square(deviations).sum(axis=1)
    return Ratio(rows, total - weights * np.square(residuals).sum(axis=1), total)


def roc_auc(sample: Sample, rows: np.ndarray, probabilities: np.ndarray) -> Ratio:
    """The share of pairs from different classes that `probabilities` (rows, 2) put in order.

    Chances within TIED_CHANCES of each other are tied, and count half.
    """
    weights = sample.weights[rows]
    is_positive = sample.classes[rows] == 1
    scores = probabilities[:, 1] / TIED_CHANCES  # so that a difference below 1 is a tie
    in_order = np.zeros(len(rows))
    all_pairs = np.zeros(len(rows))
    for is_own, sign in (is_positive, 1), (~is_positive, -1):
        # Running sums over the other class's sorted scores give the weight that each row beats.
        others = sign * scores[~is_own]
        order = np.argsort(others)
        below = np.append(0, weights[~is_own][order].cumsum())
        own = sign * scores[is_own]
        beaten = below[np.searchsorted(others[order], own - 1, "right")]
        beaten_or_tied = below[np.searchsorted(others[order], own + 1, "left")]
        in_order[is_own] = weights[is_own] * (beaten + beaten_or_tied) / 2
        all_pairs[is_own] = weights[is_own] * below[-1]
    return Ratio(rows, in_order, all_pairs, rows_per_term=2)


def concordance(sample: Sample, rows: np.ndarray, risks: np.ndarray) -> Ratio:
    """Harrell's C: the share of pairs whose first event has the higher of `risks` (rows, 1)."""
    time, event = sample.outcomes[rows].T
    has_event = event == 1
    event_times = time[has_event, None]
    # A pair counts if its second row is known to outlast the event: it is later, or censored then.
    outlasts = (time > event_times) | ((time == event_times) & ~has_event)
    weights = sample.weights[rows]
    pair_weights = weights[has_event, None] * weights * outlasts  # (events, rows)
    scores = risks[:, 0] / TIED_RISKS
    leads = np.trunc(scores[has_event, None] - scores)  # a tie gives 0, and counts half
    in_order = pair_weights * (np.sign(leads) + 1) / 2

    def by_row(pairs: np.ndarray) -> np.ndarray:
        """For each row, the sum over the pairs in which it is either member."""
        sums = pairs.sum(axis=0)
        sums[has_event] += pairs.sum(axis=1)
        return np.asarray(sums)

    return Ratio(rows, by_row(in_order), by_row(pair_weights), rows_per_term=2)
