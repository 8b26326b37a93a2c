"""Standardise columns of numbers, and sum a matrix over the levels of coded columns."""

import math

import numpy as np

from featsieve.kernels.jit import summing_kernel
from featsieve.kernels.simd import LANES, add_bundle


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


@summing_kernel
def sum_by_level(
    codes: np.ndarray, starts: np.ndarray, skipped: np.ndarray, matrix: np.ndarray, out: np.ndarray
) -> None:
    """Add `matrix[i]` to `out[starts[j] + codes[j, i]]`, unless that code is `skipped[j]`.

    `codes` is (features, rows). `matrix` and `out` are float32, and equally wide.
    """
    width = matrix.shape[1]
    for j in range(len(codes)):
        levels = codes[j]
        sums = out[starts[j] :]
        for i in range(len(levels)):
            if levels[i] == skipped[j]:
                continue
            if width == LANES:
                add_bundle(sums, np.int64(levels[i]), matrix, i, np.float32(1))
            else:
                for k in range(width):
                    sums[levels[i], k] += matrix[i, k]
