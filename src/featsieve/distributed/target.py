"""The labels of all partitions, from which the target is learned.

A partition's `Labels` are its target, weights, groups and times. An outcome is one column of the
target. A sketch holds a fair sample of an outcome's distinct values, and those of two partitions
can be added.
"""

import operator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from featsieve.distributed.provider import constant, merged, task
from featsieve.information.provider import Work
from featsieve.table import values as typed
from featsieve.table.columns import BOOLEAN
from featsieve.table.sketch import EXACT_LEVELS, Sketch
from featsieve.table.targets import Labels
from featsieve.table.targets.labels import Tally
from featsieve.table.targets.single import too_many_classes


def detached_labels(y: Any, sample_weight: Any, groups: Any, order: Any) -> Labels:
    """Labels that may stay on a worker: a view would keep the whole partition in memory."""
    # Text stays text, since each partition might parse it differently.
    labels = Labels(y, sample_weight, groups, order, parses_text=False)
    for outcome in labels.outcomes:
        outcome.values = outcome.values.reset_index(drop=True).copy()
        row_levels, level_values = outcome.levels
        outcome.levels = row_levels.copy(), level_values
    return labels


@dataclass
class ClusterLabels:
    """The AllLabels of a partitioned table. `parts` are the tasks of each partition's Labels."""

    parts: list[Any]

    def total(self, work: Work, *arguments: Any, merge: Work = operator.add) -> Any:
        """`work(labels, *arguments)`, merged over all partitions."""
        shared = [constant(argument) for argument in arguments]
        return merged([task(work, part, *shared) for part in self.parts], merge).compute()

    def tally(self, outcome: int) -> Tally:
        """The distinct values of the outcome at this position, and the weight of each.

        Of over EXACT_LEVELS numbers, a sample serves as a grid, and a second pass counts on it.
        So many labels are an error.
        """
        found = self.total(_tally, outcome, merge=_join)
        if found.values is not None:
            return Tally(found.values, found.counts)
        if found.sketch is None:
            raise too_many_classes(f"over {EXACT_LEVELS:,}")
        grid = found.sketch.values
        return Tally(pd.Index(grid), self.total(_histogram, outcome, grid), on_grid=True)


@dataclass
class _PartialTally:
    """The distinct values of an outcome in some partitions, or a sketch if they are too many."""

    values: pd.Index | None  # None once there are too many to list
    counts: np.ndarray  # the weight of each value
    sketch: Sketch | None  # None for an outcome of labels


def _tally(labels: Labels, position: int) -> _PartialTally:
    outcome = labels.outcomes[position]
    own = labels.tally(position)
    sketch = None
    if not labels.counted.any():  # an empty sketch, since None would spread to all partitions
        sketch = Sketch.of(np.zeros(0), EXACT_LEVELS)
    elif typed.kind_of(outcome.values) < BOOLEAN:  # numbers, dates or durations
        sketch = Sketch.of(outcome.numbers()[labels.counted], EXACT_LEVELS)
    return _limited(_PartialTally(own.values, own.counts, sketch))


def _join(left: _PartialTally, right: _PartialTally) -> _PartialTally:
    """The tally of the rows of both."""
    values = None
    counts: np.ndarray = np.zeros(0)
    if left.values is not None and right.values is not None:
        # An empty side is left out, so that its dtype cannot change that of the other.
        filled = [side for side in (left.values, right.values) if len(side)] or [left.values]
        numbers, values = filled[0].append(filled[1:]).factorize()
        if any(isinstance(side, pd.CategoricalIndex) for side in filled):
            values = pd.CategoricalIndex(values)
        counts = np.bincount(numbers, np.append(left.counts, right.counts))
    sketch = left.sketch + right.sketch if left.sketch and right.sketch else None
    return _limited(_PartialTally(values, counts, sketch))


def _limited(tally: _PartialTally) -> _PartialTally:
    """The tally, without its list of values if that has grown too long."""
    if len(tally.counts) > EXACT_LEVELS:
        return _PartialTally(None, np.zeros(0), tally.sketch)
    return tally


def _histogram(labels: Labels, position: int, grid: np.ndarray) -> np.ndarray:
    """The weight in each cell of the rising `grid`: above the value before, and up to its own.

    The last cell also holds what lies beyond.
    """
    cells = np.searchsorted(grid[:-1], labels.outcomes[position].numbers())
    return np.bincount(cells, labels.full_weights, len(grid))
