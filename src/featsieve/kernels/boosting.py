"""Grow regression trees from histograms of binned features.

A row's gradient is LANES float32 values: three of its residuals times its weight, and its weight.
A histogram has such a sum for each level. Feature j has the levels `starts[j]` to `starts[j + 1]`.

Rows are stored as in a CSR matrix: row i is at the levels `cells[offsets[i]:offsets[i + 1]]`. The
commonest level of each feature, its mode, is not stored, so zeros cost nothing.
"""

from typing import Any

import numpy as np

from featsieve.kernels.jit import inlined, kernel, summing_kernel, unsigned
from featsieve.kernels.simd import LANES, add_bundle

WEIGHT = LANES - 1  # the lane that holds the weight
ORDERED, ORDERED_WITH_GAPS, NOMINAL = range(3)  # the kinds of feature
NODE_FIELDS = 5  # the start and stop of its training rows and of its held-out rows, and its depth


@kernel
def store_rows(
    codes: np.ndarray,
    features: np.ndarray,
    starts: np.ndarray,
    modes: np.ndarray,
    offsets: np.ndarray,
    cells: np.ndarray,
) -> None:
    """Fill `offsets` and `cells` from `codes[features]`. `cells` needs one spare place."""
    end = 0
    for i in range(codes.shape[1]):
        for j in range(len(features)):
            code = codes[unsigned(features[j]), i]
            cells[unsigned(end)] = starts[j] + code
            end += code != modes[j]
        offsets[i + 1] = end


@summing_kernel
def _fill_histogram(
    rows: np.ndarray,
    offsets: np.ndarray,
    cells: np.ndarray,
    starts: np.ndarray,
    modes: np.ndarray,
    gradients: np.ndarray,
    histogram: np.ndarray,
) -> None:
    """Sum the gradients of `rows` by level. The place after the last level gets their total."""
    total = starts[-1]
    for level in range(total + 1):
        for lane in range(LANES):
            histogram[level, lane] = 0
    for row in rows:
        i = np.int64(row)
        add_bundle(histogram, total, gradients, i, np.float32(1))
        for k in range(offsets[row], offsets[row + unsigned(1)]):
            add_bundle(histogram, np.int64(cells[unsigned(k)]), gradients, i, np.float32(1))
    for j in range(len(modes)):
        a, b, c, weight = _lanes(histogram, total)
        for level in range(starts[j], starts[j + 1]):
            a -= histogram[unsigned(level), 0]
            b -= histogram[unsigned(level), 1]
            c -= histogram[unsigned(level), 2]
            weight -= histogram[unsigned(level), WEIGHT]
        mode = histogram[starts[j] + modes[j]]
        mode[0], mode[1], mode[2], mode[WEIGHT] = a, b, c, weight


@inlined
def _lanes(histogram: np.ndarray, level: int) -> tuple[float, float, float, float]:
    at = unsigned(level)
    return histogram[at, 0], histogram[at, 1], histogram[at, 2], histogram[at, WEIGHT]


