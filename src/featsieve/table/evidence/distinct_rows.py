"""The distinct rows of a table and the weight of each: all of them, or a fair sample."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from featsieve.table.columns import Columns
from featsieve.table.duplicates import row_hashes, target_hashes
from featsieve.table.hashing import mix
from featsieve.table.rows import Rows

MAX_LISTED = 8_192  # distinct rows, shared among the classes
MIN_LISTED_PER_CLASS = 64
MAX_SEGMENTS = 32  # a wider row is described by this many runs of neighbouring columns
ROWS_TO_CHECK = 256  # the first rows, which are searched for values that are not whole


@dataclass
class ClassTotals:
    """Sums over all rows of each class. Each array is (n_classes,)."""

    n_rows: np.ndarray
    weights: np.ndarray
    squared_weights: np.ndarray
    n_fractional: np.ndarray  # rows whose weight is no whole number

    @classmethod
    def of(cls, rows: Rows) -> "ClassTotals":
        weights = rows.full_weights
        terms = None, weights, weights**2, weights != np.floor(weights)  # None counts the rows
        return cls(*(np.bincount(rows.classes, term, rows.n_classes) for term in terms))

    def __add__(self, other: "ClassTotals") -> "ClassTotals":
        return ClassTotals(*map(np.add, vars(self).values(), vars(other).values()))


@dataclass
class DistinctRows:
    """A list, by class, of m rows that differ from each other in their columns or their target.

    Of too many, those with the lowest hashes are listed. The lists of two partitions can
    therefore be added, and the result is as if the table had been whole.
    """

    hashes: np.ndarray  # (m,) of the columns alone
    target_hashes: np.ndarray  # (m,)
    classes: np.ndarray  # (m,) rising
    weights: np.ndarray  # (m,) summed over the equal rows
    counts: np.ndarray  # (m,) how many equal rows the table has
    segments: np.ndarray  # (m, n_segments) a hash of each run of columns
    totals: ClassTotals
    is_discrete: bool  # do the columns hold only labels and whole numbers?

    @classmethod
    def of(
        cls,
        rows: Rows,
        hashes: np.ndarray,
        segments_of: Callable[[np.ndarray], np.ndarray],
        is_discrete: bool,
    ) -> "DistinctRows":
        """From a hash of the columns of each of `rows`, which are sorted by class.

        `segments_of(indices)` gives the (len(indices), n_segments) hashes of some of those rows.
        """
        # Until it is known which rows are listed, a row's index stands in for its segments.
        indices = np.arange(len(rows))
        listed = cls(
            mix(hashes),
            target_hashes(rows),
            rows.classes,
            rows.full_weights,
            np.ones(len(rows)),
            indices,
            ClassTotals.of(rows),
            is_discrete,
        )._joined()
        return replace(listed, segments=segments_of(listed.segments))

    @classmethod
    def in_memory(cls, columns: Columns, positions: np.ndarray, rows: Rows) -> "DistinctRows":
        """The distinct rows, going by the columns at `positions`."""

        runs = segment_columns(positions)

        def segments_of(indices: np.ndarray) -> np.ndarray:
            return np.column_stack([row_hashes(columns, run, rows.order[indices]) for run in runs])

        first_rows = rows.order[:ROWS_TO_CHECK]
        is_discrete = all(are_whole(columns.floats(run, first_rows)) for run in runs)
        hashes = row_hashes(columns, positions, rows.order)
        return cls.of(rows, hashes, segments_of, is_discrete)

    def __add__(self, other: "DistinctRows") -> "DistinctRows":
        by_class = np.argsort(np.append(self.classes, other.classes), kind="stable")
        arrays = {
            name: np.concatenate([values, getattr(other, name)])[by_class]
            for name, values in vars(self).items()
            if isinstance(values, np.ndarray)
        }
        is_discrete = self.is_discrete and other.is_discrete
        totals = self.totals + other.totals
        return DistinctRows(**arrays, totals=totals, is_discrete=is_discrete)._joined()

    def _joined(self) -> "DistinctRows":
        """Join equal rows, and where a class has too many, drop those with the highest hashes."""
        numbers = pd.factorize(self.hashes + self.target_hashes)[0]
        # They are given in order of appearance, so their running maximum rises at each new row.
        first = np.flatnonzero(np.diff(np.maximum.accumulate(numbers), prepend=-1))
        # The lowest ranks are kept. The columns give their high 44 bits and the target the low 20,
        # so rows that differ only in their target stay together.
        ranks = self.hashes[first] >> np.uint64(20) << np.uint64(20)
        ranks |= mix(self.target_hashes[first]) >> np.uint64(44)

        n_classes = len(self.totals.weights)
        limit = max(MAX_LISTED // n_classes, MIN_LISTED_PER_CLASS)
        is_kept = np.ones(len(first), bool)
        for start, stop in pairwise(np.searchsorted(self.classes[first], np.arange(n_classes + 1))):
            if stop - start > limit:
                own = ranks[start:stop]
                is_kept[start:stop] = own <= np.partition(own, limit)[limit]
        kept = first[is_kept]
        return replace(
            self,
            hashes=self.hashes[kept],
            target_hashes=self.target_hashes[kept],
            classes=self.classes[kept],
            weights=np.bincount(numbers, self.weights)[is_kept],
            counts=np.bincount(numbers, self.counts)[is_kept],
            segments=self.segments[kept],
        )


def are_whole(values: np.ndarray) -> bool:
    """Is every value a whole number or a gap?"""
    return not (values > np.floor(values)).any()


def segment_columns(positions: np.ndarray) -> list[np.ndarray]:
    """The columns of each segment: one each, unless there are more than MAX_SEGMENTS."""
    return np.array_split(positions, max(min(len(positions), MAX_SEGMENTS), 1))
