"""Search all pairs of columns for one whose halves overlap differently in different classes."""

import numpy as np

from featsieve.kernels.jit import summing_kernel
from featsieve.kernels.simd import popcount


@summing_kernel
def best_partners(
    bits: np.ndarray,
    word_bounds: np.ndarray,
    sizes: np.ndarray,
    shares: np.ndarray,
    first: int,
    stride: int,
    both: np.ndarray,
    sums: np.ndarray,
    squares: np.ndarray,
    statistics: np.ndarray,
    partners: np.ndarray,
) -> None:
    """For every `stride`th column, the earlier one whose covariance with it differs most by class.

    `bits[word, column]` marks the upper half of each column, and `shares[class, column]` is the
    share of a class in it. The statistic is at most chi-squared if the covariances are equal.
    `both`, `sums` and `squares` are zeroed scratch.
    """
    t = bits.shape[1]
    n = 0.0
    for size in sizes:
        n += size
    for a in range(first, t, stride):
        for c in range(len(sizes)):
            for word in range(word_bounds[c], word_bounds[c + 1]):
                own, line = bits[word, a], bits[word]
                for b in range(a):
                    both[b] += popcount(own & line[b])
            expected, inverse, line_shares = sizes[c] * shares[c, a], 1 / sizes[c], shares[c]
            for b in range(a):
                excess = np.int32(both[b]) - expected * line_shares[b]
                sums[b] += excess
                squares[b] += excess * excess * inverse
                both[b] = 0
        for b in range(a):
            statistic = 16 * (squares[b] - sums[b] * sums[b] / n)
            sums[b] = squares[b] = 0.0
            if statistic > statistics[a] + 1e-9:
                statistics[a], partners[a] = statistic, b
