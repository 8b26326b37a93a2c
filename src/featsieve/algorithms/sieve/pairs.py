"""Columns that matter only together, as in XOR, and columns that repeat each other."""

import numpy as np

from featsieve import threads
from featsieve.algorithms.picks import best, ranking
from featsieve.algorithms.sieve.profiles import Profiles
from featsieve.kernels.heldout import best_partners
from featsieve.statistics.chance import log_tail
from featsieve.statistics.sample import Sample
from featsieve.table.coded import running

PAIR_STEPS = 3e8  # the search over all pairs takes as many columns as fit in this much work
FALSE_PAIR_RATE = 0.005
MOST_PAIRS = 8
ROW_PAIRS = 2_048
SAME_NUMBERS, SAME_LEVELS = 0.9, 0.99  # binning blurs the likeness of numbers


def searchable(sample: Sample) -> int:
    """How many columns the search can afford."""
    steps = len(sample.classes) / 64 + 4 * (len(sample.bounds) - 1)
    return int(np.sqrt(2 * PAIR_STEPS / steps))


def interacting(sample: Sample, places: np.ndarray, profiles: Profiles) -> list[tuple[int, int]]:
    """The pairs whose halves go together differently in different classes, beyond chance."""
    if len(places) < 2:
        return []
    halves, sizes, t = profiles.upper_half(), np.diff(sample.bounds), len(places)
    word_bounds = running(-(-sizes // 64))
    packed = np.zeros((t, 8 * word_bounds[-1]), np.uint8)

    def pack(span: slice) -> None:
        upper = halves.take(profiles.starts[span, None] + sample.lines[places[span]])
        for members, word in zip(np.hsplit(upper, sample.bounds[1:-1]), word_bounds, strict=False):
            octets = np.packbits(members, axis=1)
            packed[span, 8 * word : 8 * word + octets.shape[1]] = octets

    threads.run(pack, threads.spans(t, (1 << 17) // len(sample.classes)))
    bits = np.ascontiguousarray(packed.view(np.uint64).T)
    shares = np.add.reduceat(np.bitwise_count(bits), word_bounds[:-1], dtype=int) / sizes[:, None]
    statistics, partners, jobs = np.zeros(t), np.zeros(t, int), 1 + t // 256
    layout = bits, word_bounds, sizes.astype(float), shares

    def search(job: int) -> None:
        scratch = np.zeros(t, np.int64), np.zeros(t), np.zeros(t)
        best_partners(*layout, job, jobs, *scratch, statistics, partners)

    threads.run(search, range(jobs))

    strongest = ranking(statistics, np.arange(t), MOST_PAIRS)
    log_p = log_tail(len(sizes) - 1, statistics[strongest]) + np.log(t * (t - 1) / 2)
    found = strongest[log_p < np.log(FALSE_PAIR_RATE)]
    return [(int(places[partners[a]]), int(places[a])) for a in found]


class Likeness:
    """How alike two columns are: the correlation of the distances that they put between rows.

    This is the squared correlation for normal values, and needs no order of levels.
    """

    def __init__(self, sample: Sample) -> None:
        n, self.lines = len(sample.classes), sample.lines
        shifts = np.unique(np.linspace(1, n // 2, max(ROW_PAIRS // n, 2)).astype(int))
        self.left = np.tile(np.arange(n), len(shifts))
        self.right = (self.left + shifts.repeat(n)) % n
        self.known: dict[int, np.ndarray] = {}
        self.picks: list[int] = []

    def add_pick(self, place: int, profile: Profiles) -> None:
        self._signature(place, profile, 0)
        self.picks.append(place)

    def repeats(self, places: np.ndarray, profiles: Profiles) -> dict[int, int]:
        """Each of `places` that repeats a pick, with that pick."""
        if not self.picks:
            return {}
        own = [self._signature(place, profiles, at) for at, place in enumerate(places.tolist())]
        likeness = np.einsum("ji,pi->jp", own, [self.known[place] for place in self.picks])
        limits = np.where(profiles.by_column(profiles.ordered), SAME_NUMBERS, SAME_LEVELS)
        alike = np.flatnonzero(likeness.max(axis=1) > limits)
        return {int(places[at]): self.picks[best(likeness[at])] for at in alike}

    def _signature(self, place: int, profiles: Profiles, at: int) -> np.ndarray:
        """A unit vector whose product with another is their likeness."""
        if place not in self.known:
            line = self.lines[place]
            distances = profiles.distances(at)[line[self.left], line[self.right]]
            distances -= distances.mean()
            self.known[place] = distances / (np.sqrt(distances @ distances) + 1e-9)
        return self.known[place]
