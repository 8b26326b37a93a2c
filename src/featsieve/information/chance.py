"""Which columns are more relevant than chance would make them."""

import numpy as np

from featsieve.table.evidence.tails import log_tail, log_tail_of_products
from featsieve.table.scheme import Scheme
from featsieve.table.trends import height_skew

__all__ = ["FALSE_DISCOVERY_RATE", "log_tail", "q_values"]

FALSE_DISCOVERY_RATE = 0.05
FULL_CELL = 8  # from this expected count on, a series gives the mean of G
ROUGHNESS = 3  # far out, whole counts can be this much likelier than the chi-squared law says
WORST_EXCESS = 0.5  # sparse cells raise that mean by less than this share


def q_values(log_p: np.ndarray, tests: int) -> np.ndarray:
    """The least false discovery rate at which each passes Benjamini and Hochberg's rule.

    Tests that are not listed have p = 1.
    """
    order, q = np.argsort(-log_p), np.ones(len(log_p))
    rates = np.exp(log_p[order].clip(max=0)) * tests / np.arange(len(log_p), 0, -1)
    q[order] = np.minimum.accumulate(rates).clip(max=1)
    return q


def mean_g(sizes: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """The mean of the G statistic, by chance, for levels of these sizes against known shares."""
    from scipy.special import gammaln

    prior = prior[prior > 0]
    if len(prior) < 2:
        return np.zeros(len(sizes))
    n = np.unique(np.rint(1.25 ** np.arange(np.log(sizes.max(initial=1) + 1) / np.log(1.25) + 1)))
    expected, k = n[:, None] * prior, np.arange(1, 3 * FULL_CELL + 1)
    means = 1 - prior + (1 - prior**2) / (6 * expected)
    level, label = np.nonzero(expected < FULL_CELL)
    size, share, rest = n[level, None], prior[label, None], (n[level, None] - k).clip(0)
    log_chances = gammaln(size + 1) - gammaln(k + 1) - gammaln(rest + 1)
    log_chances += k * np.log(share) + rest * np.log1p(-share.clip(max=1 - 1e-15))
    terms = np.exp(log_chances) * (k <= size) * k * np.log(k / (size * share))
    means[level, label] = 2 * terms.sum(axis=1)
    return np.interp(sizes, np.append(0, n), np.append(0, means.sum(axis=1)))


def g_test(statistic: np.ndarray, freedom: np.ndarray, mean: np.ndarray, tests: int) -> np.ndarray:
    """The log p of G statistics that have this mean by chance, which sparse cells raise.

    Near the mean the statistic is scaled down. Far beyond, its tail is that of full cells. Whole
    counts make that tail rough, the more so the further out many `tests` make one look.
    """
    freedom = np.maximum(freedom, 1)
    mean = np.maximum(mean, freedom)
    log_p = log_tail(freedom, statistic - (mean - freedom) * np.minimum(statistic / mean, 2))
    return np.asarray(log_p + np.log(min(1 + tests / 10, ROUGHNESS)))


def log_p_values(scheme: Scheme, relevance: np.ndarray, all_exact: bool = True) -> np.ndarray:
    """For each column, the better of a G-test and a test for a trend, charged for being two.

    Without `all_exact`, p may be overstated where it is above the false discovery rate.
    """
    log_p, prior = np.zeros(len(scheme)), scheme.class_weights / scheme.total
    evidence, least = scheme.evidence, 0
    if not all_exact:  # 5% of chi-squared lies beyond more than this
        freedom = (scheme.populated - 1) * (len(prior) - 1)
        least = (freedom + 2.3 * np.sqrt(freedom)) / (np.log(4) * evidence.rows)
    if len(columns := np.flatnonzero(relevance > least)):
        sizes, worth = scheme.levels[columns], evidence.worth(columns)
        levels, owners = scheme.level_numbers(columns), np.arange(len(columns)).repeat(sizes)
        means = mean_g(
            np.append(scheme.totals[levels] * worth[owners], worth * scheme.total), prior
        )
        mean = np.bincount(owners, means[: len(levels)]) - means[len(levels) :]
        log_p[columns] = _by_counts(scheme, relevance, columns, mean)

    numbers = np.flatnonzero(scheme.usable & ~scheme.nominal & (scheme.distinct > 2))
    worth, ordered = evidence.worth(numbers), scheme.target.ordered
    by_ranks = scheme.trends.log_p(numbers, prior, worth, evidence.rows, ordered)
    log_p[numbers] = np.minimum(log_p[numbers], by_ranks) + np.log(2)
    columns = np.flatnonzero(relevance > 0) if ordered else columns[:0]
    if len(others := columns[~np.isin(columns, numbers)]):
        log_p[others] = np.minimum(log_p[others], _by_means(scheme, others)) + np.log(2)
    return log_p.clip(max=0)


def is_certain(scheme: Scheme, relevance: np.ndarray) -> bool:
    """Is the most relevant column a discovery whatever the others are? It spares testing them."""
    best = np.argmax(relevance, keepdims=True)
    mean = (1 + WORST_EXCESS) * (scheme.populated[best] - 1) * (scheme.target.n_classes - 1)
    log_p = _by_counts(scheme, relevance, best, mean)[0] + np.log(2)
    return bool(log_p <= np.log(FALSE_DISCOVERY_RATE / max(scheme.usable.sum(), 1)))


def _by_counts(
    scheme: Scheme, relevance: np.ndarray, columns: np.ndarray, mean: np.ndarray
) -> np.ndarray:
    """The G-test, charged for each place where a cut could have gone."""
    freedom = (scheme.populated[columns] - 1) * (scheme.target.n_classes - 1)
    statistic = np.log(4) * scheme.total * scheme.evidence.worth(columns) * relevance[columns]
    searched = scheme.n_cuts[columns] * (scheme.split_gain[columns] > 0)
    places = np.maximum(scheme.distinct[columns] - 1, 1)
    log_p = g_test(statistic, freedom, mean, int(np.count_nonzero(scheme.usable)))
    return np.asarray(log_p + searched * np.log(places))


def _by_means(scheme: Scheme, columns: np.ndarray) -> np.ndarray:
    """An analysis of the variance of an ordered target's classes, between a column's levels."""
    heights, prior = scheme.target.heights, scheme.class_weights / scheme.total
    assert heights is not None
    heights = heights - prior @ heights
    levels, sizes = scheme.level_numbers(columns), scheme.levels[columns]
    starts, totals = sizes.cumsum() - sizes, scheme.totals[levels]
    totals = np.where(totals > 0, totals, np.inf)
    between = np.add.reduceat((scheme.margins[levels] @ heights) ** 2 / totals, starts)
    statistic = between / (prior @ heights**2) * scheme.evidence.worth(columns)
    rarest = np.minimum.reduceat(totals, starts) / scheme.total
    skew = np.sqrt((1 / rarest - 2).clip(0) / scheme.evidence.rows) * height_skew(heights, prior)
    return log_tail_of_products(scheme.populated[columns] - 1, statistic, skew)
