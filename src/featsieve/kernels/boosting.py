"""Grow regression trees from histograms of binned features.

A tree is grown for up to three outputs at once. A row's gradient is one SIMD vector of LANES = 4
float32 values, its lanes: (w r_a, w r_b, w r_c, w), for the weight w and the residuals r of the
outputs a, b and c. The lane of an unused output is 0.

A level is a bin or a label. The levels of all f features form one list, in which feature j has
`starts[j]` to `starts[j + 1]`. If it has gaps (missing values), they are its last level. A
histogram is (levels + 1, LANES): the summed gradients at each level, and then their total.

The n rows are stored as in a CSR matrix: row i is at the levels `cells[offsets[i]:offsets[i + 1]]`.
The commonest level of each feature, its mode, is not stored, so zeros cost nothing.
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
    """Fill the CSR arrays `offsets` (n + 1,) and `cells` with each row's levels but the modes.

    `codes` (all features, n) holds each row's level within a feature, and `features` (f,) the
    indices of those to store. `starts` (f + 1,) and `modes` (f,) describe the stored ones.
    `offsets[0]` must be 0, and `cells` needs one spare place at its end.
    """
    end = 0
    for i in range(codes.shape[1]):
        for j in range(len(features)):
            code = codes[unsigned(features[j]), i]
            # A mode is written too, and then overwritten, which saves a branch.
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
    """Set `histogram` to the sums of `gradients` (n, LANES) over `rows`, by level and in all."""
    total_at = starts[-1]
    for level in range(total_at + 1):
        for lane in range(LANES):
            histogram[level, lane] = 0
    for row in rows:
        i = np.int64(row)
        add_bundle(histogram, total_at, gradients, i, np.float32(1))
        for k in range(offsets[row], offsets[row + unsigned(1)]):
            add_bundle(histogram, np.int64(cells[unsigned(k)]), gradients, i, np.float32(1))
    # A mode is not stored, so its sums are the total less those of the feature's other levels.
    for j in range(len(modes)):
        a, b, c, weight = _lanes(histogram, total_at)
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
    split saves |e|^2 W / (w (W - w)). Below, |e|^2 is `excess` and w (W - w) is `balance`. A split
    must save more than `min_gain`, and leave `min_weight` on each side. There are three sorts:

    - one level against the rest;
    - unless the feature is nominal, a threshold, with the gaps on either side;
    - if it is nominal, the labels above an output's mean against those below. This saves 2 / pi
      times `noise`, the variance of an output, for each label by chance. It is charged twice that
      for each label beyond two.

    `goes_left[level]` is set for each level of the best feature.
    """
    mean_a, mean_b, mean_c, total = _lanes(histogram, starts[-1])
    if total < 2 * min_weight:
        return -1, 0.0
    mean_a, mean_b, mean_c = mean_a / total, mean_b / total, mean_c / total
    min_balance = np.float32(min_weight * (total - min_weight))
    best_gain: Any = np.float32(min_gain / total)  # gains are over W until the end
    best_feature = -1
    balance: Any
    for j in range(len(kinds)):
        first, n_levels = starts[j], starts[j + 1] - starts[j]
        gap = n_levels - 1
        for gaps_go_left in range(1 + (kinds[j] == ORDERED_WITH_GAPS)):
            left_a = left_b = left_c = left_weight = np.float32(0)
            for step in range(n_levels):
                # To send the gaps left, visit their level first, and then the others in order.
                level = (step - 1 if step else gap) if gaps_go_left else step
                a, b, c, weight = _lanes(histogram, first + level)
                a, b, c = a - weight * mean_a, b - weight * mean_b, c - weight * mean_c

                # This level against the rest.
                balance = weight * (total - weight)
                if a * a + b * b + c * c > best_gain * balance and balance >= min_balance:
                    best_feature, best_gain = j, (a * a + b * b + c * c) / balance
                    for other in range(n_levels):
                        goes_left[other] = other == level

                # The levels visited so far against the rest.
                left_a, left_b, left_c = left_a + a, left_b + b, left_c + c
                left_weight += weight
                excess = left_a * left_a + left_b * left_b + left_c * left_c
                balance = left_weight * (total - left_weight)
                is_threshold = step > 0 and kinds[j] != NOMINAL  # one level was tried above
                if excess > best_gain * balance and balance >= min_balance and is_threshold:
                    best_feature, best_gain = j, excess / balance
                    for other in range(n_levels):
                        goes_left[other] = other <= level
                    goes_left[gap] = gaps_go_left

        # If nominal, for each output in turn: the labels above its mean against the rest.
        # The margin of 1e-3 keeps out empty levels, where subtraction leaves rounding errors.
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
            if gain > best_gain and balance >= min_balance:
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

    The other rows are held out: they follow the splits and take no part in them.

    Inputs: `codes`, `features`, `starts`, `modes`, `offsets` and `cells` are as in `store_rows`.
    `kinds` (f,) is ORDERED, ORDERED_WITH_GAPS or NOMINAL. `gradients` is (n, LANES), with
    `n_lanes` outputs in use. A leaf needs the weight `min_weight`, and a split must save more than
    `min_chi_squared` times the variance of an output.

    Outputs: `rows` is reordered so that leaf k has the training rows `leaves[k, 0]` to
    `leaves[k, 1]`, and the held-out rows `leaves[k, 2]` to `leaves[k, 3]`. `leaves` is
    (2^depth, NODE_FIELDS). Each split adds to `gains` (f,) what it saves beyond that minimum.

    Scratch: `histograms` (depth, levels + 1, LANES), whose length sets the greatest depth;
    `stack` (depth + 1, NODE_FIELDS); `goes_left`, with a place for each level of any one feature;
    and `spare` (n,).
    """
    max_depth = len(histograms)
    _fill_histogram(rows[:n_train], offsets, cells, starts, modes, gradients, histograms[0])
    # The node at `stack[k]` has the histogram k. It holds its bounds as a leaf does, and its depth.
    _write_node(stack[0], 0, n_train, n_train, len(rows), 0)
    top = n_leaves = 0
    noise = root_noise = 0.0
    while top >= 0:
        start, stop, held_start, held_stop, depth = _read_node(stack[top])
        feature, gain = -1, 0.0
        if depth < max_depth:
            # Where a node's residuals vary more than all do, so do the gains of chance.
            noise = max(_mean_square(gradients, rows[start:stop]) / n_lanes, root_noise)
            root_noise = root_noise or noise  # set once, since the root comes first
            histogram = histograms[top]
            feature, gain = _best_split(
                histogram, starts, kinds, min_weight, noise, noise * min_chi_squared, goes_left
            )
        if feature < 0:
            _write_node(leaves[n_leaves], start, stop, held_start, held_stop, depth)
            n_leaves += 1
            top -= 1
            continue

        gains[feature] += gain - noise * min_chi_squared
        own_codes = codes[features[feature]]
        middle = start + _partition(rows[start:stop], own_codes, goes_left, spare)
        held_rows = rows[held_start:held_stop]
        held_middle = held_start + _partition(held_rows, own_codes, goes_left, spare)
        # The larger child takes its parent's place and histogram. The smaller goes on top of it.
        left_is_smaller = 2 * middle < start + stop
        left_node = stack[top + left_is_smaller]
        right_node = stack[top + 1 - left_is_smaller]
        _write_node(left_node, start, middle, held_start, held_middle, depth + 1)
        _write_node(right_node, middle, stop, held_middle, held_stop, depth + 1)
        top += 1
        if depth + 1 < max_depth:  # count the smaller child, and subtract it to get the larger
            smaller, larger = histograms[top], histograms[top - 1]
            smaller_rows = rows[stack[top, 0] : stack[top, 1]]
            _fill_histogram(smaller_rows, offsets, cells, starts, modes, gradients, smaller)
            for level in range(len(larger)):
                add_bundle(larger, level, smaller, level, np.float32(-1))
    return n_leaves


@inlined
def _write_node(
    node: np.ndarray, start: int, stop: int, held_start: int, held_stop: int, depth: int
) -> None:
    node[0], node[1], node[2], node[3], node[4] = start, stop, held_start, held_stop, depth


@inlined
def _read_node(node: np.ndarray) -> tuple[int, int, int, int, int]:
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
    """Subtract `rate` times each leaf's mean residual from the residuals of all its rows.

    `rows` and `leaves` come from `grow_tree`. `weighted` (bundles, n, LANES) is updated in place.
    A bundle is the gradients of three outputs, so any number of outputs share the one tree. The
    mean is sum(w r) / (sum(w) + `penalty`) over the training rows. `value` is (1, LANES) scratch.
    """
    for bundle in weighted:
        for k in range(len(leaves)):
            start, stop, held_start, held_stop, _ = _read_node(leaves[k])
            a = b = c = weight = 0.0
            for row in rows[start:stop]:
                a += bundle[row, 0]
                b += bundle[row, 1]
                c += bundle[row, 2]
                weight += bundle[row, WEIGHT]
            step = -rate / (weight + penalty)
            value[0, 0] = a * step
            value[0, 1] = b * step
            value[0, 2] = c * step
            value[0, WEIGHT] = 0  # the weights stay as they are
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
