"""Tests of whether a view goes with the target: by a trend, a bend, its bins, a tail or a level.

Each compares a sum of the rows' effects with what shuffling the view would give. Such a sum is
skewed where a rare class meets a small bin, so it is discounted as in Bernstein's inequality.
"""

from typing import Any

import numpy as np

from featsieve.kernels.trees import MASS
from featsieve.statistics.chance import log_tail
from featsieve.statistics.sample.building import Sample
from featsieve.statistics.sample.views import bundled, unbundled

SHAPES = TREND, BEND, BINS, TAIL, LEVEL, GAPS = range(6)
COARSE_BINS = 8
TAIL_SHARE = 0.05


def coarse_bins(sample: Sample) -> np.ndarray:
    """Each level's bin of about equal rows; -1 if it is unordered."""
    return np.where(sample.ordered, (sample.ranks * COARSE_BINS).astype(int), -1)


class ShapeTests:
    """`log_p` is shapes x views, and infinite where a shape does not apply."""

    def __init__(self, sample: Sample, effects: np.ndarray, unexplained: np.ndarray) -> None:
        """`unexplained` is the share of each view's trend that the columns allowed for leave."""
        self.sample, views, exposures = sample, sample.views, sample.response.exposures
        bundles = bundled(effects, np.ones(len(effects)) if exposures is None else exposures)
        sums = views.level_sums(np.arange(len(views)), bundles)[:, 0]
        self.sums, self.sizes = unbundled(sums, effects.shape[1]), sums[0, :, MASS]
        variances = np.einsum("ik,ik->k", effects, effects) / max(len(effects) - 1, 1)
        self.freedom = max(round(variances.sum()), 1)
        self.skews = (np.mean(effects**3, axis=0) / variances.clip(1e-9))[:, None].astype("f4")

        scores, ordered, ranks = sample.scores, sample.ordered, sample.ranks
        gaps = views.starts[1:][views.has_gaps] - 1
        self.log_p = np.full((len(SHAPES), len(views)), np.inf)
        self.log_p[TREND] = self._contrast(scores, ordered, unexplained)
        self.slopes = np.sign(sample.by_view(self.sums[0] * scores))
        self.log_p[BEND] = self._contrast(np.abs(scores) ** 1.5, ordered)
        tails = (ranks < TAIL_SHARE, ranks > 1 - TAIL_SHARE)
        self.log_p[TAIL] = np.minimum(*(self._contrast(tail, ordered) for tail in tails)) + np.log(
            2
        )
        self.log_p[BINS] = self._bins(coarse_bins(sample))
        self.log_p[TREND, views.nominal] = self.log_p[BINS, views.nominal]  # their main test
        self.log_p[BINS, views.nominal] = np.inf
        alone = self._alone()
        self.log_p[GAPS, views.has_gaps] = self._log_p(alone[gaps], 1, views.has_gaps)
        most = np.maximum.reduceat(alone, views.starts[:-1])
        self.log_p[LEVEL] = self._log_p(most, 1) + np.log(views.levels)
        self.log_p[BEND:GAPS, ~views.nominal & (views.distinct <= 2)] = np.inf
        self.log_p[LEVEL, views.levels <= 2] = np.inf

    def _log_p(self, statistics: np.ndarray, parts: Any, among: Any = slice(None)) -> np.ndarray:
        statistics = statistics / self.sample.inflation[among]
        freedom = np.broadcast_to(np.maximum(parts, 1) * self.freedom, statistics.shape)
        log_p, notable = np.zeros(len(statistics)), statistics > freedom
        log_p[notable] = log_tail(freedom[notable], statistics[notable].astype(float))
        return log_p

    def _deviances(self, sums: np.ndarray, second: np.ndarray, third: np.ndarray) -> np.ndarray:
        """Chi-squared statistics of sums, given the moments of the weights that made them."""
        inverse = (1 / np.maximum(second, 1e-6)).astype(np.float32)
        excess = np.maximum(sums * (third * inverse**2).astype(np.float32) * self.skews, 0)
        return np.asarray(np.einsum("kl,kl->l", sums, sums / (1 + excess / 3)) * inverse)

    def _contrast(self, weights: np.ndarray, among: np.ndarray, share: Any = 1) -> np.ndarray:
        sample, sizes = self.sample, self.sizes * among
        means = sample.by_view(weights * sizes) / np.maximum(sample.by_view(sizes), 1e-6)
        centred = ((weights - means[sample.owners]) * among).astype(np.float32)
        squares = centred * centred * sizes
        second, third = sample.by_view(squares), sample.by_view(squares * centred)
        statistics = self._deviances(sample.by_view(self.sums * centred), second * share, third)
        return np.where(second > 1e-3, self._log_p(statistics, 1), np.inf)

    def _alone(self) -> np.ndarray:
        """The statistic of each level against all others."""
        share = self.sizes / len(self.sample)
        second = self.sizes * (1 - share)
        return self._deviances(self.sums, second, second * (1 - 2 * share)) * (second > 1e-2)

    def _bins(self, bins: np.ndarray) -> np.ndarray:
        """Neighbouring levels with one number in `bins` are joined, unless that is -1."""
        begins = (np.diff(bins, prepend=-2) != 0) | (bins < 0)
        begins[self.sample.views.starts[:-1]] = True
        firsts = np.flatnonzero(begins)
        sums, sizes = np.add.reduceat(self.sums, firsts, 1), np.add.reduceat(self.sizes, firsts)
        owners, share = self.sample.owners[firsts], sizes / len(self.sample)
        statistics = np.bincount(owners, self._deviances(sums, sizes, sizes * (1 - 2 * share)))
        return self._log_p(statistics, np.bincount(owners, sizes > 0) - 1)
