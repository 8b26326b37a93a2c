"""Predict rows from other rows, by least squares and boosted trees, for nested sets of columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from featsieve.sieve import settings
from featsieve.sieve.models.boosting import Booster
from featsieve.sieve.models.least_squares import linear_terms, nested_coefficients
from featsieve.sieve.problem import Columns, Problem


@dataclass(frozen=True)
class Split:
    """Two masks (n,) of rows, which do not overlap."""

    is_train: np.ndarray
    is_test: np.ndarray


def fold_splits(folds: np.ndarray) -> list[Split]:
    """Each fold as the test rows, and all others as the training rows."""
    return [Split(folds != fold, folds == fold) for fold in np.unique(folds)]


class NestedModels:
    """The models of the first columns of a list, for each of the rising `sizes`."""

    def __init__(self, problem: Problem, columns: Columns, sizes: Sequence[int]) -> None:
        self.problem = problem
        self.sizes = sizes
        self.chosen, self.needs = problem.features_of(columns[: sizes[-1]])
        terms, feature_of_term, penalties = linear_terms(problem.features, self.chosen)
        self.terms = problem.scaled(terms)  # (T, n)

        needs_by_feature = np.zeros(len(problem.features), int)
        needs_by_feature[self.chosen] = self.needs
        self.term_needs = needs_by_feature[feature_of_term]  # (T,) rising, as `needs` is
        # A column is penalised as in the smallest model that has it.
        self.penalties = penalties + problem.penalty_per_column * self.term_needs.clip(1)

    def linear_residuals(self, splits: Sequence[Split]) -> Iterator[np.ndarray]:
        """For each size, the ridge's residuals (n, q).

        A row that is tested has those of its own split, and any other those of the first split.
        """
        problem = self.problem
        roots = np.sqrt(problem.weights, dtype=np.float32)
        lengths = np.searchsorted(self.term_needs, self.sizes, side="right")
        totals = self._sums(slice(None), roots)
        fits = []
        for split in splits:
            left_out = self._sums(_as_slice(~split.is_train), roots)
            gram, moments, term_sums, target_sums, weight = map(np.subtract, totals, left_out)
            # Centring on the training rows gives each fit an intercept of its own.
            term_means = term_sums / weight
            gram -= np.outer(term_means, term_sums)
            moments -= np.outer(term_means, target_sums)
            slopes = nested_coefficients(gram, moments, self.penalties, lengths)
            fits.append(
                [(own, target_sums / weight - term_means[: len(own)] @ own) for own in slopes]
            )

        tested = [_as_slice(split.is_test) for split in splits]
        tested[0] = (
            _as_slice(~np.any([split.is_test for split in splits[1:]], axis=0))
            if len(splits) > 1
            else slice(None)
        )
        for by_split in zip(*fits, strict=True):
            residuals = problem.targets.astype(np.float32)
            for rows, (slopes, intercept) in zip(tested, by_split, strict=True):
                scaled = self.terms[: len(slopes), rows].T @ slopes.astype(np.float32)
                residuals[rows] -= scaled / roots[rows, None] + intercept.astype(np.float32)
            yield residuals

    def boosted_residuals(
        self, size: int, linear: np.ndarray, splits: Sequence[Split]
    ) -> np.ndarray:
        """(n, q) The residuals of trees that start from a share of the ridge's prediction."""
        problem = self.problem
        start = problem.targets + settings.HEAD_START * (linear - problem.targets)
        booster = Booster(problem.features, self.chosen[self.needs <= size], problem.weights)
        residuals = linear.copy()
        for split in splits:
            residuals[split.is_test] = booster.fit(start, split.is_train).residuals[split.is_test]
        return residuals

    def _sums(self, rows: slice | np.ndarray, roots: np.ndarray) -> list[np.ndarray]:
        """Over some rows, the weighted sums of Z Z', Z Y, Z, Y and 1."""
        terms = self.terms[:, rows]
        targets = self.problem.scaled_targets[rows]
        roots = roots[rows]
        sums = terms @ terms.T, terms @ targets, terms @ roots, roots @ targets, roots @ roots
        return [np.asarray(own, float) for own in sums]


def _as_slice(is_wanted: np.ndarray) -> slice | np.ndarray:
    """The rows that a mask marks: as a slice if they are in one run, which spares a copy."""
    rows = np.flatnonzero(is_wanted)
    if len(rows) and rows[-1] - rows[0] + 1 == len(rows):
        return slice(rows[0], rows[-1] + 1)
    return rows
