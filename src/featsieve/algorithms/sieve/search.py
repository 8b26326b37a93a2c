"""Sieve's forward search."""

import numpy as np
import pandas as pd

from featsieve import progress, threads
from featsieve.algorithms.picks import Picks, Request, best, ranking
from featsieve.algorithms.sieve import pairs
from featsieve.algorithms.sieve.models import Bayes, Neighbours
from featsieve.algorithms.sieve.profiles import Profiles
from featsieve.statistics import chance
from featsieve.statistics.information import Statistics
from featsieve.statistics.sample import Sample, draw

# What is scored exactly. These bound the cost, and more of each gained nothing.
BAYES_ROWS = 16_384
PAIR_ROWS = 4_096
NEIGHBOUR_ROWS = 640
SAMPLE_CELLS = 1 << 26
POOL_CELLS = 1 << 20
POOL = 1_000
SHORTLIST = 32

REPEAT = 0.9  # a column this like a pick is passed over
LIKELY, CERTAIN = 0.1, 0.01  # false discovery rates of the test for a trend
OWN_COST = 0.5


def sieve(
    stats: Statistics, fine: Statistics, request: Request, min_gain: float, seed: int
) -> tuple[Picks, bool]:
    """Return the picks, and whether any column or pair shows a signal beyond chance.

    `fine` is the same table as `stats`, with its numbers in quantile bins.
    """
    merit = stats.relevance + stats.scheme.split_gain
    room = SAMPLE_CELLS // min(max(fine.scheme.n_rows, 256), BAYES_ROWS)
    candidates = ranking(merit, request.others(fine.live), room)
    columns = np.sort([*request.keep, *candidates]).astype(int)
    if not len(columns):
        return Picks(), False
    search = _Search(fine, columns, stats.has_signal[columns], merit[columns], seed)
    picks = Picks(stop="No other column is left that does not repeat a kept one.")
    for place in np.searchsorted(columns, request.keep):
        picks.add(columns[place], search.add(place))

    # A rare class leaves little to learn, so its columns are held to less.
    needed = min_gain * min(fine.class_entropy, 1) + OWN_COST / np.log(2) / fine.scheme.total
    settled = False
    while len(picks) < (request.size or len(columns)):
        progress.report("selecting", len(picks), request.size)
        step, gain = search.next_step(-np.inf if settled else needed)
        if not step:
            break
        if gain < needed and len(picks):
            settled = True
            if request.size is None:
                picks.stop = (
                    f"The next column would add {max(gain, 0):.4f} bits on held-out rows, "
                    f"beyond chance; it takes {needed:.4f}."
                )
                break
        for place in step:
            picks.add(columns[place], search.add(place))
        if len(step) == 2:
            first, second = columns[list(step)].tolist()
            picks.partners |= {first: second, second: first}
    picks.stands_for = {int(columns[a]): int(columns[b]) for a, b in search.repeats.items()}
    return picks, search.found_signal or stats.any_signal


