"""Rank all columns, by least squares on a Gram matrix and by a few boosting runs.

Forward selection and one boosting run each put up their best columns. That pool is ranked by
backward elimination. The columns outside it follow in the order of the forward selection, and
those that it did not reach in the order of their correlation with the target.

The f features are encodings of the columns. Loss is the weighted sum of squared residuals.
"""

from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from featsieve.picks import ranking
from featsieve.sieve import settings
from featsieve.sieve.elimination import eliminate_backward
from featsieve.sieve.models.least_squares import forward_selection
from featsieve.sieve.problem import Problem


@dataclass(frozen=True)
class Ranking:
    columns: np.ndarray  # all candidates, the best first
    # For each column of the table, the loss that it saved beyond chance when it was eliminated, or
    # else when it was selected forward. It is 0 for a column that neither step reached.
    importance: np.ndarray

    @property
    def n_useful(self) -> int:
        """The rank of the last column that saves more than chance would; at least 1."""
        return int(np.flatnonzero(self.importance[self.columns] > 0).max(initial=0)) + 1


def rank_columns(problem: Problem, tree_gains: np.ndarray, kept: list[int]) -> Ranking:
    """Rank the candidates, beginning with those `kept`.

    `tree_gains` (f,) is the loss that each feature saved in one boosting run on all of them.
    """
    others = np.setdiff1d(problem.candidates, kept)
    forward = _select_forward(problem, kept)
    by_correlation = ranking(problem.by_column(problem.marginal_gains), others).tolist()
    for_ridge = list(dict.fromkeys([*forward, *by_correlation]))
    # Groups and order inflate the gains of noise, each feature's by its cluster effect.
    by_trees = problem.by_column(tree_gains / problem.cluster_effects)
    for_trees = ranking(by_trees, others[by_trees[others] > 0]).tolist()
    eliminated = eliminate_backward(problem, _pool(problem, for_ridge, for_trees), kept)

    importance = np.zeros(len(by_trees))
    for found in (forward, eliminated):
        importance[list(found)] = list(found.values())
    order = dict.fromkeys([*kept, *reversed(eliminated), *for_ridge])
    return Ranking(np.array(list(order), int), importance)


def _select_forward(problem: Problem, kept: list[int]) -> dict[int, float]:
    """The columns in the order of forward selection, each with the loss it saves beyond chance.

    Each feature is one term here, its value. Of too many, the most correlated take part. The `kept`
    columns are in the model from the start, and not in the result.
    """
    n_rows = len(problem.sample)
    forced, _ = problem.features_of(kept)
    others = np.setdiff1d(np.arange(len(problem.features)), forced)
    # A Gram matrix costs rows x terms^2, so a short table can afford more terms.
    room = settings.MAX_TERMS * min(np.sqrt(settings.MIN_SAMPLE_ROWS / n_rows), 2)
    others = np.sort(ranking(problem.marginal_gains, others, int(room)))
    chosen = np.append(forced, others)
    terms = problem.scaled(problem.features.values[chosen])

    n_steps = len(forced) + min(len(others), n_rows // 2, settings.MAX_TERMS)
    penalties = problem.penalty_per_column * np.arange(1, n_steps + 1)  # ridge's, at each step
    penalties += 1e-5 * n_rows  # above the rounding of float32 products
    moments = terms @ problem.scaled_targets
    picks, saved = forward_selection(terms @ terms.T, moments, penalties, len(forced))
    gains = saved - problem.cost_per_term(saved.cumsum())

    found: dict[int, float] = {}
    for column, gain in zip(problem.owners[0, chosen[picks]].tolist(), gains, strict=True):
        found.setdefault(column, gain)  # a column enters with the first of its features
    for column in problem.owners[0, forced].tolist():
        found.pop(column, None)
    return found


def _pool(problem: Problem, for_ridge: list[int], for_trees: list[int]) -> list[int]:
    """Choose the columns for backward elimination, and return their positions in ascending order.

    `for_ridge` and `for_trees` are each model's columns, the best first. Those of `for_ridge` that
    are in an interaction get a place first. Then the first POOL of the two lists take turns. The
    pool ends where its linear terms would exceed MAX_TERMS, which bounds the Gram matrix.
    """
    # (f,) each: the two columns that a feature is made from. They differ only for an interaction.
    first, second = problem.owners
    paired = np.intersect1d(problem.owners[:, first != second], for_ridge).tolist()
    turns = zip_longest(for_ridge[: settings.POOL], for_trees[: settings.POOL])
    in_turn = [column for turn in turns for column in turn if column is not None]
    pool = np.array(list(dict.fromkeys([*paired, *in_turn])), int)
    return sorted(problem.affordable(pool).tolist())
