"""Give each row a random-looking key that depends only on what the table holds.

Samples and folds are drawn by these keys, so they do not change with the order of the rows or the
columns, the names of levels, classes and groups, or the way a table is partitioned.

A row's first key hashes its numbers, whichever columns they are in. That tells the rows apart in
most tables. Where it does not, as with flags and labels, each column and each level gets a
signature from the keys of its rows, and each row a new key from the signatures of its cells. This
is colour refinement (Weisfeiler and Leman) on the graph that joins rows to columns.

A level is one label of a column. The stored rows are those that take part, sorted by class within
each partition. All keys are uint64, and their sums wrap.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from featsieve import threads
from featsieve.kernels.hashing import sum_by_cell, sum_by_row
from featsieve.table.columns import CATEGORY, Columns
from featsieve.table.duplicates import is_repeated, row_hashes
from featsieve.table.hashing import (
    CHUNK_CELLS,
    hash_floats,
    hash_sums,
    mix,
    odd_factors,
    sum_by_label,
)
from featsieve.table.rows import Rows
from featsieve.table.values import label_keys

MAX_REFINEMENTS = 3

# `run(work, *arguments)` calls `work(part, *arguments)` on each RawPart, and adds up the results.
PartRunner = Callable[..., Any]


@dataclass
class RawPart:
    """The raw values of a table in memory, or of one partition."""

    raw: Columns
    rows: Rows
    offset: int = 0  # how many rows the earlier partitions store

    def run(self, work: Callable[..., Any], *arguments: Any) -> Any:
        """The PartRunner of a table that has only this part."""
        return work(self, *arguments)


@dataclass
class KeyedRows:
    """An entry for each stored row of a table, partition after partition."""

    keys: np.ndarray  # equal only for rows that agree in columns, target, group and time
    classes: np.ndarray
    weights: np.ndarray  # empty if all are 1
    groups: np.ndarray  # empty if there are none

    def priorities(self, seed: int) -> np.ndarray:
        """A random 64-bit number for each row. Equal rows get different ones."""
        keys = self.keys + mix(np.array([seed]))
        if len(self.weights):
            keys += hash_floats(self.weights)
        repeated = np.flatnonzero(is_repeated(keys))
        if len(repeated):
            n_earlier = pd.Series(keys[repeated]).groupby(keys[repeated], sort=False).cumcount()
            keys[repeated] += n_earlier.to_numpy(np.uint64)
        return mix(keys)


def key_rows(run: PartRunner, positions: np.ndarray, first_positions: np.ndarray) -> KeyedRows:
    """Key the rows by the columns at `positions`.

    The numbers at `first_positions` are hashed first. The rest is read only if some keys then tie.
    """
    parts = run(_first_keys, first_positions)
    keys, classes, weights, groups = map(np.concatenate, zip(*parts, strict=True))
    if len(groups):
        groups = pd.factorize(groups)[0]
    if not is_repeated(keys).any():
        return KeyedRows(keys, classes, weights, groups)

    labelings = [classes, groups] if len(groups) else [classes]
    # An identity tells which rows are truly equal. It depends on names and places, so it is no key.
    identities = keys + np.concatenate(run(_row_hashes, positions))
    for labels in labelings:
        identities = mix(identities + labels.astype(np.uint64))
    # Each distinct row counts once, with its share of the weight. So it makes no difference whether
    # rows are repeated or weighted, nor if the whole table is repeated.
    distinct = pd.factorize(identities)[0]
    is_first = np.diff(np.maximum.accumulate(distinct), prepend=-1) > 0  # of its equals
    if is_repeated(keys[is_first]).any():
        sums = np.bincount(distinct, weights if len(weights) else None)
        keys += hash_floats((sums / sums.sum()).astype(np.float32))[distinct]
    for _ in range(MAX_REFINEMENTS):
        if is_repeated(keys[is_first]).any():
            keys = _refine(run, positions, keys, labelings, is_first)
    tied = np.isin(keys, keys[is_first][is_repeated(keys[is_first])])
    if tied.any():  # the table is symmetric in these rows, so only names and places can part them
        names = np.concatenate(run(_row_hashes_by_label, positions))
        for labels in labelings:
            keys[tied] = mix(keys[tied] + names[tied]) + labels[tied].astype(np.uint64)
    return KeyedRows(keys, classes, weights, groups)


def _refine(
    run: PartRunner,
    positions: np.ndarray,
    keys: np.ndarray,
    labelings: list[np.ndarray],
    is_counted: np.ndarray,
) -> np.ndarray:
    """New keys, from the signatures that the counted rows give to columns, levels and labelings.

    A labeling gives each row a number: its class, or its group. `is_counted` marks one row of each
    set of equal ones.
    """
    signatures = run(_signatures, positions, odd_factors(keys) * is_counted)
    keys = mix(keys + np.concatenate(run(_signature_sums, positions, signatures)))
    for labels in labelings:
        keys = mix(keys + sum_by_label(labels, mix(keys) * is_counted)[labels])
    return keys


@dataclass
class _Signatures:
    """Sums of the rows' factors, which name columns and levels by the rows that they hold."""

    of_columns: np.ndarray  # for each column of numbers, the sum of factor times cell's hash
    levels: np.ndarray  # an identifier of each level of each column of labels
    of_levels: np.ndarray  # for each of those, the sum of its rows' factors

    def __add__(self, other: "_Signatures") -> "_Signatures":
        numbers, levels = pd.factorize(np.append(self.levels, other.levels))
        of_levels = sum_by_label(numbers, np.append(self.of_levels, other.of_levels))
        return _Signatures(self.of_columns + other.of_columns, levels, of_levels)


