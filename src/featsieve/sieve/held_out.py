"""Predict rows from other rows, by least squares and boosted trees, for nested sets of columns.

A column of the table gives one or more features, and a pair of columns may give one too. The trees
split on features. The ridge regression expands them into T terms, such as a value, a rank or an
indicator. The target has n rows and q outputs.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from featsieve.sieve.models.least_squares import inverse_cholesky, linear_terms, nested_coefficients
from featsieve.sieve.problem import Problem


@dataclass(frozen=True)
class RowSplit:
    """Two masks (n,) of rows, which do not overlap."""

    is_train: np.ndarray
    is_test: np.ndarray


class CrossProducts(NamedTuple):
    """Sums over some rows, of the terms z (T,) and the targets y (q,), with row weights w."""

    gram: np.ndarray  # (T, T) sum of w z z'
    moments: np.ndarray  # (T, q) sum of w z y'
    terms: np.ndarray  # (T,) sum of w z
    targets: np.ndarray  # (q,) sum of w y
    weight: np.ndarray  # sum of w


def fold_splits(folds: np.ndarray) -> list[RowSplit]:
    """Each fold as the test rows, and all others as the training rows."""
    return [RowSplit(folds != fold, folds == fold) for fold in np.unique(folds)]


class NestedModels:
    """The models of `columns[:size]`, for each of the rising `sizes`.

    `splits` is always either one split of the n rows, or one for each fold. For the ridge, those
    must be the sample's own folds.

    Attributes
    ----------
    chosen : the features of the largest model, in the order in which they enter.
    needs : for each of them, how many of the first columns a model must have to include it. That
        is 0 for the features of the adjusted columns (the confounders), which are in every model.
    terms : (T, n) their terms, centred and multiplied by the square root of each row's weight.
    feature_of_term : (T,) the feature that each term comes from.
    term_needs : (T,) `needs` for each term. It rises, so each model has the leading terms.
    lengths : for each of `sizes`, the number of terms in its model.
    penalties : (T,) the ridge penalty of each term.
    """

    def __init__(
        self,
        problem: Problem,
        columns: Sequence[int] | np.ndarray,
        sizes: Sequence[int],
        are_ranked: bool = True,
    ) -> None:
        self.problem = problem
        self.sizes = sizes
        self.chosen, self.needs = problem.features_of(columns[: sizes[-1]])
        terms, self.feature_of_term, penalties = linear_terms(problem.features, self.chosen)
        self.terms = problem.scaled(terms)
        self._sqrt_weights = np.sqrt(problem.weights, dtype=np.float32)

        needs_by_feature = np.zeros(len(problem.features), int)
        needs_by_feature[self.chosen] = self.needs
        self.term_needs = needs_by_feature[self.feature_of_term]
        self.lengths = np.searchsorted(self.term_needs, sizes, side="right")
        # A ranked column is penalised as in the smallest model that has it; others all alike.
        model_sizes = self.term_needs if are_ranked else np.sign(self.term_needs) * sizes[-1]
        self.penalties = penalties + problem.penalty_per_column * model_sizes.clip(1)

    def linear_residuals(self, splits: Sequence[RowSplit]) -> Iterator[np.ndarray]:
        """For each size, the ridge's residuals (n, q).

        With folds, each row is predicted by the fit that left it out. With one split, its fit
        predicts all rows, since the trees need residuals on the training rows too.
        """
        fits = [self._fit(sums) for sums in self._training_sums(splits)]
        predicted_rows = [_as_slice(split.is_test) for split in splits]
        if len(splits) == 1:
            predicted_rows = [slice(None)]
        for by_split in zip(*fits, strict=True):
            residuals = self.problem.targets.astype(np.float32)
            for rows, (slopes, intercept) in zip(predicted_rows, by_split, strict=True):
                scaled = self.terms[: len(slopes), rows].T @ slopes.astype(np.float32)
                unscaled = scaled / self._sqrt_weights[rows, None]
                residuals[rows] -= unscaled + intercept.astype(np.float32)
            yield residuals

    def training_losses(self) -> np.ndarray:
        """(largest size + 1,) The ridge's penalised sum of squares with 0, 1, 2, ... columns.

        It is fitted to all rows. For the terms Z, the targets Y and the Cholesky factor L of the
        penalised Z Z', the squares of L^-1 Z Y are what each term saves after those before it.
        """
        saved_by_term = np.square(self._inverse_factor @ self._total_sums.moments).sum(axis=1)
        saved = np.bincount(self.term_needs, saved_by_term, minlength=self.sizes[-1] + 1)
        total = np.square(self.problem.scaled_targets).sum(dtype=float)
        return np.asarray((total - saved.cumsum()).clip(1e-7 * total + 1e-300))  # its log is taken

    def unique_shares(self) -> np.ndarray:
        """(largest size,) For each column, 1 - R^2 of its first term on all earlier terms.

        With that term t and the Cholesky factor L, it is L[t, t]^2 over the term's own penalised
        sum of squares. A column without a term gets the next term's share, or 1 if none follows.
        """
        variances = np.diag(self._total_sums.gram) + self.penalties + 1e-12
        shares = np.append(np.diag(self._inverse_factor) ** -2.0 / variances, 1)
        first_terms = np.searchsorted(self.term_needs, np.arange(self.sizes[-1]) + 1)
        return np.asarray(shares[first_terms])

    def boosted_residuals(
        self,
        size: int,
        linear: np.ndarray,
        splits: Sequence[RowSplit],
        only_residuals: bool = False,
    ) -> np.ndarray:
        """(n, q) The test rows' residuals under trees that start from a share of the ridge's fit.

        `linear` (n, q) are the ridge's residuals for that size. Rows that are not tested keep them.
        With `only_residuals`, the trees start from the ridge's whole fit.
        """
        problem = self.problem
        residuals = linear.copy()
        chosen = self.chosen[self.needs <= size]
        if not len(chosen):
            return residuals
        tree_targets = linear if only_residuals else _tree_targets(problem.targets, linear)
        booster = problem.booster(chosen)
        for split in splits:
            trees = booster.fit(tree_targets, split.is_train)
            np.copyto(residuals, trees.residuals, where=split.is_test[:, None])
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
        """(T, T) L^-1, for the Cholesky factor L L' = Z Z' + diag(penalties) on all rows."""
        return inverse_cholesky(self._total_sums.gram, self.penalties)

    def _sums(self, is_wanted: np.ndarray) -> CrossProducts:
        """The sums over the rows that the mask `is_wanted` (n,) marks."""
        rows = _as_slice(is_wanted)
        terms = self.terms[:, rows]
        targets = self.problem.scaled_targets[rows]
        sqrt_weights = self._sqrt_weights[rows]
        # Each factor carries the square root of the weight, so each product carries the weight.
        return CrossProducts(
            gram=np.asarray(terms @ terms.T, float),
            moments=np.asarray(terms @ targets, float),
            terms=np.asarray(terms @ sqrt_weights, float),
            targets=np.asarray(sqrt_weights @ targets, float),
            weight=np.asarray(sqrt_weights @ sqrt_weights, float),
        )


def _tree_targets(targets: np.ndarray, linear: np.ndarray) -> np.ndarray:
    """(n, q) The ridge's residuals `linear`, plus the share sqrt(1 - R^2) of its prediction.

    The main effects that are left lead the trees to interactions. They are no larger than the
    residuals, or the trees' error in copying them would hide a small step or curve.
    """
    share = np.sqrt(np.square(linear).sum() / max(np.square(targets).sum(), 1e-300))
    return np.asarray(linear + min(share, 1) * (targets - linear))


def _as_slice(is_wanted: np.ndarray) -> slice | np.ndarray:
    """The rows that a mask marks: as a slice if they are in one run, which spares a copy."""
    rows = np.flatnonzero(is_wanted)
    if len(rows) and rows[-1] - rows[0] + 1 == len(rows):
        return slice(rows[0], rows[-1] + 1)
    return rows
