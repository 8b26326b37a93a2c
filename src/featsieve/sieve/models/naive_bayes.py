"""Naive Bayes with each row left out in turn. It adds up weak signals with little variance."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from featsieve.kernels.leave_one_out import bayes_likelihoods, likelihood_ratios
from featsieve.kernels.simd import LANES
from featsieve.sieve import settings
from featsieve.sieve.models.class_table import ClassTable


@dataclass(frozen=True)
class NaiveBayes:
    """A model of some features of a table with n rows and k classes.

    Attributes
    ----------
    ratios : (levels, 2, width) p(level | class) / p(level), smoothed and tempered, for the bins and
        labels of all features. `[:, 0]` serves a row of another class. `[:, 1]` serves a row of
        that class, and leaves it out. The width is k, padded to whole SIMD vectors.
    odds : (n, width) the odds so far of each class against the row's own; 0 for that one.
    """

    table: ClassTable
    ratios: np.ndarray
    odds: np.ndarray

    @classmethod
    def of_no_features(cls, table: ClassTable) -> Self:
        n_classes = len(table.priors)
        width = -(-n_classes // LANES) * LANES
        bandwidth = settings.SMOOTHING * (len(table.classes) / n_classes) ** -0.2  # as Scott's rule
        ratios = np.ones((len(table.counts), 2, width))
        likelihood_ratios(
            table.counts, table.starts, table.positions, bandwidth, settings.SHRINKAGE,
            np.zeros(n_classes), ratios,
        )  # fmt: skip
        ratios[table.is_uninformative] = 1
        odds = np.zeros((len(table.classes), width))
        odds[:, :n_classes] = table.priors / table.priors[table.classes, None]
        odds[np.arange(len(odds)), table.classes] = 0
        return cls(table, ratios, odds)

    def plus(self, feature: int) -> "NaiveBayes":
        """The model with one more feature."""
        levels = self.table.starts[feature] + self.table.codes[feature]
        of_own_class = self.ratios[levels, 1, self.table.classes]
        factors = self.ratios[levels, 0] / of_own_class[:, None]
        odds = (self.odds * factors).clip(max=1e26)  # so that no chance underflows to 0
        return NaiveBayes(self.table, self.ratios, odds)

    def information_with(self, features: np.ndarray) -> np.ndarray:
        """For each of `features`, the held-out bits a row if it alone were added."""
        table = self.table
        log_likelihoods = np.zeros(len(features))
        bayes_likelihoods(
            table.codes, features, table.starts[features], self.ratios,
            table.classes, table.weights, self.odds, log_likelihoods,
        )  # fmt: skip
        return table.bits(log_likelihoods)
