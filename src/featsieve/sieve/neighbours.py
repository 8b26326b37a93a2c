"""A vote of near rows, which sees views that matter together and noise that they share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from featsieve import threads
from featsieve.kernels.heldout import neighbour_shares
from featsieve.sieve import config
from featsieve.sieve.profiles import ClassRows, Profiles


@dataclass(frozen=True)
class Neighbours:
    """Each row is predicted by all the others."""

    rows: ClassRows
    distances: np.ndarray  # squared, between all rows
    n_views: int = 0

    @classmethod
    def of_no_views(cls, rows: ClassRows) -> "Neighbours":
        return cls(rows, np.diag(np.full(len(rows.classes), np.inf, np.float32)))

    def changed(self, profile: Profiles, sign: int) -> "Neighbours":
        """With one view added (1) or taken away (-1)."""
        (line,) = self.rows.lines(profile.places)
        distances = (sign * profile.distances(0)).astype(np.float32).take(line, axis=1)[line]
        distances += self.distances
        return Neighbours(self.rows, distances, self.n_views + sign)

    @cached_property
    def information(self) -> float:
        if not self.n_views:
            return 0.0
        rows = self.rows
        votes = np.add.reduceat(self._nearness(self.n_views), rows.bounds[:-1], axis=1)
        shares = votes[np.arange(len(votes)), rows.classes] / votes.sum(axis=1)
        return float(self._bits(shares[None])[0])

    def gains(self, profiles: Profiles) -> np.ndarray:
        """What each of these views would add."""
        rows, nearness, blurred = self.rows, self._next_nearness, profiles.blurred
        lines, n = rows.lines(profiles.places), len(nearness)

        def informations(span: slice) -> np.ndarray:
            bounds = profiles.bounds[span.start : span.stop + 1]
            levels = slice(bounds[0], bounds[-1])
            shares = np.empty((len(bounds) - 1, n))
            factors = np.empty((bounds[-1] - bounds[0] + 1, max(n, 256)))
            neighbour_shares(
                lines[span], bounds - bounds[0], profiles.positions[levels], blurred[levels],
                _sharpness(self.n_views + 1), nearness, rows.bounds, factors, shares,
            )  # fmt: skip
            return self._bits(shares)

        spans = threads.spans(len(lines), max(4, (1 << 20) // nearness.size))
        return np.asarray(np.concatenate(threads.run(informations, spans)) - self.information)

    @cached_property
    def _next_nearness(self) -> np.ndarray:
        return self._nearness(self.n_views + 1).astype(float)

    def _nearness(self, n_views: int) -> np.ndarray:
        nearness = self.distances.min(axis=1, keepdims=True) - self.distances
        nearness *= _sharpness(n_views)
        np.exp(nearness, out=nearness)
        nearness *= self.rows.masses.astype(np.float32)
        return np.asarray(nearness)

    def _bits(self, shares: np.ndarray) -> np.ndarray:
        rows = self.rows
        votes = np.log((1 - config.DOUBT) * shares + config.DOUBT * rows.priors[rows.classes])
        return rows.bits(np.einsum("ji,i->j", votes, rows.masses))


def _sharpness(n_views: int) -> float:
    return float(config.SHARPNESS * n_views**-0.75)
