"""The statistics of cross-validated scores: tests of differences, and stability."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

ALPHA = 0.05
DECIMALS = 12  # scores that differ only by the order of a sum are ties


def corrected_t_test(differences: ArrayLike, test_to_train: float) -> tuple[float, float]:
    """Return Nadeau and Bengio's t and its two-sided p for one score difference a fold.

    Folds share training rows, so the plain paired test finds far too many differences.
    `test_to_train` is the ratio of held-out to training rows.
    """
    differences = np.round(np.asarray(differences, float), DECIMALS)
    n = len(differences)
    if n < 2:
        return np.nan, np.nan
    if not differences.any():
        return 0.0, 1.0
    if not np.ptp(differences):  # no spread to judge by, so this is the sign test
        return float(np.copysign(np.inf, differences[0])), 2.0 ** (1 - n)
    t = differences.mean() / corrected_error(differences, test_to_train)
    return float(t), float(2 * stats.t.sf(abs(t), n - 1))


def corrected_error(scores: np.ndarray, test_to_train: float) -> float:
    """Return sqrt((1/n + test_to_train) var), the standard error of the mean of n folds.

    Nadeau and Bengio, "Inference for the generalization error", Machine Learning 52, 2003.
    """
    n = len(scores)
    return np.sqrt((1 / n + test_to_train) * np.var(scores, ddof=1)) if n > 1 else np.nan


def any_gain(gains: np.ndarray, test_to_train: float) -> bool:
    """Return whether the highest mean in a (folds, candidates) table of gains is clearly above 0.

    The error is pooled over the candidates, since a few folds alone say little about it, and
    the level is divided among them (Bonferroni), since the best was picked after the fact.
    """
    error = np.sqrt(np.mean([corrected_error(gain, test_to_train) ** 2 for gain in gains.T]))
    best = np.round(gains.mean(axis=0).max(), DECIMALS)
    return bool(best > error * stats.norm.isf(ALPHA / 2 / gains.shape[1]))


def holm(p_values: ArrayLike) -> np.ndarray:
    """Return p-values with Holm's step-down adjustment. NaN stays NaN and is not counted."""
    p = np.asarray(p_values, float)
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


@dataclass(frozen=True)
class Friedman:
    """The Friedman test over tables, with Nemenyi's test for pairs of methods."""

    ranks: dict[str, float]
    """Each method's mean rank, best first; 1 is best."""
    tables: int
    statistic: float
    p_value: float
    critical_difference: float
    """Mean ranks further apart than this differ at the 5% level."""

    def nemenyi(self, first: str, second: str) -> float:
        """Return the p-value for the difference in mean rank of two methods."""
        k = len(self.ranks)
        distance = abs(self.ranks[first] - self.ranks[second])
        return float(stats.studentized_range.sf(distance / _rank_error(k, self.tables), k, np.inf))

    def groups(self) -> list[list[str]]:
        """Return the longest runs of methods, in order of rank, that the tests cannot separate."""
        reach = self.critical_difference if self.p_value < ALPHA else np.inf
        groups: list[list[str]] = []
        for start in self.ranks.values():
            run = [name for name, rank in self.ranks.items() if 0 <= rank - start <= reach]
            # A run that ends where the previous one does lies within it.
            if len(run) > 1 and not (groups and run[-1] == groups[-1][-1]):
                groups.append(run)
        return groups


def friedman(scores: np.ndarray, methods: Sequence[str]) -> Friedman:
    """Test whether the methods (columns) rank alike over the tables (rows); higher is better."""
    n, k = scores.shape
    ranks = stats.rankdata(-np.round(scores, DECIMALS), axis=1)
    means = ranks.mean(axis=0)
    # SciPy's version refuses two methods. Without ties this is 12 n / (k (k + 1)) times the sum of
    # (mean rank - (k + 1) / 2)². Dividing by the observed spread corrects for ties.
    spread = np.sum((ranks - (k + 1) / 2) ** 2)
    statistic = (k - 1) * n**2 * np.sum((means - (k + 1) / 2) ** 2) / spread if spread else 0.0
    return Friedman(
        ranks={methods[i]: float(means[i]) for i in np.argsort(means, kind="stable")},
        tables=n,
        statistic=float(statistic),
        p_value=float(stats.chi2.sf(statistic, k - 1)),
        critical_difference=float(
            stats.studentized_range.ppf(1 - ALPHA, k, np.inf) * _rank_error(k, n)
        ),
    )


def _rank_error(methods: int, tables: int) -> float:
    """Return the unit in which the studentized range measures a difference of mean ranks.

    It is the standard error of such a difference if the methods are alike, over sqrt(2).
    """
    return np.sqrt(methods * (methods + 1) / (12 * tables))


def stability(selections: Sequence[np.ndarray], n_columns: int) -> float:
    """Return Nogueira's stability: 1 if every fold keeps the same columns, about 0 by chance.

    `selections` holds the kept positions of each fold (Nogueira, Sechidis and Brown, JMLR 18,
    2018). It is NaN where there is nothing to compare, or every fold keeps all columns or none.
    """
    folds = len(selections)
    if folds < 2:
        return np.nan
    # For each column, the share of the folds that keep it. The rest are variances of that choice.
    shares = np.bincount(np.concatenate(selections), minlength=n_columns) / folds
    by_chance = shares.mean() * (1 - shares.mean())
    observed = folds / (folds - 1) * np.mean(shares * (1 - shares))
    return float(1 - observed / by_chance) if by_chance else np.nan