@summing_kernel
def _best_split(
    histogram: np.ndarray,
    starts: np.ndarray,
    kinds: np.ndarray,
    min_weight: float,
    noise: float,
    min_gain: float,
    goes_left: np.ndarray,
) -> tuple[int, float]:
    """The feature whose split saves most squared loss, or -1, and the loss that it saves.

    If the left side has weight w of W, and its residuals exceed the node's mean by e in all, the
    split saves |e|^2 W / (w (W - w)). A split is a threshold, with the gaps on either side; or
    one level against the rest; or, for labels, those above the mean against those below. That
    last choice saves 2 / pi times `noise` for each label by chance, and is charged twice that.
    The sides of the feature's levels are written to `goes_left`.
    """
    mean_a, mean_b, mean_c, total = _lanes(histogram, starts[-1])
    if total < 2 * min_weight:
        return -1, 0.0
    mean_a, mean_b, mean_c = mean_a / total, mean_b / total, mean_c / total
    least = np.float32(min_weight * (total - min_weight))  # of w (W - w)
    best_gain: Any = np.float32(min_gain / total)  # gains are over W until the end
    best_feature = -1
    balance: Any
    for j in range(len(kinds)):
        first, n_levels = starts[j], starts[j + 1] - starts[j]
        gap = n_levels - 1
        for gaps_go_left in range(1 + (kinds[j] == ORDERED_WITH_GAPS)):
            left_a = left_b = left_c = left_weight = np.float32(0)
            for step in range(n_levels):
                level = (step - 1 if step else gap) if gaps_go_left else step
                a, b, c, weight = _lanes(histogram, first + level)
                a, b, c = a - weight * mean_a, b - weight * mean_b, c - weight * mean_c
                balance = weight * (total - weight)
                if a * a + b * b + c * c > best_gain * balance and balance >= least:
                    best_feature, best_gain = j, (a * a + b * b + c * c) / balance
                    for other in range(n_levels):
                        goes_left[other] = other == level
                left_a, left_b, left_c = left_a + a, left_b + b, left_c + c
                left_weight += weight
                excess = left_a * left_a + left_b * left_b + left_c * left_c
                balance = left_weight * (total - left_weight)
                if excess > best_gain * balance and balance >= least and kinds[j] != NOMINAL:
                    best_feature, best_gain = j, excess / balance
                    for other in range(n_levels):
                        goes_left[other] = other <= level
                    goes_left[gap] = gaps_go_left

        for lane in range(WEIGHT if kinds[j] == NOMINAL else 0):
            mean = histogram[starts[-1], lane] / total
            left_a = left_b = left_c = left_weight = np.float32(0)
            n_labels = 0
            for level in range(first, first + n_levels):
                a, b, c, weight = _lanes(histogram, level)
                n_labels += weight > 1e-3
                if histogram[level, lane] > weight * mean + 1e-3:
                    left_a += a - weight * mean_a
                    left_b += b - weight * mean_b
                    left_c += c - weight * mean_c
                    left_weight += weight
            excess = left_a * left_a + left_b * left_b + left_c * left_c
            balance = left_weight * (total - left_weight)
            gain = np.float32(excess / balance - 4 / np.pi * noise * (n_labels - 2) / total)
            if gain > best_gain and balance >= least:
                best_feature, best_gain = j, gain
                for level in range(n_levels):
                    sums = histogram[first + level]
                    goes_left[level] = sums[lane] > sums[WEIGHT] * mean + 1e-3
    return best_feature, best_gain * total


@kernel
def _partition(
    rows: np.ndarray, codes: np.ndarray, goes_left: np.ndarray, spare: np.ndarray
) -> int:
    """Move the rows that go left to the front, keeping their order, and count them."""
    n_left = n_right = 0
    for row in rows:
        is_left = goes_left[codes[row]]
        rows[unsigned(n_left)] = spare[unsigned(n_right)] = row
        n_left += is_left
        n_right += 1 - is_left
    for k in range(n_right):
        rows[unsigned(n_left + k)] = spare[k]
    return n_left


