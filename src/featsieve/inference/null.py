"""The score test, and the distribution that its statistic has by chance.

A score x is a number for each unit, such as a column's rank or the indicator of a level. It is
tested against residuals r of the target by the sum T = sum_i x_i r_i, once the design has been
taken out of both. This is the generalised covariance measure of Shah and Peters (Annals of
Statistics, 2020).

No shuffle is drawn: the variance, skewness and kurtosis that shuffling r would give to T follow
from sums of powers of x and r. There are up to three ways to shuffle, and the one under which T
is least surprising counts:

- among all units, which is exact if they are independent and alike;
- among units for which the design predicts a like spread;
- by whole blocks of time, where the residuals are autocorrelated.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from featsieve.inference import pvalues
from featsieve.inference.design import StudyDesign
from featsieve.inference.regression import summing_matrix
from featsieve.inference.responses import TestedResponse
from featsieve.inference.timeline import shared_variance

UNITS_PER_STRATUM = 15  # at least, in a stratum of like spread
MAX_STRATA = 24
CHANCE_EXCESS = (
    1.1  # a variance within strata up to this times the pooled one is put down to chance
)


@dataclass(frozen=True)
class Cumulants:
    """The second, third and fourth cumulants of residuals or of sums, in arrays of one shape."""

    variance: np.ndarray
    third: np.ndarray
    fourth: np.ndarray

    @classmethod
    def of_moments(cls, second: np.ndarray, third: np.ndarray, fourth: np.ndarray) -> "Cumulants":
        """From central moments. Tails shorter than the normal one earn no credit."""
        return cls(second, third, np.maximum(fourth - 3 * second**2, 0))

    def deviances(self, sums: np.ndarray) -> np.ndarray:
        """A chi-squared statistic with one degree of freedom for each of the `sums`."""
        variance = np.maximum(self.variance, 1e-12)
        statistics = np.ascontiguousarray(sums**2 / variance)
        far = np.flatnonzero(statistics > 2)  # the correction to nearer sums is not worth the work
        variance = variance.take(far)
        deviation = np.sqrt(variance)
        statistics.flat[far] = pvalues.deviance(
            sums.take(far) / deviation,
            self.third.take(far) / (variance * deviation),
            self.fourth.take(far) / variance**2,
        )
        return statistics


class Scores:
    """m centred scores (u, m), with the powers that every test of them needs."""

    def __init__(self, values: np.ndarray) -> None:
        self.values = values
        self.squares = values * values
        self.cubes = self.squares * values
        self.fourths = self.squares * self.squares
        ones = np.ones(len(values), values.dtype)
        terms = self.squares, self.cubes, self.fourths
        self.powers = np.array([ones @ term for term in terms], float)


class ShuffleTest:
    """Tests against whitened `residuals` (r, k), by shuffles among all units.

    Row i of the residuals stands for `counts[i]` units. `residual_df` is what a fit has left of the
    degrees of freedom, and `is_continuous` says whether the residuals have many values.
    """

    def __init__(
        self, residuals: np.ndarray, counts: np.ndarray, residual_df: float, is_continuous: bool
    ) -> None:
        self.n_units = float(counts.sum())
        self.residual_df = residual_df
        self.is_continuous = is_continuous
        squares = residuals**2
        # Each column's share of a degree of freedom: k classes have only k - 1 in all.
        self.shares = _weighted_sums(counts, squares) / self.n_units
        self.df = max(float(np.rint(self.shares.sum())), 1)
        self._pooled = Cumulants.of_moments(
            self.shares * self.n_units / max(residual_df, 1),
            _weighted_sums(counts, squares * residuals) / self.n_units,
            _weighted_sums(counts, squares * squares) / self.n_units,
        )

    def shuffled(self, sums: np.ndarray, powers: np.ndarray) -> np.ndarray:
        """(m,) Chi-squared statistics with `df` degrees of freedom, by shuffles among all units.

        `sums` (m, k) are T, and `powers` (3, m) the sums of x^2, x^3 and x^4 for centred scores.
        """
        return np.asarray(self._pooled_cumulants(powers).deviances(sums) @ self.shares)

    def levels_log_p(
        self, level_sums: np.ndarray, counts: np.ndarray, starts: np.ndarray, exact: Any = True
    ) -> tuple[np.ndarray, np.ndarray]:
        """For f features, the log p of all their levels together, and of the best level alone.

        `level_sums` (levels, k) are the sums of the residuals, and `counts` (levels,) the rows.
        `starts` (f,) is each feature's first level. For classes the first is Pearson's test.
        """
        shares = counts / self.n_units
        squares = counts * (1 - shares)
        powers = squares, squares * (1 - 2 * shares), squares * (1 - 3 * shares * (1 - shares))
        statistics = self.shuffled(level_sums, np.array(powers)) * (squares > 1e-6)
        n_levels = np.add.reduceat(counts > 0, starts, dtype=int)
        total = np.add.reduceat(statistics * (1 - shares), starts)
        together = self.log_p(total, n_levels - 1, exact=exact)
        n_tries = np.where(n_levels > 2, n_levels, 1)
        alone = self.log_p(np.maximum.reduceat(statistics, starts)) + np.log(n_tries)
        return together, alone.clip(max=0)

    def log_p(
        self, statistics: np.ndarray, score_df: Any = 1, continuous: Any = False, exact: Any = False
    ) -> np.ndarray:
        """The log p of statistics that each sum over scores with `score_df` degrees of freedom.

        Where the scores are `continuous`, or the response is, the F test's tail holds. Counts
        against counts take the longer chi-squared tail. Unless `exact`, a p-value above about 0.1
        is not worth the work, and is given as 1.
        """
        df = np.broadcast_to(np.maximum(score_df, 1) * self.df, statistics.shape)
        is_wanted = statistics > np.where(exact, 0, df + 1.8 * np.sqrt(df))
        is_smooth = np.logical_or(continuous, self.is_continuous)
        log_p = np.zeros(statistics.shape)
        if len(at := np.flatnonzero(is_wanted & ~is_smooth)):
            log_p[at] = pvalues.chi2_log_p(statistics[at], df[at])
        if len(at := np.flatnonzero(is_wanted & is_smooth)):
            total_df = self.residual_df * np.minimum(df[at] / self.df, self.df)  # Pillai's trace
            log_p[at] = pvalues.beta_log_p(statistics[at], df[at], total_df)
        return log_p

    def _pooled_cumulants(self, powers: np.ndarray) -> Cumulants:
        return Cumulants(
            np.outer(powers[0], self._pooled.variance),
            np.outer(powers[1], self._pooled.third),
            np.outer(powers[2] * self._excess_share(powers), self._pooled.fourth),
        )

    def _excess_share(self, powers: np.ndarray) -> np.ndarray:
        """The share of each sum of x^4 beyond a normal score's, whose T is normal for any r."""
        normal = 3 * powers[0] ** 2 / self.n_units
        return np.asarray(np.clip(1 - normal / np.maximum(powers[2], 1e-30), 0, 1))


