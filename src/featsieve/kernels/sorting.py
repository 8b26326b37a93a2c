"""Sort many columns, each with a label on every value, at the speed of NumPy's plain sort.

That sort is vectorised, and several times as quick as `argsort`. So the label is packed into the
low bits of each value, and the packed keys are sorted as floats.
"""

import numpy as np

from featsieve.kernels.jit import kernel, unsigned
from featsieve.kernels.simd import prefetch

# The bits of a float64, as an int64.
SIGN = -(1 << 63)
MAGNITUDE = (1 << 63) - 1
INFINITY = 0x7FF << 52
NAN = 0x7FF8 << 48
LEAST_NORMAL = 1 << 52


def sort_with_classes(
    values: np.ndarray, classes: np.ndarray, n_classes: int, out: np.ndarray
) -> np.ndarray:
    """Sort each column of `values` (columns, rows) into `out`, with NaNs last. Both are C-ordered
    float64. Returns (columns, rows): the int16 `classes` (rows,) in each column's sorted order.

    Real columns use few of a float's 2,048 exponents, which leaves room for the class beside the
    exact value.
    """
    n_bits = (n_classes - 1).bit_length()
    keys = out.view(np.int64)
    bases = np.empty(len(values), np.int64)
    if not _pack_classes(values.view(np.int64), classes, n_bits, bases, keys):
        out[:], _, sorted_classes = sort_with_order(values, classes)
        return sorted_classes
    out.sort(axis=1)
    sorted_classes = np.empty(values.shape, np.int16)
    _unpack_classes(keys, n_bits, bases, sorted_classes)
    return sorted_classes


@kernel
def _pack_classes(
    bits: np.ndarray, classes: np.ndarray, n_bits: int, bases: np.ndarray, keys: np.ndarray
) -> bool:
    """Make keys of a sign, the magnitude above the column's `base`, and the class; NaN becomes inf.

    Returns False if a column's magnitudes span too many exponents.
    """
    for j in range(len(bits)):
        column = bits[j]
        least = INFINITY
        greatest = 0
        for i in range(len(column)):
            magnitude = column[i] & MAGNITUDE
            least = min(least, magnitude if magnitude else INFINITY)
            greatest = max(greatest, magnitude if magnitude <= INFINITY else 0)
        base = least - 1  # so that only zero is at 0
        if greatest - base >= (INFINITY - LEAST_NORMAL) >> n_bits:
            return False
        bases[j] = base
        for i in range(len(column)):
            magnitude = column[i] & MAGNITUDE
            # LEAST_NORMAL avoids subnormal keys, which some processor modes take for zero.
            key = ((max(magnitude - base, 0) << n_bits) | classes[i]) + LEAST_NORMAL
            key |= column[i] & SIGN if magnitude else 0
            keys[j, i] = key if magnitude <= INFINITY else INFINITY
    return True


@kernel
def _unpack_classes(keys: np.ndarray, n_bits: int, bases: np.ndarray, classes: np.ndarray) -> None:
    """Turn the keys back into the bits of their values, and write their `classes`."""
    class_mask = (1 << n_bits) - 1
    for j in range(len(keys)):
        column = keys[j]
        base = bases[j]
        for i in range(len(column)):
            key = column[i]
            above_base = ((key & MAGNITUDE) - LEAST_NORMAL) >> n_bits
            value = (key & SIGN) | (above_base + base) if above_base else 0
            classes[j, i] = key & class_mask
            column[i] = value if key != INFINITY else NAN


def sort_with_order(
    values: np.ndarray, labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For any C-ordered float64 (columns, rows): the sorted columns with NaNs last, their argsort,
    and `labels` (rows,) in that order.

    Here the row's index replaces the value's low bits, so sorting the keys nearly sorts the
    values. The few that agree in their high bits are then put right.
    """
    index_mask = (1 << values.shape[1].bit_length()) - 1
    # One allocation, because malloc would hand several back to the system after every call.
    keys, sorted_values = np.empty((2, *values.shape))
    order = keys.view(np.int64)
    _pack_indices(values.view(np.int64), index_mask, order)
    keys.sort(axis=1)  # twice as fast as the integer sort, without AVX-512
    sorted_labels = np.empty(values.shape, labels.dtype)
    gave_up = np.zeros(len(values), np.bool_)
    _finish_sorting(values, labels, index_mask, order, sorted_values, sorted_labels, gave_up)
    for j in np.flatnonzero(gave_up):
        order[j] = np.argsort(values[j])
        sorted_values[j] = values[j, order[j]]
        sorted_labels[j] = labels[order[j]]
    return sorted_values, order, sorted_labels


@kernel
def _pack_indices(bits: np.ndarray, index_mask: int, keys: np.ndarray) -> None:
    """Make keys of each value's high bits and its index, in the order of the values."""
    for j in range(len(bits)):
        for i in range(bits.shape[1]):
            magnitude = bits[j, i] & MAGNITUDE
            rank = -magnitude if bits[j, i] < 0 and magnitude <= INFINITY else magnitude
            # Shifted into the bits of ordinary positive floats: no NaN, and no subnormal.
            keys[j, i] = (((rank >> 2) + (1 << 62)) & ~index_mask) | i


@kernel
def _finish_sorting(
    values: np.ndarray,
    labels: np.ndarray,
    index_mask: int,
    keys: np.ndarray,
    sorted_values: np.ndarray,
    sorted_labels: np.ndarray,
    gave_up: np.ndarray,
) -> None:
    """Turn sorted keys into the argsort, by an insertion sort that gives up if it is slow."""
    n_rows = values.shape[1]
    for j in range(len(values)):
        order = keys[j]
        own_values = sorted_values[j]
        own_labels = sorted_labels[j]
        highest = -np.inf
        n_moves = 0
        for i in range(n_rows):
            if n_rows > 1 << 14:  # beyond the nearest caches
                prefetch(values, j, order[unsigned(min(i + 64, n_rows - 1))] & index_mask)
            row = unsigned(order[i] & index_mask)
            value = values[j, row]
            place = i
            if value < highest:
                while place and own_values[place - 1] > value:
                    own_values[place] = own_values[place - 1]
                    own_labels[place] = own_labels[place - 1]
                    order[place] = order[place - 1]
                    place -= 1
                n_moves += i - place
                if n_moves > 4 * n_rows:
                    gave_up[j] = True
                    break
            else:
                highest = value
            own_values[unsigned(place)] = value
            own_labels[unsigned(place)] = labels[row]
            order[unsigned(place)] = row


@kernel
def count_runs(
    values: np.ndarray,
    classes: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    n_distinct: np.ndarray,
    n_mixed: np.ndarray,
) -> None:
    """For each sorted column `values[starts[j]:stops[j]]`, count its distinct values, and those
    of them that occur with more than one class. `n_mixed` is zeroed."""
    for j in range(len(starts)):
        column = values[starts[j] : stops[j]]
        labels = classes[starts[j] : stops[j]]
        count = min(len(column), 1)
        for i in range(len(column) - 1):
            count += column[i] < column[i + 1]
        n_distinct[j] = count
        if count == len(column):
            continue
        count = 0
        was_mixed = False
        for i in range(len(column) - 1):
            is_mixed = (column[i] == column[i + 1]) & (was_mixed | (labels[i] != labels[i + 1]))
            count += is_mixed & ~was_mixed
            was_mixed = is_mixed
        n_mixed[j] = count
