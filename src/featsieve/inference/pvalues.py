"""From sums to p-values, and from p-values to q-values. P-values are held as natural logs."""

from typing import Any

import numpy as np
from scipy import special

FALSE_DISCOVERY_RATE = 0.05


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
    """log p, or Chernoff's bound where p is too small for a float, so that order is kept.

    For a chi-squared `statistic` that is r times its `df`, the bound is -df (r - 1 - log r) / 2.
    """
    if p.min(initial=1) > 1e-300:
        return np.asarray(np.log(p))
    ratio = np.maximum(statistic / df, 1)
    bound = -df * (ratio - 1 - np.log(ratio)) / 2
    return np.where(p > 1e-300, np.log(p.clip(1e-300)), np.minimum(bound, np.log(1e-300)))


def combine(log_p: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """One p-value for each column from several, by their weighted harmonic mean.

    `log_p` and `weights` are (tests, columns), and a column's weights w sum to 1. The harmonic mean
    is H = 1 / sum(w / p). A small one is a valid p-value however the tests overlap. One near 0.05
    is a little too small, so the result is the log of H / (1 - (1 - sum(w^2)) H log(1 / H)).
    """
    least = log_p.min(axis=0).clip(max=0)  # factored out, so that no 1 / p overflows
    scaled_sum = np.einsum("tc,tc->c", weights, np.exp(least - log_p))
    log_sum = (np.log(scaled_sum.clip(1e-300)) - least).clip(0)  # log(1 / H)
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
