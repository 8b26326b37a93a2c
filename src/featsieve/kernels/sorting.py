"""An exact argsort of many columns at the speed of NumPy's vectorised plain sort."""

import numpy as np

from featsieve.kernels.jit import kernel, read_only, unsigned


def argsort_lines(lines: np.ndarray) -> np.ndarray:
    """Argsort each line of a C-ordered float64 matrix, gaps last.

    A key is a value's leading bits followed by its position, so sorting the keys nearly sorts
    the positions. The few values that agree in those bits are then put right.
    """
    lines = read_only(lines)
    mask = (1 << lines.shape[1].bit_length()) - 1
    keys = np.empty(lines.shape, np.int64)
    _make_keys(lines.view(np.int64), mask, keys)
    keys.view(np.float64).sort(axis=1)  # twice as fast as the integer sort without AVX-512
    crowded = np.zeros(len(lines), np.bool_)
    _settle(lines, mask, keys, crowded)
    for j in np.flatnonzero(crowded):
        keys[j] = np.argsort(lines[j])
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
def _settle(lines: np.ndarray, mask: int, keys: np.ndarray, crowded: np.ndarray) -> None:
    """Turn keys into positions, by an insertion sort that gives up on a crowded line."""
    for j in range(len(lines)):
        values, order = lines[j], keys[j]
        moves, previous = 0, 0
        for i in range(len(order)):
            key, slot = order[i], i
            position = key & mask
            if key - position == previous:
                value = values[unsigned(position)]
                while slot and values[unsigned(order[slot - 1])] > value:
                    order[slot] = order[slot - 1]
                    slot -= 1
                moves += i - slot
                if moves > 4 * len(order):
                    crowded[j] = True
                    break
            order[unsigned(slot)] = position
            previous = key - position