class _Search:
    """Columns are known by their places in `columns`.

    Naive Bayes scores a pool of the columns at each step, and the neighbours a shortlist of those.
    """

    def __init__(
        self,
        stats: Statistics,
        columns: np.ndarray,
        has_signal: np.ndarray,
        merit: np.ndarray,
        seed: int,
    ) -> None:
        self.stats, self.columns, everyone = stats, columns, np.arange(len(columns))
        self.open = np.ones(len(columns), bool)
        self.chosen: list[int] = []
        self.repeats: dict[int, int] = {}
        self.information = 0.0
        self.promise = np.zeros(len(columns))  # what the neighbours last saw in each column

        sample = draw(stats, columns, BAYES_ROWS, seed)
        self.bayes = Bayes.of_no_columns(stats, sample)
        trend = np.concatenate(threads.run(lambda at: self._of(at).trend(), self._split(everyone)))
        log_p = chance.log_tail(stats.n_classes - 1, trend)
        likely = has_signal | chance.discovered(log_p, len(columns), LIKELY)
        self.charges = np.zeros(len(columns))
        keys = self._keys(sample, ranking(merit, everyone, 64), seed)
        few = sample.thinned(NEIGHBOUR_ROWS, keys)
        self.neighbours, self.likeness = Neighbours.of_no_columns(stats, few), pairs.Likeness(few)

        many = sample.thinned(PAIR_ROWS, keys)
        places = np.sort(ranking(merit, everyone, pairs.searchable(many)))
        self.pairs = dict.fromkeys(pairs.interacting(many, places, self._of(places)), np.inf)
        self.paired = np.unique(np.array(list(self.pairs), int))
        likely[self.paired] = True
        self.found_signal = bool(
            self.pairs or chance.discovered(log_p, len(columns), CERTAIN).any()
        )
        # The best of t columns of noise gains about log t by luck, so one with no signal of its
        # own must do better than that.
        rows = 2 / (1 / min(stats.scheme.total, BAYES_ROWS) + 1 / len(few.classes))
        self.charges = ~likely * np.log2(len(columns)) / rows * min(stats.class_entropy, 1)
        self._refill()

    def add(self, place: int) -> float:
        """Pick a column, and return the information of all picks."""
        self.information = self._exact(self.bayes, self.neighbours, place)
        profile = self._of(np.array([place]))
        self.bayes = self.bayes.plus(place, profile)
        self.neighbours = self.neighbours.plus(place, profile)
        self.open[place], self.pool_is_fresh = False, False
        self.chosen.append(place)
        self.likeness.signatures(np.array([place]), profile)
        self.pairs = {pair: gain for pair, gain in self.pairs.items() if place not in pair}
        return self.information

    def next_step(self, needed: float) -> tuple[tuple[int, ...], float]:
        """The best column or pair, and its gain for each column. Looks wider before giving up."""
        step, gain = self._best_single()
        while (not step or gain < needed) and self._can_refill(bool(step)):
            self._refill()
            step, gain = self._best_single()
        for pair, last_gain in self.pairs.items():
            if (last_gain > gain or gain < needed) and self.open[list(pair)].all():
                first, profile = pair[0], self._of(np.array(pair[:1]))
                models = self.bayes.plus(first, profile), self.neighbours.plus(first, profile)
                self.pairs[pair] = (self._exact(*models, pair[1]) - self.information) / 2
                if self.pairs[pair] > gain:
                    step, gain = pair, self.pairs[pair]
        return step, gain

    def _best_single(self) -> tuple[tuple[int, ...], float]:
        live = np.flatnonzero(self.open[self.pool])
        by_bayes = np.zeros(len(self.columns))
        self.bayes.posteriors, self.pool_profiles.lifts  # noqa: B018
        found = threads.run(
            lambda at: self.bayes.information(self.pool[at], self.pool_profiles, at),
            [live[span] for span in threads.spans(len(live), (1 << 17) // len(self.bayes.logits))],
        )
        by_bayes[self.pool[live]] = np.concatenate([np.zeros(0), *found])
        while len(places := self._shortlist(by_bayes / 2 - self.charges)):
            profiles = self._of(places)
            if not self._close_repeats(places, profiles):
                by_neighbours = self.neighbours.information(places, profiles)
                self.promise[places] = by_neighbours - np.median(by_neighbours)
                gains = (by_bayes[places] + by_neighbours) / 2 - self.information
                gains -= self.charges[places]
                return (int(places[best(gains)]),), float(gains.max())
        return (), -np.inf

    def _shortlist(self, scores: np.ndarray) -> np.ndarray:
        pool = self.pool[self.open[self.pool]]
        size = int(np.clip((1 << 21) // self.neighbours.distances.size, SHORTLIST, 4 * SHORTLIST))
        promising = ranking(self.promise, pool[self.promise[pool] > 0], size // 3)
        paired = self.paired[self.open[self.paired]]
        return np.unique(np.concatenate([ranking(scores, pool, size), promising, paired]))

    def _close_repeats(self, places: np.ndarray, profiles: Profiles) -> bool:
        if not self.chosen:
            return False
        picked = np.array([self.likeness.known[place] for place in self.chosen])
        likeness = np.einsum("ji,pi->jp", self.likeness.signatures(places, profiles), picked)
        repeated = np.flatnonzero(likeness.max(axis=1) > REPEAT)
        for at in repeated:
            self.repeats[int(places[at])] = self.chosen[best(likeness[at])]
        self.open[places[repeated]] = False
        return bool(len(repeated))

    def _can_refill(self, pool_has_more: bool) -> bool:
        outside = self.open.sum() > self.open[self.pool].sum()
        return bool(outside and not (self.pool_is_fresh and self.open[self.pool].all()))

    def _refill(self) -> None:
        """Pool the columns that add most to naive Bayes as it now stands."""
        pool, size = np.flatnonzero(self.open), POOL_CELLS // len(self.bayes.logits)
        if len(pool) > min(size, POOL):
            self.bayes.posteriors  # noqa: B018
            scores = -self.charges
            scores[pool] += np.concatenate(threads.run(self._scan, self._split(pool))) / 2
            pool = ranking(scores, pool, min(size, POOL))
        self.pool, self.pool_is_fresh = np.union1d(pool, self.paired[self.open[self.paired]]), True
        self.pool_profiles = self._of(self.pool)

    def _scan(self, places: np.ndarray) -> np.ndarray:
        return self.bayes.information(places, self._of(places), np.arange(len(places)))

    def _exact(self, bayes: Bayes, neighbours: Neighbours, place: int) -> float:
        places = np.array([place])
        profile = self._of(places)
        by_bayes = bayes.information(places, profile, np.zeros(1, int))
        return float(by_bayes[0] + neighbours.information(places, profile)[0]) / 2

    def _keys(self, sample: Sample, places: np.ndarray, seed: int) -> np.ndarray:
        """A hash of what each row holds in these columns."""
        profiles = self._of(places)
        levels = profiles.starts[:, None] + sample.lines[places]
        sums = profiles.fingerprints().take(levels).sum(axis=0) + np.uint64(seed)
        return np.asarray(pd.util.hash_array(sums))

    def _of(self, places: np.ndarray) -> Profiles:
        return Profiles(self.stats, self.columns[places])

    def _split(self, places: np.ndarray) -> list[np.ndarray]:
        step = min(1_024, (1 << 19) // len(self.bayes.logits))
        return [places[span] for span in threads.spans(len(places), step)]
