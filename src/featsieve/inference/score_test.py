"""The score test of a column against the target, under the design of a study.

A score x is a number for each unit, such as a column's rank. It is tested against a response r by
the sum T = sum_i x_i r_i, once the design has been regressed out of both. This is the generalised
covariance measure of Shah and Peters (Annals of Statistics, 2020).

T is compared with what shuffles of r would give. There are up to three ways to shuffle, and the
one under which T is least surprising counts:

- among all units, which is exact if they are independent and alike;
- among units for which the design predicts a like spread;
- by whole groups or blocks of time, where the rows within those depend on each other.

Below there are u units, m scores, and k columns in the response. The units are the rows, or the
means of their groups. The design is what the groups, the time and any confounders explain.
"""

from functools import cached_property

import numpy as np
from scipy.special import chdtri

from featsieve.inference.clusters import cluster_statistics, cluster_variances
from featsieve.inference.design import StudyDesign
from featsieve.inference.regression import summing_matrix
from featsieve.inference.responses import ResponseResiduals
from featsieve.inference.shuffles import ShuffleTest, cumulants
from featsieve.inference.timeline import shared_variance
from featsieve.kernels.shuffles import add_power_products

UNITS_PER_STRATUM = 15  # at least, in a stratum of like spread
MAX_STRATA = 24
CHANCE_EXCESS = 1.1  # T's variance within strata may pass the pooled one by this factor by chance


class Scores:
    """m centred scores (u, m), with the powers that every test of them needs."""

    def __init__(self, values: np.ndarray) -> None:
        self.values = np.asfortranarray(values, np.float32)
        ones = np.ones((3, 1, len(values)), np.float32)
        self.powers = self.sum_powers(ones)[:, :, 0]  # (3, m) the sums of x^2, x^3 and x^4

    @cached_property
    def squares(self) -> np.ndarray:
        return self.values * self.values

    def sum_powers(self, factors: np.ndarray) -> np.ndarray:
        """(3, m, k) The sums of x^2, x^3 and x^4, with each unit times its `factors` (3, k, u)."""
        sums = np.zeros((3, self.values.shape[1], factors.shape[1]))
        add_power_products(self.values.T, factors, sums)
        return sums


