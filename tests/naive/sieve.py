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


def ridge(design, targets, penalties):
    """The coefficients and the penalised loss, by least squares with a row for each penalty."""
    left = np.vstack([design, np.diag(np.sqrt(penalties))])
    right = np.vstack([targets, np.zeros((len(penalties), targets.shape[1]))])
    coefficients = np.linalg.lstsq(left, right, rcond=None)[0]
    return coefficients, np.square(right - left @ coefficients).sum()


def ridge_residuals(design, penalties, targets, weights, folds):
    """Each fold's residuals under a weighted ridge, with an intercept, on the other folds."""
    design = np.column_stack([np.ones(len(design)), design])
    residuals = targets.copy()
    for fold in set(folds):
        train = folds != fold
        roots = np.sqrt(weights[train])[:, None]
        fit, _ = ridge(design[train] * roots, targets[train] * roots, np.append(0, penalties))
        residuals[~train] -= design[~train] @ fit
    return residuals


def forward_selection(design, targets, penalty):
    """All columns, each the one whose addition leaves the least loss."""
    picks = []
    while len(picks) < design.shape[1]:
        losses = {
            j: ridge(design[:, [*picks, j]], targets, np.full(len(picks) + 1, penalty))[1]
            for j in range(design.shape[1])
            if j not in picks
        }
        picks.append(min(losses, key=losses.get))
    return picks


def splits(codes, kind, residuals, weights, noise):
    """Each way to send rows to the left, with its charge. A gap is the last code."""
    last = codes.max()
    for level in range(last + 1):
        yield codes == level, 0
    if kind == "nominal":
        n_labels = len(set(codes[weights > 0]))
        for output in residuals.T:
            excess = weights * (output - np.average(output, weights=weights))
            above = [level for level in set(codes) if excess[codes == level].sum() > 1e-3]
            yield np.isin(codes, above), 4 / np.pi * noise * (n_labels - 2)
        return
    for cut in range(last):
        yield codes <= cut, 0
        if kind == "gaps":
            yield (codes <= cut) | (codes == last), 0


def boost(codes, kinds, targets, weights, train, depth, n_trees, rate, min_leaf, chi_squared):
    """The residuals of boosting on the `train` rows, and each feature's gain beyond chance."""
    residuals = targets.copy()
    gains = np.zeros(len(codes))

    def loss(rows):
        own = weights * (rows & train)
        mean = np.average(residuals, axis=0, weights=own)
        return own @ np.square(residuals - mean).sum(axis=1)

    def leaves(rows, depth, least_noise):
        own = weights * (rows & train)
        noise = max(np.square(residuals * own[:, None]).mean(axis=1).sum() / own.sum(), least_noise)
        best, chosen = chi_squared * noise, None
        for j in range(len(codes)) if depth else ():
            for left, charge in splits(codes[j], kinds[j], residuals, own, noise):
                if min(own @ left, own @ ~left) >= min_leaf:
                    gain = loss(rows) - loss(rows & left) - loss(rows & ~left) - charge
                    if gain > best * (1 + 1e-5):
                        best, chosen = gain, (j, left)
        if chosen is None:
            return [rows]
        gains[chosen[0]] += best - chi_squared * noise
        sides = rows & chosen[1], rows & ~chosen[1]
        return [leaf for side in sides for leaf in leaves(side, depth - 1, least_noise or noise)]

    for _ in range(n_trees):
        found = leaves(np.ones(len(weights), bool), depth, 0)
        if len(found) == 1:
            break
        for rows in found:
            own = weights * (rows & train)
            residuals[rows] -= rate * (own @ residuals) / (own.sum() + min_leaf)
    return residuals, gains
