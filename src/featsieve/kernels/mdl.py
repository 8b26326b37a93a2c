"""Fayyad and Irani's search for cuts in sorted lists of (value, class, weight) entries.

The cost of a cut is the weight times the class entropy, summed over its two sides. A long list
is divided into blocks with running class counts. These give a lower bound on the cost inside each
block, and only the few blocks that could hold the best cut are read entry by entry.
"""

import math
from typing import cast

import numpy as np

from featsieve.kernels.information import xlogx
from featsieve.kernels.jit import inlined, kernel, signed, unsigned

MAX_CUTS = 253  # so that the bins and a gap fit in a byte
BLOCK_POWER = 0.4  # a list of n entries has blocks of about n to this power
LOG2_3 = math.log2(3)
# Lines of class counts: either side of a cut; up to three places; and up to each block.
# NumPy integers, because numba would compile a helper once for each Python constant.
LEFT, RIGHT, BEFORE, AT_SPLIT, AFTER, RUNNING = cast(list[int], np.arange(6))


@inlined
def _count_on(
    classes: np.ndarray,
    weights: np.ndarray,
    low: int,
    high: int,
    counts: np.ndarray,
    source: int,
    target: int,
) -> None:
    """Set one line of `counts` to another plus the entries from `low` to `high`."""
    for c in range(counts.shape[1]):
        counts[unsigned(target), c], counts[LEFT, c] = counts[unsigned(source), c], 0
    for i in range(low, high):  # on two lines by turns, so that each sum waits less for the last
        line = unsigned(target if i & 1 else LEFT)
        counts[line, unsigned(classes[unsigned(i)])] += weights[unsigned(i)]
    for c in range(counts.shape[1]):
        counts[unsigned(target), c] += counts[LEFT, c]


@inlined
def _entropy(
    counts: np.ndarray, upper: int, lower: int, table: np.ndarray
) -> tuple[float, float, int]:
    """The weight between two running counts, times its entropy, and its number of classes."""
    mass = terms = 0.0
    present = 0
    for c in range(counts.shape[1]):
        count = counts[upper, c] - counts[lower, c]
        if count > 1e-12 * counts[upper, c]:
            mass += count
            terms += xlogx(count, table)
            present += 1
    return mass, xlogx(mass, table) - terms, present


@inlined
def _log2(value: float, table: np.ndarray) -> float:
    return xlogx(value, table) / value


@inlined
def _least_price(mass: float, entropy: float, present: int, table: np.ndarray) -> float:
    """The part of a cut's price that does not depend on its two sides."""
    labels = present * LOG2_3 + math.log2(1 - 2 * math.exp(-present * math.log(3)))
    return _log2(max(mass - 1, 1.0), table) + labels - present * entropy / mass


@inlined
def _hopeless_gain(price: float, mass: float, entropy: float) -> float:
    """A gain up to which no cut can pay its price, given the part of it that is known.

    One side has at least the mean entropy h of the two, and so at least 2^h classes.
    """
    whole = entropy / mass
    mean = max(whole - max(price + whole * np.exp2(whole), 0.0) / mass, 0.0)
    return float(price + mean * np.exp2(mean) - 1e-6)


@inlined
def _bound_blocks(
    counts: np.ndarray,
    first: int,
    last: int,
    mass: float,
    table: np.ndarray,
    terms: np.ndarray,
    bounds: np.ndarray,
) -> None:
    """Bound the cost in blocks `first` to `last` of the range from BEFORE to AFTER.

    The cost is a convex function of the weight below the cut, less one for each class. With the
    first replaced by its tangent, the least value is at one end of each class's range.
    """
    below, before, after, running = 0.0, counts[BEFORE], counts[AFTER], counts[RUNNING:]
    for c in range(len(terms)):
        terms[c] = xlogx(after[c] - before[c], table)
    for b in range(first, last + 1):
        reached = 0.0
        for c in range(len(terms)):
            reached += min(running[b + 1, c], after[c]) - before[c]
        middle = (below + reached) / 2
        middle = float(int(middle)) if middle > 1 else middle  # any tangent will do
        low_log, high_log = _log2(middle, table), _log2(max(mass - middle, 1e-300), table)
        slope = low_log - high_log
        bound = middle * low_log + (mass - middle) * high_log - slope * (middle - below)
        for c in range(len(terms)):
            end = min(running[b + 1, c], after[c])
            term = xlogx(end - before[c], table) + xlogx(after[c] - end, table)
            bound += min(-terms[c], slope * (end - max(running[b, c], before[c])) - term)
            terms[c] = term
        bounds[b], below = bound, reached


