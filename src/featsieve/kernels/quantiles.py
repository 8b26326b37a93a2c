"""Find where sorted columns are split into quantile bins."""

import numpy as np

from featsieve.kernels.jit import inlined, kernel, unsigned

SPECIAL_RATIO = 3  # a special value is this many times as common as each of its neighbours


@inlined
def _mark_special_values(values: np.ndarray, min_rows: int, limit: int, marks: np.ndarray) -> None:
    """Split on both sides of up to `limit` values that are far more common than their neighbours.

    Such a value is often a code, such as 0 for "none" or 999 for "not asked".
    """
    start = 0
    while start + min_rows <= len(values) and limit > 0:
        if values[unsigned(start)] != values[unsigned(start + min_rows - 1)]:
            # No value that begins before the last one of this window fills `min_rows` places.
            start += min_rows - 1
            while start and values[unsigned(start - 1)] == values[unsigned(start)]:
                start -= 1
            continue
        stop = start + min_rows
        while stop < len(values) and values[unsigned(stop)] == values[unsigned(start)]:
            stop += 1
        reach = (stop - start) // SPECIAL_RATIO + 1  # a neighbour this common is too common
        lower_is_common = start >= reach and values[start - reach] == values[start - 1]
        upper_is_common = stop + reach <= len(values) and values[stop] == values[stop + reach - 1]
        if not (lower_is_common or upper_is_common):
            marks[start] |= start > 0
            if stop < len(values):
                marks[stop] = True
            limit -= 1
        start = stop


@inlined
def _count_below(rising: np.ndarray, value: float, or_equal: bool) -> int:
    """How many of the sorted numbers are below `value`, by bisection."""
    low = 0
    high = len(rising)
    while low < high:
        middle = (low + high) // 2
        if rising[middle] < value or (or_equal and rising[middle] == value):
            low = middle + 1
        else:
            high = middle
    return low


@inlined
def _weight_before(cumulative: np.ndarray, index: int) -> float:
    """The weight of the values before `index`. An empty `cumulative` means weights of 1."""
    if index == 0 or len(cumulative) == 0:
        return float(index)
    return float(cumulative[index - 1])


@inlined
def _mark_nearest(
    values: np.ndarray, cumulative: np.ndarray, shares: np.ndarray, marks: np.ndarray
) -> None:
    """For each share, mark the split between unequal values that is nearest to it."""
    count = len(values)
    total = _weight_before(cumulative, count)
    for share in shares:
        wanted = share * total
        inside = _count_below(cumulative, wanted, False) if len(cumulative) else int(wanted)
        # The quantile lies in a run of equal values. The split goes at one end of that run.
        value = values[min(inside, count - 1)]
        start = _count_below(values, value, False)
        stop = _count_below(values, value, True)
        middle = (_weight_before(cumulative, start) + _weight_before(cumulative, stop)) / 2
        start_is_nearer = wanted <= middle * (1 + 1e-12)
        marks[start if stop == count or (start > 0 and start_is_nearer) else stop] = True


@kernel
def mark_quantile_splits(
    values: np.ndarray,
    weights: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    shares: np.ndarray,
    special_rows: int,
    max_special: int,
    cumulative: np.ndarray,
    distinct: np.ndarray,
    marks: np.ndarray,
) -> None:
    """Set `marks` at each value that begins a new bin, and count each column's `distinct` values.

    Column j is `values[starts[j]:stops[j]]`, sorted and without NaN. `weights` is like `values`,
    or empty if all are 1, and `cumulative` is scratch of the same size. A column with no more
    values than bins gets a bin for each value.
    """
    for j in range(len(starts)):
        column = values[starts[j] : stops[j]]
        own_marks = marks[starts[j] : stops[j]]
        count = min(len(column), 1)
        for i in range(len(column) - 1):
            count += column[unsigned(i)] < column[unsigned(i + 1)]
        distinct[j] = count
        if count <= len(shares) + 1:
            for i in range(len(column) - 1):
                own_marks[unsigned(i + 1)] = column[unsigned(i)] < column[unsigned(i + 1)]
            continue
        n_weights = len(column) if len(weights) else 0
        total = 0.0
        for i in range(n_weights):
            total += weights[starts[j] + i]
            cumulative[i] = total
        _mark_nearest(column, cumulative[:n_weights], shares, own_marks)
        if count < len(column):
            _mark_special_values(column, max(special_rows, 2), max_special, own_marks)
