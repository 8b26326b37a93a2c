"""Tests for a steady rise or fall, which see what is too weak to pay for a cut."""

import numpy as np

from featsieve.kernels.cuts import Entries
from featsieve.table.evidence.tails import log_tail_of_products


class Trends:
    """Chi-squared statistics on each numeric column's ranks, in units of weight."""

    def __init__(self, count: int, heights: np.ndarray | None) -> None:
        self.heights = heights
        self.between = np.zeros(count)  # Kruskal and Wallis's, of the classes' mean ranks
        self.linear = np.zeros(count)  # of the ranks against the classes' heights
        self.signs = np.zeros(count, np.int8)  # of that trend
        self.skew = np.zeros(count)  # a bound on that of the ranks, from their ties

    def measure(self, positions: np.ndarray, entries: Entries) -> None:
        masses, sums, squares = entries.ranks.masses, entries.ranks.sums, entries.ranks.squares
        mass = masses.sum(axis=1).clip(1e-300)
        variance = np.where(entries.distinct > 1, squares / mass - mass**2 / 4, np.inf).clip(1e-300)
        sums = sums - masses * mass[:, None] / 2
        self.between[positions] = (sums**2 / masses.clip(1e-300)).sum(axis=1) / variance
        self.skew[positions] = 2 * np.sqrt((mass**2 / 12 / variance - 1).clip(0, 1e12))
        if self.heights is not None:
            spread = masses @ self.heights**2 - (masses @ self.heights) ** 2 / mass
            spread[spread < 1e-9 * mass] = np.inf
            self.signs[positions] = np.sign(sums @ self.heights)
            self.linear[positions] = (sums @ self.heights) ** 2 / spread / variance

    def log_p(
        self, columns: np.ndarray, prior: np.ndarray, worth: np.ndarray, rows: float, ordered: bool
    ) -> np.ndarray:
        """Labels that might be a quantity get both tests, and pay for that."""
        skews, tests = self.skew[columns] / np.sqrt(rows), []
        if self.heights is not None:
            skew = skews * height_skew(self.heights, prior)
            tests.append(log_tail_of_products(1, self.linear[columns] * worth, skew))
        if self.heights is None or not (ordered or len(prior) == 2):
            skew = skews * (prior.min() ** -0.5 - 1)
            tests.append(log_tail_of_products(len(prior) - 1, self.between[columns] * worth, skew))
        return np.asarray(np.min(tests, axis=0) + np.log(len(tests)))


def height_skew(heights: np.ndarray, prior: np.ndarray) -> float:
    centred = heights - prior @ heights
    return float(abs(prior @ centred**3) / (prior @ centred**2) ** 1.5)
