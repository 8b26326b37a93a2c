"""Canonical correlation analysis with full covariance matrices."""

import numpy as np

from naive.ties import TIE, best


def standardised(X):
    X = np.where(np.isnan(X), np.nanmean(X, axis=0), X)
    return (X - X.mean(axis=0)) / X.std(axis=0)


def _inverse_root(view, ridge):
    values, vectors = np.linalg.eigh(view.T @ view / len(view) + ridge * np.eye(view.shape[1]))
    return vectors @ np.diag(values**-0.5) @ vectors.T


def canonical(A, B, ridge=0.0):
    """The correlations of two centred views, and the variates of each."""
    a, b = _inverse_root(A, ridge), _inverse_root(B, ridge)
    u, correlations, vt = np.linalg.svd(a @ (A.T @ B / len(A)) @ b, full_matrices=False)
    pairs = min(len(correlations), len(A) - 1)
    return correlations[:pairs], (A @ a @ u)[:, :pairs], (B @ b @ vt.T)[:, :pairs]


def projected_repeatedly(A, B):
    """The patent's loop: project the W-column views onto their variates, W times over."""
    for _ in range(A.shape[1]):
        correlations, A, B = canonical(A, B)
    return correlations, A, B


def repeated_columns(X, su, first, second, granularity=None, least=0.5, ridge=0.0):
    """The less relevant column of each of the most correlated pairs."""
    Z = standardised(X)
    correlations, U, V = canonical(Z[:, first], Z[:, second], ridge)
    if granularity is None:
        granularity = (len(correlations) + 1) // 2
    unmatched, dropped = (list(first), list(second)), []
    for pair in range(min(granularity, len(correlations))):
        both = []
        for view, variates in zip(unmatched, (U, V), strict=True):
            loadings = np.abs(Z.T @ variates[:, pair]) / len(Z)
            both.append(best(view, loadings.item))
            view.remove(both[-1])
        if abs(np.corrcoef(Z[:, both].T)[0, 1]) >= least - TIE:
            both.remove(best(sorted(both), su))
            dropped += both
    return dropped


def varied_order(X, su, columns):
    """By SU times the share of variance that the likest earlier column leaves."""
    squared, order = np.corrcoef(standardised(X).T) ** 2, []
    while len(order) < len(columns):
        waiting = [j for j in columns if j not in order]
        order.append(best(waiting, lambda j: su(j) * (1 - squared[j, order].max(initial=0))))
    return order
