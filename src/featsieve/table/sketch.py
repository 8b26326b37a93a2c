"""A column's distinct values: all of them, or a fair sample if there are too many."""

from dataclasses import dataclass

import numpy as np

from featsieve.kernels.hashing import mark_low_hashes
from featsieve.kernels.jit import read_only
from featsieve.table.hashing import hash_floats
from featsieve.table.screening import grid_span

EXACT_NUMBERS = 4_096  # the most distinct values that are listed of a column of numbers
EXACT_LEVELS = 65_536  # and of labels


@dataclass
class Sketch:
    """The `limit` distinct values with the lowest hashes, and how many rows hold each.

    This is a bottom-k sketch. Which values it lists does not depend on the order of the rows, and
    the sketches of two partitions add up to that of both.
    """

    values: np.ndarray  # rising
    counts: np.ndarray
    limit: int
    present: int  # rows without a gap

    @classmethod
    def of(cls, column: np.ndarray, limit: int) -> "Sketch":
        is_gap = np.isnan(column)
        present = len(column) - int(np.count_nonzero(is_gap))
        if present > 4 * limit:
            # If most values are distinct, those with high hashes need not be sorted.
            is_low = np.empty(len(column), bool)
            mark_low_hashes(read_only(column), np.uint64(1.5 * 2**64 * limit / present), is_low)
            values, counts = np.unique(column[np.flatnonzero(is_low)], return_counts=True)
            if len(values) > limit:
                return cls(values, counts, limit, present)._trimmed()
        values, counts = np.unique(column[~is_gap], return_counts=True)
        return cls(values, counts, limit, present)._trimmed()

    def __add__(self, other: "Sketch") -> "Sketch":
        values, index = np.unique(np.append(self.values, other.values), return_inverse=True)
        counts = np.bincount(index, np.append(self.counts, other.counts))
        limit = max(self.limit, other.limit)
        return Sketch(values, counts, limit, self.present + other.present)._trimmed()

    def _trimmed(self) -> "Sketch":
        if len(self.values) > self.limit:
            kept = np.sort(np.argpartition(hash_floats(self.values), self.limit)[: self.limit])
            self.values = self.values[kept]
            self.counts = self.counts[kept]
        return self

    @property
    def exact(self) -> bool:
        """Does it list every distinct value?"""
        return bool(self.counts.sum() == self.present)

    @property
    def distinct(self) -> int:
        """The column's number of distinct values, which is an estimate unless `exact`."""
        return round(len(self.values) * self.present / max(self.counts.sum(), 1))

    def span(self) -> float:
        """The number of places on the coarsest regular grid through the column's values.

        That is 4 for 10, 20 and 40. It is 0 unless the values are whole and none is repeated, as
        in an identifier.
        """
        if not len(self.values) or self.counts.max() > 1:
            return 0.0
        span = grid_span(self.values)
        if self.exact or not span:
            return span
        # Only a sample of the values is known. Its lack of repeats counts only on a grid so full
        # that a measurement would have shown a dozen.
        expected_repeats = self.limit * self.present / span / 2
        return max(span, self.present) if expected_repeats > 12 else 0.0

    def is_counter(self) -> bool:
        """Does the column look like a row number, running from about 0 to about `present`?

        Only the two ends are tested, and loosely, since a sketch that is not `exact` may miss them.
        The caller must know from a nonzero `span` that the values are whole and not repeated.
        """
        slack = 12 * self.present / len(self.values)  # a dozen mean steps between listed values
        return bool(0 <= self.values[0] < slack and abs(self.present - self.values[-1]) < slack)
