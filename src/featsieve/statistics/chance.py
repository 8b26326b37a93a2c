"""Which columns are more relevant than chance would make them."""

import numpy as np

from featsieve.table.scheme import Scheme

FALSE_DISCOVERY_RATE = 0.05


def _log_p(scheme: Scheme, relevance: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The G-test, charged for each place where a cut could have gone."""
    from scipy.special import chdtrc

    numeric = ~scheme.nominal[columns]
    distinct = scheme.distinct[columns]
    levels = np.where(numeric, scheme.levels[columns], distinct + scheme.has_gaps[columns])
    freedom = (np.minimum(levels, scheme.levels[columns]) - 1) * (len(scheme.class_weights) - 1)
    statistic = 2 * np.log(2) * scheme.total * relevance[columns]
    p = chdtrc(np.maximum(freedom, 1), statistic)
    searched = scheme.n_cuts[columns] * (scheme.split_gain[columns] > 0) * numeric
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(p) + searched * np.log(np.maximum(distinct - 1, 1)))


def discoveries(scheme: Scheme, relevance: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's rule over all usable columns, as a mask."""
    columns = np.flatnonzero(relevance > 0)
    log_p = _log_p(scheme, relevance, columns)
    ordered = np.sort(log_p)
    allowed = FALSE_DISCOVERY_RATE * np.arange(1, len(columns) + 1) / max(scheme.usable.sum(), 1)
    passed = ordered[ordered <= np.log(allowed)]
    found = np.zeros(len(scheme), bool)
    if len(passed):
        found[columns] = log_p <= passed[-1]
    return found


def is_certain(scheme: Scheme, relevance: np.ndarray) -> bool:
    """Is the most relevant column a discovery whatever the others are? It spares testing them."""
    log_p = _log_p(scheme, relevance, np.argmax(relevance, keepdims=True))[0]
    return bool(log_p <= np.log(FALSE_DISCOVERY_RATE / max(scheme.usable.sum(), 1)))