class ScoreTest(ShuffleTest):
    """Tests of any scores against one response, under all that its design calls for.

    If `is_exchangeable`, shuffles among all units are all that it takes. `clusters` (u,) are
    given if the units are rows that depend on the others of their group.
    """

    def __init__(
        self, design: StudyDesign, response: ResponseResiduals, clusters: np.ndarray | None = None
    ) -> None:
        super().__init__(
            response.residuals, np.ones(len(design)), design.df, response.is_continuous
        )
        self.design = design
        self.response = response
        self.residuals = response.residuals
        self.is_exchangeable = design.is_plain and response.exposures is None
        self._clusters = clusters
        timeline = design.timeline
        self._is_autocorrelated = timeline is not None and timeline.is_autocorrelated(
            self.residuals
        )

    def test(self, scores: Scores) -> tuple[np.ndarray, np.ndarray]:
        """Chi-squared statistics (m,) and the sums T (m, k), for scores with the design taken out.

        Each column of the response counts by its share of a degree of freedom.
        """
        statistics, sums = self.test_each(scores)
        return statistics @ self.shares, sums

    def test_each(self, scores: Scores) -> tuple[np.ndarray, np.ndarray]:
        """The same with a statistic for each column of the response, (m, k)."""
        sums = (scores.values.T @ self.residuals).astype(float)
        powers = np.where(scores.powers == 0, 1e-30, scores.powers)  # so that they can divide
        # (3, m, k) The residuals' second to fourth cumulants. Times `powers`, they are those of T.
        pooled = self._pooled[:, None].repeat(len(sums), axis=1)
        timeline = self.design.timeline
        if timeline is not None and timeline.n_periods < len(self.design):
            # Rows of one period may share a shock, which adds to the variance (Moulton's factor).
            squares = np.square(summing_matrix(timeline.periods) @ scores.values).sum(axis=0)
            shocks = shared_variance(self.residuals, timeline.periods)
            pooled[0] += np.outer(squares / powers[0], shocks)
        statistics = self._deviances(sums, powers, pooled)

        if not self.is_exchangeable:
            # The same as a mean of the units' own cumulants, weighted by the score's powers.
            stratified = scores.sum_powers(self._unit_cumulants) / powers[:, :, None]
            is_wider = stratified[0] > CHANCE_EXCESS * pooled[0]
            if is_wider.any():
                within_strata = self._deviances(sums, powers, stratified)
                np.minimum(statistics, within_strata, out=statistics, where=is_wider)
        if self._clusters is not None:
            statistics = np.minimum(statistics, self._by_groups(scores, sums, self._clusters))
        if timeline is not None and timeline.blocks is not None:
            expected = powers[0][:, None] * pooled[0]
            by_blocks = self._by_blocks(scores, sums, timeline.blocks, expected)
            statistics = np.minimum(statistics, by_blocks)
        return statistics, sums

    @cached_property
    def _unit_cumulants(self) -> np.ndarray:
        """(3, k, u) The cumulants of each unit's residual, from the units of like spread.

        A residual is taken as a known scale, from the weight and the exposure, times a variable
        whose moments are common to a stratum. The strata are quantiles of the predicted spread.
        """
        design = self.design
        scales = design.weights
        if self.response.exposures is not None:
            scales = scales * np.sqrt(self.response.exposures)
        scale_powers = scales**2 * np.array([np.ones(len(scales)), scales, scales**2])  # 2 to 4
        expected = scale_powers.copy()  # of a residual's powers 2 to 4, but for the moments
        expected[0] *= (1 - design.regression.leverage).clip(1e-6)  # the fit took the rest

        spreads = design.predict_spread(np.abs(self.residuals) / design.weights[:, None])
        moments = np.empty((3, *self.residuals.T.shape), np.float32)
        for k, residuals in enumerate(self.residuals.T):
            strata = _quantile_strata(spreads[:, k].round(5))
            observed = residuals.astype(float)
            for place in range(3):  # the powers 2, 3 and 4
                observed *= residuals
                totals = np.bincount(strata, expected[place]).clip(1e-300)
                by_stratum = np.bincount(strata, observed) / totals
                moments[place, k] = scale_powers[place] * by_stratum[strata]
        return cumulants(*moments)

    def _by_groups(self, scores: Scores, sums: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """(m, k) Cluster-robust statistics of the `sums` T, for the rows' `groups` (u,).

        A group's part of T is expected to go by its weight. So a score that occurs in only a few
        groups, and agrees there by chance, cannot seem sure.
        """
        weights = self.design.weights[:, None]
        variances = cluster_variances(scores.values, self.residuals, groups, weights)
        return cluster_statistics(sums, variances, df=int(groups.max()))

    def _by_blocks(
        self, scores: Scores, sums: np.ndarray, blocks: np.ndarray, expected: np.ndarray
    ) -> np.ndarray:
        """(m, k) The same for `blocks` (u,) of time, or infinity where the blocks play no part.

        They count if the residuals are autocorrelated. A jump that both sides share causes no
        autocorrelation, so they also count where they show more than the `expected` variance (m, k)
        of independent rows, at the 5% level. A block's part of T is expected to go by the score's
        squares, so that a holiday's flag can pass.
        """
        df = int(blocks.max())
        information = scores.squares * self.design.weights.astype(np.float32)[:, None]
        variances = cluster_variances(scores.values, self.residuals, blocks, information)
        is_overdispersed = variances > expected * chdtri(df, 0.05) / df
        statistics = cluster_statistics(sums, variances, df)
        return np.where(self._is_autocorrelated | is_overdispersed, statistics, np.inf)


def _quantile_strata(values: np.ndarray) -> np.ndarray:
    """A stratum for each value. Ties at an edge form one of their own, as a small batch needs."""
    count = int(np.clip(len(values) // UNITS_PER_STRATUM, 1, MAX_STRATA))
    edges = np.sort(values)[np.arange(1, count) * len(values) // count]
    return np.searchsorted(edges, values, "left") + np.searchsorted(edges, values, "right")
