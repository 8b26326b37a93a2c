"""Fayyad and Irani's search for cuts by minimum description length (IJCAI, 1993).

A column is a list of (value, class, weight) entries, sorted by value. The cost of a split is the
weight times the class entropy in bits, summed over its two sides, and its gain is what that saves.
A range of N rows is split at its cheapest place, and its two sides in turn, while

    gain > log2(N - 1) + log2(3^k - 2) - k H + k1 H1 + k2 H2,

where k and H are the number of classes and the entropy of the range, and of its sides 1 and 2.

A long column is divided into blocks, with the class counts up to each. These give a lower bound on
the cost within a block, and only the few blocks that could hold the best split are read entry by
entry. The result is exact.

Throughout, `lookup` is an `xlogx_table`, and an array of counts has an entry for each class.
"""

import math
from typing import NamedTuple

import numpy as np

from featsieve.kernels.information import xlogx
from featsieve.kernels.jit import inlined, kernel, signed, unsigned

MAX_CUTS = 253  # so that the bins and the gap have a code each in one byte
N_WORKING_COUNTS = 5  # the rows of scratch counts that come before those of the blocks
UNKNOWN = -1.0  # in place of a gain
LOG2_3 = math.log2(3)


class _Search(NamedTuple):
    """One column, and the scratch arrays for the search in one range of its entries."""

    values: np.ndarray
    classes: np.ndarray
    weights: np.ndarray
    lookup: np.ndarray
    block_size: int
    before_block: np.ndarray  # (blocks + 1, classes) the counts of the entries before each block
    before: np.ndarray  # the counts of the entries before the range
    at_split: np.ndarray  # before the split
    after: np.ndarray  # before the end of the range
    left: np.ndarray  # in the range, on either side of the split that is being tried
    right: np.ndarray
    terms: np.ndarray  # for each class, xlogx of its count on the left plus that on the right
    bounds: np.ndarray  # for each block, a cost that no split in it falls below


