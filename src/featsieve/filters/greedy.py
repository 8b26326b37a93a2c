"""Forward selection by mRMR, CMIM or JMI: one loop, three criteria.

A criterion folds one number for each (candidate, pick) pair into the candidate's tally. Where a
stale tally can only overrate a candidate, it is brought up to date only while it could still win.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from featsieve import progress
from featsieve.information.candidates import Candidates
from featsieve.information.statistics import Statistics
from featsieve.picks import TOLERANCE, Picks, Request, best

LEADERS = 8  # candidates updated in full at each step, to learn what the others must beat
EAGER_CELLS = 1 << 20  # with fewer rows x candidates, a round costs more than it can save
PANEL_GAIN = 8  # how many times cheaper a term is, about, where all are found at once
QUOTIENT_FLOOR = 1e-4  # added to the redundancy, which may be 0
_EMPTY_TALLY: dict[np.ufunc, float] = {np.add: 0.0, np.minimum: np.inf, np.maximum: -np.inf}


@dataclass(frozen=True)
class Criterion:
    term: Callable[[Statistics, np.ndarray, Any], np.ndarray]
    fold: np.ufunc
    score: Callable[[Any, Any, int], Any]  # of relevance, tally and the number of picks
    lazy: bool = False  # only if a tally that lacks some picks can never underrate a candidate
    of_all: Callable[[Candidates, int], np.ndarray] | None = None  # a quicker way to every term


MRMR_DIFFERENCE = Criterion(
    Statistics.mutual,
    np.add,
    lambda r, tally, n: r - tally / n,
    lazy=True,
    of_all=Candidates.mutual,
)
MRMR_QUOTIENT = Criterion(
    Statistics.mutual, np.add, lambda r, tally, n: r / (tally / n + QUOTIENT_FLOOR), lazy=True
)
CMIM = Criterion(
    Statistics.conditional, np.minimum, lambda r, tally, n: np.minimum(r, tally), lazy=True
)
JMI = Criterion(Statistics.joint, np.add, lambda r, tally, n: tally + 0, of_all=Candidates.joint)


def forward(stats: Statistics, request: Request, criterion: Criterion) -> Picks:
    assert request.size is not None
    search, picks = _Search(stats, request, criterion), Picks()
    for step in range(min(request.size, len(search.columns))):
        progress.report("selecting", step, request.size)
        forced = step < len(request.keep)
        among, scores = search.scored(np.array([step])) if forced else search.contenders()
        picks.add(*search.choose(among, scores))
    return picks


class _Search:
    """Candidates are known by their place in `columns`: those to keep, then by relevance."""

    def __init__(self, stats: Statistics, request: Request, criterion: Criterion) -> None:
        self.stats, self.criterion = stats, criterion
        others = request.others(stats.live)
        large = len(others) * stats.scheme.n_rows > EAGER_CELLS
        self.lazy = criterion.lazy and large and not stats.provider.remote
        if self.lazy:
            others = others[np.argsort(-stats.relevance[others])]
        self.columns = columns = np.concatenate([np.array(request.keep, int), others])
        self.everyone, self.relevance = Candidates(stats, columns), stats.relevance[columns]
        self.tally = np.full(len(columns), _EMPTY_TALLY[criterion.fold])
        self.seen = np.zeros(len(columns), int)  # how many picks are in each tally
        self.closed = np.zeros(len(columns))  # infinite once picked
        self.chosen, self.count = np.zeros(len(columns), int), 0
        self.folded = 0  # how many picks are in every tally, where all are scored at once
        self.terms = 0  # how many have been found pair by pair
        self.reach = 0  # the candidates from here on have never been in the running

    def choose(self, among: np.ndarray, scores: np.ndarray) -> tuple[int, float]:
        """Pick the best of these, and return its column and score."""
        winner = best(scores, self.columns[among]) if len(among) > 1 else 0
        self.closed[among[winner]] = np.inf
        self.chosen[self.count] = column = self.columns[among[winner]]
        self.count += 1
        return column, scores[winner]

    def contenders(self) -> tuple[np.ndarray, np.ndarray]:
        """The candidates that may have the best score, and their scores."""
        if self.lazy and self._prunes_too_little():
            self.lazy, self.tally[:] = False, _EMPTY_TALLY[self.criterion.fold]
        if not self.lazy or not self.count:
            return self._all_scored()
        self.reach = max(self.reach, self.count + 16 * LEADERS)
        count, bounds = min(LEADERS, len(self.columns) - self.count), self._bounds()
        leaders, scores = self.scored(bounds.argpartition(-count)[-count:])
        bounds[leaders], floor = scores, max(scores.tolist()) - TOLERANCE
        while self.reach < len(self.columns) and self._scores(self.reach) >= floor:
            self.reach *= 2
            bounds = self._bounds()
        among, stride = (bounds >= floor).nonzero()[0], 1
        scores = bounds[among]
        while len(behind := among[self.seen[among] < self.count]):
            self._advance(behind, stride)
            scores = self._scores(among)
            exact = scores[self.seen[among] == self.count]
            floor = max(floor, exact.max(initial=-np.inf) - TOLERANCE)
            among, scores, stride = among[scores >= floor], scores[scores >= floor], stride * 3
        return among, scores

    def scored(self, among: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """These candidates with their exact scores. No tally has the latest pick in it yet."""
        if self.count:
            self._advance(among, self.count)
        return among, self._scores(among)

    def _prunes_too_little(self) -> bool:
        """As in short tables, where noise is nearly as relevant as anything else."""
        is_dear = PANEL_GAIN * self.terms > (self.count + 2) * len(self.columns)
        return bool(is_dear and self.criterion.of_all and self.everyone.are_prepared)

    def _all_scored(self) -> tuple[np.ndarray, np.ndarray]:
        criterion = self.criterion
        if not criterion.of_all:
            return self.scored((self.closed == 0).nonzero()[0])
        for pick in self.chosen[self.folded : self.count]:
            terms = criterion.of_all(self.everyone, pick)
            criterion.fold(self.tally, terms, out=self.tally)
        self.folded = self.count
        scores = self._scores(slice(None)) - self.closed
        among = (scores >= scores.max() - TOLERANCE).nonzero()[0]
        return among, scores[among]

    def _bounds(self) -> np.ndarray:
        return self._scores(slice(self.reach)) - self.closed[: self.reach]

    def _scores(self, among: Any) -> Any:
        relevance, count = self.relevance[among], self.count
        return self.criterion.score(relevance, self.tally[among], count) if count else relevance

    def _advance(self, among: np.ndarray, stride: int) -> None:
        """Fold up to `stride` more picks into these tallies."""
        seen, fold = self.seen[among], self.criterion.fold
        counts = np.minimum(self.count - seen, stride)
        ends = counts.cumsum()
        self.terms += int(ends[-1])
        if ends[-1] == len(among):
            terms = self.criterion.term(self.stats, self.columns[among], self.chosen[seen])
        else:
            starts = ends - counts
            picks = self.chosen[np.arange(ends[-1]) + (seen - starts).repeat(counts)]
            terms = self.criterion.term(self.stats, self.columns[among].repeat(counts), picks)
            terms = fold.reduceat(terms, starts)
        self.tally[among] = fold(self.tally[among], terms)
        self.seen[among] = seen + counts
