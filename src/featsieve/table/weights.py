"""The unit of the weights."""

import numpy as np

from featsieve.errors import InputError, Option
from featsieve.table.target import Labels

MOST_REPEATS = 10
SHORT_TABLE = 100


def weight_moments(labels: Labels) -> np.ndarray:
    """What `weight_scale` needs; it adds across partitions."""
    if (weights := labels.weights) is None:
        return np.array([1, 1, 0, 1]) * float(len(labels) - labels.n_gaps)
    return np.array(
        [weights.sum(), weights @ weights, np.count_nonzero(weights % 1), np.count_nonzero(weights)]
    )


def weight_scale(moments: np.ndarray) -> float:
    """Small whole weights, and the counts of a short frequency table, are repeated rows.

    Others, such as survey weights, have no unit. They are scaled to sum to the effective number
    of rows, or a row of weight 1,000 would pass any test of chance by itself.
    """
    total, squares, fractional, rows = moments
    repeats = not fractional and (squares <= MOST_REPEATS * total or rows < SHORT_TABLE)
    if not repeats and not 0 < squares < np.inf:
        raise InputError(
            Option("sample_weight"), " is too large or too small to square. Rescale it."
        )
    return 1.0 if repeats else float(total / squares)
