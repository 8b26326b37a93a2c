"""Rank all columns, by least squares on a Gram matrix and by a few boosting runs.

Forward selection and one boosting run each put up their best columns. That pool is ranked by
backward elimination. The columns outside it follow in the order of the forward selection, and
those that it did not reach in the order of their correlation with the target.
"""

import heapq
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from featsieve import progress
from featsieve.picks import ranking
from featsieve.sieve import settings
from featsieve.sieve.models.boosting import Booster
from featsieve.sieve.models.least_squares import Ridge, forward_selection, linear_terms
from featsieve.sieve.problem import Problem


@dataclass(frozen=True)
class Ranking:
    columns: np.ndarray  # all candidates, the best first
    importance: np.ndarray  # by position in the table: the loss saved beyond chance, at its rank

    @property
    def n_useful(self) -> int:
        """How many of the first columns reach to the last one that saves more than chance."""
        return int(np.flatnonzero(self.importance[self.columns] > 0).max(initial=0)) + 1


def rank_columns(problem: Problem, tree_gains: np.ndarray, kept: list[int]) -> Ranking:
    """Rank the candidates after those `kept`. `tree_gains` (f,) are from a run on all features."""
    others = np.setdiff1d(problem.candidates, kept)
    correlations = marginal_gains(problem.features.values, problem.targets, problem.weights)
    forward = _select_forward(problem, correlations, kept)

    by_trees = problem.by_column(tree_gains)
    by_correlation = ranking(problem.by_column(correlations), others).tolist()
    for_ridge = list(dict.fromkeys([*forward, *by_correlation]))
    for_trees = ranking(by_trees, others[by_trees[others] > 0]).tolist()
    eliminated = _eliminate_backward(problem, _pool(problem, for_ridge, for_trees), kept)

    importance = np.zeros(len(by_trees))
    for found in (forward, eliminated):
        importance[list(found)] = list(found.values())
    order = dict.fromkeys([*kept, *reversed(eliminated), *for_ridge])
    return Ranking(np.array(list(order), int), importance)


