"""Features and classes as naive Bayes and the neighbours read them."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from featsieve.inference.pvalues import chi2_log_p
from featsieve.sample import Features
from featsieve.sieve import settings
from featsieve.table.coded import start_offsets
from featsieve.table.sampling import equal_quotas


@dataclass(frozen=True)
class ClassTable:
    """f features of n rows, which are sorted by their k classes.

    A level is a bin or a label, and a gap (a missing value) is a feature's last level. The levels
    of all features form one list, in which feature j has `starts[j]` to `starts[j + 1]`.
    """

    codes: np.ndarray  # (f, n) each row's level, from 0 within the feature
    classes: np.ndarray  # (n,)
    weights: np.ndarray  # (n,) with a sum of 1
    priors: np.ndarray  # (k,) each class's share of the weight
    starts: np.ndarray  # (f + 1,)
    counts: np.ndarray  # (levels, k) the rows of each class at each level
    positions: np.ndarray  # (levels,) normal scores; NaN for a label or a gap
    is_uninformative: np.ndarray  # (levels,) marks the gaps that do not go with the class

    @classmethod
    def of(
        cls, features: Features, classes: np.ndarray, weights: np.ndarray, keys: np.ndarray
    ) -> Self:
        """Within a class, the rows are put in the order of their random `keys`."""
        order = np.lexsort((keys, classes))
        class_sizes = np.bincount(classes)
        counts = features.level_sums(np.eye(len(class_sizes))[classes]).astype(float, order="C")

        # Pearson's test, for each feature with gaps, of whether their share differs by class.
        gaps = features.starts[1:][features.has_gaps] - 1
        gap_shares = counts[gaps].sum(axis=1, keepdims=True) / len(classes)
        expected = gap_shares * class_sizes
        chi_squared = (counts[gaps] - expected) ** 2 / (expected * (1 - gap_shares) + 1e-9)
        is_uninformative = np.zeros(len(counts), bool)
        if len(gaps):
            log_p = chi2_log_p(chi_squared.sum(axis=1), len(class_sizes) - 1)
            is_uninformative[gaps] = log_p >= np.log(settings.SURE)
        return cls(
            codes=features.codes.take(order, axis=1),
            classes=classes[order],
            weights=weights[order] / weights.sum(),
            priors=np.bincount(classes, weights) / weights.sum(),
            starts=features.starts,
            counts=counts,
            positions=np.where(features.is_ordered, features.normal_scores, np.nan),
            is_uninformative=is_uninformative,
        )

    def shortened(self, n_rows: int) -> Self:
        """About `n_rows` rows at most, equally from the classes. Each class keeps its weight.

        `counts` remain those of all rows.
        """
        class_sizes = np.bincount(self.classes)
        place_in_class = np.arange(len(self.classes)) - start_offsets(class_sizes)[self.classes]
        rows = np.flatnonzero(place_in_class < equal_quotas(class_sizes, n_rows)[self.classes])
        classes = self.classes[rows]
        weights = self.weights[rows]
        weights *= (self.priors / np.bincount(classes, weights))[classes]
        return replace(self, codes=self.codes.take(rows, axis=1), classes=classes, weights=weights)

    def bits(self, log_likelihood: np.ndarray) -> np.ndarray:
        """The information in bits a row: the classes' entropy less the log loss.

        `log_likelihood` is the weighted mean of ln(the chance that a row's own class was given).
        """
        return np.asarray(log_likelihood / np.log(2) - self.priors @ np.log2(self.priors))
