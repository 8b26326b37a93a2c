"""Fayyad and Irani's cuts, and quantile cuts."""

from collections import Counter
from itertools import pairwise
from math import isnan, log2

import numpy as np


def entropy(masses):
    total = sum(masses)
    return -sum(mass / total * log2(mass / total) for mass in masses if mass > 0)


def between(low, high):
    """The midpoint, or the lower value where no float lies between them."""
    middle = low / 2 + high / 2
    return middle if middle < high else low


def mdl_cuts(x, y, weights=None, charge_candidates=False):
    """With `charge_candidates`, a cut costs log2(places to cut) and not log2(rows - 1)."""
    weights = [1] * len(x) if weights is None else weights
    rows = zip(map(float, x), y, weights, strict=True)
    return _cut([row for row in rows if not isnan(row[0]) and row[2] > 0], charge_candidates)


def _describe(rows):
    """Size, class entropy and number of classes."""
    masses = Counter()
    for _, label, weight in rows:
        masses[label] += weight
    return sum(masses.values()), entropy(masses.values()), len(masses)


def _cut(rows, charge_candidates):
    n, h, k = _describe(rows)
    places = list(pairwise(sorted({row[0] for row in rows})))
    gain, winner = 0, None
    for low, high in places:
        left, right = [r for r in rows if r[0] <= low], [r for r in rows if r[0] > low]
        (n1, h1, k1), (n2, h2, k2) = _describe(left), _describe(right)
        if (own := h - (n1 * h1 + n2 * h2) / n) > gain + 1e-11:
            gain, winner = own, (left, between(low, high), right, k1 * h1 + k2 * h2)
    if winner is None:
        return []
    left, cut, right, sides = winner
    delta = log2(3**k - 2) - (k * h - sides)
    if gain <= (log2(len(places) if charge_candidates else n - 1) + delta) / n:
        return []
    return [*_cut(left, charge_candidates), cut, *_cut(right, charge_candidates)]


def quantile_cuts(x, n_bins):
    """The place between two unlike values that is nearest to each quantile."""
    x = [float(value) for value in x if not isnan(value)]
    places = list(pairwise(sorted(set(x))))
    if len(places) >= n_bins:
        below = {place: sum(value <= place[0] for value in x) for place in places}
        places = {
            min(places, key=lambda place: abs(below[place] * n_bins - q * len(x)))
            for q in range(1, n_bins)
        }
    return sorted(between(*place) for place in places)


def bins(x, cuts):
    return [np.nan if isnan(value) else sum(value > cut for cut in cuts) for value in x]


def discretize(X, y, weights=None):
    return np.array([bins(x, mdl_cuts(x, y, weights)) for x in X.T], float).T


def special_values(x, min_rows):
    """The values that fill `min_rows` rows and are three times as common as their neighbours."""
    counts = Counter(float(value) for value in x if not isnan(value))
    values = sorted(counts)
    sizes = [0, *(counts[value] for value in values), 0]
    return [
        value
        for i, value in enumerate(values)
        if counts[value] >= max(min_rows, 3 * sizes[i], 3 * sizes[i + 2])
    ]
