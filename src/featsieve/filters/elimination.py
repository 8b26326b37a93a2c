"""FCBF and SU-P: go down the columns by relevance, and let each survivor drop redundant ones.

Relevance is the symmetric uncertainty (SU) with the target. The two methods differ only in when
a later column counts as redundant.
"""

from collections.abc import Callable

import numpy as np

from featsieve import progress
from featsieve.filters.correlation import within_class_correlations
from featsieve.filters.noise import candidate_columns
from featsieve.filters.standardised import StandardisedValues
from featsieve.information.candidates import Candidates
from featsieve.information.statistics import Statistics
from featsieve.picks import TOLERANCE, Picks, Request, ranking

# (survivor, later columns, their SU with the survivor) -> a mask of the later columns to drop
RedundancyRule = Callable[[int, np.ndarray, np.ndarray], np.ndarray]


def fcbf(stats: Statistics, request: Request, min_relevance: float) -> Picks:
    """Yu and Liu's FCBF: a survivor i drops each later column j with SU(i, j) >= SU(j, y)."""
    limits = stats.su - TOLERANCE

    def is_redundant(survivor: int, later: np.ndarray, pair_su: np.ndarray) -> np.ndarray:
        return np.asarray(pair_su >= limits[later])

    relevant = np.flatnonzero(stats.su > min_relevance + TOLERANCE)
    return _eliminate(stats, request, relevant, is_redundant)


def su_p(
    stats: Statistics,
    request: Request,
    min_relevance: float,
    threshold: float | str | None,
    correlation: str,
) -> tuple[Picks, float]:
    """SU-P: a survivor drops each later column whose partial correlation with it exceeds T.

    The partial correlation is given the target. `correlation` is "su" or "pearson". T is
    `threshold`; or for None the mean SU of the relevant columns; or for "relevance" each column's
    own SU. Returns the picks and T, which is NaN in that last case.

    A column of noise repeats no other, so it would survive. Where many nominal or two-valued
    columns show no signal, `candidate_columns` therefore leaves those out first.
    """
    candidates = candidate_columns(stats, request.keep)
    relevant = candidates[stats.su[candidates] > min_relevance + TOLERANCE]
    if isinstance(threshold, str):
        common_limit = np.nan
        limits = stats.su
    else:
        mean_su = stats.su[relevant].mean() if len(relevant) else 0.0
        common_limit = float(mean_su if threshold is None else threshold)
        limits = np.full(len(stats.su), common_limit)

    # A column's SU with itself, which a copy also reaches. It is below 1 where gaps are ignored.
    self_su = np.zeros(len(stats.su))
    involved = np.union1d(relevant, request.keep).astype(int)
    self_su[involved] = stats.uncertainty(involved, involved)
    pooled = _PooledCorrelations(stats)

    def is_redundant(survivor: int, later: np.ndarray, pair_su: np.ndarray) -> np.ndarray:
        is_copy = np.maximum(self_su[later], self_su[survivor]) - pair_su < TOLERANCE
        if correlation == "pearson":
            partial = pooled.between(survivor, later)
        else:
            partial = _partial_correlation(pair_su, stats.su[survivor], stats.su[later])
        # NaN means that one of the two equals the target, so the other can add nothing.
        return np.asarray(is_copy | np.isnan(partial) | (partial > limits[later] + TOLERANCE))

    return _eliminate(stats, request, relevant, is_redundant), common_limit


def _partial_correlation(r_ij: np.ndarray, r_iy: float, r_jy: np.ndarray) -> np.ndarray:
    """(r_ij - r_iy r_jy) / sqrt((1 - r_iy²)(1 - r_jy²)); NaN where the denominator is 0."""
    unexplained = (1 - r_iy**2) * (1 - r_jy**2)
    unexplained[unexplained < TOLERANCE] = np.nan
    return np.asarray((r_ij - r_iy * r_jy) / np.sqrt(unexplained))


