"""Sieve's two models. Each is scored on every row with that row left out.

Naive Bayes adds up weak, separate signals with little variance. Neighbours see what it cannot:
columns that matter together, and noise that the picks share.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from featsieve import threads
from featsieve.algorithms.sieve.profiles import Profiles
from featsieve.kernels.heldout import bayes_likelihoods, neighbour_shares
from featsieve.statistics.information import Statistics
from featsieve.statistics.sample import Sample

SHARPNESS = 2.0  # of the neighbourhood under one column; it widens as columns are added
DOUBT = 0.02  # the share of a neighbourhood's vote that goes by the class frequencies alone


def _bits_gained(likelihood: np.ndarray, stats: Statistics) -> np.ndarray:
    return np.asarray(likelihood / stats.scheme.total / np.log(2) + stats.class_entropy)


@dataclass(frozen=True)
class Bayes:
    """Columns are known by their places among the sample's lines."""

    stats: Statistics
    sample: Sample
    logits: np.ndarray

    @classmethod
    def of_no_columns(cls, stats: Statistics, sample: Sample) -> "Bayes":
        logits = np.tile(np.log(stats.scheme.class_weights), (len(sample.classes), 1))
        return cls(stats, sample, logits)

    def plus(self, place: int, profile: Profiles) -> "Bayes":
        line, classes = self.sample.lines[place], self.sample.classes
        lifts = np.log(profile.lifts)
        evidence = lifts[:, 0].take(line, axis=0)
        evidence[np.arange(len(line)), classes] = lifts[line, 1, classes]
        return replace(self, logits=self.logits + evidence)

    @cached_property
    def posteriors(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's odds for its own class, and for the others."""
        own = np.arange(len(self.logits)), self.sample.classes
        others = np.exp((self.logits - self.logits[own][:, None]).clip(-60, 60))
        others[own] = 0
        return np.ones(len(others)), others

    def information(self, places: np.ndarray, profiles: Profiles, at: np.ndarray) -> np.ndarray:
        """The held-out information with each of `places` added; `at` finds them in `profiles`."""
        sample = self.sample
        likelihood = bayes_likelihoods(
            sample.lines, places, profiles.starts[at], profiles.lifts,
            sample.classes, sample.masses, *self.posteriors,
        )  # fmt: skip
        return _bits_gained(likelihood, self.stats)


@dataclass(frozen=True)
class Neighbours:
    stats: Statistics
    sample: Sample
    distances: np.ndarray
    n_columns: int

    @classmethod
    def of_no_columns(cls, stats: Statistics, sample: Sample) -> "Neighbours":
        return cls(stats, sample, np.diag(np.full(len(sample.classes), np.inf)), 0)

    def plus(self, place: int, profile: Profiles) -> "Neighbours":
        line = self.sample.lines[place]
        distances = profile.distances(0).take(line, axis=1).take(line, axis=0)
        distances += self.distances
        return replace(self, distances=distances, n_columns=self.n_columns + 1)

    @property
    def sharpness(self) -> float:
        """Once one more column is added."""
        return float(SHARPNESS * (self.n_columns + 1) ** -0.75)

    @cached_property
    def nearness(self) -> np.ndarray:
        nearness = np.empty_like(self.distances)

        def fill(rows: slice) -> None:
            out, distances = nearness[rows], self.distances[rows]
            np.subtract(distances.min(axis=1, keepdims=True), distances, out=out)
            np.exp(np.multiply(out, self.sharpness, out=out), out=out)
            out *= self.sample.masses

        threads.run(fill, threads.spans(len(nearness), (1 << 16) // len(nearness)))
        return nearness

    def information(self, places: np.ndarray, profiles: Profiles) -> np.ndarray:
        """The held-out information with each of `places`, whose `profiles` these are, added."""
        sample, scheme, nearness = self.sample, self.stats.scheme, self.nearness
        prior, blurred = scheme.class_weights[sample.classes] / scheme.total, profiles.blurred

        def likelihoods(span: slice) -> np.ndarray:
            bounds = profiles.bounds[span.start : span.stop + 1]
            levels = slice(bounds[0], bounds[-1])
            shares = neighbour_shares(
                sample.lines[places[span]], bounds - bounds[0], profiles.positions[levels],
                blurred[levels], self.sharpness, nearness, sample.bounds,
            )  # fmt: skip
            votes = np.log((1 - DOUBT) * shares + DOUBT * prior)
            return np.asarray(np.einsum("ji,i->j", votes, sample.masses))

        spans = threads.spans(len(places), max(4, (1 << 20) // nearness.size))
        return _bits_gained(np.concatenate(threads.run(likelihoods, spans)), self.stats)
