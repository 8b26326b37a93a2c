"""From sums to p-values, and from p-values to q-values. P-values are held as natural logs."""

from typing import Any

import numpy as np
from scipy import special

FALSE_DISCOVERY_RATE = 0.05


def deviance(z: np.ndarray, skewness: np.ndarray, kurtosis: np.ndarray) -> np.ndarray:
    """The square of a standardised sum z, lowered where its tail is longer than the normal one.

    A sum to which a few rows give most, as where a rare class meets a rare value, is far from
    normal. It is taken here as the difference of two Poisson counts, in steps of size a, that has
    the sum's skewness s and excess kurtosis a^2. Its cumulant generating function is

        K(t) = (cosh(a t) - 1) / a^2 + s (sinh(a t) - a t) / a^3.

    The result is 2 max_t (t z - K(t)), the square of the saddlepoint approximation's normal
    deviate. For a count it is the Poisson deviance. It is never above z^2.
    """
    size = np.abs(z)
    skewness = skewness * np.sign(z)
    step = np.sqrt(np.maximum(np.maximum(kurtosis, skewness**2), 1e-6))
    balance = np.clip(skewness / step, -0.999, 1)  # 1 if all steps go the way that z went
    # K'(t) = z is a quadratic equation in e^(a t).
    shifted = step * size + balance
    growth = (shifted + np.sqrt(shifted**2 + 1 - balance**2)) / (1 + balance)
    at = np.log(growth)
    cosh = (growth + 1 / growth) / 2
    cumulants = cosh - 1 + balance * (growth - cosh - at)
    return np.asarray(np.clip(2 * (at * size / step - cumulants / step**2), 0, size**2))


def chi2_log_p(statistic: np.ndarray, df: Any) -> np.ndarray:
    """log P(X > statistic), for X chi-squared with `df` degrees of freedom."""
    return _log_or_bound(special.chdtrc(df, statistic), statistic, df)


def beta_log_p(statistic: np.ndarray, df: Any, total_df: Any) -> np.ndarray:
    """The same for a sum of squares that is a part of a fixed total, as in the t and F tests.

    `statistic / total_df` is then an R squared, whose tail is shorter in a small sample.
    """
    left = np.clip(1 - statistic / total_df, 1e-7, 1)
    p = special.betainc(np.maximum(total_df - df, 1e-9) / 2, df / 2, left)
    return _log_or_bound(p, -total_df * np.log(left), df)


def _log_or_bound(p: np.ndarray, statistic: np.ndarray, df: Any) -> np.ndarray:
    """log p, or Chernoff's bound where p is too small for a float, so that order is kept."""
    ratio = np.maximum(statistic / df, 1)
    bound = -df * (ratio - 1 - np.log(ratio)) / 2
    return np.where(p > 1e-300, np.log(p.clip(1e-300)), np.minimum(bound, np.log(1e-300)))


def combine(log_p: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """One p-value for each column from several, by their weighted harmonic mean.

    `log_p` and `weights` are (tests, columns), and a column's weights sum to 1. A small harmonic
    mean is a valid p-value however the tests overlap. One near 0.05 is a little too small, by the
    log term of a sum of such reciprocals, which is taken off here.
    """
    least = log_p.min(axis=0).clip(max=0)
    scaled_sum = np.einsum("tc,tc->c", weights, np.exp(least - log_p))
    log_sum = (np.log(scaled_sum.clip(1e-300)) - least).clip(0)
    spread = 1 - np.einsum("tc,tc->c", weights, weights)  # 0 for a single test
    return np.asarray(-log_sum - np.log1p(-spread * log_sum * np.exp(-log_sum)))


def q_values(log_p: np.ndarray, n_tests: int) -> np.ndarray:
    """The least false discovery rate at which each test passes Benjamini and Hochberg's rule.

    Of the `n_tests`, those that are not in `log_p` have p = 1.
    """
    falling = np.argsort(-log_p)
    ranks = np.arange(len(log_p), 0, -1)
    rates = np.exp(log_p[falling].clip(max=0)) * n_tests / ranks
    q = np.ones(len(log_p))
    q[falling] = np.minimum.accumulate(rates).clip(max=1)
    return q
