"""Sieve's two models. Each is scored on every row with that row left out.

Naive Bayes adds up weak, separate signals with little variance. Neighbours see what it cannot:
columns that matter together, and noise that the picks share. A model's `information` is how
much better than the class frequencies it predicts, in bits a row.
"""

from dataclasses import dataclass

import numpy as np

from featsieve import threads
from featsieve.algorithms.sieve.profiles import Profiles, padded
from featsieve.kernels.heldout import bayes_likelihoods, neighbour_shares
from featsieve.statistics.information import Statistics
from featsieve.statistics.sample import Sample

SHARPNESS = 2.0  # of the neighbourhood under one column; it widens as columns are added
DOUBT = 0.02  # the share of a neighbourhood's vote that goes by the class frequencies alone


@dataclass(frozen=True)
class Step:
    """One column or a pair, by their lines in the sample, and the gain for each."""

    places: tuple[int, ...]
    gain: float
    for_neighbours: bool = True


def _bits(likelihood: np.ndarray, stats: Statistics) -> np.ndarray:
    return np.asarray(likelihood / stats.scheme.total / np.log(2) + stats.class_entropy)


class Bayes:
    def __init__(self, stats: Statistics, sample: Sample, logits: np.ndarray) -> None:
        self.stats, self.sample, self.logits = stats, sample, logits
        own = np.arange(len(logits)), sample.classes
        self.odds = np.zeros((len(logits), padded(stats.n_classes)))
        np.exp((logits - logits[own][:, None]).clip(-60, 60), out=self.odds[:, : stats.n_classes])
        self.odds[own] = 0
        likelihood = -np.einsum("i,i", sample.masses, np.log1p(np.einsum("ic->i", self.odds)))
        self.information = float(_bits(likelihood, stats))

    @classmethod
    def of_no_columns(cls, stats: Statistics, sample: Sample) -> "Bayes":
        logits = np.tile(np.log(stats.scheme.class_weights), (len(sample.classes), 1))
        return cls(stats, sample, logits)

    def plus(self, place: int, profile: Profiles) -> "Bayes":
        line, classes = self.sample.lines[place], self.sample.classes
        lifts = np.log(profile.lifts[..., : self.stats.n_classes])
        evidence = lifts[:, 0].take(line, axis=0)
        evidence[np.arange(len(line)), classes] = lifts[line, 1, classes]
        return Bayes(self.stats, self.sample, self.logits + evidence)

    def gains(
        self, places: np.ndarray, profiles: Profiles, at: np.ndarray | None = None
    ) -> np.ndarray:
        """What each of `places` would add. `at` finds them in `profiles`, if that has others."""
        sample, lifts = self.sample, profiles.lifts
        starts = profiles.starts if at is None else profiles.starts[at]
        likelihoods = np.zeros(len(places))
        threads.run(
            lambda span: bayes_likelihoods(
                sample.lines, places[span], starts[span], lifts,
                sample.classes, sample.masses, self.odds, likelihoods[span],
            ),
            threads.spans(len(places), (1 << 17) // len(self.odds)),
        )  # fmt: skip
        return _bits(likelihoods, self.stats) - self.information


@dataclass(frozen=True)
class Neighbours:
    stats: Statistics
    sample: Sample
    distances: np.ndarray  # squared
    n_columns: int
    nearness: np.ndarray  # as sharp as it will be with one more column
    information: float

    @classmethod
    def of_no_columns(cls, stats: Statistics, sample: Sample) -> "Neighbours":
        distances = np.diag(np.full(len(sample.classes), np.inf))
        return cls(stats, sample, distances, 0, np.isfinite(distances) * sample.masses, 0.0)

    def plus(self, place: int, profile: Profiles) -> "Neighbours":
        line = self.sample.lines[place]
        added = profile.distances(0).take(line, axis=1)
        distances, nearness = np.empty_like(self.distances), np.empty_like(self.distances)

        def fill(rows: slice) -> None:
            own = np.add(self.distances[rows], added[line[rows]], out=distances[rows])
            # NumPy's exp is several times faster in float32.
            exponents = np.subtract(own.min(axis=1, keepdims=True), own).astype(np.float32)
            exponents *= _sharpness(self.n_columns + 2)
            np.multiply(np.exp(exponents, out=exponents), self.sample.masses, out=nearness[rows])

        threads.run(fill, threads.spans(len(line), (1 << 16) // len(line)))
        information = self.information_with(place, profile)
        return Neighbours(
            self.stats, self.sample, distances, self.n_columns + 1, nearness, information
        )

    def information_with(self, place: int, profile: Profiles) -> float:
        return self.information + float(self.gains(np.array([place]), profile)[0])

    def gains(self, places: np.ndarray, profiles: Profiles) -> np.ndarray:
        """What each of `places`, whose `profiles` these are, would add."""
        sample, scheme, blurred = self.sample, self.stats.scheme, profiles.blurred
        prior = scheme.class_weights[sample.classes] / scheme.total

        def likelihoods(span: slice) -> np.ndarray:
            bounds = profiles.bounds[span.start : span.stop + 1]
            levels = slice(bounds[0], bounds[-1])
            shares = np.empty((len(bounds) - 1, len(prior)))
            factors = np.empty((bounds[-1] - bounds[0] + 1, max(len(prior), 256)))
            neighbour_shares(
                sample.lines[places[span]], bounds - bounds[0], profiles.positions[levels],
                blurred[levels], _sharpness(self.n_columns + 1), self.nearness, sample.bounds,
                factors, shares,
            )  # fmt: skip
            votes = np.log((1 - DOUBT) * shares + DOUBT * prior)
            return np.asarray(np.einsum("ji,i->j", votes, sample.masses))

        spans = threads.spans(len(places), max(4, (1 << 20) // self.nearness.size))
        found = np.concatenate(threads.run(likelihoods, spans))
        return _bits(found, self.stats) - self.information


def _sharpness(n_columns: int) -> float:
    return float(SHARPNESS * n_columns**-0.75)
