"""The score test of a column against the target, under the design of a study.

A score x is a number for each unit, such as a column's rank. It is tested against a response r by
the sum T = sum_i x_i r_i, once the design has been regressed out of both. This is the generalised
covariance measure of Shah and Peters (Annals of Statistics, 2020).

T is compared with what shuffles of r would give. There are up to three ways to shuffle, and the
one under which T is least surprising counts:

- among all units, which is exact if they are independent and alike;
- among units for which the design predicts a like spread;
- by whole blocks of time, where the residuals are autocorrelated.

Below there are u units, m scores, and k columns in the response.
"""

from functools import cached_property

import numpy as np

from featsieve.inference.design import StudyDesign
from featsieve.inference.regression import summing_matrix
from featsieve.inference.responses import ResponseResiduals
from featsieve.inference.shuffles import Cumulants, ShuffleTest
from featsieve.inference.timeline import shared_variance

UNITS_PER_STRATUM = 15  # at least, in a stratum of like spread
MAX_STRATA = 24
CHANCE_EXCESS = 1.1  # T's variance within strata may pass the pooled one by this factor by chance


class Scores:
    """m centred scores (u, m), with the powers that every test of them needs."""

    def __init__(self, values: np.ndarray) -> None:
        self.values = values
        self.squares = values * values
        self.cubes = self.squares * values
        self.fourths = self.squares * self.squares
        ones = np.ones(len(values), values.dtype)
        powers = self.squares, self.cubes, self.fourths
        self.powers = np.array([ones @ power for power in powers], float)  # (3, m) their sums


class ScoreTest(ShuffleTest):
    """Tests of any scores against one response, under all that its design calls for.

    If `is_exchangeable`, shuffles among all units are all that it takes.
    """

    def __init__(self, design: StudyDesign, response: ResponseResiduals) -> None:
        super().__init__(
            response.residuals, np.ones(len(design)), design.df, response.is_continuous
        )
        self.design = design
        self.response = response
        self.residuals = response.residuals
        self.is_exchangeable = design.is_plain and response.exposures is None
        self._blocks = None
        if design.timeline is not None and design.timeline.is_autocorrelated(self.residuals):
            self._blocks = design.timeline.blocks

    def test(self, scores: Scores) -> tuple[np.ndarray, np.ndarray]:
        """Chi-squared statistics (m,) and the sums T (m, k). The scores must be residuals."""
        statistics, sums = self.test_each(scores)
        return statistics @ self.shares, sums

    def test_each(self, scores: Scores) -> tuple[np.ndarray, np.ndarray]:
        """The same with a statistic for each column of the response, (m, k)."""
        sums = (scores.values.T @ self.residuals).astype(float)
        pooled = self._pooled_cumulants(scores.powers)
        timeline = self.design.timeline
        if timeline is not None and timeline.n_periods < len(self.design):
            # Rows of one period may share a shock, which adds to the variance (Moulton's factor).
            squares = np.square(summing_matrix(timeline.periods) @ scores.values).sum(axis=0)
            shocks = shared_variance(self.residuals, timeline.periods)
            pooled.variance[:] += np.outer(squares, shocks)
        statistics = pooled.deviances(sums)

        if not self.is_exchangeable:
            stratified = self._stratified_cumulants(scores)
            is_wider = stratified.variance > CHANCE_EXCESS * pooled.variance
            np.minimum(statistics, stratified.deviances(sums), out=statistics, where=is_wider)
        if self._blocks is not None:
            statistics = np.minimum(statistics, self._by_blocks(scores, self._blocks))
        return statistics, sums

    def _stratified_cumulants(self, scores: Scores) -> Cumulants:
        """(m, k) The cumulants of T under shuffles among units of like spread."""
        by_unit = self._unit_cumulants
        return Cumulants(
            (scores.squares.T @ by_unit.variance).astype(float),
            scores.cubes.T @ by_unit.third,
            scores.fourths.T @ by_unit.fourth * self._excess_share(scores.powers)[:, None],
        )

    @cached_property
    def _unit_cumulants(self) -> Cumulants:
        """(u, k) The cumulants of each unit's residual, from the units of like spread.

        A residual is taken as a known scale, from the weight and the exposure, times a variable
        whose moments are common to a stratum. The strata are quantiles of the predicted spread.
        """
        design = self.design
        scales = design.weights
        if self.response.exposures is not None:
            scales = scales * np.sqrt(self.response.exposures)
        scale_powers = scales**2 * np.array([np.ones(len(scales)), scales, scales**2])
        expected = scale_powers.copy()  # of a residual's powers 2 to 4, but for the moments
        expected[0] *= (1 - design.regression.leverage).clip(1e-6)  # the fit took the rest

        spreads = design.predict_spread(np.abs(self.residuals) / design.weights[:, None])
        moments = np.empty((3, *self.residuals.shape), np.float32)
        for k, residuals in enumerate(self.residuals.T):
            strata = _quantile_strata(spreads[:, k].round(5))
            observed = residuals.astype(float)
            for place in range(3):
                observed *= residuals
                totals = np.bincount(strata, expected[place]).clip(1e-300)
                by_stratum = np.bincount(strata, observed) / totals
                moments[place, :, k] = scale_powers[place] * by_stratum[strata]
        return Cumulants.of_moments(*moments)

    def _by_blocks(self, scores: Scores, blocks: np.ndarray) -> np.ndarray:
        """(m, k) Statistics whose variance is that between the blocks' own sums.

        A relation that returns in every block is taken out of that variance, so it shows clearly.
        The result is a cluster-robust t statistic, as a chi-squared one with about the same tail.
        """
        weights = self.design.weights.astype(np.float32)
        information = summing_matrix(blocks, weights) @ scores.squares
        leverage = information / information.sum(axis=0).clip(1e-30)
        df = len(information) - 1
        statistics = np.empty((leverage.shape[1], len(self.shares)))
        for k, column in enumerate(self.residuals.T):
            by_block = summing_matrix(blocks, column) @ scores.values
            sums = by_block.sum(axis=0, dtype=float)
            scatter = ((by_block - leverage * sums) ** 2 / (1 - leverage).clip(0.01)).sum(axis=0)
            statistics[:, k] = (df - 0.5) * np.log1p(sums**2 / scatter.clip(1e-12) / df)
        return statistics


def _quantile_strata(values: np.ndarray) -> np.ndarray:
    """A stratum for each value. Ties at an edge form one of their own, as a small batch needs."""
    count = int(np.clip(len(values) // UNITS_PER_STRATUM, 1, MAX_STRATA))
    edges = np.sort(values)[np.arange(1, count) * len(values) // count]
    return np.searchsorted(edges, values, "left") + np.searchsorted(edges, values, "right")
