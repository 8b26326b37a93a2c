"""What Sieve knows of each column by itself."""

import math
from functools import cached_property

import numpy as np

from featsieve.kernels.heldout import level_distances, likelihood_lifts
from featsieve.kernels.simd import LANES
from featsieve.statistics.chance import log_tail
from featsieve.statistics.information import Statistics
from featsieve.statistics.levels import LevelTables
from featsieve.statistics.sample import hashed

SMOOTHING = 0.7  # in normal scores, before it narrows with the rows in a class
SHRINKAGE = 30.0  # rows of no information that each class starts with
TELLING_GAPS = np.log(0.01)


def padded(n_classes: int) -> int:
    return -(-n_classes // LANES) * LANES


class Profiles(LevelTables):
    """Where the levels of some columns lie, and what each says about the class."""

    def __init__(self, stats: Statistics, columns: np.ndarray) -> None:
        from scipy.special import ndtri

        super().__init__(stats, columns)
        self.class_weights = stats.scheme.class_weights
        self.bounds = np.append(self.starts, len(self.counts))
        self.ordered = ~self.by_level(stats.scheme.nominal[columns])
        self.ordered[self.gaps] = False

        mass = self.totals * self.ordered
        below = mass.cumsum() - mass
        present = self.by_level(np.maximum(self.by_column(mass), 1e-300))
        ranks = (below - self.by_level(below[self.starts]) + mass / 2) / present
        scores = ndtri(ranks.clip(1e-4, 1 - 1e-4))
        scores -= self.by_level(self.by_column(scores * mass)) / present
        scores /= np.sqrt(self.by_level(self.by_column(scores**2 * mass)) / present + 1e-12)
        self.positions = np.where(self.ordered, scores, np.nan)

    @cached_property
    def lifts(self) -> np.ndarray:
        """See `likelihood_lifts`."""
        width = SMOOTHING * self.class_weights.mean() ** -0.2
        k = len(self.class_weights)
        lifts = np.ones((len(self.counts), 2, padded(k)))
        likelihood_lifts(
            self.counts, self.bounds, self.positions, width, SHRINKAGE, np.zeros(k), lifts
        )
        if self.shares is None:
            lifts[self.blurred] = 1
            return lifts
        logs = self.fill_gaps(np.log(lifts).reshape(len(lifts), -1))
        return np.asarray(np.exp(logs).reshape(lifts.shape))

    @cached_property
    def blurred(self) -> np.ndarray:
        """The gap levels, except those that count as a category and go with the class."""
        counts, blurred = self.raw_counts[self.gaps], np.zeros(len(self.counts), bool)
        if not len(counts):
            return blurred
        share = counts.sum(axis=1, keepdims=True) / self.class_weights.sum()
        expected = share * self.class_weights
        statistic = ((counts - expected) ** 2 / (expected * (1 - share))).sum(axis=1)
        telling = log_tail(len(self.class_weights) - 1, statistic) < TELLING_GAPS
        blurred[self.gaps] = ~telling | (self.shares is not None)
        return blurred

    def levels(self, place: int) -> slice:
        return slice(self.bounds[place], self.bounds[place + 1])

    def distances(self, place: int) -> np.ndarray:
        """The squared distances between the levels of one column."""
        return level_distances(self.positions[self.levels(place)], self.blurred[self.levels(place)])

    def trend(self) -> np.ndarray:
        """How far the classes' mean positions differ in each column; chi-squared by chance."""
        counts = self.raw_counts * self.ordered[:, None]
        sums = self.by_column(counts * np.nan_to_num(self.positions)[:, None])
        return np.asarray((sums**2 / np.maximum(self.by_column(counts), 1e-300)).sum(axis=1))

    def upper_half(self) -> np.ndarray:
        """Marks the levels above the median, or the most frequent level of a nominal column."""
        weight = self.totals + self.fingerprints() / 2.0**74  # ties cannot go by name
        modal = weight == self.by_level(np.maximum.reduceat(weight, self.starts))
        nominal = self.by_level(self.by_column(self.ordered) == 0)
        return np.asarray(np.where(nominal, modal, self.positions > 1e-9))

    def fingerprints(self) -> np.ndarray:
        """A hash of each level that is the same however levels, classes and columns are named."""
        shares = self.raw_counts / self.class_weights.sum()
        content = np.sqrt(shares) @ np.sqrt(self.class_weights / self.class_weights.sum())
        content += np.pi * (shares**2).sum(axis=1) + np.nan_to_num(self.positions)
        content += math.e * self.by_level(self.by_column(content**2))
        return hashed(content.astype(np.float32))
