"""Turn columns into features, and sum over the levels of those.

A feature is one encoding of a column: standardised values, or a code for each row's level (its bin
or label). The levels of all features form one list, in which feature j has those from `starts[j]`.
A bundle is LANES = 4 float32 columns of a matrix, which are added as one vector.
"""

import math

import numpy as np

from featsieve.kernels.hashing import hash_value
from featsieve.kernels.jit import inlined, kernel, summing_kernel, unsigned
from featsieve.kernels.simd import add_bundle


@summing_kernel
def standardise(values: np.ndarray, low: np.ndarray, high: np.ndarray, out: np.ndarray) -> None:
    """Clip each of `values` (columns, rows) to its bounds, and scale it to mean 0 and variance 1.

    A gap becomes 0. Values are halved first, so that the widest range does not overflow.
    """
    for j in range(len(values)):
        column = values[j]
        origin = low[j] / 2
        scale = 1 / max(high[j] / 2 - origin, 1e-300)
        count = total = squares = 0.0
        for i in range(len(column)):
            is_present = column[i] == column[i]
            value = min(max((column[i] / 2 - origin) * scale, 0.0), 1.0) if is_present else 0.0
            count += is_present
            total += value
            squares += value * value
        mean = total / max(count, 1.0)
        factor = 1 / math.sqrt(max(squares - total * mean, 0.0) / len(column) + 1e-24)
        for i in range(len(column)):
            value = min(max((column[i] / 2 - origin) * scale, 0.0), 1.0)
            out[j, i] = (value - mean) * factor if column[i] == column[i] else 0.0


@inlined
def _number_labels(labels: np.ndarray, slots: np.ndarray, numbers: np.ndarray) -> int:
    """Number the labels from 1 as they appear, with 0 for a NaN, and return how many there are.

    `slots` is a hash table with linear probing, of the row at which each label first appears.
    """
    mask = unsigned(len(slots) - 1)
    for slot in range(len(slots)):
        slots[slot] = -1
    count = 0
    for i in range(len(labels)):
        if labels[i] != labels[i]:
            numbers[i] = 0
            continue
        slot = hash_value(labels[i]) & mask
        while slots[slot] >= 0 and labels[unsigned(slots[slot])] != labels[i]:
            slot = (slot + unsigned(1)) & mask
        if slots[slot] < 0:
            slots[slot] = i
            count += 1
            numbers[i] = count
        else:
            numbers[i] = numbers[unsigned(slots[slot])]
    return count


@kernel
def code_labels(
    labels: np.ndarray,
    max_levels: int,
    slots: np.ndarray,
    scratch: np.ndarray,
    codes: np.ndarray,
    n_distinct: np.ndarray,
) -> None:
    """Set `codes` to the place of each of `labels` (columns, rows) by falling count.

    Ties go by the first row. The labels from place `max_levels - 1` on share that code, and a NaN
    gets the code after the last. `slots` has a power of two of entries, more than there are rows.
    `scratch` is (3, rows + 1). `n_distinct` (columns,) receives the number of labels, NaN aside.
    """
    numbers, counts, places = scratch[0], scratch[1], scratch[2]
    for j in range(len(labels)):
        count = _number_labels(labels[j], slots, numbers)
        n_distinct[j] = count
        for number in range(count + 1):
            counts[number] = 0
            places[number] = max_levels - 1
        for i in range(labels.shape[1]):
            counts[unsigned(numbers[i])] += 1
        counts[0] = 0
        places[0] = min(count, max_levels)
        for place in range(min(count, max_levels - 1)):
            commonest = most = 0
            for number in range(count + 1):
                if counts[number] > most:
                    commonest = number
                    most = counts[number]
            places[commonest] = place
            counts[commonest] = 0
        for i in range(labels.shape[1]):
            codes[j, i] = places[unsigned(numbers[i])]


@kernel
def sum_by_level(
    codes: np.ndarray, starts: np.ndarray, skipped: np.ndarray, matrix: np.ndarray, out: np.ndarray
) -> None:
    """Add `matrix[:, i]` to `out[starts[j] + codes[j, i]]`, unless that code is `skipped[j]`.

    `codes` is (features, rows). The others are float32, with their columns in b bundles of LANES:
    `matrix` is (b, rows, LANES), and `out` is (levels x b, LANES).
    """
    n_bundles = len(matrix)
    for j in range(len(codes)):
        levels = codes[j]
        mode = skipped[j]
        for bundle in range(n_bundles):
            rows = matrix[bundle]
            sums = out[starts[j] * n_bundles + bundle :]
            for i in range(len(levels)):
                if levels[i] != mode:
                    add_bundle(sums, levels[i] * n_bundles, rows, i, np.float32(1))


@kernel
def sum_scores(
    scores: np.ndarray,
    score_starts: np.ndarray,
    level_sums: np.ndarray,
    starts: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add `scores[s, score_starts[j] + l] * level_sums[starts[j] + l]` to `out[s, j]`, for each
    level l of each feature j.

    As in `sum_by_level`, `level_sums` is (levels x b, LANES) and `out[s]` is (features x b, LANES).
    """
    n_bundles = out.shape[1] // len(score_starts)
    for j in range(len(score_starts)):
        for level in range(starts[j + 1] - starts[j]):
            for bundle in range(n_bundles):
                row = (starts[j] + level) * n_bundles + bundle
                for s in range(len(scores)):
                    score = scores[s, unsigned(score_starts[j] + level)]
                    add_bundle(out[s], j * n_bundles + bundle, level_sums, row, score)


@kernel
def look_up(
    scores: np.ndarray, starts: np.ndarray, codes: np.ndarray, wanted: np.ndarray, out: np.ndarray
) -> None:
    """Set `out[m, i]` to `scores[starts[j] + codes[j, i]]`, where j is `wanted[m]`."""
    for m in range(len(wanted)):
        own_scores = scores[starts[wanted[m]] :]
        levels = codes[wanted[m]]
        for i in range(len(levels)):
            out[m, i] = own_scores[levels[i]]
