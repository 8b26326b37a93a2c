"""Passes over the rows for `inference/regression.py`."""

import numpy as np

from featsieve.kernels.jit import kernel, summing_kernel, unsigned


@kernel
def subtract_means(
    strata: np.ndarray, shares: np.ndarray, means: np.ndarray, columns: np.ndarray
) -> None:
    """Subtract its stratum's mean from each value of `columns` (columns, rows).

    `shares` (rows,) sum to 1 within each stratum, and `means` (strata,) is scratch.
    """
    for j in range(len(columns)):
        column = columns[j]
        for stratum in range(len(means)):
            means[stratum] = 0
        for i in range(len(column)):
            means[unsigned(strata[i])] += shares[i] * column[i]
        for i in range(len(column)):
            column[i] -= means[unsigned(strata[i])]


@summing_kernel
def running_squares(
    matrix: np.ndarray, order: np.ndarray, weights: np.ndarray, sums: np.ndarray, out: np.ndarray
) -> None:
    """Set `out[i]` to the squared length of `weights[: i + 1] @ matrix[order[: i + 1]]`.

    `sums` is zeroed, and as long as a row.
    """
    for i in range(len(order)):
        row = matrix[order[i]]
        total = 0.0
        for d in range(len(sums)):
            sums[d] += weights[i] * row[d]
            total += sums[d] * sums[d]
        out[i] = total
