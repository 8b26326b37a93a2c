"""What a column of noise could gain by chance, given how the rows depend on each other.

There are n rows, T terms of a linear model, and q outputs of the target. A design effect is the
factor by which a statistic's variance exceeds that among independent rows of equal weight.
"""

import numpy as np

from featsieve.inference import pvalues
from featsieve.inference.regression import summing_matrix
from featsieve.sample import Sample
from featsieve.sieve import settings
from featsieve.table.targets.responses import Response


def doubts(log_p: np.ndarray, n_columns: int) -> np.ndarray:
    """About the chance that each of some columns is noise: its q-value over LIKELY, up to 1.

    `log_p` holds their log p-values. The rest of the `n_columns` count as having p = 1.
    """
    return np.asarray(np.minimum(pvalues.q_values(log_p, n_columns) / settings.LIKELY, 1))


def best_of_noise(log_p: np.ndarray, n_columns: int, df: np.ndarray) -> np.ndarray:
    """(k,) The log-likelihood that each of the best k of `n_columns` may owe to its being chosen.

    `log_p` (k,) are their own tests, and `df` (k,) their degrees of freedom. Of m columns of noise,
    the rth best beats an average one by about L + sqrt((df - 1) L), where L = log(1 + m / r), as
    the tail of the chi-squared law gives. With `df` 1, that is close to Foster and Stine's penalty.
    A column counts as noise, here and in m and r, only by its share in `doubts`.
    """
    noise_shares = doubts(log_p, n_columns)
    n_noise = max(n_columns - (1 - noise_shares).sum(), 1)  # m
    noise_ranks = noise_shares.cumsum().clip(1)  # r
    log_odds = np.log1p(n_noise / noise_ranks)  # L
    return np.asarray(noise_shares * (log_odds + np.sqrt((df - 1).clip(0) * log_odds)))


def design_effects(
    sample: Sample, response: Response, terms: np.ndarray, residuals: np.ndarray
) -> np.ndarray:
    """(T,) By what factor each term gains more by chance than among independent, equal rows.

    It is one factor for unequal weights and variances, times another for groups or order. `terms`
    (T, n) are already times the root of the weights, and a model's `residuals` (n, q) are not.
    """
    roots = np.sqrt(response.weights)[:, None]
    standardised = residuals * roots / np.sqrt(response.variances(residuals).clip(1e-12))
    # For classes and survival the model gives each row's variance, so only the weights count, as
    # in Kish's effect. A number's errors may be far from normal, so its residuals are used.
    spreads = standardised if response.assumes_normal_errors else np.sqrt(sample.weights)[:, None]
    plain_variances = np.einsum("ti,ti->t", terms, terms).clip(1e-6)
    row_effects = robust_variances(terms, spreads) / plain_variances
    return np.asarray(row_effects * cluster_effects(sample, terms, standardised).clip(1))


def robust_variances(terms: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """(T,) For `terms` (T, n), the variance of the sum of products with a column of `residuals`.

    It is White's estimate, sum_i z_i^2 r_i^2, averaged over the columns r of `residuals` (n, q).
    """
    squares = np.square(residuals).mean(axis=1).astype(np.float32)
    return np.asarray(np.einsum("ti,ti,i->t", terms, terms, squares), float)


def cluster_effects(sample: Sample, terms: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """(T,) The cluster-robust variance over each of `robust_variances`.

    The clusters are blocks of time if the rows have times, and otherwise the groups. The ratio is
    below 1 where a cluster's own level cancels, as in pairs before and after. Few clusters can also
    put it there by chance, so it is believed only beside a test that allows for the design.
    """
    clusters = sample.groups
    if sample.times is not None:
        n_earlier = np.searchsorted(np.sort(sample.times), sample.times)
        clusters = n_earlier * settings.TIME_BLOCKS // len(sample)
    if clusters is None:
        return np.ones(len(terms))
    shares = np.bincount(clusters)[:, None] / len(clusters)  # (clusters, 1) of the rows
    between = np.zeros(len(terms))
    for column in residuals.T:
        sums = summing_matrix(clusters, column) @ terms.T  # (clusters, T) of term times residual
        centred = sums - shares * sums.sum(axis=0)
        between += np.square(centred).sum(axis=0) / residuals.shape[1]
    between /= max(1 - np.square(shares).sum(), 1e-9)  # the sums were centred on their own mean
    return np.asarray(between / robust_variances(terms, residuals).clip(1e-12))
