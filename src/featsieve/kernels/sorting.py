"""An exact sort, with its order, of many columns at the speed of NumPy's vectorised plain sort."""

import numpy as np

from featsieve.kernels.jit import kernel, unsigned
from featsieve.kernels.simd import prefetch


def sort_lines(lines: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each line of a C-ordered float64 matrix sorted, gaps last; its order; and `labels` in it.

    A key is a value's leading bits followed by its position, so sorting the keys nearly sorts
    the positions. The few values that agree in those bits are then put right.
    """
    mask = (1 << lines.shape[1].bit_length()) - 1
    # One allocation, because malloc would hand several back to the system after every call.
    room = np.empty((2, *lines.shape))
    keys, values, moved = room[0].view(np.int64), room[1], np.empty(lines.shape, labels.dtype)
    _make_keys(lines.view(np.int64), mask, keys)
    room[0].sort(axis=1)  # twice as fast as the integer sort without AVX-512
    crowded = np.zeros(len(lines), np.bool_)
    _settle(lines, labels, mask, keys, values, moved, crowded)
    for j in np.flatnonzero(crowded):
        keys[j] = np.argsort(lines[j])
        values[j], moved[j] = lines[j, keys[j]], labels[keys[j]]
    return values, keys, moved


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
    lines: np.ndarray,
    labels: np.ndarray,
    mask: int,
    keys: np.ndarray,
    values: np.ndarray,
    moved: np.ndarray,
    crowded: np.ndarray,
) -> None:
    """Turn keys into positions, by an insertion sort that gives up on a crowded line."""
    for j in range(len(lines)):
        line, order, own, tags = lines[j], keys[j], values[j], moved[j]
        highest, moves = -np.inf, 0
        for i in range(len(line)):
            if len(line) > 1 << 14:  # beyond the nearest caches
                prefetch(lines, j, order[unsigned(min(i + 64, len(line) - 1))] & mask)
            position, slot = unsigned(order[i] & mask), i
            value = line[position]
            if value < highest:
                while slot and own[slot - 1] > value:
                    own[slot], order[slot] = own[slot - 1], order[slot - 1]
                    tags[slot] = tags[slot - 1]
                    slot -= 1
                moves += i - slot
                if moves > 4 * len(line):
                    crowded[j] = True
                    break
            else:
                highest = value
            at = unsigned(slot)
            own[at], order[at], tags[at] = value, position, labels[position]
