"""Cut numeric columns into bins.

Every search reads one sorted list of (value, class, weight) entries, so a dense column, the
stored values of a sparse one, and a merged histogram are all cut by the same code.
"""

import math

import numpy as np

from featsieve.kernels.information import xlogx
from featsieve.kernels.jit import inlined, kernel, unsigned

MAX_CUTS = 253  # so that the bins and a gap fit in a byte
CUTS, GAIN, DISTINCT, SPAN, GAPS = range(5)  # the facts found about each column


@inlined
def _entropy(counts: np.ndarray, table: np.ndarray) -> tuple[float, float, int]:
    """Return the mass, the mass times the entropy, and the number of classes present."""
    mass = terms = 0.0
    present = 0
    for count in counts:
        if count > 1e-9:
            mass += count
            terms += xlogx(count, table)
            present += 1
    return mass, xlogx(mass, table) - terms, present


@kernel
def _mdl_splits(
    values: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    n_classes: int,
    table: np.ndarray,
    splits: np.ndarray,
) -> tuple[int, float]:
    """Fayyad and Irani's rule. Returns the number of splits and the total gain of the best one."""
    sides = np.zeros((3, n_classes), weights.dtype)
    whole, left, right = sides[0], sides[1], sides[2]
    terms = np.zeros(n_classes)
    count, tried, best_gain = 0, 0, 0.0
    while tried <= 2 * count and count < MAX_CUTS:
        # Breadth first: each accepted split queues the range on either side of it.
        low, high = 0, len(values)
        if tried:
            parent = splits[(tried - 1) >> 1]
            low, high = (low, parent) if tried & 1 else (parent, high)
            for other in splits[: (tried - 1) >> 1]:
                low = other if low < other < high and other < parent else low
                high = other if low < other < high and other > parent else high
        tried += 1
        for c in range(n_classes):
            whole[c] = left[c] = 0
        for i in range(unsigned(low), unsigned(high)):
            whole[unsigned(classes[i])] += weights[i]
        mass, before, present = _entropy(whole, table)
        if present < 2:
            continue

        running, size, below = 0.0, whole[0] * 0, whole[0] * 0
        for c in range(n_classes):
            terms[c] = xlogx(whole[c], table)
            running += terms[c]
            size += whole[c]
        tolerance = 1e-12 * xlogx(mass + 1, table)
        to_beat, split = before - tolerance, 0
        for i in range(unsigned(low), unsigned(high - 1)):
            c = unsigned(classes[i])
            moved = left[c] + weights[i]
            left[c] = moved
            below += weights[i]
            term = xlogx(moved, table) + xlogx(whole[c] - moved, table)
            running += term - terms[c]
            terms[c] = term
            after = xlogx(below, table) + xlogx(size - below, table) - running
            if after < to_beat and values[i] < values[i + 1]:
                to_beat, split = after - tolerance, int(i) + 1
        if not split:
            continue

        for c in range(n_classes):
            left[c] = 0
        for i in range(unsigned(low), unsigned(split)):
            left[unsigned(classes[i])] += weights[i]
        for c in range(n_classes):
            right[c] = whole[c] - left[c]
        gain = before
        cost = math.log2(max(mass - 1, 1)) - present * before / mass
        cost += present * math.log2(3) + math.log2(1 - 2 * 3.0**-present)  # log2(3^k - 2)
        for side in (left, right):
            side_mass, after, side_present = _entropy(side, table)
            gain -= after
            cost += side_present * after / side_mass
        if tried == 1:
            best_gain = gain
        if gain > cost:
            splits[count] = split
            count += 1

    for done in range(1, count):  # a short insertion sort compiles far faster than `sort`
        while done and splits[done - 1] > splits[done]:
            splits[done - 1], splits[done] = splits[done], splits[done - 1]
            done -= 1
    return count, best_gain


@kernel
def quantile_splits(
    values: np.ndarray, weights: np.ndarray, n_bins: int, splits: np.ndarray
) -> int:
    """Split between unlike values, nearest to each quantile, or everywhere if values are few."""
    mass, distinct = 0.0, 0
    for i in range(len(values)):
        mass += weights[i]
        distinct += i == 0 or values[i - 1] < values[i]
    count, quantile, below, last, last_below = 0, 1, 0.0, 0, 0.0
    for i in range(1, len(values) + 1):
        below += weights[i - 1]
        if i < len(values) and values[i - 1] == values[i]:
            continue
        if distinct <= n_bins and i < len(values):
            splits[count] = i
            count += 1
        while distinct > n_bins > quantile and below * n_bins >= quantile * mass:
            lower_is_nearer = 2 * quantile * mass <= (last_below + below) * n_bins * (1 + 1e-12)
            split = last if i == len(values) or (last and lower_is_nearer) else i
            if not count or splits[count - 1] < split:
                splits[count] = split
                count += 1
            quantile += 1
        last, last_below = i, below
    return count


