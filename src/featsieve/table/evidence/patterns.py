"""The distinct rows of a table and the weight of each: all of them, or a fair sample."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from featsieve.table.columns import Columns
from featsieve.table.evidence.hashes import mixed, row_keys, target_keys
from featsieve.table.rows import Rows

MOST_PATTERNS = 8_192
LEAST_PER_CLASS = 64
MOST_FIELDS = 32  # a wider row is described by this many runs of columns
GLANCE = 256  # rows


def are_whole(values: np.ndarray) -> bool:
    return not (values > np.floor(values)).any()


def field_runs(positions: np.ndarray) -> list[np.ndarray]:
    return np.array_split(positions, max(min(len(positions), MOST_FIELDS), 1))


@dataclass
class Patterns:
    """A pattern is a distinct row with its target. Those with the least keys are listed, by class.

    Which they are does not depend on how the rows are ordered or partitioned.
    """

    keys: np.ndarray  # of the columns alone
    targets: np.ndarray  # keys too
    classes: np.ndarray
    masses: np.ndarray
    listings: np.ndarray  # how many of the table's rows have the pattern
    fields: np.ndarray  # patterns x runs of columns, as keys
    totals: np.ndarray  # for each class: rows, weight, squared weights, and fractional weights
    is_discrete: bool  # do the columns hold only labels and whole numbers?

    @classmethod
    def of(
        cls,
        rows: Rows,
        keys: np.ndarray,
        fields: Callable[[np.ndarray], np.ndarray],
        is_discrete: bool,
    ) -> "Patterns":
        """`keys` has one for each slot, and `fields` describes the slots that it is given."""
        masses, slots = rows.masses, np.arange(len(rows))
        powers = None, masses, masses**2, masses != np.floor(masses)
        totals = np.stack([np.bincount(rows.classes, own, rows.n_classes) for own in powers])
        each = mixed(keys), target_keys(rows), rows.classes, masses, np.ones(len(rows))
        found = cls(*each, slots, totals, is_discrete)._distinct()
        return replace(found, fields=fields(found.fields))

    @classmethod
    def in_memory(cls, columns: Columns, positions: np.ndarray, rows: Rows) -> "Patterns":
        def fields(slots: np.ndarray) -> np.ndarray:
            own = rows.order[slots]
            return np.column_stack([row_keys(columns, run, own) for run in field_runs(positions)])

        is_discrete = are_whole(columns.floats(positions[:MOST_FIELDS], rows.order[:GLANCE]))
        return cls.of(rows, row_keys(columns, positions, rows.order), fields, is_discrete)

    def __add__(self, other: "Patterns") -> "Patterns":
        order = np.argsort(np.append(self.classes, other.classes), kind="stable")
        pairs = list(zip(vars(self).values(), vars(other).values(), strict=True))
        joined: list[Any] = [np.concatenate(pair)[order] for pair in pairs[:-2]]
        joined += [self.totals + other.totals, self.is_discrete and other.is_discrete]
        return Patterns(*joined)._distinct()

    def _distinct(self) -> "Patterns":
        """Join equal patterns and drop those with the greatest keys."""
        n_classes = self.totals.shape[1]
        numbers = pd.factorize(self.keys + self.targets)[0]
        firsts = np.flatnonzero(np.diff(np.maximum.accumulate(numbers), prepend=-1))
        # Patterns that differ only in their target are listed together, or not at all.
        ranks = (self.keys[firsts] >> np.uint64(20) << np.uint64(20)) | (
            mixed(self.targets[firsts]) >> np.uint64(44)
        )
        most = max(MOST_PATTERNS // n_classes, LEAST_PER_CLASS)
        kept = np.ones(len(firsts), bool)
        for low, high in pairwise(np.searchsorted(self.classes[firsts], np.arange(n_classes + 1))):
            if high - low > most:
                kept[low:high] = ranks[low:high] <= np.partition(ranks[low:high], most)[most]
        masses, listings = (np.bincount(numbers, own)[kept] for own in (self.masses, self.listings))
        at = firsts[kept]
        own = self.keys[at], self.targets[at], self.classes[at]
        return Patterns(*own, masses, listings, self.fields[at], self.totals, self.is_discrete)
