"""The chance that noise gives a statistic as large."""

from typing import Any

import numpy as np

MANY_TESTS, FEW_DEGREES = 100, 40


def log_tail(freedom: Any, statistic: np.ndarray) -> np.ndarray:
    """The log of the chance that a chi-squared variable exceeds each statistic."""
    from scipy.special import chdtrc, erfcx

    freedom = np.asarray(freedom)
    if (
        np.size(statistic) < MANY_TESTS
        or freedom.min() < 1
        or freedom.max() > FEW_DEGREES
        or (freedom != freedom.astype(int)).any()
    ):
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(chdtrc(freedom, statistic)))
    # With whole degrees of freedom it is a short sum, which is several times quicker.
    half, odd = np.clip(statistic, 0, 1e12) / 2, freedom.astype(int) & 1 == 1
    term: Any = np.where(odd, np.sqrt(half * (4 / np.pi)), 1)
    total = erfcx(np.sqrt(half)) * odd if odd.any() else np.zeros(term.shape)
    for count in range(1, int(freedom.max()) // 2 + 1):
        total += term if freedom.min() >= 2 * count else term * (freedom >= 2 * count)
        term *= half / (count + odd / 2)
    return np.asarray(np.log(total.clip(1e-300)) - half)


def log_tail_of_products(freedom: Any, statistic: np.ndarray, skew: np.ndarray) -> np.ndarray:
    """The same for a squared sum of products, whose tail is longer if the sum is skewed.

    The allowance is that of Bernstein's inequality.
    """
    return log_tail(freedom, statistic / (1 + np.sqrt(statistic) * skew / 3))
