"""Tests for rows that depend on each other within clusters: groups, or blocks of time.

A score x is a number for each of n rows, such as a column's value, and r is the target's residual
times the row's weight w. The design has been regressed out of both. A test rests on T = sum x r.
`summing_matrix(clusters, factors) @ matrix` sums the rows of each cluster, times their factors.
"""

import numpy as np

from featsieve.inference.regression import summing_matrix

FEWEST_CLUSTERS = 8  # fewer groups cannot give a variance with any power, and count as fixed sites
MAX_COLUMN_Z = 3.0  # so that a few columns whose true effects vary do not speak for all
DEPENDENCE_Z = 1.645  # the one-sided 5% point


def cluster_variances(
    scores: np.ndarray, residuals: np.ndarray, clusters: np.ndarray, information: np.ndarray
) -> np.ndarray:
    """(m, k) The variance of T from the clusters' own sums, for scores (n, m), residuals (n, k).

    It is the cluster-robust sandwich, with Bell and McCaffrey's correction for leverage. A relation
    that returns in every cluster adds nothing to it: each cluster's expected part of T is taken out
    first. `information`, (n, m) or (n, 1), is in proportion to each row's expected part: w x^2 for
    a common slope, or w alone if a relation must show in all clusters alike. A cluster's share of
    it is its leverage. `clusters` (n,) numbers each row's cluster from 0.
    """
    cluster_information = summing_matrix(clusters) @ information
    leverage = cluster_information / cluster_information.sum(axis=0).clip(1e-30)
    variances = np.empty((scores.shape[1], residuals.shape[1]))
    for k, column in enumerate(residuals.T):
        by_cluster = summing_matrix(clusters, column) @ scores
        deviations = by_cluster - leverage * by_cluster.sum(axis=0, dtype=float)
        variances[:, k] = (deviations**2 / (1 - leverage).clip(0.01)).sum(axis=0)
    return variances


def cluster_statistics(sums: np.ndarray, variances: np.ndarray, df: int) -> np.ndarray:
    """Chi-squared statistics with about the tail of Student's t = T / sqrt(variance).

    They are (df - 1/2) log(1 + t^2 / df), where `df` is the number of clusters less one.
    """
    return np.asarray((df - 0.5) * np.log1p(sums**2 / variances.clip(1e-12) / df))


def depend_within_groups(
    scores: np.ndarray, residuals: np.ndarray, weights: np.ndarray, groups: np.ndarray
) -> bool:
    """Do rows depend on each other even once their group's mean is taken out?

    They do if they are replicates of one sample, or follow a slow drift. Then the correlations of
    `scores` (n, m) with `residuals` (n,) vary between `groups` (n,) more than by chance. Under
    shuffles within a group of s rows, (s - 1) correlation^2 has the mean 1, and a variance of about
    2 (s - 2) / (s + 1). The excess gives each score a z statistic, and those are pooled.
    """
    sizes = np.bincount(groups)[:, None]
    if np.count_nonzero(sizes > 2) < FEWEST_CLUSTERS:
        return False
    roots = np.sqrt(weights)[:, None]
    x = scores * roots
    r = residuals[:, None] / roots
    slopes = (x * r).sum(axis=0) / np.square(x).sum(axis=0).clip(1e-30)
    r = r - slopes * x  # (n, m) less the relation that all groups share

    summing = summing_matrix(groups)
    products = (summing @ np.square(x)) * (summing @ np.square(r))  # (groups, m)
    is_informative = (sizes > 2) & (products > 1e-8)
    ratios = (sizes - 1) * np.square(summing @ (x * r)) / products.clip(1e-8)
    excess = np.sum((ratios - 1) * is_informative, axis=0) + 1  # the slope took one group's worth
    variances = np.sum(2 * (sizes - 2) / (sizes + 1) * is_informative, axis=0)
    can_tell = is_informative.sum(axis=0) >= FEWEST_CLUSTERS
    z = (excess[can_tell] / np.sqrt(variances[can_tell])).clip(-MAX_COLUMN_Z, MAX_COLUMN_Z)
    return bool(z.sum() > DEPENDENCE_Z * np.sqrt(len(z)))
