"""Forward selection by mRMR, CMIM or JMI: one loop, three criteria.

A criterion folds one number for each (candidate, pick) pair into the candidate's tally. Where a
stale tally can only overrate a candidate, it is brought up to date only while it could still win.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from featsieve import progress
from featsieve.algorithms.picks import TOLERANCE, Picks, Request, best
from featsieve.statistics.information import Statistics

LEADERS = 8  # candidates updated in full at each step, to learn what the others must beat
EAGER_CELLS = 1 << 20  # with fewer rows x candidates, a round costs more than it can save
QUOTIENT_FLOOR = 1e-4  # added to the redundancy, which may be 0


@dataclass(frozen=True)
class Criterion:
    term: Callable[[Statistics, np.ndarray, Any], np.ndarray]
    fold: np.ufunc
    score: Callable[[Any, Any, int], Any]  # of relevance, tally and the number of picks
    lazy: bool = True


MRMR_DIFFERENCE = Criterion(Statistics.mutual, np.add, lambda r, tally, n: r - tally / n)
MRMR_QUOTIENT = Criterion(
    Statistics.mutual, np.add, lambda r, tally, n: r / (tally / n + QUOTIENT_FLOOR)
)
CMIM = Criterion(Statistics.conditional, np.minimum, lambda r, tally, n: np.minimum(r, tally))
JMI = Criterion(Statistics.joint, np.add, lambda r, tally, n: tally + 0, lazy=False)


def forward(stats: Statistics, request: Request, criterion: Criterion) -> Picks:
    assert request.size is not None
    search = _Search(stats, np.union1d(stats.live, request.keep).astype(int), criterion)
    picks = Picks()
    for step in range(min(request.size, len(search.columns))):
        progress.report("selecting", step, request.size)
        if step < len(request.keep):
            among = np.searchsorted(search.columns, request.keep[step : step + 1])
        else:
            among = search.contenders()
        scores = search.exact_scores(among)
        winner = best(scores)
        picks.add(search.choose(among[winner]), scores[winner])
    return picks


class _Search:
    """Candidates are known by their place in `columns`."""

    def __init__(self, stats: Statistics, columns: np.ndarray, criterion: Criterion) -> None:
        self.stats, self.columns, self.criterion = stats, columns, criterion
        self.relevance = stats.relevance[columns]
        self.tally = np.full(len(columns), np.inf if criterion.fold is np.minimum else 0.0)
        self.seen = np.zeros(len(columns), int)  # how many picks are in each tally
        self.closed = np.zeros(len(columns))  # infinite once picked
        self.chosen = np.zeros(0, int)
        large = len(columns) * stats.scheme.n_rows > EAGER_CELLS
        self.lazy = criterion.lazy and large and not stats.provider.remote

    def choose(self, place: int) -> int:
        self.closed[place] = np.inf
        self.chosen = np.append(self.chosen, self.columns[place])
        return int(self.columns[place])

    def contenders(self) -> np.ndarray:
        """The candidates that may have the best score."""
        if not self.lazy or not len(self.chosen):
            return np.flatnonzero(self.closed == 0)
        bounds = self._scores(slice(None)) - self.closed
        count = min(LEADERS, len(self.columns) - len(self.chosen))
        leaders = np.flatnonzero(bounds >= np.partition(bounds, -count)[-count])[: 2 * LEADERS]
        floor = self.exact_scores(leaders).max() - TOLERANCE
        among, stride = np.flatnonzero(bounds >= floor), 1
        while (behind := self.seen[among] < len(self.chosen)).any():
            self._advance(among[behind], stride)
            scores = self._scores(among)
            exact = scores[self.seen[among] == len(self.chosen)]
            floor = max(floor, exact.max(initial=-np.inf) - TOLERANCE)
            among, stride = among[scores >= floor], stride * 3
        return among

    def exact_scores(self, among: np.ndarray) -> np.ndarray:
        self._advance(among[self.seen[among] < len(self.chosen)], len(self.chosen))
        return self._scores(among)

    def _scores(self, among: Any) -> np.ndarray:
        relevance, count = self.relevance[among], len(self.chosen)
        scores = self.criterion.score(relevance, self.tally[among], count) if count else relevance
        return np.asarray(scores)

    def _advance(self, among: np.ndarray, stride: int) -> None:
        """Fold up to `stride` more picks into these tallies."""
        if not len(among):
            return
        seen, fold = self.seen[among], self.criterion.fold
        counts = np.minimum(len(self.chosen) - seen, stride)
        ends = counts.cumsum()
        if ends[-1] == len(among):
            terms = self.criterion.term(self.stats, self.columns[among], self.chosen[seen])
        else:
            starts = ends - counts
            picks = self.chosen[np.arange(ends[-1]) + (seen - starts).repeat(counts)]
            terms = self.criterion.term(self.stats, self.columns[among].repeat(counts), picks)
            terms = fold.reduceat(terms, starts)
        self.tally[among] = fold(self.tally[among], terms)
        self.seen[among] = seen + counts
