"""Cut sorted columns along a grid of quantiles, and standardise them."""

import math

import numpy as np

from featsieve.kernels.jit import summing_kernel, unsigned

SPIKE = 3  # a value this many times as common as its neighbours has a bin to itself
MOST_SPIKES = 80  # so that the bins fit in a byte


@summing_kernel
def mark_grid(
    rising: np.ndarray,
    present: np.ndarray,
    grid: np.ndarray,
    least: float,
    marks: np.ndarray,
    distinct: np.ndarray,
) -> None:
    """Mark the values that begin a bin, in lines whose first `present` values are sorted.

    A cut goes between unlike values, nearest to each share in `grid`, which ends in infinity, and
    around each spike of `least` rows. A line of few values is cut everywhere.
    """
    for j in range(len(rising)):
        line, own, n = rising[j], marks[j], present[j]
        count = min(n, 1)
        for i in range(n - 1):
            count += line[unsigned(i)] < line[unsigned(i + 1)]
        distinct[j] = count
        at, earlier, before, start, spikes = 0, 0, 0, 0, MOST_SPIKES
        due = grid[0] * n if count > len(grid) else 0.0
        for end in range(1, n + 1):
            if end < n and line[unsigned(end - 1)] == line[unsigned(end)]:
                continue
            if count <= len(grid):
                own[start] = True
            while count > len(grid) and due < end:
                own[start if end == n or (start and 2 * due <= start + end) else end] = True
                at += 1
                due = grid[at] * n
            if spikes and start - before >= max(least, SPIKE * max(end - start, before - earlier)):
                own[before] = own[start] = True
                spikes -= 1
            earlier, before, start = before, start, end
        own[0] = False


@summing_kernel
def standardise(
    lines: np.ndarray, low: np.ndarray, high: np.ndarray, places: np.ndarray, out: np.ndarray
) -> None:
    """Clip each line to its bounds, and give it a mean of 0 and a variance of 1. Gaps become 0."""
    for j in range(len(lines)):
        line, half, scale = lines[j], low[j] / 2, 1 / max(high[j] / 2 - low[j] / 2, 1e-300)
        count = total = squares = 0.0
        for i in range(len(line)):
            value = min(max((line[i] / 2 - half) * scale, 0.0), 1.0) if line[i] == line[i] else 0.0
            count += line[i] == line[i]
            total += value
            squares += value * value
        mean = total / max(count, 1.0)
        factor = 1 / math.sqrt(max(squares - total * mean, 0.0) / len(line) + 1e-24)
        for i in range(len(line)):
            value = min(max((line[i] / 2 - half) * scale, 0.0), 1.0)
            out[unsigned(places[j]), i] = (value - mean) * factor if line[i] == line[i] else 0.0
