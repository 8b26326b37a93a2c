"""The one measure of what a set of columns explains: how Sieve's models of them do on test rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import minimize_scalar

from featsieve.explanation import metrics
from featsieve.explanation.metrics import Ratio
from featsieve.sample import Sample
from featsieve.sieve.validation import HeldOutModels, Prediction

MIN_ROWS = 10  # with fewer, a held-out score would say nothing
MANY_ROWS = 1_500  # from here on, three folds do nearly as well as five, in about half the time
MAX_POWER = 3  # in `calibrated_bits`; classes told apart without error would ask for infinity

Split = tuple[np.ndarray, np.ndarray]  # the training rows and the test rows of a sample


def train_test_splits(sample: Sample) -> list[Split]:
    """Each fold against the others or, with an order, against the earlier ones.

    The sample comes with its folds. A split is left out if its training rows are all of one class,
    or of one bin of a numeric target.
    """
    if len(sample) < MIN_ROWS:
        return []
    folds = sample.folds
    if len(sample) >= MANY_ROWS and sample.times is None and folds.max() > 2:
        folds = folds // 2  # three folds, of two, two and one fifth of the rows
    splits = []
    for fold in np.unique(folds):
        is_test = folds == fold
        is_train = ~is_test if sample.times is None else folds < fold
        if is_train.any() and np.ptp(sample.classes[is_train]):
            splits.append((np.flatnonzero(is_train), np.flatnonzero(is_test)))
    return splits


@dataclass(frozen=True)
class HeldOutScore:
    """The predictions for the test rows of some splits, and the scores that follow from them."""

    models: HeldOutModels  # a ridge regression and boosted trees, whose predictions are averaged
    splits: Sequence[Split]
    predictions: list[Prediction]  # one for each split

    @cached_property
    def rows(self) -> np.ndarray:
        return np.concatenate([test for _, test in self.splits])

    @cached_property
    def bits(self) -> np.ndarray:
        """For each of `rows`, log2 of how much likelier the model makes its target than a guess."""
        sample = self.models.sample
        if sample.codebook.target.kind != "classes":
            return np.concatenate([prediction.bits for prediction in self.predictions])
        chances = np.concatenate([prediction.values for prediction in self.predictions])
        return calibrated_bits(chances, sample, self.rows)

    def gain_over(self, other: "HeldOutScore") -> Ratio:
        """The mean bits by which these predictions beat others for the same rows."""
        weights = self.models.sample.weights[self.rows]
        return Ratio(self.rows, weights * (self.bits - other.bits), weights)

    @cached_property
    def metric(self) -> Ratio:
        """ROC AUC, accuracy, concordance or R squared, by the kind of target."""
        sample = self.models.sample
        name = metrics.metric_name(sample)
        if name == "R squared":
            truth = self.models.targets[self.rows]
            deviations = truth - np.average(truth, axis=0, weights=sample.weights[self.rows])
            predicted = np.concatenate([prediction.values for prediction in self.predictions])
            return metrics.r_squared(sample, self.rows, deviations, truth - predicted)
        # Rows are compared only within a fold, since each fold has its own model.
        measure = {
            "ROC AUC": metrics.roc_auc,
            "accuracy": metrics.accuracy,
            "concordance": metrics.concordance,
        }[name]
        folds = zip(self.splits, self.predictions, strict=True)
        return Ratio.pooled([measure(sample, test, own.values) for (_, test), own in folds])


class Scorer:
    """Scores sets of columns by `models`. Every model also has the user's confounders."""

    def __init__(self, models: HeldOutModels) -> None:
        self.models = models

    def score(self, choices: Sequence[Sequence[int]], splits: Sequence[Split]) -> HeldOutScore:
        """Fit the columns `choices[i]` to the training rows of `splits[i]`, and test them.

        Of a set that is too large for the models, only the columns that correlate most with the
        target in those training rows are fitted.
        """
        predictions = [
            self.models.predict(sorted(columns), train, test)
            for columns, (train, test) in zip(choices, splits, strict=True)
        ]
        return HeldOutScore(self.models, splits, predictions)

    def explained(self, score: HeldOutScore, baseline: HeldOutScore) -> float:
        """The share of the target, from 0 to 1, that `score` explains beyond `baseline`.

        With a mean gain of b bits a row, it is b over the entropy for classes, and 1 - 4^-b for
        numbers, which is R squared under normal errors. For survival it is 1 - 4^-(bits an event).
        """
        return float(np.clip(self.models.explained(score.gain_over(baseline).value), 0, 1))


def calibrated_bits(chances: np.ndarray, sample: Sample, rows: np.ndarray) -> np.ndarray:
    """For each of `rows`, log2 of its own class's chance over that class's share of the sample.

    Least squares gives `chances` (rows, classes) that are too timid. So each is first replaced by
    a multiple of share * (chance / share)^power, with the one power that suits these rows best.
    This is temperature scaling (Guo and others, ICML 2017).
    """
    shares = np.bincount(sample.classes, sample.weights, chances.shape[1]) / len(sample)
    shares = shares.clip(1e-12)
    log_ratios = np.log(chances.clip(1e-12) / shares).T.astype(np.float32, order="C")
    own_log_ratios = log_ratios[sample.classes[rows], np.arange(len(rows))]
    log_shares = np.log(shares, dtype=np.float32)[:, None]

    def nats(power: float) -> np.ndarray:
        scaled = np.float32(power) * log_ratios + log_shares
        top = scaled.max(axis=0)  # taken out, so that nothing overflows
        return np.asarray(power * own_log_ratios - top - np.log(np.exp(scaled - top).sum(axis=0)))

    weights = sample.weights[rows]
    best = minimize_scalar(
        lambda power: -weights @ nats(power), bounds=(1, MAX_POWER), options={"xatol": 0.03}
    )
    return np.asarray(nats(best.x) / np.log(2), float)
