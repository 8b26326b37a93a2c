"""The columns and rows that Sieve works on, and which columns show a signal."""

import numpy as np

from featsieve import threads
from featsieve.algorithms.picks import Request, ranking
from featsieve.algorithms.sieve import pairs
from featsieve.algorithms.sieve.profiles import Profiles
from featsieve.statistics import chance
from featsieve.statistics.information import Statistics
from featsieve.statistics.sample import draw, hashed

# These bound the cost on a large table. Counts always come from all of its rows.
BAYES_ROWS = 16_384
PAIR_ROWS = 4_096
NEIGHBOUR_ROWS = 640
SAMPLE_CELLS = 1 << 26

LIKELY, SURE = 0.1, 0.002  # q-values
SEVERAL = 8  # columns
SMALL_TABLE = 2_000  # cells


class Candidates:
    """A column is known by its place in `columns`, which is also its line in each sample."""

    def __init__(self, stats: Statistics, fine: Statistics, request: Request, seed: int) -> None:
        merit = stats.relevance + stats.scheme.split_gain
        room = SAMPLE_CELLS // min(max(fine.scheme.n_rows, 256), BAYES_ROWS)
        others = request.others(fine.live)
        others = ranking(merit, others, room) if len(others) > room else others
        self.stats, self.columns = fine, np.union1d(others, request.keep).astype(int)
        merit, everyone = merit[self.columns], np.arange(len(self.columns))

        self.rows = draw(fine, self.columns, BAYES_ROWS, seed)
        leaders = ranking(merit, everyone, 64)
        keys = self._keys(leaders, seed)
        self.few_rows = self.rows.thinned(NEIGHBOUR_ROWS, keys)
        pair_rows = self.rows.thinned(PAIR_ROWS, keys)
        places = np.sort(ranking(merit, everyone, pairs.searchable(pair_rows)))
        self.pairs = pairs.interacting(pair_rows, places, self.profiles(places))
        self.paired = np.isin(everyone, self.pairs)

        trends = threads.run(lambda places: self.profiles(places).trend(), self.batches(everyone))
        log_p = chance.log_tail(fine.n_classes - 1, np.concatenate(trends))
        by_trend = chance.q_values(log_p, len(log_p))
        q = np.minimum(by_trend, stats.q_values[self.columns])
        q[self.paired] = 0
        # Noise makes one discovery in twenty tables, so a large table needs several, or a sure one.
        found = np.count_nonzero(q <= chance.FALSE_DISCOVERY_RATE)
        enough = 1 if fine.scheme.total * len(self.columns) < SMALL_TABLE else 3
        self.show_signal = bool(found >= enough or q.min() <= SURE)

        # By luck, the best of t columns of noise gains about log t over all the rows scored.
        # A column with no signal of its own is charged that much.
        luck = np.log2(len(self.columns)) * min(fine.class_entropy, 1)
        self.luck = luck / min(fine.scheme.total, BAYES_ROWS)
        unproven = (q > chance.FALSE_DISCOVERY_RATE) & (by_trend > LIKELY)
        self.dilution = self._dilution(leaders)
        # Gaps hide weak signals, but only several that show are a reason to expect more.
        leniency = self.dilution ** min(found / SEVERAL, 1)
        self.charges = unproven * leniency * (self.luck + luck / len(self.few_rows.classes)) / 2

    def profiles(self, places: np.ndarray) -> Profiles:
        return Profiles(self.stats, self.columns[places])

    def profile(self, place: int) -> Profiles:
        return self.profiles(np.array([place]))

    def batches(self, places: np.ndarray) -> list[np.ndarray]:
        step = min(1_024, (1 << 19) // len(self.rows.classes))
        return [places[span] for span in threads.spans(len(places), step)]

    def _dilution(self, places: np.ndarray) -> float:
        """Gaps that tell nothing spread a signal over more columns, each of which adds less."""
        profiles = self.profiles(places)
        blurred = profiles.by_column(profiles.totals * profiles.blurred)
        return float(1 - np.median(blurred) / self.stats.scheme.total) ** 6

    def _keys(self, places: np.ndarray, seed: int) -> np.ndarray:
        """A hash of what each row holds in these columns."""
        profiles = self.profiles(places)
        levels = profiles.starts[:, None] + self.rows.lines[places]
        sums = profiles.fingerprints().take(levels).sum(axis=0) + np.uint64(seed)
        return hashed(sums)
