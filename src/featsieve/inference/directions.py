"""Whether the target rises or falls with a feature."""

import numpy as np

from featsieve.sample import Features

RANK_EDGES = np.array([0.05, 0.2, 0.4, 0.6, 0.8, 0.95])
CLEAR_TREND = 2.0  # standard errors
CLEAR_REVERSAL = 3.0


def directions(features: Features, slopes: np.ndarray, level_sums: np.ndarray) -> np.ndarray:
    """(f,) 1 or -1 where a clear trend never clearly turns, and else 0.

    `slopes` (f,) are the z statistics of the trends. `level_sums` (levels,) are sums of residuals
    with variance 1. Their means are compared between neighbouring ranges of ranks.
    """
    signs = np.sign(slopes) * (np.abs(slopes) >= CLEAR_TREND)
    ordered = np.flatnonzero(features.is_ordered & (features.counts > 0))
    n_ranges = len(RANK_EDGES) + 1
    ranges = np.searchsorted(RANK_EDGES, features.ranks[ordered])
    cells, places = np.unique(
        features.feature_of_level[ordered] * n_ranges + ranges, return_inverse=True
    )
    owners = cells // n_ranges
    counts = np.bincount(places, features.counts[ordered])
    means = np.bincount(places, level_sums[ordered]) / counts
    steps = np.diff(means) / np.sqrt(1 / counts[1:] + 1 / counts[:-1])
    turns = (owners[1:] == owners[:-1]) & (steps * signs[owners[1:]] < -CLEAR_REVERSAL)
    signs[owners[1:][turns]] = 0
    return np.asarray(signs, int)
