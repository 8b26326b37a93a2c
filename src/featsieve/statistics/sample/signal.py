"""Which columns of a sample are related to the target, with the false discovery rate held."""

from dataclasses import dataclass

import numpy as np

from featsieve import threads
from featsieve.statistics import chance
from featsieve.statistics.sample import shapes
from featsieve.statistics.sample.building import Sample
from featsieve.statistics.sample.pairs import PAIR_STEPS, interactions

PARTNER = len(shapes.SHAPES)
# How often each shape, and last a partner, is expected to be the one that shows, as if so many
# columns had been seen to show by it.
PRIOR = np.array([2.0, 0.4, 0.5, 0.4, 0.2, 0.7, 0.4])
LEAST_UNEXPLAINED = 0.05  # less may be the grain of the bins


@dataclass
class Signal:
    """Arrays span the sample's columns, which are its first views."""

    by_view: np.ndarray  # the log of each view's p-value
    q_values: np.ndarray
    slopes: np.ndarray  # 1 or -1 where the first tested column follows a trend, else 0
    best_views: np.ndarray
    partners: dict[int, int]
    pairs: np.ndarray  # of views, with `pairs_log_p`
    pairs_log_p: np.ndarray


def find_signal(sample: Sample, n_tests: int, pair_steps: float = PAIR_STEPS) -> Signal:
    """Join each column's tests by weighted Bonferroni, and apply Benjamini and Hochberg's rule.

    The weights follow the tests by which the other columns show, so that on a table of trends
    little is lost to looking for curves.
    """
    views, (residuals, unexplained) = sample.views, _allowed_for(sample)
    tests = shapes.ShapeTests(sample, effects := sample.response.effects(residuals), unexplained)
    log_p = np.vstack([tests.log_p, np.zeros(len(views))])
    log_p[:, list(sample.given)] = 0
    likeliest = np.argsort(log_p.min(axis=0).round(3), kind="stable")
    likeliest = likeliest[~np.isin(likeliest, sample.given)]
    pairs, pairs_log_p = interactions(sample, likeliest, effects, pair_steps)
    partners: dict[int, int] = {}
    # A pair's p-value is charged for all pairs. A view is only in some of them.
    for pair, own in zip(pairs.tolist(), pairs_log_p - np.log(n_tests / 2), strict=True):
        for view, other in (pair, pair[::-1]):
            if own < log_p[PARTNER, view]:
                log_p[PARTNER, view], partners[view] = own, other

    count, owners = len(sample.first_columns), np.searchsorted(sample.first_columns, views.columns)
    log_p += np.log(np.bincount(owners))[owners]
    weighted = _weighted(log_p, PRIOR[:, None])
    found = chance.q_values(weighted.min(axis=0), max(n_tests, len(views))) <= 0.1
    shown = (weighted.argmin(axis=0) == np.arange(len(PRIOR))[:, None]) & found
    weighted = _weighted(log_p, PRIOR[:, None] + shown.sum(axis=1, keepdims=True) - shown)
    by_view = weighted.min(axis=0).clip(-800, 0)
    order = np.lexsort((by_view, owners))
    best = order[np.searchsorted(owners[order], np.arange(count))]
    q_values, best_shapes = chance.q_values(by_view[best], n_tests), weighted.argmin(axis=0)[best]
    paired = {
        int(j): int(owners[partners[best[j]]])
        for j in np.flatnonzero(best_shapes == PARTNER)
        if best[j] in partners
    }
    slopes = tests.slopes[best] * (best_shapes == shapes.TREND) * (best < count)
    return Signal(by_view, q_values, slopes, best, paired, pairs, pairs_log_p)


def _allowed_for(sample: Sample) -> tuple[np.ndarray, np.ndarray]:
    """What the given views leave of the response, and of the variance of each view's trend."""
    views, response, n = sample.views, sample.response, len(sample)
    if not sample.given:
        return response.columns, np.ones(len(views))
    lines = [np.ones((1, n))]
    for view in sample.given:
        levels = sample.levels_of(view)
        bins = shapes.coarse_bins(sample)[levels]
        bins = np.where(bins < 0, -1 - np.arange(len(bins)), bins)[views.codes[view]]
        lines += [bins == np.unique(bins)[:, None], views.values[view][None]]
    design, roots = np.vstack(lines).T, np.sqrt(response.masses)[:, None]
    weighted, plain = _basis(design * roots), _basis(design).astype(np.float32)
    residuals = response.columns - weighted @ (weighted.T @ (response.columns * roots)) / roots
    left = np.ones(len(views))
    for span in threads.spans(len(views), (1 << 20) // n):
        scores = sample.normal_lines(np.arange(span.start, span.stop))
        left[span] -= ((scores @ plain) ** 2).sum(axis=1) / ((scores**2).sum(axis=1) + 1e-9)
    # The residuals have lost as many degrees of freedom as the views have.
    return residuals, np.maximum(left * n / max(n - plain.shape[1], 1), LEAST_UNEXPLAINED)


def _basis(design: np.ndarray) -> np.ndarray:
    spreads, axes = np.linalg.eigh(design.T @ design)
    real = spreads > 1e-10 * spreads[-1]
    return np.asarray(design @ (axes[:, real] / np.sqrt(spreads[real])))


def _weighted(log_p: np.ndarray, weights: np.ndarray) -> np.ndarray:
    totals = (weights * (log_p < np.inf)).sum(axis=0)
    return np.asarray(log_p + np.log(totals / weights))
