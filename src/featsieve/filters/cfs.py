"""Hall's correlation-based feature selection, by best-first search."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from featsieve import progress
from featsieve.information.statistics import Statistics
from featsieve.picks import TOLERANCE, Picks, Request, ranking

PATIENCE = 5  # expansions without improvement; also the length of the queue, as in Weka
IMPROVEMENT = 1e-5


@dataclass(frozen=True)
class _Subset:
    """Members are places in the list of candidates."""

    members: tuple[int, ...]
    merits: tuple[float, ...]  # after each member
    relevance: float
    redundancy: float  # SU summed over all ordered pairs of members, each with itself too
    overlap: np.ndarray  # each candidate's SU, summed over all members but the last

    @property
    def merit(self) -> float:
        return self.merits[-1] if self.merits else 0.0


def cfs(stats: Statistics, request: Request, locally_predictive: bool) -> tuple[Picks, float]:
    """Return the picks, and the merit of the subset that the search found."""
    columns = np.union1d(np.flatnonzero(stats.su > TOLERANCE), request.keep).astype(int)
    su = stats.su[columns]
    pair_su = cache(lambda member: stats.uncertainty(columns, columns[member]))

    def children(parent: _Subset, forced: int | None = None) -> list[_Subset]:
        overlap = parent.overlap + (pair_su(parent.members[-1]) if parent.members else 0)
        relevance, redundancy = parent.relevance + su, parent.redundancy + 1 + 2 * overlap
        merits = relevance / np.sqrt(redundancy)
        others = np.delete(np.arange(len(columns)), list(parent.members))
        return [
            _Subset(
                (*parent.members, j), (*parent.merits, merits[j]),
                relevance[j], redundancy[j], overlap,
            )
            for j in (ranking(merits, others, PATIENCE).tolist() if forced is None else [forced])
        ]  # fmt: skip

    found = _Subset((), (), 0.0, 0.0, np.zeros(len(columns)))
    for place in np.searchsorted(columns, request.keep).tolist():
        (found,) = children(found, place)
    queue, stale = [found], 0
    while queue and stale < PATIENCE:
        progress.report("selecting", len(found.members))
        new = children(queue.pop(0))
        stale += 1
        if new and new[0].merit > found.merit + IMPROVEMENT:
            found, stale = new[0], 0
        queue += new
        merits = np.array([subset.merit for subset in queue])
        queue = [queue[i] for i in ranking(merits, np.arange(len(queue)), PATIENCE)]
    while request.size and len(found.members) < min(request.size, len(columns)):
        found = children(found)[0]

    picks = Picks(columns[list(found.members)].tolist(), list(found.merits))
    picks.stop = f"{PATIENCE} further steps of the search did not raise the merit."
    if locally_predictive:
        for place in _locally_predictive(su, list(found.members), pair_su):
            picks.add(columns[place], found.merit)
    return picks, float(found.merit)


def _locally_predictive(
    su: np.ndarray, members: list[int], pair_su: Callable[[int], np.ndarray]
) -> list[int]:
    """By falling relevance, the columns that say more of the class than of any kept column."""
    added = []
    nearest = np.max([np.zeros(len(su)), *map(pair_su, members)], axis=0)
    for place in ranking(su, np.delete(np.arange(len(su)), members)).tolist():
        if nearest[place] <= su[place] + TOLERANCE and nearest[place] < 1 - TOLERANCE:
            added.append(place)
            nearest = np.maximum(nearest, pair_su(place))
    return added
