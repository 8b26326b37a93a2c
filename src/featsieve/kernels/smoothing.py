"""Exponential smoothing of many series at once."""

import numpy as np

from featsieve.kernels.jit import kernel


@kernel
def subtract_forecasts(
    rows: np.ndarray,
    bounds: np.ndarray,
    gains: np.ndarray,
    is_first: np.ndarray,
    scratch: np.ndarray,
    matrix: np.ndarray,
) -> None:
    """Replace each value of `matrix` (rows, columns) by its error as a one-step forecast.

    Step s consists of the rows `rows[bounds[s]:bounds[s + 1]]`, which share a series and a time.
    Their forecast is the series' level, which then moves towards their mean by the smoothing factor
    `gains[s]`. Where `is_first[s]`, a new series starts at the step's own mean. `scratch` is
    (2, columns).
    """
    level = scratch[0]
    mean = scratch[1]
    width = matrix.shape[1]
    for step in range(len(gains)):
        start = bounds[step]
        stop = bounds[step + 1]
        for j in range(width):
            mean[j] = 0.0
        for i in range(start, stop):
            for j in range(width):
                mean[j] += matrix[rows[i], j] / (stop - start)
        if is_first[step]:
            for j in range(width):
                level[j] = mean[j]
        for i in range(start, stop):
            for j in range(width):
                matrix[rows[i], j] -= level[j]
        for j in range(width):
            level[j] += gains[step] * (mean[j] - level[j])
