"""The partition of the rows by a set of columns, for the rough-set methods.

A block, or equivalence class, holds the rows that agree on all those columns. A block of a single
class is "resolved". The dependency is the share of the rows that are in resolved blocks.
A further column splits each block into "cells", one for each of its levels (bins or labels).

A `Part` is all the rows in memory, or one partition of a Dask table. Functions that take one run
on each part. `provider.each` leaves their results with the parts, to be passed to later calls, and
`total` and `provider.gather` merge them.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from featsieve.information.provider import batches, total
from featsieve.information.statistics import Statistics
from featsieve.kernels.partitions import EMPTY, MIXED, split_blocks, summarise_cells
from featsieve.table.coded import Part

# Two arrays of (n_columns, n_cells), where cell = block * n_levels + level. The first has the class
# of the cell's rows, or EMPTY if it has none, or MIXED if they differ. The second has their weight.
Cells = tuple[np.ndarray, np.ndarray]


@dataclass
class _UnresolvedRows:
    """The rows of one part that are in blocks of several classes. Each array has an entry a row."""

    rows: np.ndarray  # positions in the part
    blocks: np.ndarray  # numbered alike in all parts
    classes: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True)
class Partition:
    """The unresolved blocks. Resolved ones are dropped, so each step is quicker than the last."""

    stats: Statistics
    unresolved: Any  # the `_UnresolvedRows` that each part keeps
    n_blocks: int  # that are unresolved
    dependency: float

    @classmethod
    def by_no_columns(cls, stats: Statistics) -> "Partition":
        return cls(stats, stats.provider.each(_one_block), n_blocks=1, dependency=0.0)

    def try_columns(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each column, the dependency if it were added, and whether it splits any block."""
        provider = self.stats.provider
        codebook = self.stats.codebook
        # The size of the result and the values to read, from which the work is cut into jobs.
        n_cells = len(columns) * self.n_blocks * int(codebook.levels[columns].max())
        n_values = len(columns) * codebook.total * (1 - self.dependency)
        spans = batches(provider, len(columns), n_cells + n_values / 16, n_cells + n_values)
        jobs = [self._split_arguments(columns[span]) for span in spans]
        summaries = provider.gather(_split, jobs, _merge_cells, _summarise)
        mixed_weight, n_used = np.hstack(summaries)
        return 1 - mixed_weight / codebook.total, n_used > self.n_blocks

    def refined(self, column: int) -> "Partition":
        """The partition once `column` is added; this same object if it splits no block."""
        if not self.n_blocks:
            return self
        provider = self.stats.provider
        arguments = self._split_arguments(np.array([column]))
        (cell_classes,), (cell_weights,) = total(provider, _split, *arguments, merge=_merge_cells)
        if np.count_nonzero(cell_classes != EMPTY) == self.n_blocks:
            return self
        mixed_cells = np.flatnonzero(cell_classes == MIXED)
        unresolved = provider.each(_rows_of_cells, *arguments, mixed_cells)
        dependency = 1 - cell_weights[mixed_cells].sum() / self.stats.codebook.total
        return Partition(self.stats, unresolved, len(mixed_cells), float(dependency))

    def _split_arguments(self, columns: np.ndarray) -> tuple[Any, ...]:
        """The arguments of `_split` that follow the part."""
        return self.unresolved, columns, _level_maps(self.stats, columns), self.n_blocks


def _level_maps(stats: Statistics, columns: np.ndarray) -> np.ndarray:
    """The level that each code of each column counts as: (n_columns, most levels).

    A row cannot be split between levels. So a gap, which is a column's last level, stays a level
    of its own unless the missing-value policy gives all of it to one other.
    """
    codebook = stats.codebook
    level_maps = np.tile(np.arange(codebook.levels[columns].max()), (len(columns), 1))
    if stats.shares is not None:  # for each level, the share of its column's gaps that it takes
        for position in np.flatnonzero(codebook.has_gaps[columns]):
            column = columns[position]
            shares = stats.shares[codebook.starts[column] : codebook.starts[column + 1]]
            if shares.max() == 1:
                level_maps[position, len(shares) - 1] = shares.argmax()
    return level_maps


def _one_block(part: Part) -> _UnresolvedRows:
    n_rows = len(part.rows)
    blocks = np.zeros(n_rows, int)
    return _UnresolvedRows(np.arange(n_rows), blocks, part.rows.classes, part.rows.full_weights)


def _split(
    part: Part, rows: _UnresolvedRows, columns: np.ndarray, level_maps: np.ndarray, n_blocks: int
) -> Cells:
    """The cells into which each of `columns`, by itself, would split the blocks of these rows."""
    codes = part.by_column(columns, rows.rows)
    shape = (len(columns), n_blocks * level_maps.shape[1])
    cells = (np.full(shape, EMPTY, np.int16), np.zeros(shape))
    split_blocks(codes, level_maps, rows.blocks, rows.classes, rows.weights, *cells)
    return cells


def _merge_cells(left: Cells, right: Cells) -> Cells:
    """The cells of two parts together. A cell is MIXED unless all its rows agree on the class."""
    left_classes, left_weights = left
    right_classes, right_weights = right
    left_holds = (left_classes == right_classes) | (right_classes == EMPTY)
    classes = np.select([left_holds, left_classes == EMPTY], [left_classes, right_classes], MIXED)
    return classes.astype(np.int16), left_weights + right_weights


def _summarise(cells: Cells, *split_arguments: Any) -> np.ndarray:
    """For each column, the weight in mixed cells and the number of used cells: (2, n_columns)."""
    summary = np.zeros((2, len(cells[0])))
    summarise_cells(*cells, summary)
    return summary


def _rows_of_cells(
    part: Part,
    rows: _UnresolvedRows,
    one_column: np.ndarray,
    level_maps: np.ndarray,
    n_blocks: int,
    cells: np.ndarray,
) -> _UnresolvedRows:
    """The rows in these cells of a column. Each cell becomes a block, numbered in order."""
    (level_map,) = level_maps
    (codes,) = part.by_column(one_column, rows.rows)
    block_of_cell = np.full(n_blocks * len(level_map), -1)
    block_of_cell[cells] = np.arange(len(cells))
    blocks = block_of_cell.take(rows.blocks * len(level_map) + level_map.take(codes))
    left = np.flatnonzero(blocks >= 0)
    return _UnresolvedRows(rows.rows[left], blocks[left], rows.classes[left], rows.weights[left])