@inlined
def _scan(
    values: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    low: int,
    high: int,
    counts: np.ndarray,
    block: int,
    terms: np.ndarray,
    table: np.ndarray,
    to_beat: float,
    tolerance: float,
) -> tuple[float, int]:
    """The first cheapest cut after one of these entries of a block, if it beats `to_beat`."""
    by_class, below, above, split = 0.0, counts[0, 0] * 0, counts[0, 0] * 0, 0
    for c in range(len(terms)):
        start = max(counts[RUNNING + block, c], counts[BEFORE, c])
        counts[LEFT, c], counts[RIGHT, c] = start - counts[BEFORE, c], counts[AFTER, c] - start
        terms[c] = xlogx(counts[LEFT, c], table) + xlogx(counts[RIGHT, c], table)
        by_class += terms[c]
        below += counts[LEFT, c]
        above += counts[RIGHT, c]
    for i in range(unsigned(low), unsigned(high)):
        c, weight = unsigned(classes[i]), weights[i]
        left, right = counts[LEFT, c] + weight, counts[RIGHT, c] - weight
        counts[LEFT, c], counts[RIGHT, c] = left, right
        below += weight
        above -= weight
        term = xlogx(left, table) + xlogx(right, table)
        by_class += term - terms[c]
        terms[c] = term
        cost = xlogx(below, table) + xlogx(above, table) - by_class
        if cost < to_beat and values[i] < values[i + 1]:
            to_beat, split = cost - tolerance, signed(i) + 1
    return to_beat, split


@kernel
def mark_mdl_splits(
    values: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    n_bins: np.ndarray,
    worths: np.ndarray,
    table: np.ndarray,
    marks: np.ndarray,
    gains: np.ndarray,
    counts: np.ndarray,
    terms: np.ndarray,
    bounds: np.ndarray,
    queue: np.ndarray,
) -> None:
    """Mark the splits of each list whose `n_bins` is 0. The last four arrays are scratch.

    A cut is priced as if each unit of weight were `worths[j]` rows. Lists whose `gains` are
    already known must have the same class counts.
    """
    k, known_worth, known_hopeless = len(terms), 0.0, 0.0
    for j in range(len(starts)):
        origin, n = starts[j], stops[j] - starts[j]
        if n_bins[j] or n < 2 or (worths[j] == known_worth and 0 < gains[j] < known_hopeless):
            continue
        block = n + 1 if n < 512 else max(int(n**BLOCK_POWER), 6 * k)
        for c in range(k):
            counts[RUNNING, c] = 0
        for b in range(n // block + 1):
            low = origin + b * block
            _count_on(
                classes,
                weights,
                low,
                min(low + block, stops[j]),
                counts,
                RUNNING + b,
                RUNNING + b + 1,
            )

        # Breadth first, so that the coarse cuts are made if there is no room for all.
        queue[0], queue[1], head, tail = origin, stops[j], 0, 2
        while head < tail < len(queue):
            low, high = queue[head], queue[head + 1]
            head += 2
            first, last = (low - origin) // block, (high - 2 - origin) // block
            _count_on(
                classes, weights, origin + first * block, low, counts, RUNNING + first, BEFORE
            )
            b = n // block + 1 if high == stops[j] else (high - origin) // block
            _count_on(classes, weights, origin + b * block, high, counts, RUNNING + b, AFTER)
            mass, entropy, present = _entropy(counts, AFTER, BEFORE, table)
            if present < 2:
                continue
            worth = worths[j]
            price = _least_price(mass * worth, entropy * worth, present, table)
            hopeless = _hopeless_gain(price, mass * worth, entropy * worth) / worth
            if head == 2 and gains[j]:
                known_worth, known_hopeless = worth, hopeless

            bounds[first], likeliest, tolerance = -np.inf, first, 1e-12 * xlogx(mass + 1, table)
            if last > first:
                _bound_blocks(counts, first, last, mass, table, terms, bounds)
            for b in range(first, last + 1):
                start = origin + b * block
                if values[max(start, low)] == values[min(start + block, high - 1)]:
                    bounds[b] = np.inf
                likeliest = b if bounds[b] < bounds[likeliest] else likeliest
            # The likeliest block is read first, only to learn what the others must beat.
            to_beat, split = entropy - tolerance, 0
            if head > 2:  # only the gain of the first cut is wanted even if it is turned down
                to_beat -= max(hopeless - 3 * tolerance, 0.0)
            for turn in range(first - (last > first), last + 1):
                b = likeliest if turn < first else turn
                if bounds[b] < to_beat + 100 * tolerance:
                    start = origin + b * block
                    cost, found = _scan(
                        values, classes, weights, max(start, low), min(start + block, high - 1),
                        counts, b, terms, table, to_beat, tolerance,
                    )  # fmt: skip
                    if turn < first:
                        to_beat = min(cost + 3 * tolerance, to_beat)
                    elif found:
                        to_beat, split = cost, found
            gain = entropy - to_beat - tolerance
            if split and head == 2:
                gains[j] = gain
            if not split or gain <= hopeless:
                continue

            b = (split - origin) // block
            _count_on(classes, weights, origin + b * block, split, counts, RUNNING + b, AT_SPLIT)
            for upper in range(AT_SPLIT, AFTER + 1):
                side_mass, side_entropy, side_present = _entropy(counts, upper, upper - 1, table)
                price += side_present * side_entropy / side_mass
            if gain * worth > price:
                marks[split] = True
                queue[tail], queue[tail + 1], queue[tail + 2], queue[tail + 3] = (
                    low,
                    split,
                    split,
                    high,
                )
                tail += 4
