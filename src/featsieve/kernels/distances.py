"""ReliefF's differences between rows.

Numbers are scaled to [0, 1] and levels are whole numbers, so min(|a - b|, 1) serves for both.
`unknown` is None for a table without gaps. Otherwise it holds the difference to a gap for each
nominal column, and 0 for each numeric one.
"""

from typing import Any

import numpy as np

from featsieve.kernels.jit import inlined, kernel, summing_kernel, unsigned

TILE = 256  # columns at a time, so that a row is still in the cache when it is next a neighbour


@inlined
def _difference(a: float, b: float, unknown: Any, column: int) -> float:
    size = abs(a - b)
    capped = size if size < 1.0 else 1.0  # also 1 if either is a gap
    if unknown is None:
        return capped
    known = b if a != a else a
    farthest = known if known > 1.0 - known else 1.0 - known
    guess = farthest if farthest < 1.0 else 1.0
    fixed = unknown[unsigned(column)]
    return (fixed if fixed > 0 else guess) if size != size else capped


@kernel
def widen_range(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
    """Take in each column's finite values."""
    for i in range(len(values)):
        for j in range(values.shape[1]):
            value = values[i, j] if abs(values[i, j]) < np.inf else np.nan
            low[j] = value if value < low[j] else low[j]
            high[j] = value if value > high[j] else high[j]


@kernel
def rescale(
    values: np.ndarray, low: np.ndarray, high: np.ndarray, width: np.ndarray, out: np.ndarray
) -> None:
    """Each column less `low`, over `width`. An infinity becomes the nearest finite value."""
    for i in range(len(values)):
        for j in range(values.shape[1]):
            value = values[i, j]
            value = low[j] if value < low[j] else value
            value = high[j] if value > high[j] else value
            out[i, j] = (value - low[j]) / width[j]


@summing_kernel
def compare_dense(
    probes: np.ndarray,
    rows: np.ndarray,
    unknown: Any,
    start: int,
    probe_of: np.ndarray,
    row_of: np.ndarray,
    factors: np.ndarray,
    distances: np.ndarray,
    by_column: np.ndarray,
) -> None:
    """If the factors are 0, each pair's exact distance; else each column's weighted differences.

    It covers as many columns from `start` as `by_column` has.
    """
    for done in range(0, len(by_column), TILE):
        sums, low, pair = by_column[done : done + TILE], start + done, 0
        while pair < len(factors):
            a, b, f = probes[probe_of[pair], low:], rows[row_of[pair], low:], factors[pair]
            if not f:
                distance = 0.0
                for j in range(len(sums)):
                    distance += _difference(a[j], b[j], unknown, low + j)
                distances[pair] += distance
            elif pair + 3 < len(factors) and probe_of[pair + 3] == probe_of[pair]:
                # Four rows for one pass over the probe and the sums.
                c, g = rows[row_of[pair + 1], low:], factors[pair + 1]
                d, h = rows[row_of[pair + 2], low:], factors[pair + 2]
                e, k = rows[row_of[pair + 3], low:], factors[pair + 3]
                for j in range(len(sums)):
                    sums[j] += (
                        f * _difference(a[j], b[j], unknown, low + j)
                        + g * _difference(a[j], c[j], unknown, low + j)
                        + h * _difference(a[j], d[j], unknown, low + j)
                        + k * _difference(a[j], e[j], unknown, low + j)
                    )
                pair += 3
            else:
                for j in range(len(sums)):
                    sums[j] += f * _difference(a[j], b[j], unknown, low + j)
            pair += 1


@kernel
def compare_sparse(
    probes: tuple[np.ndarray, np.ndarray, np.ndarray],
    rows: tuple[np.ndarray, np.ndarray, np.ndarray],
    zeros: np.ndarray,
    probe: np.ndarray,
    unknown: Any,
    probe_of: np.ndarray,
    row_of: np.ndarray,
    factors: np.ndarray,
    distances: np.ndarray,
    by_column: np.ndarray,
) -> None:
    """As `compare_dense`, for CSR triples whose other cells hold `zeros`. Pairs go by probe.

    A probe is compared with a row of zeros once, and that is corrected where a row has values.
    `probe` is scratch, and starts as a copy of `zeros`.
    """
    pair = 0
    for p in range(len(probes[0]) - 1):
        base = summed = 0.0
        for entry in range(probes[0][p], probes[0][p + 1]):
            j, value = unsigned(probes[1][entry]), probes[2][entry]
            probe[j] = value
            base += _difference(value, zeros[j], unknown, j)
        while pair < len(factors) and probe_of[pair] == p:
            distance, factor = base, factors[pair]
            for entry in range(rows[0][row_of[pair]], rows[0][row_of[pair] + 1]):
                j = unsigned(rows[1][entry])
                change = _difference(probe[j], rows[2][entry], unknown, j)
                change -= _difference(probe[j], zeros[j], unknown, j)
                distance += change
                if factor:
                    by_column[j] += factor * change
            distances[pair] = distance
            summed += factor
            pair += 1
        for entry in range(probes[0][p], probes[0][p + 1]):
            j = unsigned(probes[1][entry])
            by_column[j] += summed * _difference(probe[j], zeros[j], unknown, j)
            probe[j] = zeros[j]
