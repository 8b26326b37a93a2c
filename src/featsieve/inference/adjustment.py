"""The terms by which a regression allows for the adjusted columns.

What the terms miss of both the target and another column would look like a relation between the
two. So the regression starts flexible, and then gains the terms that still fit the target
significantly.

The regression is fitted to u units: the n rows, or the means of their groups. Its strata are fixed
effects, a mean for each. A "code" is a number that really names a category, as a site's ID does.
"""

from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from featsieve.inference.pvalues import chi2_log_p
from featsieve.inference.regression import Filter, StratifiedRegression
from featsieve.inference.terms import (
    affordable_terms,
    indicators,
    normal_scores,
    products,
    spline_size,
    spline_terms,
)
from featsieve.sample import Sample

FEW_LEVELS = 8  # the indicators of a column with more labels are multiplied only if need be
FEW_CODES = 40  # a number with so few values is also multiplied as labels
ROWS_PER_CHEAP_CODE = 20  # with so many, a mean for each value costs next to no power
ROWS_PER_LIKELY_CODE = 5  # with so many, LENIENT_LOG_P is evidence enough of a code
MAX_CODE_INDICATORS = 512  # for a code that cannot give the strata, as there are some already
MAX_CELLS = 1 << 24  # in one block of terms
MAX_ROUNDS = 6  # of adding terms
MIN_JUMP_Z = 4.0  # standard errors, for the best of all thresholds
STRICT_LOG_P = np.log(0.002)  # for a block of products, or a code with few rows for each value
LENIENT_LOG_P = np.log(0.05)
ROWS_PER_FINE_TERM = 10  # at least, in a spline that has been given more knots
MAX_FINE_TERMS = 128
MAX_MODIFIERS = 16  # whose slopes may jump
MAX_FITTED_SPLINES = 3  # fitted columns of the target that get a spline


