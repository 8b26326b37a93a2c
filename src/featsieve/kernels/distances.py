"""ReliefF's differences between rows.

Numbers are scaled to [0, 1] and levels are whole numbers, so min(|a - b|, 1) serves for both.
`unknown` is None for a table without gaps. Otherwise it holds the difference to a gap for each
nominal column, and 0 for each numeric one.
"""

from typing import Any

import numpy as np

from featsieve.kernels.jit import inlined, kernel, summing_kernel, unsigned

TILE = 1024  # columns at a time, so that four probes and two rows stay in the first cache
ONE = np.float32(1)  # leaves float32 as it is


@inlined
def _difference(a: Any, b: Any, unknown: Any, column: int) -> Any:
    size = abs(a - b)
    capped = size if size < ONE else ONE  # also 1 if either is a gap
    if unknown is None:
        return capped
    known = b if a != a else a
    farthest = known if known > ONE - known else ONE - known
    guess = farthest if farthest < ONE else ONE
    fixed = unknown[unsigned(column)]
    return (fixed if fixed > 0 else guess) if size != size else capped


@summing_kernel
def add_rough_distances(
    probes: np.ndarray, rows: np.ndarray, unknown: Any, out: np.ndarray
) -> None:
    """Add the float32 distance of each probe to each row. Probes come in fours, rows in twos."""
    for band in range(0, len(rows), 64):
        for low in range(0, rows.shape[1], TILE):
            high = low + TILE
            for p in range(0, len(probes), 4):
                a, b = probes[p, low:high], probes[p + 1, low:high]
                c, d = probes[p + 2, low:high], probes[p + 3, low:high]
                for i in range(band, min(band + 64, len(rows)), 2):
                    u, v = rows[i, low:high], rows[i + 1, low:high]
                    au = bu = cu = du = av = bv = cv = dv = np.float32(0)
                    for j in range(len(u)):
                        au += _difference(a[j], u[j], unknown, low + j)
                        bu += _difference(b[j], u[j], unknown, low + j)
                        cu += _difference(c[j], u[j], unknown, low + j)
                        du += _difference(d[j], u[j], unknown, low + j)
                        av += _difference(a[j], v[j], unknown, low + j)
                        bv += _difference(b[j], v[j], unknown, low + j)
                        cv += _difference(c[j], v[j], unknown, low + j)
                        dv += _difference(d[j], v[j], unknown, low + j)
                    for q, (left, right) in enumerate(((au, av), (bu, bv), (cu, cv), (du, dv))):
                        out[p + q, i] += left
                        out[p + q, i + 1] += right


@summing_kernel
def compare_dense(
    probes: np.ndarray,
    rows: np.ndarray,
    unknown: Any,
    probe_of: np.ndarray,
    row_of: np.ndarray,
    factors: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's exact distance, and each column's differences summed with the pairs' factors."""
    distances, by_column = np.zeros(len(factors)), np.zeros(rows.shape[1])
    for low in range(0, rows.shape[1], TILE // 4):
        high = low + TILE // 4
        sums = by_column[low:high]
        for pair in range(len(factors)):
            a, b = probes[probe_of[pair], low:high], rows[row_of[pair], low:high]
            distance, factor = 0.0, factors[pair]
            for j in range(len(a)):
                difference = _difference(a[j], b[j], unknown, low + j)
                distance += difference
                sums[j] += factor * difference
            distances[pair] += distance
    return distances, by_column


@kernel
def compare_sparse(
    probes: tuple[np.ndarray, np.ndarray, np.ndarray],
    rows: tuple[np.ndarray, np.ndarray, np.ndarray],
    zeros: np.ndarray,
    unknown: Any,
    probe_of: np.ndarray,
    row_of: np.ndarray,
    factors: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """As `compare_dense`, for CSR triples whose other cells hold `zeros`. Pairs go by probe.

    A probe is compared with a row of zeros once, and that is corrected where a row has values.
    """
    distances, by_column = np.zeros(len(factors)), np.zeros(len(zeros))
    probe, pair = zeros.copy(), 0
    for p in range(len(probes[0]) - 1):
        own = slice(probes[0][p], probes[0][p + 1])
        base = summed = 0.0
        for j, value in zip(probes[1][own], probes[2][own]):  # noqa: B905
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
        for j in probes[1][own]:
            by_column[j] += summed * _difference(probe[j], zeros[j], unknown, j)
            probe[j] = zeros[j]
    return distances, by_column


@kernel
def smallest(
    distances: np.ndarray, bounds: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """The `count` least distances in each range of `bounds`, rising, and where they are."""
    least = np.full((len(bounds) - 1, count), np.inf)
    places = np.zeros(least.shape, np.int64)
    for group in range(len(least)):
        values, where, worst = least[group], places[group], np.inf
        for i in range(bounds[group], bounds[group + 1]):
            distance, slot = distances[unsigned(i)], count - 1
            if distance < worst:
                while slot and values[slot - 1] > distance:
                    values[slot], where[slot] = values[slot - 1], where[slot - 1]
                    slot -= 1
                values[slot], where[slot] = distance, i
                worst = values[count - 1]
    return least, places
