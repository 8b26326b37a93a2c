"""Turn columns of numbers into bins and standardised values, and sum over the bins."""

import math

import numpy as np

from featsieve.kernels.jit import summing_kernel, unsigned
from featsieve.kernels.simd import LANES, add_bundle

SPECIAL_RATIO = 3  # a value this many times as common as both of its neighbours is special
BLOCK = 512  # rows whose counters stay in the nearest cache


@summing_kernel
def find_cuts(
    ascending: np.ndarray,
    shares: np.ndarray,
    min_special: float,
    cuts: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Cut sorted columns at quantiles, and on both sides of each special value.

    `ascending` is (columns, rows), each sorted with its gaps last. `shares` are the rising
    quantiles, and end in infinity. A column with fewer values than shares is cut between all of
    them. A special value needs `min_special` rows.

    Fills `cuts` (columns, most cuts) with the highest value of each bin but the last, and
    `counts` (3, columns) with the numbers of cuts, of distinct values and of rows without a gap.
    """
    for j in range(len(ascending)):
        values = ascending[j]
        n_present = 0
        n_distinct = 0
        for i in range(len(values)):
            n_present += values[i] == values[i]
        for i in range(n_present - 1):
            n_distinct += values[unsigned(i)] < values[unsigned(i + 1)]
        n_distinct += n_present > 0

        n_cuts = 0
        next_share = 0
        # The runs of equal values end at `before`, `start` and `end`. A cut may go at `start`.
        earlier_length = before = start = 0
        after_special = False
        for end in range(1, n_present + 1):
            if end < n_present and values[unsigned(end - 1)] == values[unsigned(end)]:
                continue
            length = end - start
            previous_length = start - before
            at_quantile = False
            while shares[next_share] * n_present <= (start + end) / 2:
                at_quantile = True
                next_share += 1
            has_room = n_cuts + len(shares) - next_share + 2 < cuts.shape[1]
            was_special = has_room and previous_length >= max(
                min_special, SPECIAL_RATIO * max(earlier_length, length)
            )
            if was_special and before and not after_special:
                cuts[j, n_cuts] = values[before - 1]
                n_cuts += 1
            after_special = start > 0 and (at_quantile or was_special or n_distinct < len(shares))
            if after_special:
                cuts[j, n_cuts] = values[start - 1]
                n_cuts += 1
            earlier_length = previous_length
            before = start
            start = end
        counts[0, j] = n_cuts
        counts[1, j] = n_distinct
        counts[2, j] = n_present


@summing_kernel
def write_bins(
    values: np.ndarray, cuts: np.ndarray, n_cuts: np.ndarray, below: np.ndarray, out: np.ndarray
) -> None:
    """Set `out[j, i]` to the number of column j's cuts below `values[j, i]`, or one more for a gap.

    `cuts` is padded with infinity to a multiple of four, and `below` is BLOCK int64 of scratch.
    Comparing with every cut vectorises, and so beats a binary search among so few.
    """
    for j in range(len(values)):
        for first in range(0, values.shape[1], BLOCK):
            block = values[j, first : first + BLOCK]
            bins = out[j, first : first + BLOCK]
            for i in range(len(block)):
                below[i] = 0 if block[i] == block[i] else n_cuts[j] + 1
            for k in range(0, n_cuts[j], 4):
                a, b, c, d = cuts[j, k], cuts[j, k + 1], cuts[j, k + 2], cuts[j, k + 3]
                for i in range(len(block)):
                    below[i] += (block[i] > a) + (block[i] > b) + (block[i] > c) + (block[i] > d)
            for i in range(len(block)):
                bins[i] = below[i]


@summing_kernel
def standardise(values: np.ndarray, low: np.ndarray, high: np.ndarray, out: np.ndarray) -> None:
    """Clip each of `values` (columns, rows) to its bounds, and scale it to mean 0 and variance 1.

    A gap becomes 0. Values are halved first, so that the widest range does not overflow.
    """
    for j in range(len(values)):
        column = values[j]
        origin = low[j] / 2
        scale = 1 / max(high[j] / 2 - origin, 1e-300)
        count = total = squares = 0.0
        for i in range(len(column)):
            is_present = column[i] == column[i]
            value = min(max((column[i] / 2 - origin) * scale, 0.0), 1.0) if is_present else 0.0
            count += is_present
            total += value
            squares += value * value
        mean = total / max(count, 1.0)
        factor = 1 / math.sqrt(max(squares - total * mean, 0.0) / len(column) + 1e-24)
        for i in range(len(column)):
            value = min(max((column[i] / 2 - origin) * scale, 0.0), 1.0)
            out[j, i] = (value - mean) * factor if column[i] == column[i] else 0.0


@summing_kernel
def sum_by_level(
    codes: np.ndarray, starts: np.ndarray, skipped: np.ndarray, matrix: np.ndarray, out: np.ndarray
) -> None:
    """Add `matrix[i]` to `out[starts[j] + codes[j, i]]`, unless that code is `skipped[j]`.

    `codes` is (features, rows). `matrix` and `out` are float32, and equally wide.
    """
    width = matrix.shape[1]
    for j in range(len(codes)):
        levels = codes[j]
        sums = out[starts[j] :]
        for i in range(len(levels)):
            if levels[i] == skipped[j]:
                continue
            if width == LANES:
                add_bundle(sums, np.int64(levels[i]), matrix, i, np.float32(1))
            else:
                for k in range(width):
                    sums[levels[i], k] += matrix[i, k]