def _eliminate(
    stats: Statistics, request: Request, relevant: np.ndarray, is_redundant: RedundancyRule
) -> Picks:
    """Keep the columns of `request.keep`, then always the most relevant one that is left."""
    picks = Picks(stop="Every other relevant column repeats a kept one.")
    queue = _Queue(stats, ranking(stats.su, request.others(relevant)))
    n_relevant = len(queue.columns)
    while len(picks) != request.size:
        progress.report("selecting", n_relevant - len(queue.columns), n_relevant)
        if len(picks) < len(request.keep):
            survivor = request.keep[len(picks)]
        elif len(queue.columns):
            survivor = queue.pop()
        else:
            break
        picks.add(survivor, stats.su[survivor])
        if len(queue.columns) and stats.codebook.scorable[survivor]:
            redundant = is_redundant(survivor, queue.columns, queue.uncertainties(survivor))
            picks.stands_for.update(dict.fromkeys(queue.remove(redundant), survivor))
    return picks


class _Queue:
    """The columns that are neither kept nor dropped yet, by falling relevance.

    SU is measured pair by pair, or more quickly by `Candidates`, with the same results. That must
    first copy a fixed list of columns into "panels", and goes on measuring those that have left
    the queue. So the panels are built, and later built anew, only once the work that this would
    have saved exceeds its cost.
    """

    PREPARATION_COST = 4  # in measurements of the whole queue

    def __init__(self, stats: Statistics, columns: np.ndarray) -> None:
        self._stats = stats
        self.columns = columns
        self._positions: np.ndarray
        self._prepare()
        # `use_panels`: does the table suit them? `pay_at_once`: is it so short that they repay
        # their cost on the first use?
        self._uses_panels = self._candidates.pay_at_once and self._candidates.use_panels

    def pop(self) -> int:
        """Remove and return the first column."""
        first = int(self.columns[0])
        self.columns = self.columns[1:]
        self._positions = self._positions[1:]
        return first

    def remove(self, mask: np.ndarray) -> list[int]:
        """Remove and return the columns where `mask` is true."""
        removed: list[int] = self.columns[mask].tolist()
        if removed:
            stays = ~mask
            self.columns = self.columns[stays]
            self._positions = self._positions[stays]
        return removed

    def uncertainties(self, other: int) -> np.ndarray:
        """SU(column, other) for each column of the queue."""
        if self._avoidable_work > self.PREPARATION_COST * len(self.columns):
            self._prepare()
            self._uses_panels = self._candidates.use_panels
        if not self._uses_panels:
            self._avoidable_work += len(self.columns)
            return self._stats.uncertainty(self.columns, other)
        self._avoidable_work += len(self._candidates.columns) - len(self.columns)
        return self._candidates.uncertainty(other).take(self._positions)

    def _prepare(self) -> None:
        """Fix the list of columns anew. This is cheap: panels are built when first measured."""
        self._candidates = Candidates(self._stats, self.columns)
        self._positions = np.arange(len(self.columns))  # of the queue's columns in `_candidates`
        self._avoidable_work = 0  # in pairs of columns measured since


class _PooledCorrelations:
    """Absolute within-class correlations of the raw values.

    Each pass over the rows also fetches those of the next columns, which may survive too.
    """

    AHEAD = 128  # how many columns' correlations one pass fetches

    def __init__(self, stats: Statistics) -> None:
        self._stats = stats
        self._by_survivor: dict[int, np.ndarray] = {}
        self._positions = np.zeros(len(stats.su), int)  # of each column in those arrays

    def between(self, survivor: int, later: np.ndarray) -> np.ndarray:
        """The survivor's correlation with each of `later`, which only shrinks from call to call."""
        if survivor not in self._by_survivor:
            columns = np.append(survivor, later)
            first_few = np.arange(min(self.AHEAD, len(columns)))
            values = StandardisedValues.learn(self._stats, columns)
            correlations = np.abs(within_class_correlations(self._stats, values, first_few))
            self._by_survivor = dict(zip(columns[first_few].tolist(), correlations, strict=True))
            self._positions[columns] = np.arange(len(columns))
        return np.asarray(self._by_survivor[survivor][self._positions[later]])
