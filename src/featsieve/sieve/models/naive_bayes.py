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
    """A model of some features of a table with n rows and k classes."""

    table: ClassTable
    ratios: np.ndarray  # (levels, 2, k padded to whole vectors), as `likelihood_ratios` fills it
    odds: np.ndarray  # (n, k padded) of each class against the row's own; 0 for that one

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
        factors = self.ratios[levels, 0] / self.ratios[levels, 1, self.table.classes][:, None]
        return NaiveBayes(self.table, self.ratios, (self.odds * factors).clip(max=1e26))

    def information_with(self, features: np.ndarray) -> np.ndarray:
        """For each of `features`, the held-out bits a row if it alone were added."""
        table = self.table
        log_likelihoods = np.zeros(len(features))
        bayes_likelihoods(
            table.codes, features, table.starts[features], self.ratios,
            table.classes, table.weights, self.odds, log_likelihoods,
        )  # fmt: skip
        return table.bits(log_likelihoods)
