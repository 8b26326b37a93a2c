"""64-bit hashes of a table's cells, summed along its rows and its columns.

All sums wrap at 2^64, so they are exact whatever the order of their terms.
"""

import numpy as np

from featsieve import threads
from featsieve.kernels.hashing import add_hash_products, mix_keys, write_hashes
from featsieve.kernels.jit import read_only
from featsieve.table.columns import Block, Columns

CHUNK_CELLS = 1 << 17  # hashed at once, so that a converted copy stays in the cache


def hash_floats(values: np.ndarray) -> np.ndarray:
    """A hash of each number. Equal numbers get equal hashes, and so do all NaNs."""
    flat = read_only(np.ascontiguousarray(values, np.float64).ravel())
    hashes = np.empty(len(flat), np.uint64)
    write_hashes(flat, hashes)
    return hashes.reshape(np.shape(values))


def mix(keys: np.ndarray) -> np.ndarray:
    """Scramble integers, one to one, into keys that look random."""
    mixed = keys.astype(np.uint64, order="C")
    mix_keys(mixed.ravel())
    return mixed


def odd_factors(keys: np.ndarray) -> np.ndarray:
    """A random odd number for each key. Multiplying a hash by an odd number loses none of it."""
    return mix(keys) | np.uint64(1)


def sum_by_label(labels: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """The sum of the keys of each label. Labels are numbered from 0."""
    sums = np.zeros(labels.max(initial=-1) + 1, np.uint64)
    np.add.at(sums, labels, keys)
    return sums


def hash_sums(
    columns: Columns,
    positions: np.ndarray,
    rows: np.ndarray,
    column_factors: np.ndarray,
    row_factors: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Return a weighted sum of the cells' hashes for each row, and one for each column.

    With H (rows, positions) the hashes of the cells as floats, they are `H @ column_factors` and
    `row_factors @ H`. A zero hashes to 0, and so costs nothing in a sparse table.
    """
    if row_factors is None:
        row_factors = np.zeros(len(rows), np.uint64)
    row_sums = np.zeros(len(rows), np.uint64)
    column_sums = np.zeros(len(positions), np.uint64)
    if not len(positions):
        return row_sums, column_sums

    if columns.sparse is None and 4 * len(rows) * len(positions) < columns.n_rows * len(columns):
        # So few cells are wanted that it pays to copy them out.
        for span in threads.spans(len(rows), 8 * CHUNK_CELLS // len(positions)):
            block = Block(positions, columns.floats(positions, rows[span]))
            _add_block(block, row_factors[span], column_factors, row_sums[span], column_sums)
        return row_sums, column_sums

    # Otherwise all cells are read where they lie, and those not wanted get a factor of 0.
    all_row_factors, row_sums = np.zeros((2, columns.n_rows), np.uint64)
    all_column_factors, column_sums = np.zeros((2, len(columns)), np.uint64)
    all_row_factors[rows] = row_factors
    all_column_factors[positions] = column_factors
    if columns.sparse is not None:
        stored = columns.sparse
        hashes = hash_floats(stored.data)
        hashes = type(stored)((hashes, stored.indices, stored.indptr), stored.shape)
        row_sums = hashes @ all_column_factors
        column_sums = hashes.T @ all_row_factors
    for block in columns.blocks:
        factors = all_column_factors[block.positions]
        if factors.any():
            sums = np.zeros_like(factors)
            _add_block(block, all_row_factors, factors, row_sums, sums)
            column_sums[block.positions] = sums
    return row_sums[rows], column_sums[positions]


def _add_block(
    block: Block,
    row_factors: np.ndarray,
    column_factors: np.ndarray,
    row_sums: np.ndarray,
    column_sums: np.ndarray,
) -> None:
    """Add the two sums of `hash_sums` over one array of columns to `row_sums` and `column_sums`."""
    values = block.values
    if values.shape[1] == 1 or abs(values.strides[0]) < abs(values.strides[1]):
        values = values.T  # the kernel treats rows and columns alike, so follow the memory
        row_factors, column_factors = column_factors, row_factors
        row_sums, column_sums = column_sums, row_sums

    def add_rows(job: slice) -> np.ndarray:
        own_column_sums = np.zeros_like(column_sums)
        for span in threads.spans(job.stop - job.start, CHUNK_CELLS // values.shape[1]):
            chunk = read_only(np.ascontiguousarray(block.as_floats(values[job][span])))
            add_hash_products(
                chunk, row_factors[job][span], column_factors, row_sums[job][span], own_column_sums
            )
        return own_column_sums

    job_size = max(8 * CHUNK_CELLS // values.shape[1], len(values) // 8)
    for sums in threads.run(add_rows, threads.spans(len(values), job_size)):
        column_sums += sums
