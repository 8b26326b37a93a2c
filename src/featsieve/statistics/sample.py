"""A bounded sample of coded rows, for a method whose cost per row is high."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from featsieve.statistics.information import Statistics
from featsieve.statistics.provider import total
from featsieve.table.coded import Part, running


@dataclass
class Sample:
    """Rows grouped by class. Each class keeps the total weight that it has in the table."""

    lines: np.ndarray
    classes: np.ndarray
    masses: np.ndarray
    copies: np.ndarray  # how many repeated rows each stands for

    @cached_property
    def bounds(self) -> np.ndarray:
        return running(np.bincount(self.classes))

    def thinned(self, size: int, keys: np.ndarray) -> "Sample":
        """At most about `size` single rows, evenly spaced in each class when sorted by `keys`.

        With keys made from the rows' contents, the order of the table's rows cannot matter.
        """
        order = np.lexsort((self.masses / self.copies, keys, self.classes))
        counts = np.bincount(self.classes, self.copies).astype(int)
        wanted = quotas(counts, size)
        firsts = zip(running(counts), counts, wanted, strict=False)
        places = np.concatenate([at + (np.arange(m) + 0.5) * n / m for at, n, m in firsts])
        rows = order[np.searchsorted(self.copies[order].cumsum(), places, side="right")]
        classes, masses = self.classes[rows], (self.masses / self.copies)[rows]
        masses *= (np.bincount(self.classes, self.masses) / np.bincount(classes, masses))[classes]
        return Sample(self.lines.take(rows, axis=1), classes, masses, np.ones(len(rows), int))


def hashed(values: np.ndarray) -> np.ndarray:
    return np.asarray(pd.util.hash_array(values))


def quotas(counts: np.ndarray, size: int) -> np.ndarray:
    """How many rows to take from each class: the same from all, so rare classes stay whole."""
    rising = np.sort(counts)
    fair = (size - running(rising)[:-1]) // np.arange(len(counts), 0, -1)
    return np.asarray(np.minimum(counts, max(fair.max(), 2)))


def draw(stats: Statistics, columns: np.ndarray, size: int, seed: int) -> Sample:
    """All rows, or `size` of them. Which ones does not depend on how they are partitioned."""
    offsets, counts = zip(*total(stats.provider, _class_sizes), strict=True)
    before = dict(zip(offsets, np.cumsum(counts, axis=0) - counts, strict=True))
    sizes = np.sum(counts, axis=0)
    ranks = [
        np.sort(np.random.default_rng(seed).choice(n, m, replace=False, shuffle=False))
        for n, m in zip(sizes, quotas(sizes, size), strict=True)
    ]
    pieces = total(stats.provider, _drawn, columns, ranks, before)
    lines, classes, weights = (np.hstack(field) for field in zip(*pieces, strict=True))
    if len(pieces) > 1:
        order = np.argsort(classes, kind="stable")
        lines, classes, weights = lines.take(order, axis=1), classes[order], weights[order]
    copies = np.ones(len(weights), int) if (weights % 1).any() else weights.astype(int)
    scale = stats.scheme.class_weights / np.bincount(classes, weights)
    return Sample(lines, classes, weights * scale[classes], copies)


def _class_sizes(part: Part) -> list[tuple[int, np.ndarray]]:
    return [(part.offset, np.diff(part.rows.bounds))]


def _drawn(
    part: Part, columns: np.ndarray, ranks: list[np.ndarray], before: dict[int, np.ndarray]
) -> list[tuple[Any, ...]]:
    rows, slots = part.rows, []
    for c, wanted in enumerate(ranks):
        own = wanted - before[part.offset][c] + rows.bounds[c]
        slots.append(own[(own >= rows.bounds[c]) & (own < rows.bounds[c + 1])])
    drawn = np.concatenate(slots)
    lines = part.lines(columns, slice(None) if len(drawn) == len(rows) else drawn)
    return [(lines, rows.classes[drawn], rows.masses[drawn])]
