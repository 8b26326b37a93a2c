"""Find rows that are equal, by hashing them.

`rows` is an array of positions in the table, or a `Rows`. That stores the rows that take part,
sorted by class, with their positions in `order`.
"""

import numpy as np
import pandas as pd

from featsieve.table.columns import Columns
from featsieve.table.hashing import hash_floats, hash_sums, mix, odd_factors
from featsieve.table.rows import Rows

FIRST_COLUMNS = 12  # usually enough to tell all rows apart
# If a tenth of n rows have a duplicate, then 10 sqrt(n) of the rows hold about five equal pairs.
PROBES_PER_ROOT = 10


def row_hashes(columns: Columns, positions: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """A 64-bit hash for each of `rows`, equal where rows agree in the columns at `positions`.

    The hashes of disjoint sets of columns add up to the hash of their union.
    """
    return hash_sums(columns, positions, rows, odd_factors(positions))[0]


def target_hashes(rows: Rows, subset: np.ndarray | slice = slice(None)) -> np.ndarray:
    """A hash of the target of each stored row in `subset`: its class, and any numbers behind it."""
    # The large offsets keep these keys apart from those of the columns' positions.
    hashes = mix(np.arange(rows.n_classes) + (1 << 40))[rows.classes[subset]]
    if rows.outcomes.size:
        factors = odd_factors(np.arange(rows.outcomes.shape[1]) + (1 << 41))
        hashes += hash_floats(rows.outcomes[subset]) @ factors
    return np.asarray(hashes)


def is_repeated(keys: np.ndarray) -> np.ndarray:
    """Marks the keys that occur more than once."""
    rising = np.sort(keys)
    repeated = rising[1:][rising[1:] == rising[:-1]]
    if not len(repeated):
        return np.zeros(len(keys), bool)
    return np.asarray(pd.Index(keys).duplicated(keep=False))


def duplicate_numbers(columns: Columns, positions: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Number `rows` from 0, so that those which agree in the given columns share a number."""
    return np.asarray(pd.factorize(_separating_hashes(columns, positions, rows))[0])


def has_duplicates(
    columns: Columns, positions: np.ndarray, rows: Rows, with_target: bool = True
) -> bool:
    """Does a sample of the rows hold two that agree in these columns, and in the target if asked?

    The sample is just large enough to notice when a tenth of a class's rows have a duplicate.
    """
    class_sizes = np.diff(rows.bounds)
    wanted = (PROBES_PER_ROOT * np.sqrt(class_sizes)).astype(int)
    subset: np.ndarray | slice = slice(None)
    if 2 * wanted.sum() <= len(rows):
        offsets = np.random.default_rng(0).random(wanted.sum()) * class_sizes.repeat(wanted)
        drawn = np.sort(rows.bounds[:-1].repeat(wanted) + offsets.astype(int))
        subset = drawn[1:][drawn[1:] > drawn[:-1]]  # none twice
    start = target_hashes(rows, subset) if with_target else None
    hashes = _separating_hashes(columns, positions, rows.order[subset], start)
    return bool(is_repeated(hashes).any())


def _separating_hashes(
    columns: Columns, positions: np.ndarray, rows: np.ndarray, start: np.ndarray | None = None
) -> np.ndarray:
    """Hashes, added to `start`, that are equal only for equal rows.

    Columns are read in ever larger batches, and a row is read only while it still has an equal.
    """
    hashes = np.zeros(len(rows), np.uint64) if start is None else start
    tied = np.arange(len(rows))
    done = 0
    batch = FIRST_COLUMNS if columns.sparse is None else len(positions)
    while len(tied) and done < len(positions):
        hashes[tied] += row_hashes(columns, positions[done : done + batch], rows[tied])
        tied = tied[is_repeated(hashes[tied])]
        done += batch
        batch *= 4
    return hashes


def join_groupings(*groupings: np.ndarray | None) -> np.ndarray | None:
    """The smallest groups that split no group of any grouping; None if none is given.

    A grouping holds a group number for each row, from 0 and below the number of rows.
    """
    from scipy import sparse
    from scipy.sparse.csgraph import connected_components

    given = [numbers for numbers in groupings if numbers is not None]
    if not given:
        return None
    joined = given[0]
    n_rows = len(joined)
    for other in given[1:]:
        # A graph with a node for each group of either grouping, and an edge for each row.
        edges = sparse.csr_array((np.ones(n_rows), (joined, other + n_rows)), (2 * n_rows,) * 2)
        components = connected_components(edges, directed=False)[1]
        joined = pd.factorize(components[joined], sort=True)[0]
    return joined
