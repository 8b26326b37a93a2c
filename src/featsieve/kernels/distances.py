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
    distances: np.ndarray,
    by_column: np.ndarray,
) -> None:
    """If the factors are 0, each pair's exact distance; else each column's weighted differences."""
    for low in range(0, rows.shape[1], TILE // 4):
        high, pair = low + TILE // 4, 0
        sums = by_column[low:high]
        while pair < len(factors):
            a, b, factor = (
                probes[probe_of[pair], low:high],
                rows[row_of[pair], low:high],
                factors[pair],
            )
            if not factor:
                distance = 0.0
                for j in range(len(a)):
                    distance += _difference(a[j], b[j], unknown, low + j)
                distances[pair] += distance
            elif pair + 1 < len(factors) and probe_of[pair + 1] == probe_of[pair]:
                pair += 1  # two rows for one pass over the probe and the sums
                c, next_factor = rows[row_of[pair], low:high], factors[pair]
                for j in range(len(a)):
                    both = factor * _difference(a[j], b[j], unknown, low + j)
                    sums[j] += both + next_factor * _difference(a[j], c[j], unknown, low + j)
            else:
                for j in range(len(a)):
                    sums[j] += factor * _difference(a[j], b[j], unknown, low + j)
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


def smallest(
    distances: np.ndarray, bounds: np.ndarray, count: int
) -> tuple[np.ndarray, np.ndarray]:
    """The `count` least distances in each range of `bounds`, rising, and where they are."""
    least = np.full((len(bounds) - 1, count), np.inf)
    places = np.zeros(least.shape, np.int64)
    _insert_smallest(distances, bounds, least, places)
    return least, places


@kernel
def _insert_smallest(
    distances: np.ndarray, bounds: np.ndarray, least: np.ndarray, places: np.ndarray
) -> None:
    count = least.shape[1]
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
