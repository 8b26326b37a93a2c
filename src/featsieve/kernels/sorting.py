"""An exact sort, with its order, of many columns at the speed of NumPy's vectorised plain sort."""

import numpy as np

from featsieve.kernels.jit import kernel, unsigned


def sort_lines(lines: np.ndarray) -> np.ndarray:
    """Sort each line of a C-ordered float64 matrix in place, gaps last, and return the orders.

    A key is a value's leading bits followed by its position, so sorting the keys nearly sorts
    the positions. The few values that agree in those bits are then put right.
    """
    mask = (1 << lines.shape[1].bit_length()) - 1
    keys = np.empty(lines.shape, np.int64)
    _make_keys(lines.view(np.int64), mask, keys)
    keys.view(np.float64).sort(axis=1)  # twice as fast as the integer sort without AVX-512
    crowded = np.zeros(len(lines), np.bool_)
    _settle(lines, mask, keys, np.zeros(lines.shape[1]), crowded)
    for j in np.flatnonzero(crowded):
        keys[j] = np.argsort(lines[j])
        lines[j] = lines[j, keys[j]]
    return keys


@kernel
def _make_keys(patterns: np.ndarray, mask: int, keys: np.ndarray) -> None:
    for j in range(len(patterns)):
        for i in range(patterns.shape[1]):
            pattern = patterns[j, i]
            size = pattern & 0x7FFFFFFFFFFFFFFF
            rank = -size if pattern < 0 and size <= 0x7FF0000000000000 else size
            # Shifted into the patterns of ordinary positive floats: no NaN, no subnormal.
            keys[j, i] = (((rank >> 2) + (1 << 62)) & ~mask) | i


@kernel
def _settle(
    lines: np.ndarray, mask: int, keys: np.ndarray, values: np.ndarray, crowded: np.ndarray
) -> None:
    """Turn keys into positions, by an insertion sort that gives up on a crowded line."""
    for j in range(len(lines)):
        line, order, moves = lines[j], keys[j], 0
        for i in range(len(line)):
            order[i] &= mask
            values[i] = line[unsigned(order[i])]
        for i in range(1, len(line)):
            value, position, slot = values[i], order[i], i
            while values[unsigned(slot - 1)] > value and moves <= 4 * len(line):
                values[slot], order[slot] = values[slot - 1], order[slot - 1]
                values[slot - 1], order[slot - 1] = value, position
                moves += 1
                if (slot := slot - 1) == 0:
                    break
        crowded[j] = moves > 4 * len(line)
        for i in range(0 if crowded[j] else len(line)):
            line[i] = values[i]
