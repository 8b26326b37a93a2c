"""What a column of noise could gain by chance, given how the rows depend on each other."""

import numpy as np

from featsieve.inference import pvalues
from featsieve.inference.regression import summing_matrix
from featsieve.sample import Sample
from featsieve.sieve import settings
from featsieve.table.targets.responses import Response


def doubts(log_p: np.ndarray, n_columns: int) -> np.ndarray:
    """About the chance that each of some columns is noise: its q-value over LIKELY, up to 1."""
    return np.asarray(np.minimum(pvalues.q_values(log_p, n_columns) / settings.LIKELY, 1))


def best_of_noise(log_p: np.ndarray, n_columns: int, df: np.ndarray) -> np.ndarray:
    """The nats that each of the first k of `n_columns` may owe to its being chosen.

    `log_p` (k,) are their own tests, and `df` (k,) their degrees of freedom. Of m columns of noise,
    the rth best beats an average one by about L + sqrt((df - 1) L), where L = log(1 + m / r), as
    the tail of the chi-squared law gives. With `df` 1, that is close to Foster and Stine's penalty.
    A column counts as noise, here and in m and r, as far as it is in doubt.
    """
    chances = doubts(log_p, n_columns)
    n_noise = max(n_columns - (1 - chances).sum(), 1)
    log_odds = np.log1p(n_noise / chances.cumsum().clip(1))
    return np.asarray(chances * (log_odds + np.sqrt((df - 1).clip(0) * log_odds)))


def design_effects(
    sample: Sample, response: Response, terms: np.ndarray, residuals: np.ndarray
) -> np.ndarray:
    """(T,) By what factor each term gains more by chance than among independent, equal rows.

    `terms` (T, n) are already times the root of the weights, and `residuals` (n, q) are not.
    """
    roots = np.sqrt(response.weights)[:, None]
    scaled = residuals * roots / np.sqrt(response.variances(residuals).clip(1e-12))
    # A model of chances knows each row's variance. A number's errors may be far from normal.
    spreads = scaled if response.assumes_normal_errors else np.sqrt(sample.weights)[:, None]
    by_rows = robust_variances(terms, spreads) / np.einsum("ti,ti->t", terms, terms).clip(1e-6)
    return np.asarray(by_rows * cluster_effects(sample, terms, scaled))


def robust_variances(terms: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """(T,) For `terms` (T, n), the variance of the sum of products with a column of `residuals`.

    It is White's estimate from the rows' own products, averaged over the columns of `residuals`.
    """
    squares = np.square(residuals).mean(axis=1).astype(np.float32)
    return np.asarray(np.einsum("ti,ti,i->t", terms, terms, squares), float)


def cluster_effects(sample: Sample, terms: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """(T,) By what factor groups or order raise each of `robust_variances`. It is at least 1."""
    clusters = sample.groups
    if sample.times is not None:
        n_earlier = np.searchsorted(np.sort(sample.times), sample.times)
        clusters = n_earlier * settings.TIME_BLOCKS // len(sample)
    if clusters is None:
        return np.ones(len(terms))
    shares = np.bincount(clusters)[:, None] / len(clusters)
    between = np.zeros(len(terms))
    for column in residuals.T:
        sums = summing_matrix(clusters, column) @ terms.T
        between += np.square(sums - shares * sums.sum(axis=0)).sum(axis=0) / residuals.shape[1]
    between /= max(1 - np.square(shares).sum(), 1e-9)  # the sums were centred on their own mean
    return np.asarray(np.maximum(between / robust_variances(terms, residuals).clip(1e-12), 1))
