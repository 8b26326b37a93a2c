"""The chance that noise gives a statistic as large."""

from typing import Any

import numpy as np


def log_tail(freedom: Any, statistic: np.ndarray) -> np.ndarray:
    """The log of the chance that a chi-squared variable exceeds each statistic."""
    from scipy.special import chdtrc

    with np.errstate(divide="ignore"):
        return np.asarray(np.log(chdtrc(freedom, statistic)))


def log_tail_of_products(freedom: Any, statistic: np.ndarray, skew: np.ndarray) -> np.ndarray:
    """The same for a squared sum of products, whose tail is longer if the sum is skewed.

    The allowance is that of Bernstein's inequality.
    """
    return log_tail(freedom, statistic / (1 + np.sqrt(statistic) * skew / 3))
