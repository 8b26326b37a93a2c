"""Columns as real numbers with mean 0 and variance 1, for the methods that need correlations.

A `Part` is some of a table's rows: all of them in memory, or one partition on a cluster. It stores
those that have a target and a weight above 0, sorted by class, and `rows` counts among those.
`total(provider, work, ...)` runs `work(part, ...)` on every part, and adds or merges the results.
"""

from dataclasses import dataclass
from functools import reduce
from typing import Protocol

import numpy as np

from featsieve import threads
from featsieve.information.levels import LevelTables
from featsieve.information.provider import total
from featsieve.information.statistics import Statistics
from featsieve.kernels.scaling import widen_range
from featsieve.table.coded import Part

BLOCK_CELLS = 1 << 21  # the most values that are held at a time


class Standardised(Protocol):
    """Some columns of a table, each turned into one standardised number a row."""

    columns: np.ndarray

    def __call__(self, part: Part, rows: slice) -> np.ndarray:
        """The values in these rows of a part of the table: (n_rows, n_columns)."""


@dataclass
class StandardisedCodes:
    """Each value is looked up from the row's level (its bin or label) and the row's class."""

    columns: np.ndarray
    starts: np.ndarray  # (n_columns,): where each column's levels begin in `lookup`
    lookup: np.ndarray  # (n_levels, n_classes)

    @classmethod
    def from_values(cls, tables: LevelTables, values: np.ndarray) -> "StandardisedCodes":
        """Standardise `values` (n_levels, n_classes) over the rows that `tables` counts."""
        total_weight = tables.raw_counts.sum() / len(tables.columns)

        def column_means(cells: np.ndarray) -> np.ndarray:
            return np.asarray(tables.by_column((tables.raw_counts * cells).sum(1)) / total_weight)

        centred = values - tables.by_level(column_means(values))[:, None]
        deviation = np.sqrt(column_means(centred**2))
        scale = np.divide(1, deviation, out=np.zeros_like(deviation), where=deviation > 1e-12)
        return cls(tables.columns, tables.starts, centred * tables.by_level(scale)[:, None])

    def __call__(self, part: Part, rows: slice) -> np.ndarray:
        levels = self.starts[:, None] + part.by_column(self.columns, rows)  # (n_columns, n_rows)
        cells = levels * self.lookup.shape[1]  # with the class, a flat index into `lookup`
        cells += part.rows.classes[rows]
        return np.asarray(self.lookup.take(cells).T)


def level_scores(stats: Statistics, columns: np.ndarray) -> StandardisedCodes:
    """Place the levels of nominal columns on the line that best separates the classes.

    This is the first axis of correspondence analysis, so the order of the levels is irrelevant.
    """
    tables = LevelTables(stats, columns)
    prior = stats.codebook.class_weights / stats.codebook.total
    scores = np.zeros(len(tables.raw_counts))
    for start, size in zip(tables.starts, tables.sizes, strict=True):
        levels = slice(start, start + size)
        scores[levels] = _first_axis(tables.raw_counts[levels], prior)
    same_for_each_class = np.outer(scores, np.ones(len(prior)))
    return StandardisedCodes.from_values(tables, same_for_each_class)


