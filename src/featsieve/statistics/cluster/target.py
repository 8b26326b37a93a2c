"""Classes and weights, decided over all partitions."""

import operator
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from featsieve.kernels.search import locate
from featsieve.statistics.cluster.provider import constant, merged, task
from featsieve.statistics.cluster.sketch import EXACT_LEVELS, Sketch
from featsieve.table import target as local
from featsieve.table import values as typed
from featsieve.table.columns import BOOLEAN


class Labels:
    """One partition's target and weights, which stay on the workers."""

    def __init__(self, y: Any, sample_weight: Any) -> None:
        # Copies, because a view would keep the whole partition in memory.
        self.y = local.as_series(y, "y").reset_index(drop=True).copy()
        self.weights = copy(local.read_weights(sample_weight, len(self.y)))
        self.counted = self.y.notna().to_numpy()
        if self.weights is not None:
            self.counted = self.counted & (self.weights > 0)

    @property
    def masses(self) -> np.ndarray:
        return np.asarray(self.counted * (1.0 if self.weights is None else self.weights))

    @cached_property
    def numbers(self) -> np.ndarray:
        return typed.as_numbers(self.y, typed.kind_of(self.y), origin=0)[0]


@dataclass
class Classes:
    """Turns any partition's labels into rows."""

    target: local.Target
    scale: float
    on_grid: bool  # are the target's values the edges of fine bins?

    def rows(self, labels: Labels) -> local.Rows:
        if self.on_grid:
            numbers = _on_grid(labels, self.target.values.to_numpy())
        else:
            numbers = self.target.values.get_indexer(labels.y)
        classes = np.where(labels.counted, self.target.classes[numbers], -1)
        weights = None if labels.weights is None else labels.weights * self.scale
        return local.Rows.group(classes, self.target.n_classes, weights)


@dataclass
class _Tally:
    values: pd.Index | None  # None once there are too many to list
    counts: np.ndarray
    sketch: Sketch | None  # None unless the target is ordered
    moments: np.ndarray
    gaps: int


def learn_classes(labels: list[Any], kind: str) -> Classes:
    tally = merged([task(_tally, part) for part in labels], _join).compute()
    scale, values, counts = local.weight_scale(tally.moments), tally.values, tally.counts
    if values is None:
        if tally.sketch is None or kind == "classes":
            raise local.too_many_classes(f"over {EXACT_LEVELS:,}")
        values, grid = pd.Index(tally.sketch.values), constant(tally.sketch.values)
        counts = merged([task(_histogram, part, grid) for part in labels], operator.add).compute()
        kind = "numeric"
    target = local.learn_target(values, counts * scale, kind)
    local.warn_of_gaps(tally.gaps)
    return Classes(target, scale, tally.values is None)


def _tally(labels: Labels) -> _Tally:
    _, values, counts = local.count_values(labels.y, labels.masses)
    ordered = not labels.counted.any() or typed.kind_of(labels.y) < BOOLEAN
    numbers = labels.numbers[labels.counted] if ordered and labels.counted.any() else np.zeros(0)
    sketch = Sketch.of(numbers, EXACT_LEVELS) if ordered else None
    moments, gaps = local.weight_moments(labels.masses), int(labels.y.isna().sum())
    return _limited(_Tally(values[counts > 0], counts[counts > 0], sketch, moments, gaps))


def _join(left: _Tally, right: _Tally) -> _Tally:
    values = None
    counts: np.ndarray = np.zeros(0)
    if left.values is not None and right.values is not None:
        filled = [side for side in (left.values, right.values) if len(side)] or [left.values]
        places, values = filled[0].append(filled[1:]).factorize()
        if any(isinstance(side, pd.CategoricalIndex) for side in filled):
            values = pd.CategoricalIndex(values)
        counts = np.bincount(places, np.append(left.counts, right.counts))
    sketch = left.sketch + right.sketch if left.sketch and right.sketch else None
    moments, gaps = left.moments + right.moments, left.gaps + right.gaps
    return _limited(_Tally(values, counts, sketch, moments, gaps))


def _limited(tally: _Tally) -> _Tally:
    if len(tally.counts) > EXACT_LEVELS:
        tally.values, tally.counts = None, np.zeros(0)
    return tally


def _on_grid(labels: Labels, grid: np.ndarray) -> np.ndarray:
    return locate(labels.numbers, grid[:-1]).clip(max=len(grid) - 1)


def _histogram(labels: Labels, grid: np.ndarray) -> np.ndarray:
    return np.bincount(_on_grid(labels, grid), labels.masses, len(grid))