class Adjustment:
    """The adjusted columns of a sample of n rows."""

    def __init__(self, sample: Sample) -> None:
        positions = np.array(sample.codebook.adjusted, int)
        self._n_rows = len(sample)
        self._columns = list(sample.values(positions)) if len(positions) else []
        self._nominal = sample.codebook.nominal[positions]
        self._n_distinct = np.array([len(pd.unique(values)) for values in self._columns], int)
        self._has_many_labels = self._nominal & (self._n_distinct > FEW_LEVELS)

    def __len__(self) -> int:
        return len(self._columns)

    @cached_property
    def modifiers(self) -> np.ndarray:
        """(n, m) The effect modifiers: terms along which another column's effect may vary.

        They are each number's normal score, and the indicators of each column of few labels.
        """
        columns = np.flatnonzero(~self._has_many_labels).tolist()
        return self._side_by_side([self._linear_terms(j) for j in columns])

    def first_terms(self, n_units: int, strata: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """Strata (n,) and covariates (n, d): splines, indicators, and products of two columns.

        Unless there are `strata` already, the column with the most labels gives them. The products
        take as many terms of each column as `n_units` independent units can fit.
        """
        size = spline_size(n_units, int(np.sum(~self._nominal)))
        blocks = [
            self._indicators(j) if self._nominal[j] else spline_terms(self._columns[j], size)
            for j in np.flatnonzero(~self._has_many_labels).tolist()
        ]
        pairs = list(combinations(blocks, 2))
        max_products = affordable_terms(n_units)
        # A block's plainest terms come first. Multiply as many of them as the limit allows.
        for width in range(max_products, 0, -1):
            n_products = sum(a[:, :width].shape[1] * b[:, :width].shape[1] for a, b in pairs)
            if n_products <= max_products:
                blocks += [products(a[:, :width], b[:, :width]) for a, b in pairs]
                break

        remaining = np.flatnonzero(self._has_many_labels)
        for j in remaining[np.argsort(-self._n_distinct[remaining], kind="stable")]:
            if strata is None:
                strata = self._labels(j)
            else:
                blocks.append(self._indicators(j))
        if strata is None:
            strata = np.zeros(self._n_rows, int)
        return strata, self._side_by_side(blocks)

    def refine(
        self, regression: StratifiedRegression, target: np.ndarray, to_units: Filter
    ) -> StratifiedRegression:
        """The `regression` on u units, with the further terms that `target` (u, k) calls for.

        Those are a mean for each value of a number that is really a code, more knots, jumps at
        thresholds, which no spline can follow, and products for which there was no room. The joint
        effect of several columns may also bend, as the chance of a class does, so the fit gets a
        spline too.
        `to_units` averages a matrix (n, any) within each unit, giving (u, any).
        """
        if not self._columns:
            return regression
        if len(target) == self._n_rows:  # a group's mean of a code would name nothing
            regression = self._with_codes(regression, target)
            regression = self._with_finer_splines(regression, target)
        for _ in range(MAX_ROUNDS):
            residuals = regression.residuals(target)
            blocks = self._significant_products(residuals * regression.weights[:, None], to_units)
            blocks = blocks or self._significant_jumps(regression, residuals, to_units)
            if not blocks:
                break
            regression = regression.extended(blocks)

        if len(self) > 1:
            # A single-index model: a spline in the linear predictor stands for an unknown link.
            fitted = (target - regression.residuals(target))[:, :MAX_FITTED_SPLINES]
            fitted = fitted.round(5)  # so that values which differ by rounding error tie
            size = spline_size(len(target), 2 * fitted.shape[1])
            regression = regression.extended([spline_terms(index, size) for index in fitted.T])
        return regression

    def _with_codes(
        self, regression: StratifiedRegression, target: np.ndarray
    ) -> StratifiedRegression:
        """The regression with a mean for each value of the numbers that may be codes, as of sites.

        The fewer rows a value has, the more power that costs, and the clearer the target must
        differ between the values.
        """
        rows_per_value = self._n_rows / self._n_distinct
        repeating = np.flatnonzero(~self._nominal & (self._n_distinct > 2) & (rows_per_value >= 2))
        # The column with the most values goes first: it would cost the most as indicators.
        for j in repeating[np.argsort(rows_per_value[repeating], kind="stable")]:
            labels = self._labels(j)
            log_p = _log_p_of_labels(regression, target, labels)
            is_likely = rows_per_value[j] >= ROWS_PER_LIKELY_CODE
            differs = log_p < (LENIENT_LOG_P if is_likely else STRICT_LOG_P)
            is_cheap = self._n_distinct[j] > FEW_LEVELS and rows_per_value[j] >= ROWS_PER_CHEAP_CODE
            has_strata = regression.strata.any()
            if not has_strata:
                if differs or is_cheap:
                    covariates = regression.covariates
                    regression = StratifiedRegression(labels, covariates, regression.weights)
            elif differs and self._n_distinct[j] <= MAX_CODE_INDICATORS:
                regression = regression.extended([self._indicators(j)])
        return regression

    def _with_finer_splines(
        self, regression: StratifiedRegression, target: np.ndarray
    ) -> StratifiedRegression:
        """The regression with more knots for each number along which the residuals still wave.

        They are compared between quantile bins. The new spline has a term for each bin, which is
        more than the test can see a need for: what it misses could still pass for a signal.
        """
        numbers = np.flatnonzero(~self._nominal)
        most = min(self._n_rows // ROWS_PER_FINE_TERM, MAX_CELLS // self._n_rows, MAX_FINE_TERMS)
        for j in numbers.tolist():
            size = spline_size(self._n_rows, len(numbers))
            n_below = np.sort(self._columns[j]).searchsorted(self._columns[j])
            while size < min(most, self._n_distinct[j]):
                size = min(4 * size, most)
                bins = pd.factorize(n_below * size // self._n_rows)[0]
                if _log_p_of_labels(regression, target, bins) > STRICT_LOG_P:
                    break
                regression = regression.extended([spline_terms(self._columns[j], size)])
        return regression

    def _significant_products(self, residuals: np.ndarray, to_units: Filter) -> list[np.ndarray]:
        """The blocks (u, any) of products of two columns that fit weighted `residuals` (u, k).

        Each block gets a score test, with variances that are robust to heteroscedasticity.
        """
        max_width = min(len(residuals) / 4, MAX_CELLS / self._n_rows)
        blocks = []
        for (i, first), (j, second) in combinations(self._interaction_blocks, 2):
            if i == j or not 0 < first.shape[1] * second.shape[1] <= max_width:
                continue
            block = to_units(products(first, second))
            variances = np.square(block).T @ np.square(residuals)
            if _score_test_log_p(block.T @ residuals, variances) < STRICT_LOG_P:
                blocks.append(block)
        return blocks

    def _significant_jumps(
        self, regression: StratifiedRegression, residuals: np.ndarray, to_units: Filter
    ) -> list[np.ndarray]:
        """An indicator (u, 1) of `value > threshold` for each number at which `residuals` jump.

        Failing that, the slopes of the other columns may jump, and the block (u, any) has the
        indicator's products with them.
        """
        blocks = []
        modifiers = to_units(self.modifiers[:, :MAX_MODIFIERS])
        slope_residuals = residuals[:, :1] * modifiers
        for j in np.flatnonzero(~self._nominal & (self._n_distinct > 2)).tolist():
            values = to_units(self._linear_terms(j))
            threshold, z = regression.best_step(values[:, 0], residuals)
            if z > MIN_JUMP_Z:
                blocks.append(values > threshold)
            elif len(self) > 1:
                threshold, z = regression.best_step(values[:, 0], slope_residuals)
                if z > MIN_JUMP_Z:
                    blocks.append((values > threshold) * modifiers)
        return blocks

    @cached_property
    def _interaction_blocks(self) -> list[tuple[int, np.ndarray]]:
        """The blocks (n, any) of terms that may be multiplied, each with the index of its column.

        A number with few values may be a code, so it has a second block, of indicators.
        """
        may_be_codes = ~self._nominal & (self._n_distinct > 2) & (self._n_distinct <= FEW_CODES)
        as_codes = [(j, self._indicators(j)) for j in np.flatnonzero(may_be_codes).tolist()]
        return [(j, self._linear_terms(j)) for j in range(len(self))] + as_codes

    def _linear_terms(self, j: int) -> np.ndarray:
        return self._indicators(j) if self._nominal[j] else normal_scores(self._columns[j])[:, None]

    def _indicators(self, j: int) -> np.ndarray:
        """(n, any) A 0/1 column for each value but the commonest, as far as MAX_CELLS allows."""
        return indicators(self._columns[j], MAX_CELLS // self._n_rows)

    def _labels(self, j: int) -> np.ndarray:
        return np.asarray(pd.factorize(self._columns[j], use_na_sentinel=False)[0])

    def _side_by_side(self, blocks: list[np.ndarray]) -> np.ndarray:
        return np.hstack([np.zeros((self._n_rows, 0)), *blocks])


def _log_p_of_labels(
    regression: StratifiedRegression, target: np.ndarray, labels: np.ndarray
) -> float:
    """Pearson's test of whether the residuals of `target` (n, k) differ between `labels` (n,)."""
    weighted = regression.residuals(target) * regression.weights[:, None]
    sums = np.column_stack([np.bincount(labels, column) for column in weighted.T])
    return _score_test_log_p(sums, np.outer(np.bincount(labels), np.mean(weighted**2, axis=0)))


def _score_test_log_p(sums: np.ndarray, variances: np.ndarray) -> float:
    """The log p of sum(sums^2 / variances) as chi-squared, with one df for each of the sums.

    The sums must be nearly independent.
    """
    statistic = np.sum(sums**2 / variances.clip(1e-12))
    return float(chi2_log_p(np.asarray(statistic), sums.size))