@inlined
def _add_counts(search: _Search, start: int, stop: int, base: np.ndarray, out: np.ndarray) -> None:
    """Set `out` to `base` plus the counts of the entries from `start` to `stop`."""
    # Entries go to two arrays by turns, so that each addition waits less for the one before.
    spare = search.left
    for c in range(len(out)):
        out[c] = base[c]
        spare[c] = 0
    classes = search.classes[start:stop]
    weights = search.weights[start:stop]
    for pair in range(len(classes) // 2):
        out[unsigned(classes[2 * pair])] += weights[2 * pair]
        spare[unsigned(classes[2 * pair + 1])] += weights[2 * pair + 1]
    if len(classes) % 2:
        out[unsigned(classes[-1])] += weights[-1]
    for c in range(len(out)):
        out[c] += spare[c]


@inlined
def _count_before(search: _Search, index: int, out: np.ndarray) -> None:
    """Set `out` to the counts of the entries before `index`."""
    block = index // search.block_size
    start = block * search.block_size
    if index == len(search.values):
        block += 1
        start = index
    _add_counts(search, start, index, search.before_block[block], out)


@inlined
def _describe(lower: np.ndarray, upper: np.ndarray, lookup: np.ndarray) -> tuple[float, float, int]:
    """Of the entries between two counts: their weight, its product with their entropy, and how
    many classes they have."""
    weight = 0.0
    terms = 0.0
    n_classes = 0
    for c in range(len(upper)):
        count = upper[c] - lower[c]
        if count > 1e-12 * upper[c]:  # anything less is rounding error
            weight += count
            terms += xlogx(count, lookup)
            n_classes += 1
    return weight, xlogx(weight, lookup) - terms, n_classes


@inlined
def _log2(value: float, lookup: np.ndarray) -> float:
    return xlogx(value, lookup) / value


@inlined
def _base_price(n_rows: float, entropy: float, n_classes: int, lookup: np.ndarray) -> float:
    """log2(N - 1) + log2(3^k - 2) - k H: the part of a split's price that its sides do not set."""
    labelings = n_classes * LOG2_3 + math.log2(1 - 2 * math.exp(-n_classes * math.log(3)))
    return _log2(max(n_rows - 1, 1.0), lookup) + labelings - n_classes * entropy


@inlined
def _least_price(base_price: float, n_rows: float, entropy: float) -> float:
    """A lower bound on the price of any split that could be accepted.

    One side has at least the mean entropy h of the two, and so at least 2^h classes.
    """
    most_gain = max(base_price + entropy * np.exp2(entropy), 0.0)
    mean_entropy = max(entropy - most_gain / n_rows, 0.0)
    return float(base_price + mean_entropy * np.exp2(mean_entropy) - 1e-6)


@inlined
def _bound_blocks(search: _Search, first: int, last: int, weight: float) -> None:
    """Set `search.bounds` for the blocks from `first` to `last` of a range of this weight.

    The cost is a convex function of the weight on the left, less a convex function of each class's
    count there. With the first replaced by a tangent, the least value is at an end of the block
    for each class.
    """
    before, after, terms, lookup = search.before, search.after, search.terms, search.lookup
    for c in range(len(terms)):
        terms[c] = xlogx(after[c] - before[c], lookup)
    left_at_start = 0.0
    for block in range(first, last + 1):
        at_start = search.before_block[block]
        at_end = search.before_block[block + 1]
        left_at_end = 0.0
        for c in range(len(terms)):
            left_at_end += min(at_end[c], after[c]) - before[c]
        left = (left_at_start + left_at_end) / 2
        left = float(int(left)) if left > 1 else left  # any tangent will do, and this is quicker
        log_left = _log2(left, lookup)
        log_right = _log2(max(weight - left, 1e-300), lookup)
        slope = log_left - log_right
        bound = left * log_left + (weight - left) * log_right - slope * (left - left_at_start)
        for c in range(len(terms)):
            end = min(at_end[c], after[c])
            term = xlogx(end - before[c], lookup) + xlogx(after[c] - end, lookup)
            bound += min(-terms[c], slope * (end - max(at_start[c], before[c])) - term)
            terms[c] = term
        search.bounds[block] = bound
        left_at_start = left_at_end


@inlined
def _scan_block(
    search: _Search, block: int, start: int, stop: int, to_beat: float, tolerance: float
) -> tuple[float, int]:
    """Try the split after each entry from `start` to `stop` of a block.

    Returns the lowest cost less `tolerance`, and the first split that has it; or `to_beat` and 0.
    """
    left, right, terms, lookup = search.left, search.right, search.terms, search.lookup
    class_terms = 0.0
    left_weight = right_weight = left[0] * 0  # integers, if the counts are
    for c in range(len(terms)):
        reached = max(search.before_block[block, c], search.before[c])
        left[c] = reached - search.before[c]
        right[c] = search.after[c] - reached
        terms[c] = xlogx(left[c], lookup) + xlogx(right[c], lookup)
        class_terms += terms[c]
        left_weight += left[c]
        right_weight += right[c]
    split = 0
    for i in range(unsigned(start), unsigned(stop)):
        c = unsigned(search.classes[i])
        weight = search.weights[i]
        left_count = left[c] + weight
        right_count = right[c] - weight
        left[c] = left_count
        right[c] = right_count
        left_weight += weight
        right_weight -= weight
        term = xlogx(left_count, lookup) + xlogx(right_count, lookup)
        class_terms += term - terms[c]
        terms[c] = term
        cost = xlogx(left_weight, lookup) + xlogx(right_weight, lookup) - class_terms
        if cost < to_beat and search.values[i] < search.values[i + unsigned(1)]:
            to_beat = cost - tolerance
            split = signed(i) + 1
    return to_beat, split


@inlined
def _best_split(
    search: _Search, start: int, stop: int, weight: float, limit: float
) -> tuple[float, int]:
    """The cost and the index of the first cheapest split of the entries from `start` to `stop`.

    The index is 0 if no split costs less than `limit`.
    """
    size = search.block_size
    bounds = search.bounds
    first = start // size
    last = (stop - 2) // size
    tolerance = 1e-12 * xlogx(weight + 1, search.lookup)  # closer costs tie
    bounds[first] = -np.inf
    if last > first:
        _bound_blocks(search, first, last, weight)
    likeliest = first
    for block in range(first, last + 1):
        lowest = search.values[max(block * size, start)]
        if lowest == search.values[min((block + 1) * size, stop - 1)]:
            bounds[block] = np.inf  # equal values cannot be split
        if bounds[block] < bounds[likeliest]:
            likeliest = block

    # Of several blocks, the likeliest is read in an extra turn, to learn what the rest must beat.
    to_beat = limit - tolerance
    split = 0
    for turn in range(first - (last > first), last + 1):
        block = likeliest if turn < first else turn
        if bounds[block] >= to_beat + 100 * tolerance:
            continue
        low = max(block * size, start)
        high = min((block + 1) * size, stop - 1)
        cost, found = _scan_block(search, block, low, high, to_beat, tolerance)
        if turn < first:
            to_beat = min(cost + 3 * tolerance, to_beat)
        elif found:
            to_beat = cost
            split = found
    return to_beat + tolerance, split


@inlined
def _cut_column(
    search: _Search, rows_per_weight: float, queue: np.ndarray, marks: np.ndarray
) -> float:
    """Mark the accepted splits. Returns the gain of the best first split, accepted or not."""
    n_entries = len(search.values)
    size = search.block_size
    lookup = search.lookup
    for c in range(len(search.terms)):
        search.before_block[0, c] = 0
    for block in range(n_entries // size + 1):
        stop = min((block + 1) * size, n_entries)
        _add_counts(
            search, block * size, stop, search.before_block[block], search.before_block[block + 1]
        )

    # Breadth first, so that the coarse cuts are made if there is no room for all.
    first_gain = 0.0
    queue[0, 0] = 0
    queue[0, 1] = n_entries
    n_done = 0
    n_queued = 1
    while n_done < n_queued < len(queue):
        start = queue[n_done, 0]
        stop = queue[n_done, 1]
        is_whole_column = n_done == 0
        n_done += 1
        _count_before(search, start, search.before)
        _count_before(search, stop, search.after)
        weight, unsplit_cost, n_classes = _describe(search.before, search.after, lookup)
        if n_classes < 2:
            continue
        n_rows = weight * rows_per_weight
        price = _base_price(n_rows, unsplit_cost / weight, n_classes, lookup)
        least_gain = _least_price(price, n_rows, unsplit_cost / weight) / rows_per_weight
        limit = unsplit_cost if is_whole_column else unsplit_cost - max(least_gain, 0.0)
        cost, split = _best_split(search, start, stop, weight, limit)
        gain = unsplit_cost - cost
        if split and is_whole_column:
            first_gain = gain
        if not split or gain <= least_gain:
            continue

        _count_before(search, split, search.at_split)
        for lower, upper in ((search.before, search.at_split), (search.at_split, search.after)):
            side_weight, side_cost, side_classes = _describe(lower, upper, lookup)
            price += side_classes * side_cost / side_weight
        if gain * rows_per_weight > price:
            marks[split] = True
            queue[n_queued, 0] = start
            queue[n_queued, 1] = split
            queue[n_queued + 1, 0] = split
            queue[n_queued + 1, 1] = stop
            n_queued += 2
    return first_gain


@kernel
def mark_mdl_splits(
    values: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    rows_per_weight: float,
    lookup: np.ndarray,
    block_size: int,
    class_sizes: np.ndarray,
    counts: np.ndarray,
    terms: np.ndarray,
    bounds: np.ndarray,
    queue: np.ndarray,
    gains: np.ndarray,
    marks: np.ndarray,
) -> None:
    """Set `marks` at each entry that begins a new bin, and `gains` to each best first split's.

    Column j has the entries from `starts[j]` to `stops[j]`. A split is priced as if each unit of
    weight were `rows_per_weight` rows. Where a gain is not UNKNOWN on entry, the column has the
    counts `class_sizes`, and is skipped if that gain cannot pay.

    Scratch: `counts` (N_WORKING_COUNTS + blocks + 1, classes), zeroed; `terms` (classes,);
    `bounds` (blocks,); `queue` (2 * MAX_CUTS + 1, 2).
    """
    least_gain = 0.0
    weight, cost, n_classes = _describe(counts[0], class_sizes, lookup)
    if n_classes > 1:
        n_rows = weight * rows_per_weight
        price = _base_price(n_rows, cost / weight, n_classes, lookup)
        least_gain = _least_price(price, n_rows, cost / weight) / rows_per_weight

    for j in range(len(starts)):
        start = starts[j]
        stop = stops[j]
        if stop - start < 2 or UNKNOWN < gains[j] < least_gain:
            gains[j] = max(gains[j], 0.0)
            continue
        search = _Search(
            values[start:stop], classes[start:stop], weights[start:stop], lookup, block_size,
            counts[N_WORKING_COUNTS:], counts[0], counts[1], counts[2], counts[3], counts[4],
            terms, bounds,
        )  # fmt: skip
        gains[j] = _cut_column(search, rows_per_weight, queue, marks[start:stop])


@inlined
def _take_step(class_steps: np.ndarray, next_steps: np.ndarray, label: int) -> float:
    step = next_steps[unsigned(label)]
    next_steps[unsigned(label)] = step + 1
    return float(class_steps[unsigned(step)])


@kernel
def find_first_gains(
    values: np.ndarray,
    classes: np.ndarray,
    class_starts: np.ndarray,
    class_steps: np.ndarray,
    size_terms: np.ndarray,
    next_steps: np.ndarray,
    gains: np.ndarray,
) -> None:
    """Set `gains` to that of each column's best split, by two table lookups an entry.

    `values` and `classes` are (columns, n), and every column holds the same n rows of weight 1,
    without gaps. When the m-th row of class c moves to the left, the gain changes
    by `class_steps[class_starts[c] + m]`. The sizes of the sides add `size_terms[i]` for the split
    after entry i. `next_steps` (2, classes) is scratch.
    """
    last = len(values) - 1
    # Two columns are read side by side, since each step of one must wait for its step before.
    for j in range(0, len(values), 2):
        other = min(j + 1, last)
        for c in range(len(class_starts)):
            next_steps[0, c] = next_steps[1, c] = class_starts[c]
        terms = other_terms = best = other_best = 0.0
        for i in range(values.shape[1] - 1):
            terms += _take_step(class_steps, next_steps[0], classes[j, i])
            other_terms += _take_step(class_steps, next_steps[1], classes[other, i])
            best = max(best, (terms + size_terms[i]) * (values[j, i] < values[j, i + 1]))
            can_split = values[other, i] < values[other, i + 1]
            other_best = max(other_best, (other_terms + size_terms[i]) * can_split)
        gains[j] = best
        gains[other] = other_best
