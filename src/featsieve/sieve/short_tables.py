"""Forward selection by naive Bayes and a vote of neighbours, for short tables of classes.

With few rows in a class, these two models choose better than least squares and trees do.
The search takes one feature at a time. A feature is one encoding of a column, which may have
several. Information is the mean of log2 p(class | row) / p(class), in bits a row.
"""

from typing import NamedTuple

import numpy as np

from featsieve import progress
from featsieve.picks import ranking
from featsieve.sieve import chance, settings
from featsieve.sieve.correlation_limit import CorrelationLimit
from featsieve.sieve.curve import Curve
from featsieve.sieve.models.class_table import ClassTable
from featsieve.sieve.models.naive_bayes import NaiveBayes
from featsieve.sieve.models.neighbours import Neighbours
from featsieve.sieve.problem import Problem
from featsieve.table.targets.responses import Indicators


def is_short(problem: Problem) -> bool:
    """Is the target classes, and are the rows few and free to be left out one at a time?

    They are not free if there are groups, or adjusted columns or a trend (the `nuisance`).
    """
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

    A set scores the mean of the two models' leave-one-out information. `log_p` has the log p-value
    of each column of the table. The most significant columns take part, and those `suggested`. The
    search ends when the best feature, less its penalty, adds at most MIN_SHARE of the score so far.
    """
    search = _Search(problem, log_p, suggested, kept)
    picked: list[int] = []
    information: list[float] = []  # after each column, and any later features of earlier ones
    penalties: list[float] = []
    while search.is_free.any():
        progress.report("selecting", len(picked), None)
        # The `kept` columns are taken first, in their order, whatever they add.
        waiting = [column for column in kept if column not in picked]
        step = search.best_step(search.columns == waiting[0] if waiting else search.is_free)
        if picked and not waiting:
            gain = step.information - information[-1] - step.penalty
            if gain <= settings.MIN_SHARE * abs(information[-1]):
                break

        search.take(step)
        column = int(search.columns[step.feature])
        if column in picked:  # a further encoding of an earlier column
            information[-1] = step.information
            continue
        picked.append(column)
        information.append(step.information)
        penalties.append(step.penalty)
        too_alike = limit.are_too_alike(np.array([column]), search.columns)[0]
        search.is_free &= ~too_alike | np.isin(search.columns, [column, *waiting])

    units = np.full(len(picked), search.unit)
    curve = Curve.from_steps(
        np.array(information), np.array(penalties), units, len(problem.candidates)
    )
    return picked, curve


class _Step(NamedTuple):
    """A feature that could be added, and each model's information then."""

    feature: int
    by_bayes: float
    by_neighbours: float
    helps_neighbours: bool  # if not, only naive Bayes takes it
    penalty: float  # the bits that it may owe to being chosen

    @property
    def information(self) -> float:
        return (self.by_bayes + self.by_neighbours) / 2


class _Search:
    """The two models so far, and a pool of p features that they may take. No interaction is in it.

    Attributes
    ----------
    columns : (p,) each feature's column, or the first of its set of `together`.
    is_kept : (p,) marks the features of the columns that the user named.
    is_free : (p,) marks those that are neither taken nor ruled out.
    unit : the bits a row that a log-likelihood ratio of 1 stands for, under Kish's design effect.
    penalties : (p,) the bits a row that each feature may owe to being chosen and fitted.
    promise : (p,) the neighbours' information with it, less the median, when it was last tried.
    """

    def __init__(
        self, problem: Problem, log_p: np.ndarray, suggested: np.ndarray, kept: list[int]
    ) -> None:
        response = problem.response
        assert isinstance(response, Indicators)
        first, second = problem.owners  # each feature's two columns, which differ for a pair
        is_kept = np.isin(first, kept)
        others = np.flatnonzero((first == second) & ~is_kept)
        surest = ranking(-log_p[problem.features.column], others, settings.MAX_TERMS)
        is_named = (first == second) & (is_kept | np.isin(first, suggested))
        pool = np.union1d(np.flatnonzero(is_named), surest)
        self.features = problem.features[pool]
        self.columns = first[pool]
        self.is_kept = is_kept[pool]
        self.is_free = np.ones(len(pool), bool)

        self.unit = float(np.mean(problem.weights**2) / len(problem.sample) / np.log(2))
        # The best of m columns of noise gains about log(m) nats. A column pays that as far as its
        # own test leaves it in doubt, from 0 to 1 by its q-value. The encoding effect is 1, or 2
        # for a target mean from other folds, in which each pair of rows counts twice.
        nats = np.log1p(len(problem.candidates)) * problem.encoding_effects[pool]
        doubts = chance.doubts(log_p, len(log_p))[self.features.column]
        # Fitting a parameter costs half a nat more, in one of the two models whose mean is taken.
        self.penalties = np.where(self.is_kept, 0, (doubts * nats + 0.25) * self.unit)

        table = ClassTable.of(self.features, response.classes, problem.weights, problem.sample.keys)
        self.bayes = NaiveBayes.of_no_features(table)
        self.neighbours = Neighbours.of_no_features(table.shortened(settings.NEIGHBOUR_ROWS))
        # A try costs the neighbours the square of the rows, so fewer rows allow more tries.
        cheapness = np.clip(settings.NEIGHBOUR_ROWS / len(problem.sample), 1, 2) ** 2
        self.shortlist_size = int(settings.SHORTLIST * cheapness)
        self.by_neighbours = -np.inf  # their information so far
        self.promise = np.zeros(len(pool))

    def best_step(self, is_candidate: np.ndarray) -> _Step:
        """The best feature of those that a mask (p,) marks.

        Naive Bayes tries all. The neighbours cost more, so they try a shortlist: the best under
        naive Bayes, and some that they themselves rated well in earlier steps.
        """
        candidates = np.flatnonzero(is_candidate)
        by_bayes = np.zeros(len(is_candidate))
        by_bayes[candidates] = self.bayes.information_with(candidates)
        promising = candidates[self.promise[candidates] > 0]
        shortlist = np.union1d(
            ranking(by_bayes / 2 - self.penalties, candidates, self.shortlist_size),
            ranking(self.promise, promising, self.shortlist_size // 3),
        )
        by_bayes = by_bayes[shortlist]
        by_neighbours = self.neighbours.information_with(shortlist)
        self.promise[shortlist] = by_neighbours - np.median(by_neighbours)

        # A weak feature beside strong ones only blurs the distances, but may serve naive Bayes.
        helps = (by_neighbours > self.by_neighbours) | self.is_kept[shortlist]
        by_neighbours = np.where(helps, by_neighbours, self.by_neighbours)
        penalties = self.penalties[shortlist]
        scores = (by_bayes + by_neighbours) / 2 - penalties
        at = np.argmax(scores >= scores.max() - 1e-6)  # the first that ties, as votes are float32
        return _Step(int(shortlist[at]), by_bayes[at], by_neighbours[at], helps[at], penalties[at])

    def take(self, step: _Step) -> None:
        """Add a feature. Both models would count a near copy twice, so those are ruled out."""
        feature = step.feature
        self.bayes = self.bayes.plus(feature)
        if step.helps_neighbours:
            self.neighbours = self.neighbours.plus(feature)
            self.by_neighbours = step.by_neighbours

        features = self.features
        if features.nominal[feature]:
            likeness = (features.codes == features.codes[feature]).mean(axis=1)
        else:
            correlations = features.values @ features.values[feature] / features.values.shape[1]
            likeness = np.abs(correlations) * ~features.nominal
        self.is_free &= (likeness <= settings.MAX_LIKENESS) | self.is_kept
        self.is_free[feature] = False
