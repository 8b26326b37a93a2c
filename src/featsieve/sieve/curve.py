"""The held-out information of the first columns of a ranking, and the size that it suggests."""

from dataclasses import dataclass

import numpy as np

from featsieve import progress
from featsieve.inference.regression import summing_matrix
from featsieve.sieve import settings
from featsieve.sieve.held_out import NestedModels, fold_splits
from featsieve.sieve.problem import Problem

TIME_BLOCKS = 20  # stretches of time that count as independent of each other


@dataclass(frozen=True)
class Curve:
    """Entry k of each array is for the first k columns, in bits a row."""

    information: np.ndarray  # on held-out rows, beyond that of no column
    penalty: np.ndarray  # what choosing these columns among all could have added by chance

    @property
    def score(self) -> np.ndarray:
        return np.asarray(self.information - self.penalty)

    def information_at(self, size: int) -> float:
        """The information of so many columns. The models use none beyond the curve's end."""
        return float(self.information[min(size, len(self.information) - 1)])

    def size(self, least: int, tolerance: float, min_gain: float | None) -> int:
        """The smallest size, from `least` on, that scores within `tolerance` of the best.

        With `min_gain`, it is the size that scores best if each column costs so many bits.
        """
        score = self.score[min(least, len(self.score) - 1) :]
        if min_gain is not None:
            return least + int(np.argmax(score - min_gain * np.arange(len(score))))
        return least + int(np.argmax(score >= score.max() - tolerance * abs(score.max())))


def held_out_curve(
    problem: Problem, columns: np.ndarray, importance: np.ndarray, n_kept: int
) -> Curve:
    """Cross-validate the first 1, 2, ... of `columns`, of which the user named the first `n_kept`.

    A set scores the mean of the ridge's information and of the better model's. Users follow with
    either kind of model, and trees that lose to the ridge only add noise. Sizes are measured in a
    geometric series, and each rise is shared among its columns by their `importance`.
    """
    columns = problem.affordable(columns)
    sizes = _measured_sizes(len(columns))
    response = problem.response
    folds = problem.sample.folds
    splits = fold_splits(folds)
    if len(splits) < 2:
        return Curve(*np.zeros((2, len(columns) + 1)))
    tree_splits = splits if len(folds) < settings.TWO_FOLDS_FROM else fold_splits(folds % 2)
    models = NestedModels(problem, columns, sizes)

    measured = np.zeros(len(sizes))
    penalties = np.zeros(len(columns) + 1)
    trees_excess = 0.0
    for step, residuals in enumerate(models.linear_residuals(splits)):
        progress.report("scoring sizes", step, len(sizes))
        size = sizes[step]
        by_ridge = response.information(residuals)
        if size <= settings.POOL:  # so few small trees cannot use more columns
            by_trees = response.information(models.boosted_residuals(size, residuals, tree_splits))
            trees_excess = max(by_trees - by_ridge, 0)
        measured[step] = by_ridge + trees_excess / 2
        if step + 1 < len(sizes):
            ranks = np.arange(size, sizes[step + 1]) + 1
            penalties[ranks] = _selection_penalties(models, ranks, residuals)
    penalties[: n_kept + 1] = 0

    shares = np.append(0, importance[columns].clip(0) + 1e-9).cumsum()
    information = np.interp(shares, shares[sizes], measured - measured[0])
    return Curve(information, penalties.cumsum() * settings.LUCK)


def _measured_sizes(largest: int) -> list[int]:
    sizes = [0]
    while sizes[-1] < largest:
        sizes.append(min(max(round(sizes[-1] * settings.SIZE_RATIO), sizes[-1] + 1), largest))
    return sizes


def _selection_penalties(
    models: NestedModels, ranks: np.ndarray, residuals: np.ndarray
) -> np.ndarray:
    """For the columns at some consecutive `ranks`, the bits that each may owe to being chosen.

    The ranking saw the held-out rows. Among m columns of noise with d degrees of freedom, the one
    at rank k gains about L + sqrt((d - 1) L) nats over all rows, where L = log(m / k); compare
    Foster and Stine's penalty. That is multiplied by the column's design effect: the variance of
    its products with the `residuals` (n, q) over what independent, equal rows would give.
    """
    problem = models.problem
    response = problem.response
    first, last = np.searchsorted(models.term_needs, [ranks[0], ranks[-1] + 1])
    terms = models.terms[first:last]
    owners = models.term_needs[first:last] - ranks[0]
    standardised = residuals * np.sqrt(
        problem.weights[:, None] / response.variances(residuals).clip(1e-12)
    )
    standardised = standardised.astype(np.float32)

    squares = np.square(terms)
    variances = squares @ np.square(standardised).mean(axis=1)
    if (clusters := _clusters(problem)) is not None:
        variances = np.maximum(variances, _between_clusters(terms, standardised, clusters))
    effects = variances / squares.sum(axis=1).clip(1e-6)

    n_terms = np.bincount(owners, minlength=len(ranks)).clip(1)
    design_effects = np.bincount(owners, effects, len(ranks)) / n_terms
    df = np.maximum(n_terms - 1, 1) * response.df
    log_odds = np.log(len(problem.candidates) / ranks)
    nats = log_odds + np.sqrt((df - 1).clip(0) * log_odds)
    return np.asarray(design_effects * nats / len(residuals) / np.log(2))


def _clusters(problem: Problem) -> np.ndarray | None:
    """(n,) Numbers for the sets of rows that may depend on each other, if any do."""
    times = problem.sample.times
    if times is None:
        return problem.sample.groups
    return np.asarray(np.searchsorted(np.sort(times), times) * TIME_BLOCKS // len(times))


def _between_clusters(terms: np.ndarray, residuals: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """(T,) The variance of each term's summed products with a column of `residuals`, on average."""
    shares = np.bincount(clusters)[:, None] / len(clusters)
    variances = np.zeros(len(terms))
    for column in residuals.T:
        sums = summing_matrix(clusters, column) @ terms.T
        variances += np.square(sums - shares * sums.sum(axis=0)).sum(axis=0)
    return np.asarray(variances / residuals.shape[1] / max(1 - np.square(shares).sum(), 1e-9))