def _first_axis(counts: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """Each level's coordinate, from the (n_levels, n_classes) counts and the classes' shares."""
    level_totals = counts.sum(axis=1, keepdims=True)
    if np.count_nonzero(level_totals) == 2:  # an indicator, even if it is unrelated to the class
        return np.asarray(np.eye(len(counts))[np.argmax(level_totals)])
    is_used = level_totals > 0
    profiles = counts / np.where(is_used, level_totals, 1)  # the classes' shares in each level
    residuals = (profiles - prior) / np.sqrt(prior) * is_used
    _, _, axes = np.linalg.svd(residuals * np.sqrt(level_totals), full_matrices=False)
    scores = residuals @ axes[0]
    # The sign of an axis is arbitrary, so make the largest score positive.
    return np.asarray(scores * np.sign(scores[np.argmax(np.abs(scores))]))


@dataclass
class StandardisedValues:
    """Numeric columns by their raw values, with gaps at the mean; nominal ones by `level_scores`.

    The arrays have one entry for each of `columns`.
    """

    columns: np.ndarray
    nominal: np.ndarray
    levels: StandardisedCodes | None  # of the nominal columns
    low: np.ndarray  # the least finite value
    high: np.ndarray
    mean: np.ndarray
    scale: np.ndarray  # 1 / standard deviation, or 0 for a constant column

    @classmethod
    def learn(cls, stats: Statistics, columns: np.ndarray) -> "StandardisedValues":
        nominal = stats.codebook.nominal[columns]
        low, high = finite_range(stats, columns)

        # The moments are summed on [0, 1], where a large offset cannot swamp the variance.
        width = np.where(high > low, high - low, 1)
        unit_range = cls(columns, nominal, None, low, high, mean=low, scale=1 / width)
        weight, sums, squares = total(stats.provider, _moments, unit_range)
        weight = np.where(weight > 0, weight, 1)
        mean = low + sums / weight * width
        # Over all rows, not just those with a value, since a gap will stand at the mean.
        variance = np.maximum(squares - sums**2 / weight, 0) / stats.codebook.total
        deviation = np.sqrt(variance) * width
        scale = np.divide(1, deviation, out=np.zeros_like(deviation), where=deviation > 0)

        levels = level_scores(stats, columns[nominal]) if nominal.any() else None
        return cls(columns, nominal, levels, low, high, mean, scale)

    def rescale(self, values: np.ndarray) -> np.ndarray:
        """Standardise raw values in place. An infinity becomes the nearest finite value seen."""
        is_infinite = np.isinf(values)
        if is_infinite.any():
            np.copyto(values, np.clip(values, self.low, self.high), where=is_infinite)
        values -= self.mean
        values *= self.scale
        return values

    def __call__(self, part: Part, rows: slice) -> np.ndarray:
        values = self.rescale(part.floats(self.columns, rows))
        values[np.isnan(values)] = 0
        if self.levels:
            values[:, self.nominal] = self.levels(part, rows)
        return values


def row_blocks(part: Part, n_columns: int, n_cells: int = BLOCK_CELLS // 8) -> list[slice]:
    """Cut a part's rows into blocks of about `n_cells` values."""
    return threads.spans(len(part.rows), max(n_cells // max(n_columns, 1), 16))


def _moments(part: Part, scaling: StandardisedValues) -> np.ndarray:
    """For each column, the weighted sums of 1, x and x² over its present values: (3, n_columns)."""
    weights = part.rows.full_weights

    def block_moments(rows: slice) -> np.ndarray:
        values = scaling.rescale(part.floats(scaling.columns, rows))
        is_present = ~np.isnan(values)
        values[~is_present] = 0
        powers = (is_present, values, values**2)
        return np.stack([np.einsum("i,ij->j", weights[rows], power) for power in powers])

    return np.asarray(sum(threads.run(block_moments, row_blocks(part, len(scaling.columns)))))


def finite_range(stats: Statistics, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest finite value of each column; both 0 if it has none."""
    minima = total(stats.provider, _minima, columns, merge=np.fmin)
    minima[~np.isfinite(minima)] = 0
    return minima[0], -minima[1]


def _minima(part: Part, columns: np.ndarray) -> np.ndarray:
    """(2, n_columns) The least finite x and the least finite -x, so that both merge by minimum."""
    if part.raw is not None and part.raw.sparse is not None:
        stored = part.raw.sparse[:, columns][part.rows.order]
        stored.data[np.isinf(stored.data)] = np.nan
        return np.vstack([stored.nanmin(axis=0).toarray(), -stored.nanmax(axis=0).toarray()])
    if part.ends is None:
        return _read_minima(part, columns)
    # `ends` has the least and the greatest values, where those are known from sorting the columns.
    minima = part.ends.take(columns, axis=1) * [[1], [-1]]
    unknown = np.flatnonzero(~np.isfinite(minima).all(axis=0))
    if len(unknown):
        minima[:, unknown] = _read_minima(part, columns[unknown])
    return np.asarray(minima)


def _read_minima(part: Part, columns: np.ndarray) -> np.ndarray:
    """As `_minima`, by reading every value."""

    def minima_of(blocks: list[slice]) -> np.ndarray:
        low = np.full(len(columns), np.inf)
        high = np.full(len(columns), -np.inf)
        for rows in blocks:
            widen_range(np.ascontiguousarray(part.floats(columns, rows)), low, high)
        return np.stack([low, -high])

    # Each read has a cost for every column, so even a wide table is read many rows at a time.
    blocks = threads.spans(len(part.rows), max((1 << 16) // len(columns), 32))
    n_jobs = min(threads.count(), len(blocks))
    found = threads.run(minima_of, [blocks[first::n_jobs] for first in range(n_jobs)])
    return reduce(np.minimum, found, np.full((2, len(columns)), np.inf))
