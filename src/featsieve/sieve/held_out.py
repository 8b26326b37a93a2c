"""Predict rows from other rows, by least squares and boosted trees, for nested sets of columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from featsieve.sieve import settings
from featsieve.sieve.models.boosting import Booster
from featsieve.sieve.models.least_squares import inverse_cholesky, linear_terms, nested_coefficients
from featsieve.sieve.problem import Problem


@dataclass(frozen=True)
class RowSplit:
    """Two masks (n,) of rows, which do not overlap."""

    is_train: np.ndarray
    is_test: np.ndarray


class CrossProducts(NamedTuple):
    """Weighted sums over some rows, of T terms Z and q outputs Y."""

    gram: np.ndarray  # Z Z', (T, T)
    moments: np.ndarray  # Z Y, (T, q)
    terms: np.ndarray  # Z, (T,)
    targets: np.ndarray  # Y, (q,)
    weight: np.ndarray  # 1


def fold_splits(folds: np.ndarray) -> list[RowSplit]:
    """Each fold as the test rows, and all others as the training rows."""
    return [RowSplit(folds != fold, folds == fold) for fold in np.unique(folds)]


class NestedModels:
    """The models of the first columns of a list, for each of the rising `sizes`.

    Their methods take either one split of the n rows, or the splits of all folds.
    """

    def __init__(
        self, problem: Problem, columns: Sequence[int] | np.ndarray, sizes: Sequence[int]
    ) -> None:
        self.problem = problem
        self.sizes = sizes
        # `needs` says for each feature how many of the columns a model needs in order to have it.
        self.chosen, self.needs = problem.features_of(columns[: sizes[-1]])
        terms, feature_of_term, penalties = linear_terms(problem.features, self.chosen)
        self.terms = problem.scaled(terms)  # (T, n)
        self.roots = np.sqrt(problem.weights, dtype=np.float32)

        needs_by_feature = np.zeros(len(problem.features), int)
        needs_by_feature[self.chosen] = self.needs
        self.term_needs = needs_by_feature[feature_of_term]  # (T,) rising
        self.lengths = np.searchsorted(self.term_needs, sizes, side="right")  # terms, by size
        # A column is penalised as in the smallest model that has it.
        self.penalties = penalties + problem.penalty_per_column * self.term_needs.clip(1)

    def linear_residuals(self, splits: Sequence[RowSplit]) -> Iterator[np.ndarray]:
        """For each size, the ridge's residuals (n, q): held out, or from the only split's fit."""
        fits = [self._fit(sums) for sums in self._training_sums(splits)]
        predicted_rows = [_as_slice(split.is_test | (len(splits) == 1)) for split in splits]
        for by_split in zip(*fits, strict=True):
            residuals = self.problem.targets.astype(np.float32)
            for rows, (slopes, intercept) in zip(predicted_rows, by_split, strict=True):
                scaled = self.terms[: len(slopes), rows].T @ slopes.astype(np.float32)
                residuals[rows] -= scaled / self.roots[rows, None] + intercept.astype(np.float32)
            yield residuals

    def training_losses(self) -> np.ndarray:
        """The ridge's loss on all rows with 0, 1, 2, ... columns, up to the largest size."""
        rotated = self._inverse_factor @ self._total_sums.moments
        saved = np.bincount(self.term_needs, np.square(rotated).sum(axis=1), self.sizes[-1] + 1)
        total = np.square(self.problem.scaled_targets).sum(dtype=float)
        return np.asarray((total - saved.cumsum()).clip(1e-7 * total + 1e-300))

    def unique_shares(self) -> np.ndarray:
        """For each column, the share of its first term's variance that earlier terms leave."""
        variances = np.diag(self._total_sums.gram) + self.penalties + 1e-12
        shares = np.append(np.diag(self._inverse_factor) ** -2.0 / variances, 1)
        return np.asarray(shares[np.searchsorted(self.term_needs, np.arange(self.sizes[-1]) + 1)])

    def boosted_residuals(
        self, size: int, linear: np.ndarray, splits: Sequence[RowSplit]
    ) -> np.ndarray:
        """(n, q) The test rows' residuals under trees that start from a share of the ridge's fit.

        `linear` (n, q) are the ridge's residuals for that size. Rows that are not tested keep them.
        """
        problem = self.problem
        residuals = linear.copy()
        chosen = self.chosen[self.needs <= size]
        if not len(chosen):
            return residuals
        start = problem.targets - settings.HEAD_START * (problem.targets - linear)
        booster = Booster(problem.features, chosen, problem.weights)
        for split in splits:
            tested = split.is_test[:, None]
            np.copyto(residuals, booster.fit(start, split.is_train).residuals, where=tested)
        return residuals

    def _fit(self, sums: CrossProducts) -> list[tuple[np.ndarray, np.ndarray]]:
        """For each size, the slopes (terms, q) and the intercept (q,)."""
        term_means = sums.terms / sums.weight
        target_means = sums.targets / sums.weight
        gram = sums.gram - np.outer(term_means, sums.terms)
        moments = sums.moments - np.outer(term_means, sums.targets)
        by_size = nested_coefficients(gram, moments, self.penalties, self.lengths)
        return [(slopes, target_means - term_means[: len(slopes)] @ slopes) for slopes in by_size]

    def _training_sums(self, splits: Sequence[RowSplit]) -> Iterator[CrossProducts]:
        """The sums of each split's training rows. For folds, each row is visited only once."""
        if len(splits) == 1:
            yield self._sums(splits[0].is_train)
            return
        for left_out in self._fold_sums:
            yield CrossProducts(*map(np.subtract, self._total_sums, left_out))

    @cached_property
    def _fold_sums(self) -> list[CrossProducts]:
        return [self._sums(split.is_test) for split in fold_splits(self.problem.sample.folds)]

    @cached_property
    def _total_sums(self) -> CrossProducts:
        return CrossProducts(
            *(np.sum(parts, axis=0) for parts in zip(*self._fold_sums, strict=True))
        )

    @cached_property
    def _inverse_factor(self) -> np.ndarray:
        return inverse_cholesky(self._total_sums.gram, self.penalties)

    def _sums(self, is_wanted: np.ndarray) -> CrossProducts:
        rows = _as_slice(is_wanted)
        terms = self.terms[:, rows]
        targets = self.problem.scaled_targets[rows]
        roots = self.roots[rows]
        sums = terms @ terms.T, terms @ targets, terms @ roots, roots @ targets, roots @ roots
        return CrossProducts(*(np.asarray(own, float) for own in sums))


def _as_slice(is_wanted: np.ndarray) -> slice | np.ndarray:
    """The rows that a mask marks: as a slice if they are in one run, which spares a copy."""
    rows = np.flatnonzero(is_wanted)
    if len(rows) and rows[-1] - rows[0] + 1 == len(rows):
        return slice(rows[0], rows[-1] + 1)
    return rows
