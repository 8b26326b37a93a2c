"""Find the smallest few of each group of distances, for ReliefF.

A probe is a row whose neighbours are sought. A group is one probe's distances to one class's rows.
"""

import numpy as np

from featsieve.kernels.jit import kernel, unsigned


def within_limits(
    distances: np.ndarray, bounds: np.ndarray, limits: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The cells of `distances` (n_probes, n_rows) that are at most their group's limit.

    Class c has the rows from `bounds[c]` to `bounds[c + 1]`, and `limits` is (n_probes, n_classes).
    Returns each cell's group (its flat index in `limits`), row and distance, sorted by group.
    """
    rows = np.empty(distances.size + 1, np.uint32)  # what stays unused is never touched
    ends = np.empty(limits.shape, np.int64)
    n_found = _list_within_limits(distances, bounds, limits, rows, ends)
    groups = np.arange(limits.size).repeat(np.diff(ends.ravel(), prepend=0))
    found = rows[:n_found].astype(np.int64)
    return groups, found, distances.take(groups // limits.shape[1] * distances.shape[1] + found)


@kernel
def _list_within_limits(
    distances: np.ndarray,
    bounds: np.ndarray,
    limits: np.ndarray,
    rows: np.ndarray,
    ends: np.ndarray,
) -> int:
    """List the `rows` found, group after group, set each group's end in `ends`, and count all."""
    n_found = 0
    for probe in range(len(limits)):
        of_probe = distances[probe]
        for c in range(len(bounds) - 1):
            limit = limits[probe, c]
            for row in range(unsigned(bounds[c]), unsigned(bounds[c + 1])):
                # With no branch to mispredict: the next row overwrites one that is too far.
                rows[unsigned(n_found)] = row
                n_found += of_probe[row] <= limit
            ends[probe, c] = n_found
    return n_found


def smallest(
    distances: np.ndarray, weights: np.ndarray, bounds: np.ndarray, count: int
) -> np.ndarray:
    """The `count` smallest distances of each group, rising, and their weights.

    Group g has the entries from `bounds[g]` to `bounds[g + 1]`. The result is (2, n_groups, count):
    the distances, padded with infinity, and the weights, padded with 0.
    """
    found = np.zeros((2, len(bounds) - 1, count))
    found[0] = np.inf
    _insertion_select(distances, weights, bounds, found[0], found[1])
    return found


@kernel
def _insertion_select(
    distances: np.ndarray,
    weights: np.ndarray,
    bounds: np.ndarray,
    out_distances: np.ndarray,
    out_weights: np.ndarray,
) -> None:
    last = out_distances.shape[1] - 1
    for group in range(len(out_distances)):
        kept = out_distances[group]
        kept_weights = out_weights[group]
        for i in range(bounds[group], bounds[group + 1]):
            distance = distances[i]
            if distance < kept[last]:
                position = min(i - bounds[group], last)
                while position and kept[unsigned(position - 1)] > distance:
                    kept[unsigned(position)] = kept[unsigned(position - 1)]
                    kept_weights[unsigned(position)] = kept_weights[unsigned(position - 1)]
                    position -= 1
                kept[position] = distance
                kept_weights[position] = weights[i]


def radius_of_weight(distances: np.ndarray, weights: np.ndarray, wanted: float) -> np.ndarray:
    """For each group of `smallest`, the distance at which its weights add up to `wanted`.

    A group with too little weight gets its last distance, and an empty one gets 0.
    """
    radius = np.zeros(len(distances))
    _accumulate_weights(distances, weights, wanted, radius)
    return radius


@kernel
def _accumulate_weights(
    distances: np.ndarray, weights: np.ndarray, wanted: float, radius: np.ndarray
) -> None:
    for group in range(len(radius)):
        reached = 0.0
        for i in range(distances.shape[1]):
            if reached < wanted and distances[group, i] < np.inf:
                radius[group] = distances[group, i]
            reached += weights[group, i]
