"""Hall's correlation-based feature selection (CFS), by forward best-first search.

With SU the symmetric uncertainty, the merit of a subset S is

    sum over i in S of SU(i, y)  /  sqrt(sum over i and j in S of SU(i, j))
"""

from dataclasses import dataclass

import numpy as np

from featsieve import progress
from featsieve.information.statistics import Statistics
from featsieve.picks import TOLERANCE, Picks, Request, ranking

PATIENCE = 5  # expansions without improvement; also the length of the queue, as in Weka
MIN_IMPROVEMENT = 1e-5  # in the merit


@dataclass(frozen=True)
class _Subset:
    """Members are positions in the list of candidates."""

    members: tuple[int, ...]
    merits: tuple[float, ...]  # after each member
    relevance: float  # the merit's numerator
    redundancy: float  # the sum under its square root
    overlap: np.ndarray  # for each candidate, its SU summed over all members but the last

    @property
    def merit(self) -> float:
        return self.merits[-1] if self.merits else 0.0


class _Subsets:
    """Builds subsets of the candidate `columns`, and remembers the SU of the pairs it has seen."""

    def __init__(self, stats: Statistics, columns: np.ndarray) -> None:
        self._stats = stats
        self._columns = columns
        self._pair_su: dict[int, np.ndarray] = {}
        self.su = stats.su[columns]
        self.empty = _Subset((), (), 0.0, 0.0, np.zeros(len(columns)))

    def pair_su(self, member: int) -> np.ndarray:
        """The SU of each candidate with this one."""
        if member not in self._pair_su:
            self._pair_su[member] = self._stats.uncertainty(self._columns, self._columns[member])
        return self._pair_su[member]

    def outside(self, subset: _Subset) -> np.ndarray:
        """The candidates that are not members of the subset."""
        return np.delete(np.arange(len(self._columns)), list(subset.members))

    def children(self, parent: _Subset, among: np.ndarray | None = None) -> list[_Subset]:
        """The PATIENCE best subsets that add one member to `parent`, best first.

        The new member is one of `among`, or by default any other candidate.
        """
        overlap = parent.overlap
        if parent.members:
            overlap = overlap + self.pair_su(parent.members[-1])
        relevance = parent.relevance + self.su
        redundancy = parent.redundancy + 1 + 2 * overlap  # with itself, and with the others twice
        merits = relevance / np.sqrt(redundancy)
        added = ranking(merits, self.outside(parent) if among is None else among, PATIENCE)
        return [
            _Subset(
                members=(*parent.members, j),
                merits=(*parent.merits, merits[j]),
                relevance=relevance[j],
                redundancy=redundancy[j],
                overlap=overlap,
            )
            for j in added.tolist()
        ]


def cfs(stats: Statistics, request: Request, locally_predictive: bool) -> tuple[Picks, float]:
    """Return the picks, and the merit of the subset that the search found.

    The search starts from the columns of `request.keep`. If it ends below `request.size`, the best
    column is added at each further step. Each pick is scored by the merit once it has joined.
    """
    columns = np.union1d(np.flatnonzero(stats.su > TOLERANCE), request.keep).astype(int)
    subsets = _Subsets(stats, columns)
    found = subsets.empty
    for member in np.searchsorted(columns, request.keep):
        (found,) = subsets.children(found, among=np.array([member]))
    found = _best_first_search(subsets, found)
    while request.size and len(found.members) < min(request.size, len(columns)):
        found = subsets.children(found)[0]

    picks = Picks(columns[list(found.members)].tolist(), list(found.merits))
    picks.stop = f"{PATIENCE} further steps of the search did not raise the merit."
    if locally_predictive:
        for member in _locally_predictive(subsets, found):
            picks.add(columns[member], found.merit)
    return picks, float(found.merit)


def _best_first_search(subsets: _Subsets, start: _Subset) -> _Subset:
    """Expand the best subset in the queue until PATIENCE expansions bring no improvement."""
    found = start
    queue = [start]
    n_without_improvement = 0
    while queue and n_without_improvement < PATIENCE:
        progress.report("selecting", len(found.members))
        children = subsets.children(queue.pop(0))
        if children and children[0].merit > found.merit + MIN_IMPROVEMENT:
            found = children[0]
            n_without_improvement = 0
        else:
            n_without_improvement += 1
        queue += children
        merits = np.array([subset.merit for subset in queue])
        queue = [queue[i] for i in ranking(merits, np.arange(len(queue)), PATIENCE)]
    return found


def _locally_predictive(subsets: _Subsets, found: _Subset) -> list[int]:
    """Weka's last step: by falling SU, add each candidate that is no more like any kept column
    than like the target. An exact copy is never added."""
    su = subsets.su
    highest_pair_su = np.zeros(len(su))
    for member in found.members:
        highest_pair_su = np.maximum(highest_pair_su, subsets.pair_su(member))
    added = []
    for j in ranking(su, subsets.outside(found)).tolist():
        if highest_pair_su[j] <= su[j] + TOLERANCE and highest_pair_su[j] < 1 - TOLERANCE:
            added.append(j)
            highest_pair_su = np.maximum(highest_pair_su, subsets.pair_su(j))
    return added
