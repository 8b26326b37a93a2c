"""Spearman's correlation of columns with gaps, ranked again on the rows that each pair shares."""

import numpy as np

from featsieve.kernels.jit import kernel


@kernel
def shared_rank_correlations(
    codes: np.ndarray, first: np.ndarray, second: np.ndarray, ranks: np.ndarray, out: np.ndarray
) -> None:
    """Set `out[k]` to the absolute rank correlation of the columns `first[k]` and `second[k]`.

    `codes` is (n_columns, n_rows): whole numbers from 0 that rise with a column's values, and -1
    for a gap. `ranks` is working space of shape (2, largest code + 1). A pair of which one column
    is constant on the shared rows gets 0.
    """
    for pair in range(len(first)):
        x = codes[first[pair]]
        y = codes[second[pair]]

        # Count each code on the shared rows.
        for code in range(ranks.shape[1]):
            ranks[0, code] = 0.0
            ranks[1, code] = 0.0
        n_shared = 0
        for row in range(len(x)):
            if x[row] >= 0 and y[row] >= 0:
                ranks[0, x[row]] += 1
                ranks[1, y[row]] += 1
                n_shared += 1

        # Replace each count by the code's rank less the mean rank. Ties share their average.
        norms = 1.0
        for side in range(2):
            below = -n_shared / 2
            squares = 0.0
            for code in range(ranks.shape[1]):
                count = ranks[side, code]
                rank = below + count / 2
                ranks[side, code] = rank
                squares += count * rank * rank
                below += count
            norms *= squares

        products = 0.0
        for row in range(len(x)):
            if x[row] >= 0 and y[row] >= 0:
                products += ranks[0, x[row]] * ranks[1, y[row]]
        out[pair] = abs(products) / np.sqrt(norms) if norms > 0 else 0.0
