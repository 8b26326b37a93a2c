"""Tests of whether a view goes with the target: by a trend, a bend, a tail, its bins or a level.

Each compares a sum of the rows' effects with what shuffling the view would give. Such a sum is
skewed where a rare class meets a small bin, so it is judged as a count of that skew would be.
"""

from typing import Any

import numpy as np

from featsieve.inference.sample.building import Sample
from featsieve.inference.sample.views import bundled, unbundled
from featsieve.information.chance import log_tail
from featsieve.kernels.trees import MASS

SHAPES = TREND, BEND, LOW_TAIL, HIGH_TAIL, BINS, LEVEL, GAPS = range(7)
COARSE_BINS = 12
TAIL_SHARE = 0.05
LOPSIDED = 0.8  # the most of one side's chance of error that may go to the other


def coarse_bins(sample: Sample) -> np.ndarray:
    """Each level's bin of about equal rows; -1 if it is unordered."""
    return np.where(sample.ordered, (sample.ranks * COARSE_BINS).astype(int), -1)


class ShapeTests:
    """`log_p` is shapes x views, and infinite where a shape does not apply.

    `signs` says which way the target goes with a shape, or is 0 if it has no one way to go.
    """

    def __init__(self, sample: Sample, effects: np.ndarray, unexplained: np.ndarray) -> None:
        """`unexplained` is the share of each view's trend that the columns allowed for leave."""
        self.sample, views, exposures = sample, sample.views, sample.response.exposures
        bundles = bundled(effects, np.ones(len(effects)) if exposures is None else exposures)
        sums = views.level_sums(np.arange(len(views)), bundles)[:, 0]
        self.sums, self.sizes = unbundled(sums, effects.shape[1]), sums[0, :, MASS]
        variances = np.einsum("ik,ik->k", effects, effects) / max(len(effects) - 1, 1)
        self.freedom = max(round(variances.sum()), 1)
        self.skews = (np.mean(effects**3, axis=0) / variances.clip(1e-9))[:, None].astype("f4")
        self.log_p = np.full((len(SHAPES), len(views)), np.inf)
        self.signs = np.zeros(self.log_p.shape, int)

        self.present = self.sizes * sample.ordered
        self.n_present = np.maximum(sample.by_view(self.present), 1e-6)
        scores = sample.scores.astype(np.float32)
        self._contrast(TREND, scores, unexplained)
        self._contrast(BEND, np.abs(scores) * np.sqrt(np.abs(scores)))
        self._contrast(LOW_TAIL, sample.ranks < TAIL_SHARE)
        self._contrast(HIGH_TAIL, sample.ranks > 1 - TAIL_SHARE)
        self._bins()
        self._levels()
        self.log_p[TREND, views.nominal] = self.log_p[BINS, views.nominal]  # their main test
        self.log_p[BINS, views.nominal] = np.inf
        self.log_p[BEND:GAPS, views.distinct <= 2] = np.inf

    def _log_p(self, statistics: np.ndarray, parts: Any, among: Any = slice(None)) -> np.ndarray:
        statistics = statistics / self.sample.inflation[among]
        freedom = np.broadcast_to(np.maximum(parts, 1) * self.freedom, statistics.shape)
        log_p, notable = np.zeros(len(statistics)), statistics > freedom + np.sqrt(freedom)
        log_p[notable] = log_tail(freedom[notable], statistics[notable].astype(float))
        return log_p

    def _deviances(self, sums: np.ndarray, second: np.ndarray, third: np.ndarray) -> np.ndarray:
        """Chi-squared statistics of sums, given the moments of the weights that made them."""
        inverse = (1 / np.maximum(second, 1e-6)).astype(np.float32)
        excess = np.maximum(sums * (third * inverse**2).astype(np.float32) * self.skews, 0)
        # From below, within 4% of a Poisson deviance up to ten times the expected count.
        stretch = 1 + excess / (3 + 0.9 * np.log1p(excess / 2))
        return np.asarray(np.einsum("kl,kl->l", sums, sums / stretch) * inverse)

    def _contrast(self, shape: int, weights: np.ndarray, share: Any = 1) -> None:
        """Test a number for each ordered level."""
        sample, n = self.sample, len(self.sample)
        means = sample.by_view(weights * self.present) / self.n_present
        centred = (weights - means.repeat(sample.views.levels)) * sample.ordered
        squares = centred * centred * self.present
        second, third = sample.by_view(squares), sample.by_view(squares * centred)
        sums = sample.by_view(self.sums * centred)
        statistics, favour = self._deviances(sums, second * share, third), 0
        if self.freedom == 1:
            self.signs[shape] = np.sign(sums[0]) * (second > 1e-3)
            # A squared correlation cannot pass 1, so its tail is shorter than chi-squared's.
            squared = np.minimum(statistics / n, 0.5)
            statistics = statistics - n * squared - (n - 2.5) * np.log1p(-squared)
            # A rare class can be far too common in a tail, but never far too rare.
            skews = self.signs[shape] * self.skews[0] * third / np.maximum(second, 1e-3) ** 1.5
            favour = np.log1p((2 * skews).clip(-LOPSIDED, LOPSIDED))
        log_p = self._log_p(statistics, 1)
        self.log_p[shape] = np.where(second > 1e-3, log_p - favour * (log_p < 0), np.inf)

    def _levels(self) -> None:
        """Test each level against all others."""
        views, share = self.sample.views, self.sizes / len(self.sample)
        second = self.sizes * (1 - share)
        alone = self._deviances(self.sums, second, second * (1 - 2 * share)) * (second > 1e-2)
        gaps = views.starts[1:][views.has_gaps] - 1
        self.log_p[GAPS, views.has_gaps] = self._log_p(alone[gaps], 1, views.has_gaps)
        most = np.maximum.reduceat(alone, views.starts[:-1])
        self.log_p[LEVEL] = self._log_p(most, 1) + np.log(views.levels)

    def _bins(self) -> None:
        """Test all coarse bins, or all unordered levels, at once."""
        bins = coarse_bins(self.sample)
        begins = (np.diff(bins, prepend=-2) != 0) | (bins < 0)
        begins[self.sample.views.starts[:-1]] = True
        groups = begins.cumsum() - 1
        sizes, *sums = (np.bincount(groups, line) for line in (self.sizes, *self.sums))
        owners, share = self.sample.owners[begins], sizes / len(self.sample)
        deviances = self._deviances(np.array(sums, np.float32), sizes, sizes * (1 - 2 * share))
        parts = np.bincount(owners, sizes > 0) - 1
        self.log_p[BINS] = self._log_p(np.bincount(owners, deviances), parts)