def marginal_gains(values: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """(f,) Each of the standardised `values` (f, n): its summed squared products with `targets`."""
    weighted = (targets * weights[:, None]).astype(np.float32)
    return np.asarray(np.square(values @ weighted).sum(axis=1), float)


def _pool(problem: Problem, for_ridge: list[int], for_trees: list[int]) -> list[int]:
    """The columns of pairs, then the best for each model in turn, while a Gram matrix has room."""
    first, second = problem.owners
    paired = np.intersect1d(problem.owners[:, first != second], for_ridge)
    turns = zip_longest(for_ridge[: settings.POOL], for_trees[: settings.POOL])
    pool = dict.fromkeys([*paired, *(j for turn in turns for j in turn if j is not None)])
    return sorted(problem.affordable(np.array(list(pool), int)).tolist())


def _select_forward(
    problem: Problem, correlations: np.ndarray, kept: list[int]
) -> dict[int, float]:
    """The columns in the order of forward selection on one term for each feature, with gains."""
    n_rows = len(problem.sample)
    forced, _ = problem.features_of(kept)
    others = np.setdiff1d(np.arange(len(problem.features)), forced)
    # A Gram matrix costs rows x terms^2, so a short table can afford more terms.
    room = settings.MAX_TERMS * min(np.sqrt(settings.MIN_SAMPLE_ROWS / n_rows), 2)
    others = np.sort(ranking(correlations, others, int(room)))
    chosen = np.append(forced, others)
    terms = problem.scaled(problem.features.values[chosen])

    n_steps = len(forced) + min(len(others), n_rows // 2, settings.MAX_TERMS)
    penalties = problem.penalty_per_column * np.arange(1, n_steps + 1)
    penalties += 1e-5 * n_rows  # above the rounding of float32 products
    moments = terms @ problem.scaled_targets
    picks, saved = forward_selection(terms @ terms.T, moments, penalties, len(forced), n_steps)

    loss_left = np.square(problem.scaled_targets).sum() - saved.cumsum()
    gains = saved - _chance_gain(problem, loss_left)
    found: dict[int, float] = {}
    for column, gain in zip(problem.owners[0, chosen[picks]].tolist(), gains, strict=True):
        found.setdefault(column, gain)
    for column in problem.owners[0, forced].tolist():
        found.pop(column, None)
    return found


def _eliminate_backward(problem: Problem, pool: list[int], kept: list[int]) -> dict[int, float]:
    """The columns of `pool` in the order in which they are dropped, each with its importance then.

    A column's importance is its gain in a boosting run, plus the loss that least squares would
    suffer without it. The trees are grown again whenever a share of the columns has gone.
    """
    dropped: dict[int, float] = {}
    if not pool:
        return dropped
    chosen, _ = problem.features_of([*kept, *pool])
    terms, feature_of_term, own_penalties = linear_terms(problem.features, chosen)
    terms = problem.scaled(terms)
    gram = (terms @ terms.T).astype(float)
    moments = (terms @ problem.scaled_targets).astype(float)
    total_loss = np.square(problem.scaled_targets).sum(dtype=float)

    left = pool
    while left:
        progress.report("ranking", len(dropped), len(pool))
        chosen, _ = problem.features_of([*kept, *left])
        trees = Booster(problem.features, chosen, problem.weights).fit(problem.targets)

        active = np.flatnonzero(np.isin(feature_of_term, chosen))
        penalties = own_penalties[active] + problem.penalty_per_column * len(left)
        ridge = Ridge.fit(gram[active][:, active], moments[active], penalties)
        chance = _chance_gain(problem, total_loss - np.vdot(ridge.coefficients, moments[active]))
        degrees_of_freedom = 1 - penalties * np.diag(ridge.inverse)

        first, second = problem.owners[:, feature_of_term[active]]
        terms_of = {j: np.flatnonzero((first == j) | (second == j)) for j in left}
        bonus = problem.by_column(trees.gains) * settings.TREE_WEIGHT
        for column, own in terms_of.items():
            bonus[column] -= chance * degrees_of_freedom[own].sum()
        count = max(round(len(left) * (1 - settings.SURVIVING_SHARE)), 1)
        dropped |= _drop_weakest(ridge, terms_of, bonus, count)
        left = [column for column in left if column not in dropped]
    return dropped


def _drop_weakest(
    ridge: Ridge, terms_of: dict[int, np.ndarray], bonus: np.ndarray, count: int
) -> dict[int, float]:
    """Drop `count` columns, one at a time, by their `bonus` plus the ridge's loss without them.

    The ridge is refitted after each, so of two near copies only one goes. A column's loss mostly
    rises as others go, so only the weakest is measured again.
    """
    is_left = np.ones(len(ridge.inverse), bool)
    # Among equals the later column goes first, so the queue holds negated positions.
    queue = [(bonus[j] + ridge.loss_without(own), -j) for j, own in terms_of.items()]
    heapq.heapify(queue)
    dropped: dict[int, float] = {}
    while len(dropped) < count:
        earlier, negated = heapq.heappop(queue)
        column = -negated
        own = terms_of[column][is_left[terms_of[column]]]
        importance = bonus[column] + ridge.loss_without(own)
        if queue and importance > max(earlier, queue[0][0]):
            heapq.heappush(queue, (importance, negated))
            continue
        ridge.remove(own)
        is_left[own] = False
        dropped[column] = importance
    return dropped


def _chance_gain(problem: Problem, loss_left: np.ndarray | float) -> np.ndarray | float:
    """The loss that one term of noise would save, in a fit that leaves so much."""
    weighted_loss = np.square(problem.scaled_targets).sum(axis=1)
    mean_weight = weighted_loss @ problem.weights / max(weighted_loss.sum(), 1e-300)
    return loss_left * mean_weight / len(problem.weights)
