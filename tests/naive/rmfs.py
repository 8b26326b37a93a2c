"""Random-matrix feature selection, with every matrix built in full."""

from collections import Counter
from math import ceil, log2, sqrt

import numpy as np

from naive.information import Y
from naive.ties import TIE, best, falling


def pointwise(table, j):
    """log2 p(x, c) / (p(x) p(c)) for each level and class that meet."""
    counts, levels, classes = table.counts(j, Y), Counter(), Counter()
    for (level, label), mass in counts.items():
        levels[level] += mass
        classes[label] += mass
    total = sum(counts.values())
    return {(x, c): log2(m * total / levels[x] / classes[c]) for (x, c), m in counts.items() if m}


def informative(table):
    return [j for j in table.varying if table.mutual(j) > TIE]


def published(table):
    """The picks, the eigenvalues and the noise edge, from real copies of M's columns."""
    columns, labels, t = informative(table), sorted(set(table.y)), table.width
    M = np.zeros((len(columns), len(labels)))
    for i, j in enumerate(columns):
        for (x, c), value in pointwise(table, j).items():
            M[i, labels.index(c)] += table.counts(j, Y)[x, c] / table.total * value
    Z = np.tile(M, ceil(t**2 / table.total / len(labels)))
    Z -= (Z.max(axis=1, keepdims=True) + Z.min(axis=1, keepdims=True)) / 2
    Z /= np.linalg.norm(Z, axis=1, keepdims=True)
    V, eigenvalues, _ = np.linalg.svd(Z @ Z.T)
    edge = (1 + sqrt(t / Z.shape[1])) ** 2
    r = max(sum(eigenvalues > edge), 1)
    denoised = V[:, :r] @ np.diag(eigenvalues[:r]) @ V[:, :r].T
    importance = M.sum(axis=1) * np.abs(V[:, :r]).sum(axis=1) / np.abs(denoised).sum(axis=1)
    return [columns[i] for i in falling(range(len(M)), importance.item)[:r]], eigenvalues, edge


def evidence(table, j):
    """For each row, what column j says for its own class. A gap says what it stands for."""
    known = pointwise(table, j)
    return [
        sum(share * known.get((x, c), 0) for x, share in cell.items())
        for cell, c in zip(table.cells[j], table.y, strict=True)
    ]


def denoised_correlations(table, columns):
    """The denoised matrix with a unit diagonal, the eigenvalues, the edge and the rank."""
    t = len(columns)
    V, eigenvalues, _ = np.linalg.svd(np.corrcoef([evidence(table, j) for j in columns]))
    r = 0
    while True:
        edge = eigenvalues[r:].mean() * (1 + sqrt(t / table.total)) ** 2
        if sum(eigenvalues > edge + TIE) <= r:
            break
        r = sum(eigenvalues > edge + TIE)
    denoised = V[:, :r] @ np.diag(eigenvalues[:r]) @ V[:, :r].T
    np.fill_diagonal(denoised, 1)
    return denoised, eigenvalues, edge, r


def bar(table, min_gain, gains):
    shares = np.array(list(Counter(table.y).values())) / table.total
    return min_gain / sqrt(-shares @ np.log2(shares)) * sum(gains)


def by_rows(table, min_gain, size=None):
    """The picks and their gains: SU times the cubed share left unexplained."""
    columns = informative(table)
    C = denoised_correlations(table, columns)[0]
    chosen, gains = [], []

    def gain(i):
        explained = C[i, chosen] @ np.linalg.solve(C[np.ix_(chosen, chosen)], C[chosen, i])
        return table.su(columns[i]) * (1 - explained) ** 3

    while len(chosen) < (size or len(columns)):
        pick = best([i for i in range(len(columns)) if i not in chosen], gain)
        if gain(pick) <= TIE or (size is None and gain(pick) < bar(table, min_gain, gains)):
            break
        gains.append(gain(pick))
        chosen.append(pick)
    return [columns[i] for i in chosen], gains


def refined(table, min_gain, size=None):
    """RMFS-O, with an SVD for each column that a random variable could replace."""
    picks, gains = by_rows(table, min_gain / 3, size and 2 * size)

    def volume(replaced=None):
        """The product of the singular values, without the zero that a random variable brings."""
        weights = np.array([table.su(j) ** (1 / 6) * (j != replaced) for j in picks])
        C = np.corrcoef([evidence(table, j) for j in picks]) + 1e-6 * np.eye(len(picks))
        singular = np.linalg.svd(C * np.outer(weights, weights), compute_uv=False)
        return singular[: np.count_nonzero(weights)].prod()

    while len(picks) > (size or 1):
        moves = {j: (volume() / volume(j)) ** 3 for j in picks}
        least = min(reversed(picks), key=moves.get)
        if size is None and moves[least] >= bar(table, min_gain / 6, gains):
            break
        picks.remove(least)
    return picks
