"""The design of a study: its independent units, and what must not count as a relation.

That is whatever the groups, the time or the adjusted columns (the user's confounders) explain. It
is regressed out of both a column and the target before they are tested.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from featsieve.inference.adjustment import Adjustment
from featsieve.inference.regression import StratifiedRegression, summing_matrix
from featsieve.inference.terms import spline_size, spline_terms
from featsieve.inference.timeline import Timeline
from featsieve.sample import Sample


@dataclass(frozen=True, eq=False)
class StudyDesign:
    """How the n rows of a sample form u units, and what is fitted to those before any test.

    The units are the rows, or else the groups, each of which stands for the mean of its rows.
    """

    regression: StratifiedRegression  # on the units: a mean for each stratum, and some covariates
    adjustment: Adjustment  # makes covariates and strata of the adjusted columns
    groups: np.ndarray | None = None  # (n,) each row's unit, if the units are groups
    shares: np.ndarray | None = None  # (n,) each row's share of its group's weight
    timeline: Timeline | None = None  # set by `fitted_to`, if the units are rows that have times

    @classmethod
    def within_groups(cls, sample: Sample, weights: np.ndarray | None = None) -> Self:
        """Rows are compared with others of their group, given the adjusted columns.

        Rows that are alone in their groups are independent, so they are compared with each other.
        """
        strata = None
        if sample.groups is not None:
            is_alone = np.bincount(sample.groups)[sample.groups] == 1
            strata = pd.factorize(np.where(is_alone, -1, sample.groups))[0]
        adjustment = Adjustment(sample)
        strata, covariates = adjustment.first_terms(len(sample), strata)
        weights = sample.weights if weights is None else weights
        return cls(StratifiedRegression(strata, covariates, weights), adjustment)

    @classmethod
    def between_groups(cls, sample: Sample, weights: np.ndarray) -> Self:
        """Groups are compared with each other, given the means of the adjusted columns."""
        assert sample.groups is not None
        groups = sample.groups
        sizes = np.bincount(groups)
        totals = np.bincount(groups, weights)  # `weights` is (n,)
        shares = weights / totals[groups]
        averaging = summing_matrix(groups, shares)
        adjustment = Adjustment(sample)
        strata, covariates = adjustment.first_terms(len(sizes), None)
        if sample.times is not None:
            covariates = np.hstack([covariates, Timeline(sample.times).trend_terms()])
        first_rows = np.unique(groups, return_index=True)[1]
        strata = pd.factorize(strata[first_rows])[0]  # a group is in the stratum of its first row
        mean_weights = totals / sizes
        regression = StratifiedRegression(strata, averaging @ covariates, mean_weights)
        return cls(regression, adjustment, groups, shares)

    def fitted_to(self, target: np.ndarray, sample: Sample) -> Self:
        """The design with the further terms of the adjusted columns that `target` (n, k) calls for.

        If the units are rows with times, it also gets a trend, and the filter that best removes the
        target's drift. Everything that is regressed then passes through that filter.
        """
        target = self.to_units(target)
        regression = self.adjustment.refine(self.regression, target, self.to_units)
        if sample.times is None or self.groups is not None:
            return replace(self, regression=regression)

        timeline = Timeline(sample.times)
        regression = regression.extended([timeline.trend_terms()])
        series = None if sample.groups is None else regression.strata
        prefilter = timeline.drift_filter(regression.residuals(target), series)
        return replace(self, regression=regression.extended([], prefilter), timeline=timeline)

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def weights(self) -> np.ndarray:
        return self.regression.weights

    @cached_property
    def has_weights(self) -> bool:
        return bool(np.ptp(self.weights) > 1e-6 * self.weights.max())

    @cached_property
    def is_plain(self) -> bool:
        """Are the units rows of equal weight, with nothing to fit but their mean?"""
        has_terms = self.regression.covariates.size or self.regression.strata.any()
        return not (has_terms or self.has_weights or self.groups is not None)

    @cached_property
    def df(self) -> float:
        """The degrees of freedom that the fit leaves."""
        return float(np.rint(len(self) - self.regression.leverage.sum()))

    def to_units(self, matrix: np.ndarray) -> np.ndarray:
        """From (n, m) to (u, m)."""
        if self.groups is None or self.shares is None:
            return matrix
        return np.asarray(summing_matrix(self.groups, self.shares.astype(matrix.dtype)) @ matrix)

    def to_rows(self, matrix: np.ndarray) -> np.ndarray:
        """From (u, m) to (n, m), by giving each row its unit's values."""
        return matrix if self.groups is None else matrix[self.groups]

    def residuals(self, matrix: np.ndarray) -> np.ndarray:
        """What the design leaves of each column of `matrix` (n, m), as a new (u, m) matrix."""
        return self.regression.residuals(self.to_units(matrix))

    def predict_spread(self, sizes: np.ndarray) -> np.ndarray:
        """The fitted values of `sizes` (u, m), from all that may change a unit's variance.

        `sizes` are absolute residuals. They are regressed on the design's own terms, the unit's
        weight, and a group's number of rows.
        """
        return np.asarray(sizes - self._spread_regression.residuals(sizes))

    @cached_property
    def _spread_regression(self) -> StratifiedRegression:
        if not self.has_weights and self.groups is None and self.timeline is None:
            return self.regression  # it has the same terms and weights
        terms = [self.regression.covariates]
        count = spline_size(len(self), n_splines=2)
        if self.has_weights:
            terms.append(spline_terms(self.weights.round(9), count))
        if self.groups is not None:
            terms.append(spline_terms(np.bincount(self.groups).astype(float), count))
        equal_weights = np.ones(len(self))
        return StratifiedRegression(self.regression.strata, np.hstack(terms), equal_weights)


def varies_within_groups(sample: Sample) -> float:
    """The share of the groups of several rows in which the target has more than one value."""
    assert sample.groups is not None
    target = sample.outcomes if sample.outcomes.size else sample.classes[:, None]
    first_rows = np.unique(sample.groups, return_index=True)[1]
    differs = (target != target[first_rows][sample.groups]).any(axis=1)
    n_varying = np.count_nonzero(np.bincount(sample.groups, differs))
    n_groups = int(np.count_nonzero(np.bincount(sample.groups) > 1))
    return int(n_varying) / max(n_groups, 1)
