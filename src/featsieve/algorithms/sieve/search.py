"""Sieve's forward search."""

import numpy as np

from featsieve import progress, threads
from featsieve.algorithms.picks import Picks, Request, best, ranking
from featsieve.algorithms.sieve.candidates import Candidates
from featsieve.algorithms.sieve.models import Bayes, Neighbours, Step
from featsieve.algorithms.sieve.pairs import Likeness
from featsieve.statistics.information import Statistics

POOL, POOL_CELLS = 1_000, 1 << 20
SHORTLIST = 32
PICK_COST = 0.5 / np.log(2)  # bits over the whole table, as for a parameter fitted to it


def sieve(
    stats: Statistics, fine: Statistics, request: Request, min_gain: float, seed: int
) -> tuple[Picks, bool]:
    """Return the picks, and whether any column or pair shows a signal beyond chance.

    `fine` is the same table as `stats`, with its numbers in quantile bins.
    """
    if not len(fine.live) and not request.keep:
        return Picks(), False
    candidates = Candidates(stats, fine, request, seed)
    # A rare class leaves little to learn, so its columns are held to less.
    needed = min_gain * min(fine.class_entropy, 1) + PICK_COST / fine.scheme.total
    needed *= candidates.dilution
    search, columns = _Search(candidates, needed), candidates.columns.tolist()
    picks = Picks(stop="Every other column repeats a kept one, or there is none.")

    def take(step: Step) -> None:
        for place, information in zip(step.places, search.take(step), strict=True):
            picks.add(columns[place], information)
        if len(step.places) == 2:
            first, second = picks.columns[-2:]
            picks.partners |= {first: second, second: first}

    for column in request.keep:
        take(Step((columns.index(column),), 0.0))
    while len(picks) < (request.size or len(columns)) and (step := search.next_step()):
        progress.report("selecting", len(picks), request.size)
        if step.gain < search.needed and len(picks):
            if request.size is None:
                picks.stop = (
                    f"The next column would add {max(step.gain, 0):.4f} bits on held-out rows, "
                    f"and a column must add {needed:.4f}."
                )
                break
            search.needed = -np.inf
        take(step)
    picks.stands_for = {columns[a]: columns[b] for a, b in search.repeats.items()}
    return picks, candidates.show_signal


class _Search:
    """Naive Bayes scores a pool of the columns at each step, and the neighbours a shortlist."""

    def __init__(self, candidates: Candidates, needed: float) -> None:
        self.candidates, self.needed = candidates, needed
        self.bayes = Bayes.of_no_columns(candidates.stats, candidates.rows)
        self.neighbours = Neighbours.of_no_columns(candidates.stats, candidates.few_rows)
        self.likeness = Likeness(candidates.few_rows)
        self.open = np.ones(len(candidates.columns), bool)
        self.promise = np.zeros(len(self.open))  # how the neighbours last rated each column
        self.pair_gains = dict.fromkeys(candidates.pairs, np.inf)
        self.repeats: dict[int, int] = {}
        self.pool, self.pool_is_fresh = np.zeros(0, int), False

    def take(self, step: Step) -> list[float]:
        """Add the step's columns, and return the information after each."""
        path = []
        for place in step.places:
            profile = self.candidates.profile(place)
            self.bayes = self.bayes.plus(place, profile)
            if step.for_neighbours:
                self.neighbours = self.neighbours.plus(place, profile)
            self.likeness.add_pick(place, profile)
            self.open[place], self.pool_is_fresh = False, False
            path.append(self._information())
        return path

    def next_step(self) -> Step | None:
        """The best column or pair. Before giving up it looks beyond the pool."""
        step, fallback = self._best_in_pool()
        while (not step or step.gain < self.needed) and self._refill():
            step, fallback = self._best_in_pool()
        for pair, last_gain in self.pair_gains.items():
            if step and self.open[list(pair)].all() and not last_gain < step.gain >= self.needed:
                step = max(step, self._pair_step(pair), key=lambda step: step.gain)
        if step and step.gain < self.needed and fallback and fallback.gain >= self.needed:
            return fallback
        return step

    def _information(self) -> float:
        return (self.bayes.information + self.neighbours.information) / 2

    def _pair_step(self, pair: tuple[int, int]) -> Step:
        first, second = ((place, self.candidates.profile(place)) for place in pair)
        by_bayes = self.bayes.plus(*first).plus(*second).information
        by_neighbours = self.neighbours.plus(*first).information_with(*second)
        gain = (by_bayes + by_neighbours) / 2 - self._information()
        self.pair_gains[pair] = gain / 2
        return Step(pair, gain / 2)

    def _best_in_pool(self) -> tuple[Step | None, Step | None]:
        """The best column for both models, and the best for naive Bayes alone.

        Neighbours weigh all picks alike, so a weak column beside a strong one can only blur them.
        It may still join naive Bayes, if it gains more there than the best of mere noise would.
        """
        candidates, at = self.candidates, np.flatnonzero(self.open[self.pool])
        by_bayes = np.zeros(len(self.open))
        if len(at):
            by_bayes[self.pool[at]] = self.bayes.gains(self.pool[at], self.pool_profiles, at)
        while len(places := self._shortlist(by_bayes / 2 - candidates.charges)):
            profiles = candidates.profiles(places)
            if repeats := self.likeness.repeats(places, profiles):
                self.repeats |= repeats
                self.open[list(repeats)], self.pool_is_fresh = False, False
                continue
            by_neighbours = self.neighbours.gains(places, profiles)
            self.promise[places] = by_neighbours - np.median(by_neighbours)
            both = (by_bayes[places] + by_neighbours) / 2 - candidates.charges[places]
            alone = by_bayes[places] - candidates.charges[places] - candidates.luck
            return (
                Step((int(places[best(both)]),), both.max()),
                Step((int(places[best(alone)]),), alone.max(), for_neighbours=False),
            )
        return None, None

    def _shortlist(self, scores: np.ndarray) -> np.ndarray:
        pool = self.pool[self.open[self.pool]]
        size = int(np.clip((1 << 21) // self.neighbours.distances.size, SHORTLIST, 4 * SHORTLIST))
        promising = ranking(self.promise, pool[self.promise[pool] > 1e-9], size // 3)
        paired = pool[self.candidates.paired[pool]]
        return np.unique(np.concatenate([ranking(scores, pool, size), promising, paired]))

    def _refill(self) -> bool:
        """Pool the columns that add most to naive Bayes now, unless that would change nothing."""
        candidates, wanted = self.candidates, self.open.copy()
        if (left := self.pool[self.open[self.pool]]).size:
            wanted &= candidates.charges == 0  # the others had their chance at the first scan
            wanted[left] = True
        pool = np.flatnonzero(wanted)
        if self.pool_is_fresh or len(pool) == len(left):
            return False
        if len(pool) > (size := min(POOL, POOL_CELLS // len(candidates.rows.classes))):
            gains = threads.run(
                lambda places: self.bayes.gains(places, candidates.profiles(places)),
                candidates.batches(pool),
            )
            scores = -candidates.charges
            scores[pool] += np.concatenate(gains) / 2
            pool = np.union1d(ranking(scores, pool, size), pool[candidates.paired[pool]])
        self.pool, self.pool_profiles, self.pool_is_fresh = pool, candidates.profiles(pool), True
        return True
