"""Which columns are more relevant than chance would make them."""

from typing import Any

import numpy as np

from featsieve.table.scheme import Scheme

FALSE_DISCOVERY_RATE = 0.05


def log_tail(freedom: Any, statistic: np.ndarray) -> np.ndarray:
    """The log of the chance that a chi-squared variable exceeds each statistic."""
    from scipy.special import chdtrc

    with np.errstate(divide="ignore"):
        return np.asarray(np.log(chdtrc(freedom, statistic)))


def q_values(log_p: np.ndarray, tests: int) -> np.ndarray:
    """The least false discovery rate at which each passes Benjamini and Hochberg's rule.

    Tests that are not listed have p = 1.
    """
    order, q = np.argsort(-log_p), np.ones(len(log_p))
    rates = np.exp(log_p[order].clip(max=0)) * tests / np.arange(len(log_p), 0, -1)
    q[order] = np.minimum.accumulate(rates).clip(max=1)
    return q


def _log_p(scheme: Scheme, relevance: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The G-test, charged for each place where a cut could have gone."""
    numeric = ~scheme.nominal[columns]
    distinct = scheme.distinct[columns]
    levels = np.where(numeric, scheme.levels[columns], distinct + scheme.has_gaps[columns])
    freedom = (np.minimum(levels, scheme.levels[columns]) - 1) * (len(scheme.class_weights) - 1)
    statistic = 2 * np.log(2) * scheme.total * relevance[columns]
    log_p = log_tail(np.maximum(freedom, 1), statistic)
    searched = scheme.n_cuts[columns] * (scheme.split_gain[columns] > 0) * numeric
    return np.asarray(log_p + searched * np.log(np.maximum(distinct - 1, 1)))


def chance_of_noise(scheme: Scheme, relevance: np.ndarray) -> np.ndarray:
    """Each column's q-value among all usable columns."""
    columns, q = np.flatnonzero(relevance > 0), np.ones(len(scheme))
    q[columns] = q_values(_log_p(scheme, relevance, columns), scheme.usable.sum())
    return q


def is_certain(scheme: Scheme, relevance: np.ndarray) -> bool:
    """Is the most relevant column a discovery whatever the others are? It spares testing them."""
    log_p = _log_p(scheme, relevance, np.argmax(relevance, keepdims=True))[0]
    return bool(log_p <= np.log(FALSE_DISCOVERY_RATE / max(scheme.usable.sum(), 1)))