@summing_kernel
def grow_tree(
    codes: np.ndarray,
    features: np.ndarray,
    starts: np.ndarray,
    modes: np.ndarray,
    kinds: np.ndarray,
    offsets: np.ndarray,
    cells: np.ndarray,
    gradients: np.ndarray,
    rows: np.ndarray,
    n_train: int,
    min_weight: float,
    min_chi_squared: float,
    n_lanes: int,
    histograms: np.ndarray,
    stack: np.ndarray,
    goes_left: np.ndarray,
    spare: np.ndarray,
    leaves: np.ndarray,
    gains: np.ndarray,
) -> int:
    """Grow one tree on the first `n_train` of `rows`, depth first, and count its leaves.

    The other rows are held out: they follow the splits and take no part in them. `rows` is
    reordered so that leaf k has the training rows `leaves[k, 0]` to `leaves[k, 1]`, and the
    held-out rows `leaves[k, 2]` to `leaves[k, 3]`. Each split adds to its feature's `gains` the
    loss that it saves beyond `min_chi_squared` times the variance of a lane, of which `n_lanes`
    hold residuals. The depth is `len(histograms)`. The rest is scratch.
    """
    max_depth = len(histograms)
    _fill_histogram(rows[:n_train], offsets, cells, starts, modes, gradients, histograms[0])
    # The node at `stack[k]` has the histogram k. It holds its bounds as a leaf does, and its depth.
    _put(stack[0], 0, n_train, n_train, len(rows), 0)
    top = n_leaves = 0
    noise = root_noise = 0.0
    while top >= 0:
        start, stop, held_start, held_stop, depth = _get(stack[top])
        feature, gain = -1, 0.0
        if depth < max_depth:
            # Where a node's residuals vary more than all do, so do the gains of chance.
            noise = max(_mean_square(gradients, rows[start:stop]) / n_lanes, root_noise)
            root_noise = root_noise or noise
            histogram = histograms[top]
            feature, gain = _best_split(
                histogram, starts, kinds, min_weight, noise, noise * min_chi_squared, goes_left
            )
        if feature < 0:
            _put(leaves[n_leaves], start, stop, held_start, held_stop, depth)
            n_leaves += 1
            top -= 1
            continue

        gains[feature] += gain - noise * min_chi_squared
        own_codes = codes[features[feature]]
        middle = start + _partition(rows[start:stop], own_codes, goes_left, spare)
        held_rows = rows[held_start:held_stop]
        held_middle = held_start + _partition(held_rows, own_codes, goes_left, spare)
        left_is_smaller = 2 * middle < start + stop
        _put(stack[top + left_is_smaller], start, middle, held_start, held_middle, depth + 1)
        _put(stack[top + 1 - left_is_smaller], middle, stop, held_middle, held_stop, depth + 1)
        top += 1
        if depth + 1 < max_depth:  # count the smaller child, and subtract it to get the larger
            smaller, larger = histograms[top], histograms[top - 1]
            smaller_rows = rows[stack[top, 0] : stack[top, 1]]
            _fill_histogram(smaller_rows, offsets, cells, starts, modes, gradients, smaller)
            for level in range(len(larger)):
                add_bundle(larger, level, smaller, level, np.float32(-1))
    return n_leaves


@inlined
def _put(
    node: np.ndarray, start: int, stop: int, held_start: int, held_stop: int, depth: int
) -> None:
    node[0], node[1], node[2], node[3], node[4] = start, stop, held_start, held_stop, depth


@inlined
def _get(node: np.ndarray) -> tuple[int, int, int, int, int]:
    return node[0], node[1], node[2], node[3], node[4]


@summing_kernel
def fit_leaves(
    rows: np.ndarray,
    leaves: np.ndarray,
    rate: float,
    penalty: float,
    weighted: np.ndarray,
    value: np.ndarray,
) -> None:
    """Take `rate` times each leaf's mean residual from the residuals of all its rows.

    `weighted` is (bundles, rows, LANES): residuals times weights, laid out as gradients are. The
    mean is that of the training rows, shrunk by `penalty` rows. `value` is (1, LANES) scratch.
    """
    for bundle in weighted:
        for k in range(len(leaves)):
            start, stop, held_start, held_stop, _ = _get(leaves[k])
            a = b = c = weight = 0.0
            for row in rows[start:stop]:
                a += bundle[row, 0]
                b += bundle[row, 1]
                c += bundle[row, 2]
                weight += bundle[row, WEIGHT]
            step = -rate / (weight + penalty)
            value[0, 0], value[0, 1], value[0, 2], value[0, WEIGHT] = (
                a * step,
                b * step,
                c * step,
                0,
            )
            for row in rows[start:stop]:
                add_bundle(bundle, np.int64(row), value, 0, bundle[row, WEIGHT])
            for row in rows[held_start:held_stop]:
                add_bundle(bundle, np.int64(row), value, 0, bundle[row, WEIGHT])


@summing_kernel
def _mean_square(gradients: np.ndarray, rows: np.ndarray) -> float:
    """The summed squared gradients of `rows` over their weight: what a split saves by chance."""
    squares = weight = 0.0
    for row in rows:
        a, b, c, own_weight = _lanes(gradients, row)
        squares += a * a + b * b + c * c
        weight += own_weight
    return squares / weight
