"""Sieve's models, with each row or fold really taken out and every model built again."""

from math import exp, isnan, log2, sqrt
from statistics import NormalDist

import numpy as np


def normal_scores(bins):
    """Each row's standardised normal score by its bin; NaN for a gap."""
    present = bins[~np.isnan(bins)]
    ranks = [((present < b).sum() + (present == b).sum() / 2) / len(present) for b in present]
    scores, out = np.array([NormalDist().inv_cdf(rank) for rank in ranks]), bins.copy()
    out[~np.isnan(bins)] = (scores - scores.mean()) / scores.std()
    return out


class Column:
    """Each value is a bin. Gaps here are at random, so they tell neither model anything."""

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


def ridge_residuals(design, penalties, targets, masses, folds):
    """Each fold's residuals under the penalised least squares of the other folds."""
    design, residuals = design - np.average(design, axis=0, weights=masses), targets.copy()
    for fold in set(folds):
        train, roots = folds != fold, np.sqrt(masses[folds != fold])[:, None]
        left = np.vstack([design[train] * roots, np.diag(np.sqrt(penalties))])
        right = np.vstack([targets[train] * roots, np.zeros((len(penalties), targets.shape[1]))])
        residuals[~train] -= design[~train] @ np.linalg.lstsq(left, right)[0]
    return residuals


def splits(codes, kind, residuals, masses, noise):
    """Each way to send rows to the right, with its charge. A gap is the last code."""
    last = codes.max()
    if kind == "nominal":
        for line in residuals.T:
            mean = np.average(line, weights=masses) if masses.any() else 0
            below = [u for u in set(codes) if (masses * (line - mean))[codes == u].sum() < -1e-4]
            yield ~np.isin(codes, below), max(len(set(codes[masses > 0])) - 2, 0) * noise
        return
    for cut in range(last):
        yield codes > cut, 0
    for cut in range(last * (kind == "gapped")):
        yield (codes > cut) & (codes != last), 0
    for level in range(last + 1):
        yield codes == level, 8 * noise


def boosted_residuals(
    codes, kinds, residuals, masses, train, depth, trees, rate, least, chance, sure
):
    """What boosting on the `train` rows leaves of at most three columns of residuals."""

    def value(rows):
        return masses[rows & train] @ residuals[rows & train] / (masses[rows & train].sum() + least)

    def worth(rows):
        mass = masses[rows & train].sum()
        return (value(rows) ** 2).sum() * (mass + least) if mass >= least else -np.inf

    def leaves(rows, depth, loss):
        best, chosen = chance * loss, None
        for line, kind in zip(codes, kinds, strict=True) if depth else ():
            own = masses * (rows & train)
            for right, charge in splits(line, kind, residuals, own, 0.3 * loss):
                gain = worth(rows & right) + worth(rows & ~right) - worth(rows) - charge
                if gain > best * (1 + 1e-6):
                    best, chosen = gain, right
        if chosen is None:
            return [rows]
        gains.append(best)
        return leaves(rows & chosen, depth - 1, loss) + leaves(rows & ~chosen, depth - 1, loss)

    residuals = residuals.copy()
    for _ in range(trees):
        loss = ((residuals * masses[:, None]) ** 2).sum() / len(masses)
        gains = [0]
        found = leaves(np.ones(len(masses), bool), depth, loss)
        if max(gains) < sure * loss:
            break
        for rows in found:
            residuals[rows] -= rate * value(rows)
    return residuals
