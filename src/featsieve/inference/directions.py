"""Whether the target rises or falls with a feature."""

import numpy as np

from featsieve.inference.shapes import Shape, ShapeTests

RANK_EDGES = np.array([0.05, 0.2, 0.4, 0.6, 0.8, 0.95])
CLEAR_TREND = np.log(0.05)  # as a log p
CLEAR_REVERSAL = 3.0  # standard errors


def directions(tests: ShapeTests) -> np.ndarray:
    """(f,) 1 or -1 where the first response has a clear trend that never clearly turns, else 0.

    A turn is sought in the mean residuals of neighbouring ranges of ranks.
    """
    features = tests.features
    level_sums = tests.level_sums[0][:, 0]
    log_p = tests.log_p[0]
    clearer = np.where(log_p[Shape.RANK] < log_p[Shape.VALUE], Shape.RANK, Shape.VALUE)
    everyone = np.arange(len(features))
    signs = tests.signs[0, clearer, everyone] * (log_p[clearer, everyone] <= CLEAR_TREND)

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
