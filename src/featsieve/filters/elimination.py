"""FCBF and SU-P: walk down the columns by relevance, each survivor dropping those it repeats."""

from collections.abc import Callable

import numpy as np

from featsieve import progress
from featsieve.filters.correlation import within_class
from featsieve.filters.features import ValueFeatures
from featsieve.information.candidates import Candidates
from featsieve.information.statistics import Statistics
from featsieve.picks import TOLERANCE, Picks, Request, ranking

Repeats = Callable[[int, np.ndarray], np.ndarray]  # which later columns does a survivor drop?


def _relevant(stats: Statistics, request: Request, min_relevance: float) -> np.ndarray:
    return ranking(stats.su, request.others(np.flatnonzero(stats.su > min_relevance + TOLERANCE)))


def _eliminate(stats: Statistics, request: Request, queue: np.ndarray, repeats: Repeats) -> Picks:
    picks = Picks(stop="Every other relevant column repeats a kept one.")
    total, forced = len(queue), list(request.keep)
    while (forced or len(queue)) and len(picks) != request.size:
        progress.report("selecting", total - len(queue), total)
        leader, queue = (forced.pop(0), queue) if forced else (int(queue[0]), queue[1:])
        picks.add(leader, stats.su[leader])
        if len(queue) and stats.scheme.live[leader]:
            dropped = repeats(leader, queue)
            picks.stands_for.update(dict.fromkeys(queue[dropped].tolist(), leader))
            queue = queue[~dropped]
    return picks


def fcbf(stats: Statistics, request: Request, min_relevance: float) -> Picks:
    uncertainty = _Uncertainties(stats)

    def repeats(leader: int, later: np.ndarray) -> np.ndarray:
        return np.asarray(uncertainty(leader, later) >= stats.su[later] - TOLERANCE)

    return _eliminate(stats, request, _relevant(stats, request, min_relevance), repeats)


def su_p(
    stats: Statistics,
    request: Request,
    min_relevance: float,
    threshold: float | str | None,
    correlation: str,
) -> tuple[Picks, float]:
    """Return the picks and the threshold T, which is NaN where each column has its own."""
    queue = _relevant(stats, request, min_relevance)
    limits = stats.su
    if not isinstance(threshold, str):
        relevant = stats.su[stats.su > min_relevance + TOLERANCE]
        mean = relevant.mean() if len(relevant) else 0.0
        limits = np.full(len(stats.su), mean if threshold is None else threshold)
    everyone = np.array([*request.keep, *queue], int)
    own = np.zeros(len(stats.su))  # SU with itself: below 1 where gaps are ignored
    own[everyone] = stats.uncertainty(everyone, everyone)
    pearson = _PooledCorrelations(stats) if correlation == "pearson" else None
    uncertainty = _Uncertainties(stats)

    def repeats(leader: int, later: np.ndarray) -> np.ndarray:
        shared = uncertainty(leader, later)
        copies = np.maximum(own[later], own[leader]) - shared < TOLERANCE
        partial = pearson(leader, later) if pearson else _partial(shared, stats.su, leader, later)
        # NaN: one of the two is the class itself, and the other can add nothing to it.
        return np.asarray(copies | ~(partial <= limits[later] + TOLERANCE))

    shown = float("nan") if isinstance(threshold, str) else float(limits[0])
    return _eliminate(stats, request, queue, repeats), shown


def _partial(shared: np.ndarray, su: np.ndarray, leader: int, later: np.ndarray) -> np.ndarray:
    unexplained = (1 - su[leader] ** 2) * (1 - su[later] ** 2)
    unexplained[unexplained < TOLERANCE] = np.nan
    return np.asarray((shared - su[leader] * su[later]) / np.sqrt(unexplained))


class _Uncertainties:
    """SU with the queue. Preparing its columns pays once it shrinks slowly."""

    SLOWLY = 0.75

    def __init__(self, stats: Statistics) -> None:
        self.stats, self.places = stats, np.zeros(len(stats.su), int)
        self.known, self.length = Candidates(stats, np.zeros(0, int)), np.inf

    def __call__(self, leader: int, later: np.ndarray) -> np.ndarray:
        is_stale = not len(later) <= len(self.known.columns) < 2 * len(later)
        if is_stale and len(later) > self.SLOWLY * self.length:
            self.known, self.places[later] = Candidates(self.stats, later), np.arange(len(later))
        self.length = len(later)
        if not self.known.are_prepared:
            return self.stats.uncertainty(later, leader)
        return np.asarray(self.known.uncertainty(leader)[self.places[later]])


class _PooledCorrelations:
    """Absolute within-class correlations, fetched for the next few likely leaders in one pass."""

    AHEAD = 128

    def __init__(self, stats: Statistics) -> None:
        self.stats = stats
        self.places = np.zeros(len(stats.su), int)
        self.known: dict[int, np.ndarray] = {}

    def __call__(self, leader: int, later: np.ndarray) -> np.ndarray:
        if leader not in self.known:
            columns = np.append(leader, later)
            leaders = np.arange(min(self.AHEAD, len(columns)))
            found = within_class(self.stats, ValueFeatures.learn(self.stats, columns), leaders)
            self.known = dict(zip(columns.tolist(), np.abs(found), strict=False))
            self.places[columns] = np.arange(len(columns))
        return np.asarray(self.known[leader][self.places[later]])
