"""Which columns of a sample are related to the target, with the false discovery rate held."""

from dataclasses import dataclass

import numpy as np

from featsieve.inference.sample import shapes
from featsieve.inference.sample.allowing import allowed_for
from featsieve.inference.sample.building import Sample
from featsieve.inference.sample.pairs import PAIR_STEPS, interactions
from featsieve.information import chance

TARGET_TAIL, PARTNER = len(shapes.SHAPES), len(shapes.SHAPES) + 1
# How often each shape, the target's tail and a partner are expected to be what shows, as if so many
# columns had been seen to show by each.
PRIOR = np.array([1.0, 0.3, 0.2, 0.2, 0.25, 0.1, 0.5, 0.6, 0.2])[:, None]
TEACHING = 0.1  # columns with a q-value up to this teach the weights
SURE = 1e-4  # over all columns
PLAIN = 0.6  # a trend with this share of the best test's log p-value is the plainer account
LEAST_LOG_P = -800  # below what a float can hold


@dataclass
class Signal:
    """The first two span the views. The next four span the columns, which are the first views."""

    by_view: np.ndarray  # the log of each p-value
    shows_alone: np.ndarray  # is it sure to be related without a partner?
    q_values: np.ndarray
    shapes: np.ndarray  # the test that speaks most for each
    slopes: np.ndarray  # 1 or -1 where the first tested column follows a trend, else 0
    best_views: np.ndarray
    partners: dict[int, int]  # for each column that shows best beside another
    pairs: np.ndarray  # of views, with `pairs_log_p`
    pairs_log_p: np.ndarray


def find_signal(sample: Sample, n_tests: int, pair_steps: float = PAIR_STEPS) -> Signal:
    """Join each column's tests, and apply Benjamini and Hochberg's rule over `n_tests` columns."""
    views, (residuals, unexplained) = sample.views, allowed_for(sample)
    tests = shapes.ShapeTests(sample, effects := sample.response.effects(residuals), unexplained)
    log_p, signs = (np.pad(own, ((0, 2), (0, 0))) for own in (tests.log_p, tests.signs))
    log_p[TARGET_TAIL] = np.inf
    if (tail := sample.response.tail_effects(residuals)) is not None:
        smooth = shapes.ShapeTests(sample, tail, unexplained).log_p[[shapes.TREND, shapes.BEND]]
        log_p[TARGET_TAIL] = _joined(smooth + np.log((smooth < np.inf).sum(axis=0).clip(1)))
    log_p[:, list(sample.given)] = 0
    likeliest = np.argsort(log_p.min(axis=0).round(3), kind="stable")
    likeliest = likeliest[~np.isin(likeliest, sample.given)]
    pairs, pairs_log_p = interactions(sample, likeliest, effects, pair_steps)
    partners: dict[int, int] = {}
    # A pair's p-value is charged for all pairs, and a view is only in some of them.
    for pair, own in zip(pairs.tolist(), pairs_log_p - np.log(n_tests / 2), strict=True):
        for view, other in (pair, pair[::-1]):
            if own < log_p[PARTNER, view]:
                log_p[PARTNER, view], partners[view] = own, other

    count, owners = len(sample.first_columns), np.searchsorted(sample.first_columns, views.columns)
    weighted = _weighted(log_p + np.log(np.bincount(owners))[owners], signs, max(n_tests, count))
    by_view = _joined(weighted)
    order = np.lexsort((by_view, owners))
    best = order[np.searchsorted(owners[order], np.arange(count))]
    q_values, found_by = chance.q_values(by_view[best], n_tests), weighted.argmin(axis=0)[best]
    found_by[weighted[shapes.TREND, best] < PLAIN * weighted.min(axis=0)[best]] = shapes.TREND
    paired = [j for j in np.flatnonzero(found_by == PARTNER).tolist() if best[j] in partners]
    slopes = signs[shapes.TREND, best] * (found_by == shapes.TREND) * (best < count)
    by_column = {j: int(owners[partners[best[j]]]) for j in paired}
    alone = weighted[:PARTNER].min(axis=0) < np.log(SURE / n_tests)
    return Signal(by_view, alone, q_values, found_by, slopes, best, by_column, pairs, pairs_log_p)


def _weighted(log_p: np.ndarray, signs: np.ndarray, n_tests: int) -> np.ndarray:
    """Each p-value over its test's share of the weight.

    The weights follow the tests, and the directions, by which the other views show. So on a table
    of trends little is lost to looking for curves.
    """
    applies = log_p < np.inf
    first = log_p + np.log((PRIOR * applies).sum(axis=0) / PRIOR)
    found = chance.q_values(_joined(first), max(n_tests, log_p.shape[1])) <= TEACHING
    shown = (first.argmin(axis=0) == np.arange(len(PRIOR))[:, None]) & found
    counts, leaning = (own.sum(axis=1, keepdims=True) - own for own in (shown * 1, shown * signs))
    weights = PRIOR + counts
    favour = 1 + signs * leaning / (counts + 2)
    return np.asarray(log_p + np.log((weights * applies).sum(axis=0) / (weights * favour)))


def _joined(weighted: np.ndarray) -> np.ndarray:
    """The harmonic mean of p-values, whose small values hold however the tests overlap."""
    weighted = weighted.clip(LEAST_LOG_P, -LEAST_LOG_P)
    least = weighted.min(axis=0)
    return np.asarray(least - np.log(np.exp(least - weighted).sum(axis=0)))