def _first_keys(part: RawPart, positions: np.ndarray) -> list[tuple[np.ndarray, ...]]:
    """The part's fields of KeyedRows, with keys from the numbers, outcomes and times alone."""
    rows = part.rows
    numbers = positions[~_has_labels(part.raw, positions)]
    keys = hash_sums(part.raw, numbers, rows.order, np.ones(len(numbers), np.uint64))[0]
    for values in (*rows.outcomes.T, rows.times):
        if len(values):
            keys = mix(keys) + hash_floats(values)
    return [(keys, rows.classes, rows.weights, rows.groups)]


def _row_hashes(part: RawPart, positions: np.ndarray) -> list[np.ndarray]:
    return [row_hashes(part.raw, positions, part.rows.order)]


def _row_hashes_by_label(part: RawPart, positions: np.ndarray) -> list[np.ndarray]:
    """The same from the labels themselves, since level numbers depend on the order of the rows."""
    raw = part.raw
    has_labels = _has_labels(raw, positions)
    hashes = row_hashes(raw, positions[~has_labels], part.rows.order)
    for position in positions[has_labels, None]:
        values = raw.floats(position, part.rows.order)[:, 0]
        labels = raw.labels(position[0])
        if labels is not None:
            levels = np.nan_to_num(values, nan=-1).astype(int)  # so a gap takes the appended NaN
            values = np.append(label_keys(labels), np.nan)[levels]
        hashes += hash_floats(values) * odd_factors(position)
    return [hashes]


def _signatures(part: RawPart, positions: np.ndarray, row_factors: np.ndarray) -> _Signatures:
    """One part's share of the signatures. `row_factors` covers the stored rows of all parts."""
    row_factors = row_factors[part.offset : part.offset + len(part.rows)]
    has_labels = _has_labels(part.raw, positions)
    numbers = positions[~has_labels]
    ones = np.ones(len(numbers), np.uint64)
    of_columns = hash_sums(part.raw, numbers, part.rows.order, ones, row_factors)[1]
    levels = [np.zeros(0, np.uint64)]
    of_levels = [np.zeros(0, np.uint64)]
    for cells, own_levels in _label_batches(part, positions[has_labels]):
        levels.append(own_levels)
        of_levels.append(np.zeros_like(own_levels))
        sum_by_cell(cells, row_factors, of_levels[-1])
    return _Signatures(of_columns, np.concatenate(levels), np.concatenate(of_levels))


def _signature_sums(
    part: RawPart, positions: np.ndarray, signatures: _Signatures
) -> list[np.ndarray]:
    """For each row, a sum over its cells that does not depend on the order of the columns."""
    has_labels = _has_labels(part.raw, positions)
    factors = odd_factors(signatures.of_columns)
    sums = hash_sums(part.raw, positions[~has_labels], part.rows.order, factors)[0]
    known_levels = pd.Index(signatures.levels)
    for cells, levels in _label_batches(part, positions[has_labels]):
        level_keys = mix(signatures.of_levels[known_levels.get_indexer(levels)])
        sum_by_row(cells, level_keys, sums)
    return [sums]


def _has_labels(raw: Columns, positions: np.ndarray) -> np.ndarray:
    """Marks the columns whose values are only names. Flags count as the numbers 0 and 1."""
    has_labels = raw.kinds[positions] >= CATEGORY
    if raw.sparse is not None:
        has_labels &= np.isin(positions, list(raw.sparse_labels))
    return np.asarray(has_labels)


def _label_batches(part: RawPart, positions: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the cells and the levels of a few columns of labels at a time.

    A level is a hash of its column and its value. The cells (rows, columns) index the levels.
    """
    raw = part.raw
    # A dense table in memory has level numbers already, and others hold their labels as floats.
    numbered = [block.positions for block in raw.blocks if block.nominal]
    are_numbered = bool(numbered) and np.isin(positions, np.concatenate(numbered)).all()
    for span in threads.spans(len(positions), max(2 * CHUNK_CELLS // len(part.rows), 16)):
        if are_numbered:
            cells = raw.levels(positions[span], part.rows.order)
            sizes = cells.max(axis=0) + 1
            starts = sizes.cumsum(dtype=np.int32) - sizes
            cells += starts
            numbers = np.arange(sizes.sum()) - starts.repeat(sizes)
            yield cells, mix(numbers + (positions[span].repeat(sizes) << 32))
        else:
            hashes = hash_floats(raw.floats(positions[span], part.rows.order))
            indices, levels = pd.factorize((hashes + mix(positions[span])).ravel())
            yield indices.astype(np.int32).reshape(hashes.shape), levels
