"""Equivalence classes of rows, refined a column at a time, for the rough-set methods."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from featsieve.information.provider import batches, total
from featsieve.information.statistics import Statistics
from featsieve.kernels.blocks import MIXED, VACANT, split_blocks, summarise_cells
from featsieve.table.coded import Part

Cells = tuple[np.ndarray, np.ndarray]


@dataclass
class _Members:
    """The rows of one part that are still in a block."""

    slots: np.ndarray
    blocks: np.ndarray
    classes: np.ndarray
    masses: np.ndarray


@dataclass(frozen=True)
class Blocks:
    """The rows that the columns so far leave unresolved, in blocks that agree on those columns.

    A block that holds one class is resolved and forgotten, so each step is quicker than the last.
    """

    stats: Statistics
    members: Any
    count: int
    dependency: float

    @classmethod
    def of_no_columns(cls, stats: Statistics) -> "Blocks":
        return cls(stats, stats.provider.each(_everyone), 1, 0.0)

    def trial(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each column, the dependency if it were added, and whether it splits any block."""
        provider, scheme = self.stats.provider, self.stats.scheme
        cells = len(columns) * self.count * int(scheme.levels[columns].max())
        rows = len(columns) * scheme.total * (1 - self.dependency)
        spans = batches(provider, len(columns), cells + rows / 16, cells + rows)
        jobs = [self._job(columns[span]) for span in spans]
        found = provider.gather(_split, jobs, _merge, _summary)
        mixed, occupied = np.hstack(found)
        return 1 - mixed / scheme.total, occupied > self.count

    def refined(self, column: int) -> "Blocks":
        """The blocks once `column` is added; the same object if it splits none."""
        if not self.count:
            return self
        job = self._job(np.array([column]))
        (owners,), (weights,) = total(self.stats.provider, _split, *job, merge=_merge)
        if np.count_nonzero(owners != VACANT) == self.count:
            return self
        mixed = np.flatnonzero(owners == MIXED)
        members = self.stats.provider.each(_renumber, *job, mixed)
        dependency = 1 - weights[mixed].sum() / self.stats.scheme.total
        return Blocks(self.stats, members, len(mixed), float(dependency))

    def _job(self, columns: np.ndarray) -> tuple[Any, ...]:
        scheme, shares = self.stats.scheme, self.stats.shares
        aliases = np.tile(np.arange(scheme.levels[columns].max()), (len(columns), 1))
        if shares is not None:
            # A row needs one value, so a gap stays a value unless one level takes all of it.
            for j in np.flatnonzero(scheme.has_gaps[columns]):
                own = shares[scheme.starts[columns[j]] : scheme.starts[columns[j] + 1]]
                if own.max() == 1:
                    aliases[j, len(own) - 1] = own.argmax()
        return self.members, columns, aliases, self.count


def _everyone(part: Part) -> _Members:
    rows = part.rows
    return _Members(np.arange(len(rows)), np.zeros(len(rows), int), rows.classes, rows.masses)


def _split(
    part: Part, members: _Members, columns: np.ndarray, aliases: np.ndarray, count: int
) -> Cells:
    lines = part.lines(columns, members.slots)
    shape = len(columns), count * aliases.shape[1]
    cells = np.full(shape, VACANT, np.int16), np.zeros(shape)
    split_blocks(lines, aliases, members.blocks, members.classes, members.masses, *cells)
    return cells


def _summary(cells: Cells, *job: Any) -> np.ndarray:
    summary = np.zeros((2, len(cells[0])))
    summarise_cells(*cells, summary)
    return summary


def _merge(left: Cells, right: Cells) -> Cells:
    agreed = (left[0] == right[0]) | (right[0] == VACANT)
    owners = np.where(agreed, left[0], np.where(left[0] == VACANT, right[0], MIXED))
    return owners, left[1] + right[1]


def _renumber(
    part: Part,
    members: _Members,
    column: np.ndarray,
    aliases: np.ndarray,
    count: int,
    mixed: np.ndarray,
) -> _Members:
    numbers = np.full(count * aliases.size, -1)
    numbers[mixed] = np.arange(len(mixed))
    levels = aliases[0].take(part.lines(column, members.slots)[0])
    blocks = numbers.take(members.blocks * aliases.size + levels)
    left = np.flatnonzero(blocks >= 0)
    return _Members(members.slots[left], blocks[left], members.classes[left], members.masses[left])
