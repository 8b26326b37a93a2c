"""Kononenko's ReliefF, with Weka's differences for gaps."""

from math import isnan

import numpy as np


def difference(a, b, levels):
    """Between two scaled numbers, or two values of a nominal column with that many levels."""
    if levels:
        return 1 - 1 / levels if isnan(a) or isnan(b) else float(a != b)
    if isnan(a) and isnan(b):
        return 1.0
    if isnan(a) or isnan(b):
        known = b if isnan(a) else a
        return max(known, 1 - known)
    return abs(a - b)


def _shares(distances, count):
    """How much each row counts as a neighbour. Rows tied for the last place share it."""
    edge = sorted(distances)[:count][-1]
    inside, tied = distances < edge - 1e-10, abs(distances - edge) <= 1e-10
    shares = inside + tied * min(1, (count - inside.sum()) / tied.sum())
    return shares / shares.sum()


def relieff(X, y, count=10, nominal=()):
    n, t = X.shape
    levels = [len({v for v in X[:, j] if not isnan(v)}) if j in nominal else 0 for j in range(t)]
    low, high = np.nanmin(X, axis=0), np.nanmax(X, axis=0)
    rows = ((X - low) / np.where(high > low, high - low, 1)).tolist()
    prior = {label: np.mean(y == label) for label in set(y)}
    weights = np.zeros(t)
    for i in range(n):
        for label in prior:
            others = [rows[m] for m in range(n) if y[m] == label and m != i]
            if not others:
                continue
            differences = np.array([list(map(difference, rows[i], row, levels)) for row in others])
            average = _shares(differences.sum(axis=1), count) @ differences
            weights += average * (-1 if label == y[i] else prior[label] / (1 - prior[y[i]])) / n
    return weights
