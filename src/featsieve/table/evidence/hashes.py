"""Keys that are equal for equal rows, and a quick look for rows that repeat."""

import numpy as np
import pandas as pd

from featsieve import threads
from featsieve.table.columns import Columns
from featsieve.table.rows import Rows

CHUNK_CELLS = 1 << 16
FIRST_COLUMNS = 12
# Of n rows, 10 sqrt(n) hold about five pairs of twins if a tenth of all have one.
PROBES_PER_ROOT = 10
SLAB_ROWS, SLAB_CLASS_ROWS = 8_192, 100


def mixed(keys: np.ndarray) -> np.ndarray:
    return np.asarray(pd.util.hash_array(keys.astype(np.uint64, copy=False)))


def salts(positions: np.ndarray) -> np.ndarray:
    return mixed(positions + 1) | np.uint64(1)


def folded(values: np.ndarray) -> np.ndarray:
    """The bits of floats. Small numbers use only the leading ones, so those also come last."""
    bits = (values + 0.0).view(np.uint64)  # adding 0 makes -0 the same as 0
    bits ^= bits >> np.uint64(47)
    return np.asarray(bits)


def row_keys(columns: Columns, positions: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """A key for each of these rows. Keys of disjoint sets of columns may be added."""
    keys = np.zeros(len(rows), np.uint64)
    if columns.sparse is not None:
        stored = columns.sparse[:, positions]
        bits = type(stored)((folded(stored.data), stored.indices, stored.indptr), stored.shape)
        return np.asarray((bits @ salts(positions))[rows])
    for across in threads.spans(len(positions), max(CHUNK_CELLS // max(len(rows), 1), 32)):
        own, factors = positions[across], salts(positions[across])
        for down in threads.spans(len(rows), CHUNK_CELLS // len(own)):
            keys[down] += folded(columns.floats(own, rows[down])) @ factors
    return keys


def target_keys(rows: Rows, slots: np.ndarray | slice = slice(None)) -> np.ndarray:
    """A key for what each slot has as its target."""
    keys = (rows.classes[slots].astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    if rows.outcomes.size:
        keys += folded(rows.outcomes[slots]) @ salts(np.arange(rows.outcomes.shape[1]) + (1 << 40))
    return np.asarray(keys)


def shows_twins(
    columns: Columns, positions: np.ndarray, rows: Rows, in_target: bool = True
) -> bool:
    """Do any of a sample of the rows agree in these columns? A few tell most rows apart."""
    sizes = np.diff(rows.bounds)
    wanted = (PROBES_PER_ROOT * np.sqrt(sizes)).astype(int)
    slots = np.arange(len(rows)) if 2 * wanted.sum() > len(rows) else _sample(rows, wanted)
    keys, done, step = target_keys(rows, slots) * np.uint64(in_target), 0, FIRST_COLUMNS
    while len(slots) and done < len(positions):
        step = step if columns.sparse is None else len(positions)
        keys += row_keys(columns, positions[done : done + step], rows.order[slots])
        rising = np.sort(keys)
        if not len(repeated := rising[1:][rising[1:] == rising[:-1]]):
            return False
        alike = repeated[np.searchsorted(repeated[:-1], keys)] == keys
        slots, keys, done, step = slots[alike], keys[alike], done + step, 4 * step
    return bool(len(positions))


def _sample(rows: Rows, wanted: np.ndarray) -> np.ndarray:
    """About so many slots of each class, at random."""
    places = np.random.default_rng(0).random(wanted.sum()) * np.diff(rows.bounds).repeat(wanted)
    slots = np.sort(rows.bounds[:-1].repeat(wanted) + places.astype(int))
    return np.asarray(slots[np.diff(slots, prepend=-1) > 0])


def slab(columns: Columns, positions: np.ndarray, rows: Rows) -> Rows:
    """A few thousand rows that are low in each of the first columns. Their twins are too."""
    slots, sizes = np.arange(len(rows)), np.diff(rows.bounds)
    for column in positions[: 2 * FIRST_COLUMNS].tolist():
        if len(slots) <= SLAB_ROWS:
            break
        line = columns.floats([column], rows.order[slots])[:, 0]
        glance = np.sort(line[:: len(line) // 256])
        low = line < glance[len(glance) // 3]
        inside = slots.compress(low if low.any() else line == glance[0])
        counts = np.diff(np.searchsorted(inside, rows.bounds))
        if (counts >= np.minimum(sizes, SLAB_CLASS_ROWS)).all():
            slots = inside
    bounds, outcomes = np.searchsorted(slots, rows.bounds), rows.outcomes
    outcomes = outcomes[slots] if outcomes.size else outcomes
    return Rows(rows.order[slots], rows.classes[slots], bounds, rows.weights, outcomes)
