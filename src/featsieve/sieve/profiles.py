"""What the classifiers know of each view by itself."""

from dataclasses import dataclass
from functools import cache, cached_property, lru_cache

import numpy as np

from featsieve.inference.sample import Sample
from featsieve.inference.sample.drawing import quotas
from featsieve.information.chance import log_tail
from featsieve.kernels.heldout import level_distances, likelihood_lifts
from featsieve.kernels.simd import LANES
from featsieve.sieve import config
from featsieve.table.coded import running


def padded(n_classes: int) -> int:
    return -(-n_classes // LANES) * LANES


@dataclass
class ClassRows:
    """Rows of a sample, grouped by class. Each class keeps its whole mass; all add up to 1."""

    sample: Sample
    rows: np.ndarray
    classes: np.ndarray
    masses: np.ndarray
    priors: np.ndarray

    @classmethod
    def of(cls, sample: Sample, size: int) -> "ClassRows":
        classes, masses = sample.response.classes, sample.response.masses
        assert classes is not None
        order, counts = np.lexsort((sample.keys, classes)), np.bincount(classes)
        firsts = zip(running(counts), quotas(counts, size), strict=False)
        rows = np.concatenate([order[first : first + count] for first, count in firsts])
        priors = np.bincount(classes, masses) / len(masses)
        scales = priors / np.bincount(classes[rows], masses[rows])
        return cls(sample, rows, classes[rows], masses[rows] * scales[classes[rows]], priors)

    @cached_property
    def bounds(self) -> np.ndarray:
        return running(np.bincount(self.classes))

    def lines(self, places: np.ndarray) -> np.ndarray:
        return self.sample.views.codes[places].take(self.rows, axis=1)

    def bits(self, likelihood: np.ndarray) -> np.ndarray:
        """From the mean log of the probability given to each row's class."""
        return np.asarray(likelihood / np.log(2) + self.sample.response.entropy)


class Profiles:
    """Where the levels of some views lie, and what each says about the class."""

    def __init__(self, everyone: ClassRows, places: np.ndarray) -> None:
        sample, views = everyone.sample, everyone.sample.views
        self.places, self.lines = places, everyone.lines(places)
        self.bounds, self.class_sizes = running(views.levels[places]), np.diff(everyone.bounds)
        self.starts = self.bounds[:-1]
        levels = np.repeat(views.starts[places] - self.starts, views.levels[places])
        levels += np.arange(len(levels))
        self.positions = np.where(sample.ordered[levels], sample.scores[levels], np.nan)
        self.gaps = self.bounds[1:][views.has_gaps[places]] - 1
        firsts = self.starts[views.distinct[places] == 2]  # two values are in order either way
        odds = np.sqrt(sample.counts[levels[firsts + 1]] / sample.counts[levels[firsts]])
        self.positions[firsts], self.positions[firsts + 1] = -odds, 1 / odds
        k = len(self.class_sizes)
        cells = (self.lines + self.starts[:, None]) * k + everyone.classes
        self.counts = np.bincount(cells.ravel(), minlength=len(levels) * k).reshape(-1, k) * 1.0

    @cached_property
    def lifts(self) -> np.ndarray:
        """See `likelihood_lifts`."""
        width, k = config.SMOOTHING * self.class_sizes.mean() ** -0.2, len(self.class_sizes)
        lifts = np.ones((len(self.counts), 2, padded(k)))
        likelihood_lifts(
            self.counts, self.bounds, self.positions, width, config.SHRINKAGE, np.zeros(k), lifts
        )
        lifts[self.blurred] = 1
        return lifts

    @cached_property
    def blurred(self) -> np.ndarray:
        """The gap levels, except those that go with the class."""
        counts, blurred = self.counts[self.gaps], np.zeros(len(self.counts), bool)
        if len(counts):
            share = counts.sum(axis=1, keepdims=True) / self.class_sizes.sum()
            expected = share * self.class_sizes
            statistic = ((counts - expected) ** 2 / (expected * (1 - share) + 1e-9)).sum(axis=1)
            blurred[self.gaps] = (
                log_tail(len(self.class_sizes) - 1, statistic) >= config.TELLING_GAPS
            )
        return blurred

    def distances(self, at: int) -> np.ndarray:
        """The squared distances between the levels of one view."""
        levels = slice(self.bounds[at], self.bounds[at + 1])
        return level_distances(self.positions[levels], self.blurred[levels])


class Library:
    """What the classifiers learn about views in one search, whichever are kept."""

    def __init__(self, sample: Sample) -> None:
        self.everyone = ClassRows.of(sample, len(sample))
        self.few = few = ClassRows.of(sample, config.NEIGHBOUR_ROWS)
        self.promise = np.zeros(len(sample.views))  # how the neighbours last rated each view
        self.profile = cache(lambda view, rows=self.everyone: Profiles(rows, np.array([view])))
        self.profiles = lru_cache(1)(lambda pool, rows=self.everyone: Profiles(rows, pool.places))
        self._signatures: dict[int, np.ndarray] = {}
        n = len(few.rows)
        shifts = np.unique(np.linspace(1, n // 2, max(config.ROW_PAIRS // n, 2)).astype(int))
        left = np.tile(np.arange(n), len(shifts))
        self._row_pairs = few.rows[np.stack([left, (left + shifts.repeat(n)) % n])]

    def likeness(self, profiles: Profiles, views: list[int]) -> np.ndarray:
        """The correlation of the distances that each of `profiles` and of `views` put between rows.

        That is the squared correlation for normal values, and needs no order of levels.
        """
        own = [self._signature(profiles, at) for at in range(len(profiles.places))]
        others = [self._signature(self.profile(view), 0) for view in views]
        return np.asarray(np.einsum("ji,pi->jp", own, others))

    def repeats(self, profiles: Profiles, views: list[int]) -> np.ndarray:
        """Marks the profiles that are nearly the same as one of `views`."""
        nominal = self.few.sample.views.nominal[profiles.places]
        limits = np.where(nominal, config.SAME_LEVELS, config.SAME_NUMBERS)
        return np.asarray((self.likeness(profiles, views).max(axis=1) if views else 0) > limits)

    def _signature(self, profiles: Profiles, at: int) -> np.ndarray:
        if (view := int(profiles.places[at])) not in self._signatures:
            left, right = self.few.sample.views.codes[view].take(self._row_pairs)
            distances = profiles.distances(at)[left, right]
            distances -= distances.mean()
            self._signatures[view] = distances / (np.sqrt(distances @ distances) + 1e-9)
        return self._signatures[view]
