"""The distribution that shuffles would give to a sum of products, without drawing any.

A score x is a number for each unit, such as a column's rank or the indicator of a level. It is
tested against residuals r of the target by the sum T = sum_i x_i r_i. If r were shuffled among the
units, each cumulant of T would be about that of r times a sum of powers of x. The first four
cumulants give T a p-value that holds far into the tails.
"""

import numpy as np

from featsieve.inference import pvalues
from featsieve.kernels.shuffles import write_deviances

Flags = np.ndarray | bool  # one for each statistic, or one for all


def cumulants(second: np.ndarray, third: np.ndarray, fourth: np.ndarray) -> np.ndarray:
    """(3, ...) The second, third and fourth cumulants, from those central moments.

    The fourth is at least 0, so that tails shorter than normal never lower a p-value.
    """
    return np.array([second, third, np.maximum(fourth - 3 * second**2, 0)])


class ShuffleTest:
    """Tests against the k columns of `residuals` (rows, k), by shuffles among all units.

    The residuals must come centred and whitened: uncorrelated, and each of mean square 1 over the
    units. Columns that depend on each other, as the indicators of k classes do, are whitened within
    the space that they span, so their mean squares (`shares`) add up to its dimension (`df`).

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
        # (3, k) The cumulants of one unit's residual.
        self._pooled = cumulants(
            self.shares * self.n_units / max(residual_df, 1),
            _weighted_sums(counts, squares * residuals) / self.n_units,
            _weighted_sums(counts, squares * squares) / self.n_units,
        )

    def shuffled(self, sums: np.ndarray, powers: np.ndarray) -> np.ndarray:
        """(m,) Chi-squared statistics with `df` degrees of freedom, by shuffles among all units.

        `sums` (m, k) are T, and `powers` (3, m) the sums of x^2, x^3 and x^4 for centred scores.
        """
        return np.asarray(self._deviances(sums, powers, self._pooled[:, None]) @ self.shares)

    def screened(self, sums: np.ndarray, powers: np.ndarray) -> np.ndarray:
        """`shuffled`, but left at its quick upper bound where that gives a p-value above 0.1."""
        statistics = self._upper_bounds(sums, powers[0])
        notable = np.flatnonzero(statistics > _least_notable(self.df))
        statistics[notable] = self.shuffled(sums.take(notable, 0), powers.take(notable, 1))
        return statistics

    def levels_log_p(
        self, level_sums: np.ndarray, counts: np.ndarray, starts: np.ndarray, exact: Flags = True
    ) -> tuple[np.ndarray, np.ndarray]:
        """For f features, the log p of all their levels together, and of the best level alone.

        `level_sums` (levels, k) are the sums of the residuals, and `counts` (levels,) the rows.
        `starts` (f,) is each feature's first level. For classes the first is Pearson's test.
        `exact` is as in `log_p`.
        """
        p = counts / self.n_units  # each level's share of the units
        squares = counts * (1 - p)  # the sum of squares of its centred indicator
        statistics = self._upper_bounds(level_sums, squares) * (squares >= 1e-6)
        n_levels = np.add.reduceat(counts > 0, starts, dtype=int)

        # The bounds are made exact only where they could give a p-value below 1.
        total = np.add.reduceat(statistics * (1 - p), starts)
        is_notable = exact | (total > _least_notable(np.maximum(n_levels - 1, 1) * self.df))
        is_needed = is_notable.repeat(np.diff(starts, append=len(counts)))
        is_needed |= statistics > _least_notable(self.df)
        needed = np.flatnonzero(is_needed & (statistics > 0))
        own = p[needed]
        # The indicator's sums of cubes and of fourth powers are multiples of that of squares.
        powers = squares[needed] * np.array(
            [np.ones(len(own)), 1 - 2 * own, 1 - 3 * own * (1 - own)]
        )
        statistics[needed] = self.shuffled(level_sums[needed], powers)

        total = np.add.reduceat(statistics * (1 - p), starts)
        together = self.log_p(total, n_levels - 1, exact=exact)
        n_tries = np.where(n_levels > 2, n_levels, 1)  # for Bonferroni's correction
        alone = self.log_p(np.maximum.reduceat(statistics, starts)) + np.log(n_tries)
        return together, alone.clip(max=0)

    def log_p(
        self,
        statistics: np.ndarray,
        score_df: np.ndarray | int = 1,
        continuous: Flags = False,
        exact: Flags = False,
    ) -> np.ndarray:
        """The log p of statistics that each sum over scores with `score_df` degrees of freedom.

        Where the scores are `continuous`, or the residuals are, the F test's tail holds. Discrete
        scores against discrete residuals take the longer chi-squared tail. Unless `exact`, a
        p-value above about 0.1 is not worth the work, and is given as 1.
        """
        df = np.maximum(score_df, 1) * self.df
        is_wanted = statistics > np.where(exact, 0, _least_notable(df))
        df = np.full(statistics.shape, df)
        is_smooth = np.logical_or(continuous, self.is_continuous)
        log_p = np.zeros(statistics.shape)
        rough = np.flatnonzero(is_wanted & ~is_smooth)
        if len(rough):
            log_p[rough] = pvalues.chi2_log_p(statistics[rough], df[rough])
        smooth = np.flatnonzero(is_wanted & is_smooth)
        if len(smooth):
            # As in Pillai's trace, there is one R squared for each dimension of the narrower side.
            total_df = self.residual_df * np.minimum(df[smooth] / self.df, self.df)
            log_p[smooth] = pvalues.beta_log_p(statistics[smooth], df[smooth], total_df)
        return log_p

    def _upper_bounds(self, sums: np.ndarray, squares: np.ndarray) -> np.ndarray:
        """(m,) What `shuffled` would give if T were normal. `squares` (m,) are the sums of x^2."""
        factors = self.shares / self._pooled[0].clip(1e-12)
        return np.asarray(np.square(sums) @ factors.astype(sums.dtype) / squares.clip(1e-12))

    def _deviances(self, sums: np.ndarray, powers: np.ndarray, by_power: np.ndarray) -> np.ndarray:
        """(m, k) A chi-squared statistic with one degree of freedom for each of the `sums` T.

        The cumulants of T are the `powers` (3, m) times `by_power` (3, m or 1, k). Of the sum of
        x^4, only what is beyond a normal score's counts, since its T is normal for any r.
        """
        powers = np.array(powers, order="C")
        powers[2] = np.maximum(powers[2] - 3 * powers[0] ** 2 / self.n_units, 0)
        statistics = np.empty(sums.shape)
        scratch = np.empty((sums.size, 2), np.int32)
        write_deviances(np.ascontiguousarray(sums, float), powers, by_power, scratch, statistics)
        return statistics


def _least_notable(df: np.ndarray | float) -> np.ndarray | float:
    """The chi-squared statistic below which a p-value is above about 0.1."""
    return df + 1.8 * df**0.5


def _weighted_sums(counts: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return np.asarray(counts.astype(matrix.dtype) @ matrix, float)
