"""Hash floats, for samples and keys that depend on a table's contents and not on its order."""

import numpy as np

from featsieve.kernels.jit import inlined, kernel, unsigned


@inlined
def _scramble(bits: np.uint64) -> np.uint64:
    """The finaliser of SplitMix64. It is one to one, and leaves 0 as it is."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.uint64(bits ^ (bits >> np.uint64(31)))


@inlined
def hash_value(value: float) -> np.uint64:
    """Zero hashes to 0, and all NaNs hash alike."""
    value = value + 0.0 if value == value else np.nan  # adding 0 makes -0 the same as 0
    return _scramble(np.float64(value).view(np.uint64))


@kernel
def mix_keys(keys: np.ndarray) -> None:
    """Replace each uint64 by the random number that SplitMix64 gives with it as the seed."""
    for i in range(len(keys)):
        keys[i] = _scramble(keys[i] + np.uint64(0x9E3779B97F4A7C15))


@kernel
def write_hashes(values: np.ndarray, out: np.ndarray) -> None:
    """Set `out[i]` to the hash of `values[i]`."""
    for i in range(len(values)):
        out[i] = hash_value(values[i])


@kernel
def add_hash_products(
    values: np.ndarray,
    row_factors: np.ndarray,
    column_factors: np.ndarray,
    row_sums: np.ndarray,
    column_sums: np.ndarray,
) -> None:
    """With H the hashes of the matrix `values`, add `H @ column_factors` to `row_sums`, and
    `row_factors @ H` to `column_sums`. The sums wrap at 64 bits, so their order never matters."""
    for i in range(len(values)):
        row = values[i]
        factor = row_factors[i]
        total = np.uint64(0)
        for j in range(len(row)):
            cell = hash_value(row[j])
            total += cell * column_factors[j]
            column_sums[j] += cell * factor
        row_sums[i] += total


@kernel
def mark_low_hashes(values: np.ndarray, limit: np.uint64, marks: np.ndarray) -> None:
    """Mark the values that are not NaN and hash below `limit`."""
    for i in range(len(values)):
        marks[i] = (hash_value(values[i]) < limit) & (values[i] == values[i])


@kernel
def sum_by_cell(cells: np.ndarray, row_factors: np.ndarray, sums: np.ndarray) -> None:
    """Add `row_factors[i]` to `sums[cells[i, j]]`, for each cell of the matrix."""
    for i in range(len(cells)):
        factor = row_factors[i]
        for j in range(cells.shape[1]):
            sums[unsigned(cells[i, j])] += factor


@kernel
def sum_by_row(cells: np.ndarray, keys: np.ndarray, sums: np.ndarray) -> None:
    """Add `keys[cells[i, j]]` to `sums[i]`, for each cell of the matrix."""
    for i in range(len(cells)):
        total = sums[i]
        for j in range(cells.shape[1]):
            total += keys[unsigned(cells[i, j])]
        sums[i] = total
