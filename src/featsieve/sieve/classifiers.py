"""The judge of short tables of classes: naive Bayes, and a vote of neighbours."""

from dataclasses import dataclass, field

import numpy as np

from featsieve.inference.sample import Sample
from featsieve.picks import best, ranking
from featsieve.sieve import config
from featsieve.sieve.bayes import Bayes
from featsieve.sieve.neighbours import Neighbours
from featsieve.sieve.panel import Pool, Step, Views
from featsieve.sieve.profiles import Library, Profiles


@dataclass
class Classifiers:
    """Both models weigh all views alike, so both pass over a view that repeats a kept one."""

    library: Library
    bayes: Bayes
    neighbours: Neighbours
    faint: dict[int, bool] = field(default_factory=dict)  # by view: is it only in naive Bayes?
    repeating: frozenset[int] = frozenset()
    for_bayes: list[Step] = field(default_factory=list)

    exact = True

    @classmethod
    def of_no_views(cls, sample: Sample) -> "Classifiers":
        library = Library(sample)
        models = Bayes.of_no_views(library.everyone), Neighbours.of_no_views(library.few)
        return cls(library, *models)

    @property
    def information(self) -> float:
        return (self.bayes.information + self.neighbours.information) / 2

    def error(self, before: "Classifiers") -> float:
        return 0.0  # both models bound what one row can gain

    def plus(self, step: Step) -> "Classifiers":
        judge = self
        for view in step.views:
            if not self.library.repeats(self.library.profile(view), list(judge.faint))[0]:
                judge = judge._changed(view, 1, judge.faint | {view: step.faint}, step.faint)
                judge.repeating = self.repeating
        return judge

    def without(self, views: Views) -> "Classifiers":
        judge = self
        for view in filter(self.faint.__contains__, views):
            left = {other: faint for other, faint in judge.faint.items() if other != view}
            judge = judge._changed(view, -1, left, self.faint[view])
        return judge

    def rough_hints(self, pool: Pool) -> np.ndarray:
        return self.bayes.gains(self.library.profiles(pool), np.arange(len(pool.places))) / 2

    def hints(self, pool: Pool, wanted: np.ndarray, thorough: bool) -> np.ndarray:
        """Naive Bayes scores the pool, and the neighbours the best of it."""
        library, (by_bayes, hints) = self.library, np.zeros((2, len(pool.places)))
        wanted = wanted[~np.isin(pool.places[wanted], list(self.repeating))]
        by_bayes[wanted] = self.bayes.gains(library.profiles(pool), wanted)
        while len(at := self._shortlist(pool, wanted, by_bayes)):
            profiles = Profiles(library.everyone, pool.places[at])
            if (repeats := library.repeats(profiles, list(self.faint))).any():
                self.repeating |= set(profiles.places[repeats].tolist())
                wanted = np.setdiff1d(wanted, at[repeats])
                continue
            by_neighbours = self.neighbours.gains(profiles)
            library.promise[profiles.places] = by_neighbours - np.median(by_neighbours)
            hints[wanted] = (by_bayes[wanted] + by_neighbours.min()) / 2
            hints[at] = (by_bayes[at] + by_neighbours) / 2
            leader = profiles.places[best(by_bayes[at] - pool.charges[at])]
            self.for_bayes = [Step((int(leader),), faint=True)]
            break
        return hints

    def last_resorts(self, pool: Pool, wanted: np.ndarray) -> list[Step]:
        """A weak view beside a strong one only blurs the neighbours, but may serve naive Bayes."""
        return self.for_bayes

    def worths(self, sets: list[Views]) -> np.ndarray:
        """What naive Bayes would lose without the last set, or the two that are most like it."""
        worths, leaders = np.full(len(sets), np.nan), [views[0] for views in sets]
        likeness = self.library.likeness(self.library.profile(leaders[-1]), leaders)[0]
        for at in ranking(likeness, np.flatnonzero(np.isin(leaders, list(self.faint))), 3):
            less = self.bayes.changed(self.library.profile(leaders[at]), -1)
            worths[at] = self.bayes.information - less.information
        return worths

    def _changed(self, view: int, sign: int, views: dict[int, bool], faint: bool) -> "Classifiers":
        profile = self.library.profile(view)
        neighbours = self.neighbours if faint else self.neighbours.changed(profile, sign)
        return Classifiers(self.library, self.bayes.changed(profile, sign), neighbours, views)

    def _shortlist(self, pool: Pool, wanted: np.ndarray, by_bayes: np.ndarray) -> np.ndarray:
        size = int(
            np.clip((1 << 21) // self.neighbours.distances.size, *config.NEIGHBOUR_SHORTLIST)
        )
        promise = self.library.promise[pool.places]
        promising = ranking(promise, wanted[promise[wanted] > 1e-6], size // 3)
        return np.union1d(ranking(by_bayes / 2 - pool.charges, wanted, size), promising)
