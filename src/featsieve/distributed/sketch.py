"""A column's distinct values over all partitions: all of them, or a fair sample if too many."""

from dataclasses import dataclass

import numpy as np

from featsieve.kernels.cuts import grid_span
from featsieve.kernels.hashing import keep_low_hashes, write_hashes
from featsieve.kernels.jit import read_only

EXACT_NUMBERS = 4_096
EXACT_LEVELS = 65_536


def _hashes(values: np.ndarray) -> np.ndarray:
    hashes = np.empty(len(values), np.uint64)
    write_hashes(values, hashes)
    return hashes


@dataclass
class Sketch:
    """The `limit` distinct values with the least hashes, and how many rows hold each.

    Which values those are does not depend on how the rows are ordered or partitioned.
    """

    values: np.ndarray
    counts: np.ndarray
    limit: int
    present: int  # rows without a gap

    @classmethod
    def of(cls, line: np.ndarray, limit: int) -> "Sketch":
        present = len(line) - int(np.count_nonzero(gaps := np.isnan(line)))
        if present > 4 * limit:
            # If most values are distinct, those with large hashes need not be sorted.
            likely = np.empty(3 * limit)
            count = keep_low_hashes(
                read_only(line), np.uint64(1.5 * 2**64 * limit / present), likely
            )
            values, counts = np.unique(likely[:count], return_counts=True)
            if len(values) > limit and count < len(likely):
                return cls(values, counts, limit, present)._trimmed()
        return cls(*np.unique(line[~gaps], return_counts=True), limit, present)._trimmed()

    def __add__(self, other: "Sketch") -> "Sketch":
        values, places = np.unique(np.append(self.values, other.values), return_inverse=True)
        counts = np.bincount(places, np.append(self.counts, other.counts))
        limit = max(self.limit, other.limit)
        return Sketch(values, counts, limit, self.present + other.present)._trimmed()

    def _trimmed(self) -> "Sketch":
        if len(self.values) > self.limit:
            least = np.sort(np.argpartition(_hashes(self.values), self.limit)[: self.limit])
            self.values, self.counts = self.values[least], self.counts[least]
        return self

    @property
    def exact(self) -> bool:
        return bool(self.counts.sum() == self.present)

    @property
    def distinct(self) -> int:
        """Exact or estimated."""
        return round(len(self.values) * self.present / max(self.counts.sum(), 1))

    def span(self) -> float:
        """The places on the values' grid, if they are whole and none is repeated; else 0."""
        if not len(self.values) or self.counts.max() > 1:
            return 0.0
        span = grid_span(self.values)
        if self.exact or not span:
            return span
        # A sample vouches only for a grid so full that repeats would have shown in it.
        return max(span, self.present) if 24 * span < self.limit * self.present else 0.0

    def is_counter(self) -> bool:
        """Does a sample of distinct whole numbers run from about 0 to about their count?"""
        slack = 12 * self.present / len(self.values)
        return bool(0 <= self.values[0] < slack and abs(self.present - self.values[-1]) < slack)
