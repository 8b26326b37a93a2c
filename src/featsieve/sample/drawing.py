"""Draw a sample of independent rows from a table in memory or on a cluster."""

from dataclasses import dataclass
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from featsieve.information.provider import Provider, total
from featsieve.information.statistics import Statistics
from featsieve.sample.excerpts import Draw, fetch_draw
from featsieve.sample.folds import assign_folds
from featsieve.table import screening
from featsieve.table.codebook import Codebook
from featsieve.table.columns import Columns
from featsieve.table.duplicates import is_repeated
from featsieve.table.evidence import Evidence
from featsieve.table.hashing import mix
from featsieve.table.row_keys import KeyedRows, key_rows
from featsieve.table.sampling import draw_groups, draw_rows

# Keys take a pass over the whole table, so they are kept for as long as its provider lives.
_known_keys: WeakKeyDictionary[Provider, dict[bytes, KeyedRows]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Sample:
    """n independent rows, sorted by fold and within a fold by key. Each array has n entries."""

    codebook: Codebook  # what is known of the whole table: its columns and its target
    raw: Columns  # the values, of at least the columns that were asked for
    rows: np.ndarray  # the positions in `raw`
    classes: np.ndarray  # numbered as in the coded table
    outcomes: np.ndarray  # (n, k) the target's numbers, such as time and event; k is 0 for classes
    weights: np.ndarray  # the user's, over the chance of being drawn; their mean is 1
    n_table_rows: np.ndarray  # how many of the table's rows each stands for, weights aside
    groups: np.ndarray | None  # numbered from 0
    times: np.ndarray | None  # from the option `order`
    keys: np.ndarray  # random 64-bit numbers, fixed by the seed and a row's contents
    folds: np.ndarray  # for cross-validation, numbered from 0
    is_complete: bool  # does it hold all rows of the table?

    def __len__(self) -> int:
        return len(self.rows)

    def values(self, columns: np.ndarray) -> np.ndarray:
        """(columns, n) floats, with level numbers for a nominal column and NaN for a gap."""
        return self.raw.by_column(columns, self.rows)


def draw_sample(stats: Statistics, columns: np.ndarray, max_rows: int, seed: int) -> Sample:
    """Draw up to about `max_rows` rows of the table, with the values of the rising `columns`.

    Copies of a row are then joined, and a row whose weight counts several independent ones is
    written out as several. So a frequency table may give up to about 2 * `max_rows` rows.

    Classes give equal numbers of rows, and groups stay whole where there are many. Which rows are
    drawn, and their folds, depend on the seed and the table's contents. They are the same
    whichever of the usable columns are asked for.
    """
    codebook = stats.codebook
    table = _keyed_rows(stats, columns)
    chosen = np.arange(len(table.keys))
    chances = np.ones(len(chosen))
    has_groups = len(table.groups) > 0
    if len(chosen) > max_rows and has_groups:
        chosen, chances = draw_groups(table.priorities(seed), table.classes, table.groups, max_rows)
    elif len(chosen) > max_rows:
        chosen, chances = draw_rows(table.priorities(seed), table.classes, max_rows)
    usable = np.flatnonzero(codebook.usable)
    if stats.provider.remote and len(usable) <= 2 * len(columns):
        columns = np.union1d(columns, usable)  # so that later samples need no pass of their own
    draw = Draw(chosen, chances, is_by_row=not has_groups)
    drawn = fetch_draw(stats.provider, draw, columns)

    # From here on, `picked` holds indices into the drawn rows.
    keys = table.keys[chosen]
    weights = table.weights[chosen] if len(table.weights) else np.ones(len(chosen))
    picked, weights, n_table_rows, copy_numbers = _independent_rows(
        keys, table.classes[chosen], weights, codebook.evidence, 2 * max_rows
    )
    # New keys, which depend on the seed and differ between the rows written out from one.
    keys = mix(keys[picked] + copy_numbers + mix(np.array([seed + (1 << 40)])))
    by_key = np.argsort(keys)
    picked = picked[by_key]
    keys = keys[by_key]
    weights = weights[by_key] / chances[picked]
    n_table_rows = n_table_rows[by_key] / chances[picked]

    classes = table.classes[chosen[picked]]
    # Numbered in the order of the keys, classes and groups owe nothing to their names.
    strata = classes if codebook.target.ordered else pd.factorize(classes)[0]
    groups = pd.factorize(table.groups[chosen[picked]])[0] if has_groups else None
    times = None if drawn.times is None else drawn.times[picked]
    folds = assign_folds(keys, strata, groups, times)
    order = np.argsort(folds.astype(np.uint8), kind="stable")
    picked = picked[order]
    # A frequency table that was scaled down to 2 * max_rows loses at most half a row to the
    # rounding of each count, which leaves 1.5 * max_rows. A shorter sample was not scaled down.
    is_complete = len(chosen) == len(table.keys) and len(order) < 1.5 * max_rows
    return Sample(
        codebook=codebook,
        raw=drawn.raw,
        rows=drawn.rows[picked],
        classes=classes[order],
        outcomes=np.zeros((len(order), 0)) if drawn.outcomes is None else drawn.outcomes[picked],
        weights=weights[order] / weights.mean(),
        n_table_rows=n_table_rows[order],
        groups=None if groups is None else pd.factorize(groups[order])[0],
        times=None if times is None else times[order],
        keys=keys[order],
        folds=folds[order],
        is_complete=is_complete,
    )


def _keyed_rows(stats: Statistics, asked: np.ndarray) -> KeyedRows:
    """A key, class, weight and group for each row. Weights and groups are empty if there are none.

    A key is a 64-bit hash of a row's contents. It covers the usable and the adjusted columns, and
    any identifiers among those `asked` for. The numbers in `first_columns` are hashed first, and
    the other columns are read only if some rows then tie.
    """
    codebook = stats.codebook
    is_keyed = codebook.usable.copy()
    is_keyed[codebook.adjusted] = True
    is_keyed[asked] |= codebook.screened[asked] == screening.IDENTIFIER
    known = _known_keys.setdefault(stats.provider, {})
    name = is_keyed.tobytes()
    if name not in known:
        # Flags hardly tell rows apart, and may be held as numbers or as labels.
        is_first = is_keyed & (codebook.distinct > 2)
        # Integers too large for floats are held less an origin, which depends on the partitions.
        is_first[list(codebook.origins)] = False
        first_columns = np.flatnonzero(is_first)
        run = partial(total, stats.provider.valued)
        known[name] = key_rows(run, np.flatnonzero(is_keyed), first_columns)
    return known[name]


def _independent_rows(
    keys: np.ndarray, classes: np.ndarray, weights: np.ndarray, evidence: Evidence, limit: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Join rows with equal keys, and split each again into as many as chance would have repeated.

    So copies become one row, and a frequency table is written out, to about `limit` rows at most.
    For each new row, returns the index of an old one, its weight, how many old rows it stands for,
    and its number among its equals.

    Equal rows of total weight m count as 1 + (m - 1) * `chance_share` independent rows: one if
    all repeats are mere copies, and m if all arose by chance. Where a class has a design effect d
    (Kish's sum(w^2) / sum(w) over independent rows of weight w), they count as m / d at most.
    """
    first: np.ndarray = np.arange(len(keys))
    n_equal: np.ndarray = np.ones(len(keys))
    if is_repeated(keys).any():
        _, first, distinct = np.unique(keys, return_index=True, return_inverse=True)
        weights = np.bincount(distinct, weights)
        n_equal = np.bincount(distinct)
    n_independent = 1 + np.maximum(weights - 1, 0) * evidence.chance_share
    if evidence.design_effects.max() > 1:
        n_independent = np.minimum(n_independent, weights / evidence.design_effects[classes[first]])
    n_independent *= min(limit / n_independent.sum(), 1)
    counts = np.rint(n_independent).astype(int).clip(1)
    copy_numbers = np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)
    return (
        first.repeat(counts),
        (weights / counts).repeat(counts),
        (n_equal / counts).repeat(counts),
        copy_numbers.astype(np.uint64),
    )
