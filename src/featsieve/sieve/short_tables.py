"""Forward selection by naive Bayes and a vote of neighbours, for short tables of classes.

With few rows in a class, these two models choose better than least squares and trees do.
"""

import numpy as np

from featsieve import progress
from featsieve.picks import best, ranking
from featsieve.sieve import settings
from featsieve.sieve.correlation_limit import CorrelationLimit
from featsieve.sieve.curve import Curve
from featsieve.sieve.models.class_table import ClassTable
from featsieve.sieve.models.naive_bayes import NaiveBayes
from featsieve.sieve.models.neighbours import Neighbours
from featsieve.sieve.problem import Problem
from featsieve.table.targets.responses import Indicators


def is_short(problem: Problem) -> bool:
    """Are the rows few, and free to be left out one at a time?"""
    sample = problem.sample
    if not isinstance(problem.response, Indicators) or problem.nuisance is not None:
        return False
    n_classes = len(problem.response.class_priors)
    most_rows = min(settings.SHORT_ROWS, settings.SHORT_ROWS_PER_CLASS * n_classes)
    return sample.groups is None and n_classes > 1 and len(sample) <= most_rows


def select_forward(
    problem: Problem, log_p: np.ndarray, kept: list[int], limit: CorrelationLimit, tolerance: float
) -> tuple[list[int], Curve]:
    """Columns in the order in which they add most, after those `kept`, and their curve.

    A set scores the mean of the two models' leave-one-out information. The search ends when no
    column adds a tenth of `tolerance`. `log_p` is each column's own test.
    """
    response = problem.response
    assert isinstance(response, Indicators)
    n_rows = len(problem.sample)
    first, second = problem.owners
    is_forced = np.isin(first, kept)
    others = np.flatnonzero((first == second) & ~is_forced)
    pool = np.sort(ranking(-log_p[problem.features.column], others, settings.MAX_TERMS))
    pool = np.append(np.flatnonzero(is_forced & (first == second)), pool)
    features = problem.features[pool]
    columns = first[pool]

    # The best of m columns of noise gains about log(m) nats, less what its own test vouches for.
    unproven = (np.log(len(problem.candidates)) + log_p[features.column]).clip(0)
    n_effective = n_rows / np.mean(problem.weights**2)
    penalties = (
        (0.5 + unproven * min(response.entropy, 1) * settings.SHORT_LUCK) / n_effective / np.log(2)
    )
    penalties[np.isin(columns, kept)] = 0

    table = ClassTable.of(features, response.classes, problem.weights, problem.sample.keys)
    bayes = NaiveBayes.of_no_features(table)
    neighbours = Neighbours.of_no_features(table.shortened(settings.NEIGHBOUR_ROWS))
    shortlist_size = settings.SHORTLIST * min(int(max(settings.NEIGHBOUR_ROWS / n_rows, 1) ** 2), 4)
    promise = np.zeros(len(pool))  # by how much the neighbours preferred each, when last asked
    is_free = np.ones(len(pool), bool)

    path: dict[int, tuple[float, float]] = {}  # by column: the information and its penalty
    information = 0.0
    while is_free.any():
        progress.report("selecting", len(path), None)
        forced = is_free & np.isin(columns, [j for j in kept if j not in path][:1])
        free = np.flatnonzero(forced if forced.any() else is_free)
        by_bayes = np.zeros(len(pool))
        by_bayes[free] = bayes.information_with(free)
        shortlist = np.union1d(
            ranking(by_bayes / 2 - penalties, free, shortlist_size),
            ranking(promise, free[promise[free] > 0], shortlist_size // 3),
        )
        by_neighbours = neighbours.information_with(shortlist)
        promise[shortlist] = by_neighbours - np.median(by_neighbours)
        scores = (by_bayes[shortlist] + by_neighbours) / 2
        place = best(scores - penalties[shortlist])
        pick = shortlist[place]
        gain = scores[place] - penalties[pick] - information
        if path and not forced.any() and gain < tolerance / settings.PATIENCE * information:
            break

        information = scores[place]
        earlier_penalty = path.get(columns[pick], (0, 0))[1]
        path[int(columns[pick])] = information, earlier_penalty + penalties[pick]
        bayes = bayes.plus(pick)
        neighbours = neighbours.plus(pick)
        is_free[pick] = False
        too_alike = limit.are_too_alike(columns[[pick]], columns)[0] & (columns != columns[pick])
        is_free &= ~(_near_copies(features.values, pick) | too_alike) | np.isin(
            columns, [j for j in kept if j not in path]
        )

    by_size = np.array([(0, 0), *path.values()], float)
    return list(path), Curve(by_size[:, 0], by_size[:, 1].cumsum())


def _near_copies(values: np.ndarray, feature: int) -> np.ndarray:
    """(f,) Marks the standardised `values` (f, n) that are nearly those of one feature."""
    correlations = values @ values[feature] / values.shape[1]
    return np.asarray(np.abs(correlations) > settings.MAX_LIKENESS)
