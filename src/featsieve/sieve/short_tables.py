"""Forward selection by naive Bayes and a vote of neighbours, for short tables of classes.

With few rows in a class, these two models choose better than least squares and trees do.
"""

import numpy as np

from featsieve import progress
from featsieve.picks import best, ranking
from featsieve.sieve import chance, settings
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
    return sample.groups is None and len(sample) <= settings.SHORT_ROWS


def select_forward(
    problem: Problem,
    log_p: np.ndarray,
    suggested: np.ndarray,
    kept: list[int],
    limit: CorrelationLimit,
) -> tuple[list[int], Curve]:
    """Columns in the order in which they add most, after those `kept`, and their curve.

    A set scores the mean of the two models' leave-one-out information. `log_p` is each column's
    own test. The surest columns take part, and those `suggested`. The search ends when no feature adds MIN_SHARE of the score so far.
    """
    search = _Search(problem, log_p, suggested, kept)
    information: dict[int, float] = {}  # after each column, with all its features so far
    penalties: dict[int, float] = {}
    while search.is_free.any():
        progress.report("selecting", len(information), None)
        waiting = [column for column in kept if column not in information]
        is_forced = np.isin(search.columns, waiting[:1])
        feature, after = search.best(is_forced if waiting else search.is_free)
        before = max(information.values(), default=0.0)
        gain = after - before - search.penalties[feature]
        if information and not waiting and gain < settings.MIN_SHARE * before:
            break

        column = int(search.columns[feature])
        search.add(feature)
        too_alike = limit.are_too_alike(np.array([column]), search.columns)[0]
        search.is_free &= ~too_alike | np.isin(search.columns, [column, *waiting])
        penalties.setdefault(column, search.penalties[feature])
        information[list(penalties)[-1]] = after

    by_column = [np.array(list(own.values())) for own in (information, penalties)]
    units = np.full(len(information), search.unit)
    return list(information), Curve.from_steps(*by_column, units, len(problem.candidates))


class _Search:
    """The two models so far, and the p features that they may still take."""

    def __init__(
        self, problem: Problem, log_p: np.ndarray, suggested: np.ndarray, kept: list[int]
    ) -> None:
        response = problem.response
        assert isinstance(response, Indicators)
        first, second = problem.owners
        is_kept = np.isin(first, kept)
        others = np.flatnonzero((first == second) & ~is_kept)
        surest = ranking(-log_p[problem.features.column], others, settings.MAX_TERMS)
        is_named = (first == second) & (is_kept | np.isin(first, suggested))
        pool = np.union1d(np.flatnonzero(is_named), surest)
        self.features = problem.features[pool]
        self.columns = first[pool]  # (p,)
        self.is_kept = is_kept[pool]
        self.is_free = np.ones(len(pool), bool)

        # Fitting a feature costs half a nat. The best of m columns of noise gains about log(m)
        # more, less what its own test vouches for. Rare classes are learned with caution, and so
        # gain less by chance.
        self.unit = float(np.mean(problem.weights**2) / len(problem.sample) / np.log(2))
        doubts = chance.doubts(log_p, len(log_p))[self.features.column]
        unproven = np.log(len(problem.candidates)) * doubts
        nats = 0.5 + unproven * min(response.entropy, 1)
        self.penalties = np.where(self.is_kept, 0, nats * self.unit)

        table = ClassTable.of(self.features, response.classes, problem.weights, problem.sample.keys)
        self.bayes = NaiveBayes.of_no_features(table)
        self.neighbours = Neighbours.of_no_features(table.shortened(settings.NEIGHBOUR_ROWS))
        cheapness = np.clip(settings.NEIGHBOUR_ROWS / len(problem.sample), 1, 2) ** 2
        self.shortlist_size = int(settings.SHORTLIST * cheapness)
        self.promise = np.zeros(len(pool))  # how the neighbours rated each, when last asked

    def best(self, is_candidate: np.ndarray) -> tuple[int, float]:
        """The best feature of those that a mask marks, and the information with it.

        Naive Bayes tries all. The neighbours try its favourites, and some of their own earlier.
        """
        candidates = np.flatnonzero(is_candidate)
        by_bayes = np.zeros(len(is_candidate))
        by_bayes[candidates] = self.bayes.information_with(candidates)
        promising = candidates[self.promise[candidates] > 0]
        shortlist = np.union1d(
            ranking(by_bayes / 2 - self.penalties, candidates, self.shortlist_size),
            ranking(self.promise, promising, self.shortlist_size // 3),
        )
        by_neighbours = self.neighbours.information_with(shortlist)
        self.promise[shortlist] = by_neighbours - np.median(by_neighbours)
        information = (by_bayes[shortlist] + by_neighbours) / 2
        place = best(information - self.penalties[shortlist])
        return int(shortlist[place]), float(information[place])

    def add(self, feature: int) -> None:
        """Take a feature. Both models would count a near copy of it twice, so those are ruled out."""
        self.bayes = self.bayes.plus(feature)
        self.neighbours = self.neighbours.plus(feature)
        features = self.features
        if features.nominal[feature]:
            likeness = (features.codes == features.codes[feature]).mean(axis=1)
        else:
            correlations = features.values @ features.values[feature] / features.values.shape[1]
            likeness = np.abs(correlations) * ~features.nominal
        self.is_free &= (likeness <= settings.MAX_LIKENESS) | self.is_kept
        self.is_free[feature] = False
