"""Which columns are more relevant than chance would make them."""

import numpy as np

from featsieve.table.evidence.tails import log_tail

__all__ = ["FALSE_DISCOVERY_RATE", "log_tail", "q_values"]

FALSE_DISCOVERY_RATE = 0.05


def q_values(log_p: np.ndarray, tests: int) -> np.ndarray:
    """The least false discovery rate at which each passes Benjamini and Hochberg's rule.

    Tests that are not listed have p = 1.
    """
    order, q = np.argsort(-log_p), np.ones(len(log_p))
    rates = np.exp(log_p[order].clip(max=0)) * tests / np.arange(len(log_p), 0, -1)
    q[order] = np.minimum.accumulate(rates).clip(max=1)
    return q
