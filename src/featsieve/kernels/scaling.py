"""Find the range of each column of a (rows, columns) matrix of floats, and scale it to [0, 1]."""

import numpy as np

from featsieve.kernels.jit import kernel


@kernel
def widen_range(values: np.ndarray, low: np.ndarray, high: np.ndarray) -> None:
    """Lower `low` and raise `high` to take in each column's finite values."""
    for i in range(len(values)):
        for j in range(values.shape[1]):
            # A comparison with NaN is false, so an infinity that becomes NaN is passed over.
            value = values[i, j] if abs(values[i, j]) < np.inf else np.nan
            low[j] = value if value < low[j] else low[j]
            high[j] = value if value > high[j] else high[j]


@kernel
def rescale(values: np.ndarray, low: np.ndarray, high: np.ndarray, width: np.ndarray) -> None:
    """Set `values` to `(clip(values, low, high) - low) / width` in place. NaN stays NaN."""
    for i in range(len(values)):
        for j in range(values.shape[1]):
            value = values[i, j]
            value = low[j] if value < low[j] else value
            value = high[j] if value > high[j] else value
            values[i, j] = (value - low[j]) / width[j]
