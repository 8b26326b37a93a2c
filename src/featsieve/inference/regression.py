"""Least squares on strata and covariates, and the terms that let it follow curves."""

from collections.abc import Callable
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import sparse, special

ROWS_PER_TERM = 10
MAX_TERMS = 160  # splines and products; the indicators of labels come on top
MAX_CELLS = 1 << 24  # in the indicators of one column of labels


class Regression:
    """Weighted least squares on a mean for each stratum and on some covariates.

    `strata` (n,) are numbered from 0, `covariates` is (n, d) and `weights` is (n,). The means are
    subtracted rather than fitted, so thousands of strata cost no more than one. If `prefilter` is
    given, it is applied to both sides after that, as in generalised least squares.
    """

    def __init__(
        self,
        strata: np.ndarray,
        covariates: np.ndarray,
        weights: np.ndarray,
        prefilter: Callable[[np.ndarray], np.ndarray] | None = None,
    ) -> None:
        self.strata = strata
        self.covariates = covariates
        self.weights = weights
        self._prefilter = prefilter
        self._shares = weights / np.bincount(strata, weights)[strata]
        self._averaging = summing_matrix(strata, self._shares) if strata.any() else None

        total = weights @ covariates**2
        centred = self._centred(covariates / np.sqrt(total.clip(1e-300)))
        variances, axes = np.linalg.eigh((centred.T * weights) @ centred)
        real = variances > 1e-9
        basis = centred @ (axes[:, real] / np.sqrt(variances[real]))
        self._basis = basis.astype(np.float32)
        self._projecting = (basis.T * weights).astype(np.float32)
        self.leverage = self._shares + weights * np.einsum("id,id->i", basis, basis)

    def residuals(self, matrix: np.ndarray) -> np.ndarray:
        """What the fit leaves of each column of `matrix` (n, m), as a new matrix."""
        residuals = self._centred(matrix)
        if self._basis.size:
            residuals -= self._basis @ (self._projecting @ residuals)
        return residuals

    def _centred(self, matrix: np.ndarray) -> np.ndarray:
        if self._averaging is None:
            centred = matrix - self._shares.astype(matrix.dtype) @ matrix
        else:
            matrix = np.ascontiguousarray(matrix)
            means = self._averaging.astype(matrix.dtype, copy=False) @ matrix
            centred = matrix - means.take(self.strata, axis=0)
        return np.asarray(centred if self._prefilter is None else self._prefilter(centred))


def summing_matrix(groups: np.ndarray, factors: np.ndarray | float = 1.0) -> sparse.csc_array:
    """S (groups, n), such that S @ matrix sums each group's rows, times their `factors`."""
    n = len(groups)
    entries = np.broadcast_to(factors, n).astype(np.result_type(factors, np.float32))
    return sparse.csc_array((entries, groups, np.arange(n + 1)), (groups.max() + 1, n))


def normal_scores(values: np.ndarray) -> np.ndarray:
    """The normal quantile of each value's rank. Ties share their mean rank, and a gap gets 0."""
    ranks = pd.Series(values).rank().to_numpy()
    return np.nan_to_num(special.ndtri((ranks - 0.5) / max(np.count_nonzero(ranks > 0), 1)))


def indicators(labels: np.ndarray, most: int) -> np.ndarray:
    """(n, at most `most`) A 0/1 column for each label, from the second commonest on."""
    levels = pd.factorize(labels, use_na_sentinel=False)[0]
    by_count = np.argsort(-np.bincount(levels), kind="stable")
    return np.asarray(levels[:, None] == by_count[1 : most + 1], float)


def spline_terms(values: np.ndarray, count: int) -> np.ndarray:
    """About `count` columns that span smooth functions of `values` (n,), the plainest first.

    They are the value, its normal score s, its square, and a cubic spline in s. So an effect may
    be linear in a skewed value or in its log. Gaps get an indicator, as does each of few values.
    """
    gaps = np.isnan(values)
    distinct = np.unique(values[~gaps])
    if len(distinct) <= max(count, 2):
        return indicators(values, len(distinct))
    finite = distinct[np.isfinite(distinct)]
    line = values.clip(finite[0], finite[-1]) / np.abs(finite).max()
    line = np.nan_to_num((line - np.nanmean(line)) / (np.nanstd(line) + 1e-300))
    scores = normal_scores(values)
    terms = [line, scores, line**2, scores**2, scores**2 * scores][:count]
    n_knots = max(count - len(terms), 0)
    knots = np.linspace(scores.min(), scores.max(), n_knots + 2)[1:-1] * 0.8
    # Each piece points outwards, which keeps the columns far from collinear.
    beyond = np.maximum((scores - knots[:, None]) * np.where(knots > 0, 1, -1)[:, None], 0)
    terms += list(beyond * beyond * beyond)
    if gaps.any():
        terms.append(gaps.astype(float))
    return np.column_stack(terms)


def spline_size(n_rows: int, n_splines: int = 1) -> int:
    """How many terms each of so many splines gets. It grows with the cube root of the rows."""
    affordable = min(n_rows // ROWS_PER_TERM, MAX_TERMS) // (2 * max(n_splines, 1))
    return int(np.clip(affordable, 1, 3 + n_rows ** (1 / 3)))


def flexible_terms(
    columns: list[np.ndarray], nominal: list[bool], n_units: int
) -> list[np.ndarray]:
    """Blocks (n, terms) of covariates: one for each of `columns`, then products of two blocks.

    The products take as many leading terms of each block as `n_units` independent rows can fit.
    """
    size = spline_size(n_units, nominal.count(False))
    blocks = [
        indicators(values, MAX_CELLS // len(values)) if is_nominal else spline_terms(values, size)
        for values, is_nominal in zip(columns, nominal, strict=True)
    ]
    room = min(n_units // ROWS_PER_TERM, MAX_TERMS) // 2
    pairs = list(combinations(blocks, 2))
    for width in range(room, 0, -1):
        if sum(min(a.shape[1], width) * min(b.shape[1], width) for a, b in pairs) <= room:
            return blocks + [products(a[:, :width], b[:, :width]) for a, b in pairs]
    return blocks


def products(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(n, a x b) Each column of `first` (n, a) times each column of `second` (n, b)."""
    return np.asarray(first[:, :, None] * second[:, None, :]).reshape(len(first), -1)
