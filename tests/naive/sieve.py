"""Sieve's criterion, with each row really taken out and every model built again."""

from math import exp, isnan, log2, sqrt
from statistics import NormalDist

import numpy as np

from naive import binning


def normal_scores(x):
    """Each row's standardised normal score by its quantile bin; NaN for a gap."""
    bins = np.array(binning.bins(x, binning.quantile_cuts(x, 12)), float)
    present = bins[~np.isnan(bins)]
    ranks = [((present < b).sum() + (present == b).sum() / 2) / len(present) for b in present]
    scores, out = np.array([NormalDist().inv_cdf(rank) for rank in ranks]), bins.copy()
    out[~np.isnan(bins)] = (scores - scores.mean()) / scores.std()
    return out


class Column:
    """Gaps here are at random, so they tell neither model anything."""

    def __init__(self, x, nominal):
        self.values, self.nominal = (x if nominal else normal_scores(x)), nominal

    def smoothing(self, i, m, width):
        a, b = self.values[i], self.values[m]
        if isnan(a) or isnan(b):
            return float(isnan(a) and isnan(b))
        return float(a == b) if self.nominal else exp(-0.5 * ((a - b) / width) ** 2)

    def distance(self, i, m):
        a, b = self.values[i], self.values[m]
        if isnan(a) or isnan(b):
            return 2.0
        return 2.0 * (a != b) if self.nominal else (a - b) ** 2


def bayes_bits(columns, y):
    n, labels = len(y), sorted(set(y))
    width, bits = 0.7 * (n / len(labels)) ** -0.2, 0.0
    for i in range(n):
        others = [m for m in range(n) if m != i]
        belief = {c: np.mean(y == c) for c in labels}
        for column in (column for column in columns if not isnan(column.values[i])):
            near = np.array([column.smoothing(i, m, width) for m in others])
            for c in labels:
                own = y[others] == c
                scaled = near[own].sum() * (n - 1) / max(near.sum(), 1e-3)
                belief[c] *= sqrt((scaled + 30) / (own.sum() + 30)) ** 1.5
        bits += log2(belief[y[i]] / sum(belief.values()) / np.mean(y == y[i])) / n
    return bits


def neighbour_bits(columns, y):
    n, sharpness, bits = len(y), 2 * len(columns) ** -0.75, 0.0
    for i in range(n):
        others = [m for m in range(n) if m != i]
        near = np.exp([-sharpness * sum(c.distance(i, m) for c in columns) for m in others])
        share, prior = near[y[others] == y[i]].sum() / near.sum(), np.mean(y == y[i])
        bits += log2((0.98 * share + 0.02 * prior) / prior) / n
    return bits


def information(columns, y):
    return (bayes_bits(columns, y) + neighbour_bits(columns, y)) / 2


def interaction(a, b, y):
    """How much the covariance of two columns' upper halves differs between the classes."""
    a, b = (column.values > 1e-9 for column in (a, b))
    sizes = np.bincount(y)
    covariances = np.array([np.cov(a[y == c], b[y == c], bias=True)[0, 1] for c in set(y)])
    return 16 * sizes @ (covariances - np.average(covariances, weights=sizes)) ** 2
