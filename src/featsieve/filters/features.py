"""Columns as standardised real numbers, for the methods that need correlations."""

from dataclasses import dataclass
from functools import reduce
from typing import Any, Protocol

import numpy as np

from featsieve import threads
from featsieve.information.levels import LevelTables
from featsieve.information.provider import total
from featsieve.information.statistics import Statistics
from featsieve.kernels.distances import widen_range
from featsieve.table.coded import Part

BLOCK_CELLS = 1 << 21


class Features(Protocol):
    columns: np.ndarray

    def __call__(self, part: Part, slots: slice) -> np.ndarray:
        """A slots x columns matrix."""


@dataclass
class LookupFeatures:
    """A number for each level and class of each column."""

    columns: np.ndarray
    starts: np.ndarray
    lookup: np.ndarray

    @classmethod
    def standardised(cls, tables: LevelTables, lookup: np.ndarray) -> "LookupFeatures":
        mass = tables.raw_counts.sum() / len(tables.columns)
        mean = tables.by_column((tables.raw_counts * lookup).sum(axis=1)) / mass
        centred = lookup - tables.by_level(mean)[:, None]
        spread = np.sqrt(tables.by_column((tables.raw_counts * centred**2).sum(axis=1)) / mass)
        scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 1e-12)
        return cls(tables.columns, tables.starts, centred * tables.by_level(scale)[:, None])

    def __call__(self, part: Part, slots: slice) -> np.ndarray:
        cells = (self.starts[:, None] + part.lines(self.columns, slots)) * self.lookup.shape[1]
        cells += part.rows.classes[slots]
        return np.asarray(self.lookup.take(cells).T)


def level_scores(stats: Statistics, columns: np.ndarray) -> LookupFeatures:
    """Place the levels of nominal columns on the line that best separates the classes.

    This is the first axis of correspondence analysis, so the order of the levels is irrelevant.
    """
    tables = LevelTables(stats, columns)
    scores = np.zeros(len(tables.raw_counts))
    prior = stats.scheme.class_weights / stats.scheme.total
    for start, size in zip(tables.starts, tables.sizes, strict=True):
        counts = tables.raw_counts[start : start + size]
        sizes = counts.sum(axis=1, keepdims=True)
        lift = (counts / np.where(sizes > 0, sizes, 1) - prior) / np.sqrt(prior) * (sizes > 0)
        axis = np.linalg.svd(lift * np.sqrt(sizes), full_matrices=False)[2][0]
        score = lift @ axis
        if np.count_nonzero(sizes) == 2:  # two levels are a number even if the class ignores them
            score = np.eye(size)[np.argmax(sizes)]
        scores[start : start + size] = score * np.sign(score[np.argmax(np.abs(score))])
    return LookupFeatures.standardised(tables, np.outer(scores, np.ones(len(prior))))


@dataclass
class ValueFeatures:
    """Numeric columns as they are, with gaps at the mean, and nominal ones by `level_scores`."""

    columns: np.ndarray
    nominal: np.ndarray
    levels: LookupFeatures | None
    low: np.ndarray
    high: np.ndarray
    mean: np.ndarray
    scale: np.ndarray

    @classmethod
    def learn(cls, stats: Statistics, columns: np.ndarray) -> "ValueFeatures":
        nominal = stats.scheme.nominal[columns]
        low, high = finite_range(stats, columns)
        width = np.where(high > low, high - low, 1)
        unit = cls(columns, nominal, None, low, high, low, 1 / width)
        mass, first, second = total(stats.provider, _moments, unit)
        mass = np.where(mass > 0, mass, 1)
        spread = np.sqrt(np.maximum(second - first**2 / mass, 0) / stats.scheme.total) * width
        scale = np.divide(1, spread, out=np.zeros_like(spread), where=spread > 0)
        levels = level_scores(stats, columns[nominal]) if nominal.any() else None
        return cls(columns, nominal, levels, low, high, low + first / mass * width, scale)

    def rescale(self, values: np.ndarray) -> np.ndarray:
        """Standardise raw values in place; an infinity becomes the nearest finite value seen."""
        if np.isinf(values).any():
            np.copyto(values, np.clip(values, self.low, self.high), where=np.isinf(values))
        values -= self.mean
        values *= self.scale
        return values

    def __call__(self, part: Part, slots: slice) -> np.ndarray:
        values = self.rescale(part.floats(self.columns, slots))
        values[np.isnan(values)] = 0
        if self.levels:
            values[:, self.nominal] = self.levels(part, slots)
        return values


def finite_range(stats: Statistics, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The least and greatest finite value of each column; both 0 if it has none."""
    ends = total(stats.provider, _ends, columns, merge=np.fmin)
    ends[~np.isfinite(ends)] = 0
    return ends[0], -ends[1]


def row_blocks(part: Part, width: int, cells: int = BLOCK_CELLS // 8) -> list[slice]:
    return threads.spans(len(part.rows), max(cells // max(width, 1), 16))


def _ends(part: Part, columns: np.ndarray) -> np.ndarray:
    if part.raw is not None and part.raw.sparse is not None:
        stored = part.raw.sparse[:, columns][part.rows.order]
        stored.data[np.isinf(stored.data)] = np.nan
        return np.vstack([stored.nanmin(axis=0).toarray(), -stored.nanmax(axis=0).toarray()])
    if part.ends is None:
        return _read_ends(part, columns)
    ends = part.ends.take(columns, axis=1) * [[1], [-1]]
    if len(unknown := np.flatnonzero(~np.isfinite(ends).all(axis=0))):
        ends[:, unknown] = _read_ends(part, columns[unknown])
    return np.asarray(ends)


def _read_ends(part: Part, columns: np.ndarray) -> np.ndarray:
    def ends(blocks: list[slice]) -> np.ndarray:
        low, high = np.full(len(columns), np.inf), np.full(len(columns), -np.inf)
        for slots in blocks:
            widen_range(np.ascontiguousarray(part.floats(columns, slots)), low, high)
        return np.stack([low, -high])

    blocks = threads.spans(len(part.rows), max((1 << 16) // len(columns), 4))
    jobs = min(threads.count(), len(blocks))
    found = threads.run(ends, [blocks[first::jobs] for first in range(jobs)])
    return reduce(np.minimum, found, np.full((2, len(columns)), np.inf))


def _moments(part: Part, unit: ValueFeatures) -> Any:
    masses = part.rows.masses

    def moments(slots: slice) -> np.ndarray:
        values = unit.rescale(part.floats(unit.columns, slots))
        present = ~np.isnan(values)
        values[~present] = 0
        powers = (present, values, values**2)
        return np.stack([np.einsum("i,ij->j", masses[slots], power) for power in powers])

    return sum(threads.run(moments, row_blocks(part, len(unit.columns))))
