"""Backward elimination by least squares and boosted trees together.

A column gives one or more features, on which the trees split. A pair of columns may give one too.
The ridge regression expands each feature into terms, such as a value, a rank or an indicator. Loss
is the weighted sum of squared residuals, over all outputs of the target.
"""

import heapq

import numpy as np

from featsieve import progress
from featsieve.sieve import settings
from featsieve.sieve.models.least_squares import Ridge, linear_terms
from featsieve.sieve.problem import Problem


def eliminate_backward(problem: Problem, pool: list[int], kept: list[int]) -> dict[int, float]:
    """The columns of `pool` in the order in which they are dropped, each with its importance then.

    The `kept` columns are in every model. Both models are fitted anew whenever the columns have
    shrunk to SURVIVING_SHARE. In between, the ridge is updated and the trees' gains are handed on.
    """
    dropped: dict[int, float] = {}
    chosen, _ = problem.features_of([*kept, *pool])
    terms, feature_of_term, own_penalties = linear_terms(problem.features, chosen)
    terms = problem.scaled(terms)
    gram = (terms @ terms.T).astype(float)  # (T, T) every later model takes a block of this
    moments = (terms @ problem.scaled_targets).astype(float)  # (T, outputs)

    left = pool
    while left:
        progress.report("ranking", len(dropped), len(pool))
        chosen, _ = problem.features_of([*kept, *left])
        active = np.flatnonzero(np.isin(feature_of_term, chosen))
        penalties = own_penalties[active] + problem.penalty_per_column * len(left)
        ridge = Ridge.fit(gram[active][:, active], moments[active], penalties)

        trees = problem.booster(chosen).fit(problem.targets)
        fitted = _FittedModels(problem, ridge, feature_of_term[active], trees.gains, left, kept)
        count = max(round(len(left) * (1 - settings.SURVIVING_SHARE)), 1)
        dropped |= _drop_weakest(fitted, left, count)
        left = [column for column in left if column not in dropped]
    return dropped


class _FittedModels:
    """A ridge and boosted trees on `columns` and those `kept`, from which columns can be dropped.

    The ridge has T terms, and `feature_of_term` (T,) says which of the f features each comes from.
    `tree_gains` (f,) is the loss that the trees' splits on each feature saved.

    Attributes
    ----------
    tree_gains : those gains over their design effects, summed for each column of the table.
    term_costs : (T,) the loss that each term must save to be worth fitting, as in AIC.
    terms_of : for each of `columns`, the terms that go with it, including those of its pairs.
    is_left : (T,) marks the terms that are still in the ridge.
    columns : the c columns, those `kept` included. `place_of` gives a column's index in it.
    likeness : (c, c) their squared correlations.
    """

    def __init__(
        self,
        problem: Problem,
        ridge: Ridge,
        feature_of_term: np.ndarray,
        tree_gains: np.ndarray,
        columns: list[int],
        kept: list[int],
    ) -> None:
        self.ridge = ridge
        # Dependent rows inflate chance gains by a design effect, so both models allow for it.
        self.tree_gains = problem.by_column(tree_gains / problem.cluster_effects)
        self.term_costs = problem.cost_per_term(ridge.loss_saved) * ridge.degrees_of_freedom
        self.term_costs *= problem.cluster_effects[feature_of_term]
        # The two columns that each term comes from. They differ only for the terms of a pair.
        first, second = problem.owners[:, feature_of_term]
        self.terms_of = {j: np.flatnonzero((first == j) | (second == j)) for j in columns}
        self.is_left = np.ones(len(feature_of_term), bool)

        self.columns = np.array([*columns, *kept], int)
        self.place_of = {column: place for place, column in enumerate(self.columns.tolist())}
        is_own_term = (self.columns[:, None] == first) & (first == second)
        is_number = ~problem.features.nominal[feature_of_term]
        self.likeness = _likeness(ridge, is_own_term, is_number)

    def importance(self, column: int) -> float:
        """The loss that both models would suffer without a column, less the cost of its terms.

        The trees would split on a like column in its place, so of its gain there only the share
        counts that the likest one does not explain.
        """
        terms = self._terms(column)
        unique_share = max(1 - self.likeness[self.place_of[column]].max(), 0)
        tree_loss = settings.TREE_WEIGHT * unique_share * self.tree_gains[column]
        return float(self.ridge.loss_without(terms) + tree_loss - self.term_costs[terms].sum())

    def drop(self, column: int) -> None:
        """Refit the ridge without a column. The likest column inherits R^2 of its tree gain."""
        terms = self._terms(column)
        self.ridge.remove(terms)
        self.is_left[terms] = False
        place = self.place_of[column]
        likest = np.argmax(self.likeness[place])
        inherited = self.likeness[place, likest] * self.tree_gains[column]
        self.tree_gains[self.columns[likest]] += inherited
        self.likeness[:, place] = 0

    def _terms(self, column: int) -> np.ndarray:
        """The indices of a column's terms, but for those of a pair whose other column has gone."""
        terms = self.terms_of[column]
        return np.asarray(terms[self.is_left[terms]])


def _likeness(ridge: Ridge, is_own_term: np.ndarray, is_number: np.ndarray) -> np.ndarray:
    """(c, c) The squared correlations between c columns, with 0 on the diagonal.

    That is the larger of two: between their parts of the ridge's prediction, and for numbers
    between their values. `is_own_term` (c, T) marks the terms that come from a column alone, and
    `is_number` (T,) the terms of numeric features.
    """
    between_predictions = np.square(ridge.correlations(is_own_term))

    first_terms = is_own_term.argmax(axis=1)  # a number's first term is its value
    is_numeric_column = is_own_term.any(axis=1) & is_number[first_terms]
    covariances = ridge.gram[first_terms][:, first_terms]  # times n, as the terms are centred
    inverse_variances = np.where(is_numeric_column, 1 / np.diag(covariances).clip(1e-9), 0)
    between_values = covariances**2 * inverse_variances * inverse_variances[:, None]

    likeness = np.maximum(between_predictions, between_values)
    np.fill_diagonal(likeness, 0)
    return np.asarray(likeness)


def _drop_weakest(fitted: _FittedModels, columns: list[int], count: int) -> dict[int, float]:
    """Drop `count` columns one at a time, so that of two near copies only one goes.

    A column's importance mostly rises as others go, so only the weakest is measured again.
    Returns the dropped columns in order, each with its importance when it went.
    """
    # Among equals the later column goes first, so the queue holds negated positions.
    queue = [(fitted.importance(column), -column) for column in columns]
    heapq.heapify(queue)
    dropped: dict[int, float] = {}
    while len(dropped) < count:
        earlier, negated = heapq.heappop(queue)
        importance = fitted.importance(-negated)
        if queue and importance > max(earlier, queue[0][0]):
            heapq.heappush(queue, (importance, negated))
        else:
            fitted.drop(-negated)
            dropped[-negated] = importance
    return dropped
