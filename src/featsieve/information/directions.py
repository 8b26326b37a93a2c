"""Whether the target rises or falls with a column."""

import numpy as np

from featsieve.information.statistics import Statistics


def class_heights(stats: Statistics) -> np.ndarray | None:
    """Each class's place in the target's order, centred; None if the target has no order."""
    if (heights := stats.target.heights) is None:
        return None
    return np.asarray(heights - np.average(heights, weights=stats.scheme.class_weights))


def directions(stats: Statistics) -> np.ndarray:
    """1 or -1 where the target has a clear trend along a column and never clearly turns."""
    return stats.directions.copy()
