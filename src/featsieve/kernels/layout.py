"""Bring values into the table's layout: a line a column, rows grouped by class."""

import numpy as np

from featsieve.kernels.jit import kernel, unsigned
from featsieve.kernels.simd import TILE, prefetch, transpose_tile

GAP = 255
BAND = 256  # rows at a time, to fill several cache lines of each column


@kernel
def sort_by_class(classes: np.ndarray, ends: np.ndarray, order: np.ndarray) -> None:
    """A stable counting sort. Class c, from -1 up, comes to end at `ends[c + 1]`."""
    for i in range(len(classes)):
        ends[unsigned(classes[i] + 2)] += 1
    for c in range(1, len(ends)):
        ends[c] += ends[c - 1]
    for i in range(len(classes)):
        at = unsigned(classes[i] + 1)
        order[unsigned(ends[at])] = i
        ends[at] += 1


@kernel
def gather_row_major(
    source: np.ndarray, order: np.ndarray, box: tuple[int, int, int, int], out: np.ndarray
) -> None:
    """Set `out[j, i] = source[order[i], j]` for i and j in two ranges. Both sides are TILE or more.

    A last tile steps back to overlap its neighbour.
    """
    start, stop, left, right = box
    for band in range(start, stop, BAND):
        end = min(band + BAND, stop)
        for j in range(left, right, TILE):
            ahead = j + 128 if j + 128 < right else left + (j + 128 - right) % (right - left)
            shift = 0 if j + 128 < right else BAND
            if (j - left) % 64 == 0:
                for i in range(band + shift, min(end + shift, stop)):
                    prefetch(source, order[i], ahead)
            for i in range(band, end, TILE):
                transpose_tile(source, order, min(i, stop - TILE), min(j, right - TILE), out)


@kernel
def gather_lines(
    source: np.ndarray, lines: np.ndarray, order: np.ndarray, targets: np.ndarray, out: np.ndarray
) -> None:
    """Set `out[targets[j], i] = source[lines[j], order[i]]`."""
    for j in range(len(lines)):
        line, target = source[lines[j]], out[targets[j]]
        for i in range(len(order)):
            target[i] = line[unsigned(order[i])]


@kernel
def gather_floats(source: np.ndarray, order: np.ndarray, out: np.ndarray) -> None:
    """Set `out[j, i] = source[order[i], j]`, for a source of any strides."""
    by_row = abs(source.strides[1]) < abs(source.strides[0])
    for band in range(0, len(order), 32):
        rows = order[band : band + 32]
        for j in range(source.shape[1]):
            if by_row and (j % 8 == 0 or j == source.shape[1] - 1):
                for row in order[band + 32 : band + 64]:
                    prefetch(source, row, j)
            target = out[j, band:]
            for i in range(len(rows)):
                target[i] = source[unsigned(rows[i]), j]


@kernel
def close_levels(
    codes: np.ndarray,
    columns: np.ndarray,
    levels: np.ndarray,
    has_gaps: np.ndarray,
    renumbered: np.ndarray,
) -> None:
    """Count the levels of some lines. High codes, GAP among them, are renumbered without holes."""
    for j in columns:
        line, top = codes[j], np.uint8(0)
        for i in range(len(line)):
            top = max(top, line[i])
        levels[j], has_gaps[j] = top + 1, top == GAP
        if top >= 8:
            for code in range(256):
                renumbered[code] = 0
            for i in range(len(line)):
                renumbered[line[i]] = 1
            used = 0
            for code in range(256):
                seen = renumbered[code]
                renumbered[code] = used
                used += seen
            for i in range(len(line)):
                line[i] = renumbered[line[i]]
            levels[j] = used