def _weighted_sums(counts: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return np.asarray(counts.astype(matrix.dtype) @ matrix, float)


class ScoreTest(ShuffleTest):
    """Tests of any scores against one response, under all that its design calls for."""

    def __init__(self, design: StudyDesign, response: TestedResponse) -> None:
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
        """The statistics (m,) and the sums (m, k) of scores that are residuals of the design."""
        statistics, sums = self.test_each(scores)
        return statistics @ self.shares, sums

    def test_each(self, scores: Scores) -> tuple[np.ndarray, np.ndarray]:
        """The same with a statistic for each column of the response, (m, k)."""
        timeline = self.design.timeline
        sums = (scores.values.T @ self.residuals).astype(float)
        pooled = self._pooled_cumulants(scores.powers)
        if timeline is not None:
            pooled.variance[:] += self._variance_from_shared_times(scores.values, timeline.periods)
        statistics = pooled.deviances(sums)
        if not self.is_exchangeable:
            own = self._by_unit
            local = Cumulants(
                (scores.squares.T @ own.variance).astype(float),
                scores.cubes.T @ own.third,
                scores.fourths.T @ own.fourth * self._excess_share(scores.powers)[:, None],
            )
            differs = local.variance > CHANCE_EXCESS * pooled.variance
            statistics = np.minimum(
                statistics, local.deviances(sums), out=statistics, where=differs
            )
        if self._blocks is not None:
            statistics = np.minimum(statistics, self._by_blocks(scores, self._blocks))
        return statistics, sums

    @cached_property
    def _by_unit(self) -> Cumulants:
        """(u, k) The cumulants of each unit's residual, from the units of like spread.

        A residual is taken as a known scale, from the weight and the exposure, times a variable
        whose moments are common to a stratum. The strata are quantiles of the predicted spread.
        """
        design = self.design
        residuals = self.response.residuals
        scales = design.weights
        if self.response.exposures is not None:
            scales = scales * np.sqrt(self.response.exposures)
        spreads = design.predict_spread(np.abs(residuals) / design.weights[:, None]).round(5)
        n_strata = int(np.clip(len(design) // UNITS_PER_STRATUM, 1, MAX_STRATA))
        edges = np.quantile(spreads, np.arange(1, n_strata) / n_strata, axis=0, method="lower")
        # The fit has absorbed a share of each unit's variance, which is its leverage.
        scale_powers = scales**2 * np.array([np.ones(len(scales)), scales, scales**2])
        norms = scale_powers.copy()
        norms[0] *= (1 - design.regression.leverage).clip(1e-6)
        moments = np.empty((3, *residuals.shape), np.float32)
        for k, column in enumerate(residuals.T):
            # Ties at an edge form a stratum of their own, as a small batch needs.
            strata = sum(np.searchsorted(edges[:, k], spreads[:, k], s) for s in ("left", "right"))
            terms = column.astype(float)
            for power, norm in enumerate(norms):
                terms *= column
                ratios = np.bincount(strata, terms) / np.bincount(strata, norm).clip(1e-300)
                moments[power, :, k] = scale_powers[power] * ratios[strata]
        return Cumulants.of_moments(*moments)

    def _variance_from_shared_times(self, scores: np.ndarray, periods: np.ndarray) -> Any:
        """(m, k) What T's variance gains if rows of one time share a shock (Moulton's factor)."""
        sizes = np.bincount(periods)
        if sizes.max() == 1:
            return 0.0
        squares = np.square(summing_matrix(periods) @ scores).sum(axis=0)
        return np.outer(squares, shared_variance(self.residuals, periods))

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
