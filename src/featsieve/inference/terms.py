"""Columns of covariates from a column of values: normal scores, indicators, splines, products.

A term is one such column in a regression.
"""

import numpy as np
import pandas as pd
from scipy.special import ndtri

ROWS_PER_TERM = 30
MAX_TERMS = 48


def normal_scores(values: np.ndarray) -> np.ndarray:
    """The normal quantile of each value's rank. Ties share their mean rank, and a gap gets 0."""
    is_present = ~np.isnan(values)
    _, places, counts = np.unique(values[is_present], return_inverse=True, return_counts=True)
    scores = np.zeros(len(values))
    scores[is_present] = ndtri((counts.cumsum() - counts / 2) / len(places))[places]
    return scores


def indicators(labels: np.ndarray, most: int) -> np.ndarray:
    """(n, at most `most`) A 0/1 column for each label, from the second commonest on."""
    levels = pd.factorize(labels, use_na_sentinel=False)[0]
    by_count = np.argsort(-np.bincount(levels), kind="stable")
    return np.asarray(levels[:, None] == by_count[1 : most + 1], float)


def spline_terms(values: np.ndarray, count: int) -> np.ndarray:
    """About `count` columns that span smooth functions of `values` (n,), the plainest first.

    With x the standardised value and s its normal score, they are x, s, x^2, s^2, s^3, and then the
    truncated cubes of a spline in s. So an effect may be linear in a skewed value or in its log.
    Gaps add an indicator. A column of up to `count` values, or of two, gets only indicators.
    """
    gaps = np.isnan(values)
    distinct = np.unique(values[~gaps])
    if len(distinct) <= max(count, 2):
        return indicators(values, len(distinct))
    finite = distinct[np.isfinite(distinct)]
    # Infinities are clipped, and the largest value is divided out so that no square overflows.
    line = values.clip(finite[0], finite[-1]) / max(np.abs(finite).max(), 1e-300)
    line = np.nan_to_num((line - np.nanmean(line)) / (np.nanstd(line) + 1e-300))
    scores = normal_scores(values)
    terms = [line, scores, line**2, scores**2, scores**2 * scores][:count]

    # Evenly spaced knots, drawn towards the middle, where the rows are.
    n_knots = count - len(terms)
    knots = 0.8 * np.linspace(scores.min(), scores.max(), n_knots + 2)[1:-1, None]
    # Each cubic piece points outwards, which keeps the columns far from collinear.
    beyond = np.maximum((scores - knots) * np.where(knots > 0, 1, -1), 0)
    terms += list(beyond * beyond * beyond)
    if gaps.any():
        terms.append(gaps.astype(float))
    return np.column_stack(terms)


def products(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(n, a x b) Each column of `first` (n, a) times each column of `second` (n, b)."""
    return np.asarray(first[:, :, None] * second[:, None, :]).reshape(len(first), -1)


def affordable_terms(n_rows: int) -> int:
    """How many terms of one kind so many rows can fit at little cost in power and time."""
    return min(n_rows // ROWS_PER_TERM, MAX_TERMS)


def spline_size(n_rows: int, n_splines: int) -> int:
    """How many terms each of so many splines gets.

    They share the affordable terms. The most that one may have grows with the rows' cube root.
    """
    fewest = 3 if n_rows >= ROWS_PER_TERM else 1
    most = 4 + n_rows ** (1 / 3) / 2
    return int(np.clip(affordable_terms(n_rows) // max(n_splines, 1), fewest, most))