@inlined
def grid_span(values: np.ndarray) -> float:
    """How many places distinct whole numbers have on their grid; 0 if they are not whole."""
    step = 0
    for value in values:
        if not abs(value) <= 2.0**53 or value != int(value):
            return 0.0
        if step != 1:
            step = math.gcd(step, int(value - values[0]))
    return (values[-1] - values[0]) / step + 1 if step else 0.0


@kernel
def cut_entries(
    values: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    n_classes: int,
    n_bins: int,
    table: np.ndarray,
    splits: np.ndarray,
    cuts: np.ndarray,
    facts: np.ndarray,
) -> int:
    """Cut one column by MDL, or into `n_bins` quantiles if that is not 0; count the cuts."""
    distinct = min(len(values), 1)
    for i in range(len(values) - 1):
        distinct += values[i] < values[i + 1]
    if n_bins:
        count = quantile_splits(values, weights, n_bins, splits)
    else:
        count, facts[GAIN] = _mdl_splits(values, classes, weights, n_classes, table, splits)
    for c in range(count):
        below, above = values[splits[c] - 1], values[splits[c]]
        middle = below / 2 + above / 2
        cuts[c] = middle if middle < above else below  # an infinity, or neighbouring floats
    facts[CUTS], facts[DISTINCT] = count, distinct
    facts[SPAN] = grid_span(values) if distinct == len(values) else 0.0
    return count


@kernel
def cut_dense(
    lines: np.ndarray,
    orders: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    n_classes: int,
    n_bins: int,
    table: np.ndarray,
    columns: np.ndarray,
    codes: np.ndarray,
    facts: np.ndarray,
) -> np.ndarray:
    """Cut and code the `lines`, which `orders` sort, as `columns` of a zeroed table.

    Returns the cuts, one column after another. Empty `weights` are all 1.
    """
    n = lines.shape[1]
    values, sorted_classes = np.zeros(n), np.zeros(n, classes.dtype)
    sorted_weights = np.ones(n, weights.dtype)
    splits = np.zeros(MAX_CUTS + 1, np.int64)
    cuts, at = np.empty(len(lines) * min(n, MAX_CUTS)), 0
    for j in range(len(lines)):
        line, order, coded = lines[j], orders[j], codes[columns[j]]
        for i in range(n):
            row = unsigned(order[i])
            values[i], sorted_classes[i] = line[row], classes[row]
            if len(weights):
                sorted_weights[i] = weights[row]
        present = n
        while present and math.isnan(values[present - 1]):
            present -= 1
        count = cut_entries(
            values[:present], sorted_classes, sorted_weights, n_classes, n_bins, table,
            splits, cuts[at:], facts[columns[j]],
        )  # fmt: skip
        facts[columns[j], GAPS] = n - present
        at += count
        splits[count] = present
        for code in range(1, count + 2):
            for i in range(splits[code - 1], splits[code] if code <= count else n):
                coded[unsigned(order[unsigned(i)])] = code
    return cuts[:at]


@kernel
def cut_sparse(
    pointers: np.ndarray,
    rows: np.ndarray,
    data: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    class_weights: np.ndarray,
    n_bins: np.ndarray,
    table: np.ndarray,
    codes: np.ndarray,
    zero_codes: np.ndarray,
    facts: np.ndarray,
) -> np.ndarray:
    """As `cut_dense`, for CSC columns. The zeros of a class are one entry."""
    n_classes = len(class_weights)
    room = len(classes) + n_classes
    values, entry_classes = np.zeros(room), np.zeros(room, classes.dtype)
    entry_weights, zeros = np.zeros(room), np.zeros(n_classes)
    splits = np.zeros(MAX_CUTS + 1, np.int64)
    cuts, at = np.empty(pointers[-1] - pointers[0] + 1), 0
    for j in range(len(pointers) - 1):
        low, high = pointers[j], pointers[j + 1]
        size = 0
        if low == high:
            facts[j, DISTINCT] = 1
            continue
        for c in range(n_classes):
            zeros[c] = class_weights[c]
        for entry in range(low, high):
            weight = weights[rows[entry]] if len(weights) else 1.0
            zeros[classes[rows[entry]]] -= weight
            if math.isnan(data[entry]):
                facts[j, GAPS] += 1
            else:
                values[size], entry_weights[size] = data[entry], weight
                entry_classes[size] = classes[rows[entry]]
                size += 1
        for c in range(n_classes):
            if zeros[c] > 1e-11 * class_weights[c]:
                values[size], entry_classes[size], entry_weights[size] = 0.0, c, zeros[c]
                size += 1
        order = np.argsort(values[:size])
        count = cut_entries(
            values[order], entry_classes[order], entry_weights[order], n_classes, n_bins[j],
            table, splits, cuts[at:], facts[j],
        )  # fmt: skip
        if high - low < len(classes) - 1:
            facts[j, SPAN] = 0.0  # zero is repeated
        own = cuts[at : at + count]
        for entry in range(low, high):
            value = data[entry]
            codes[entry] = count + 1 if math.isnan(value) else np.searchsorted(own, value)
        zero_codes[j] = np.searchsorted(own, 0.0)
        at += count
    return cuts[:at]
