"""The filters that need only information between pairs of columns."""

from math import sqrt
from statistics import mean

import numpy as np

from naive.ties import TIE, best, falling


def mrmr(table, j, chosen):
    return table.mutual(j) - mean(table.mutual(j, s) for s in chosen)


def mrmr_quotient(table, j, chosen):
    return table.mutual(j) / (mean(table.mutual(j, s) for s in chosen) + 1e-4)


def cmim(table, j, chosen):
    return min(table.mutual(j), *(table.conditional(j, s) for s in chosen))


def jmi(table, j, chosen):
    return sum(table.joint(j, s) for s in chosen)


def forward(table, criterion, size, keep=()):
    """The picks, and the criterion at each."""
    chosen, path = [], []

    def score(j):
        return criterion(table, j, chosen) if chosen else table.mutual(j)

    for step in range(size):
        others = [j for j in table.varying if j not in chosen]
        pick = keep[step] if step < len(keep) else best(others, score)
        path.append(score(pick))
        chosen.append(pick)
    return chosen, path


def relevant(table, least=0.0):
    return falling([j for j in table.varying if table.su(j) > least + TIE], table.su)


def fcbf(table, least=0.0):
    kept = []
    for j in relevant(table, least):
        if all(table.su(j, i) < table.su(j) - TIE for i in kept):
            kept.append(j)
    return kept


def partial_su(table, i, j):
    r_ij, r_iy, r_jy = table.su(i, j), table.su(i), table.su(j)
    return (r_ij - r_iy * r_jy) / sqrt((1 - r_iy**2) * (1 - r_jy**2))


def pooled_correlations(X, y):
    """Absolute correlations once each class is centred. A gap stands at its column's mean."""
    X = np.where(np.isnan(X), np.nanmean(X, axis=0), X)
    for label in set(y):
        X[y == label] -= X[y == label].mean(axis=0)
    return np.abs(np.corrcoef(X.T))


def su_p(table, threshold=None, least=0.0, correlations=None):
    order, kept = relevant(table, least), []
    if threshold is None:
        threshold = mean(map(table.su, order))

    def repeats(i, j):
        partial = partial_su(table, i, j) if correlations is None else correlations[i, j]
        limit = table.su(j) if threshold == "relevance" else threshold
        return partial > limit + TIE or table.su(i, j) > 1 - TIE

    for j in order:
        if not any(repeats(i, j) for i in kept):
            kept.append(j)
    return kept


def merit(table, subset):
    pairs = sum(table.su(i, j) for i in subset for j in subset if i < j)
    return sum(map(table.su, subset)) / sqrt(len(subset) + 2 * pairs) if subset else 0.0


def cfs(table, patience=5):
    """Best-first search, which ends after `patience` expansions that bring nothing."""
    candidates = sorted(relevant(table))
    queue, seen, found, stale = [frozenset()], set(), frozenset(), 0
    while queue and stale < patience:
        parent = queue.pop(0)
        stale += 1
        children = [parent | {j} for j in candidates if j not in parent]
        children = [child for child in children if child not in seen]
        seen.update(children)
        queue = falling(queue + children, lambda subset: merit(table, subset))[:patience]
        if children:
            child = best(children, lambda subset: merit(table, subset))
            if merit(table, child) > merit(table, found) + 1e-5:
                found, stale = child, 0
    return sorted(found)


def locally_predictive(table, subset):
    subset = list(subset)
    for j in relevant(table):
        if j not in subset and all(table.su(j, i) <= table.su(j) + TIE for i in subset):
            subset.append(j)
    return sorted(subset)
