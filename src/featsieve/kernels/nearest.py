"""Pick out the least of many distances."""

import numpy as np

from featsieve.kernels.jit import kernel, unsigned


def within(
    distances: np.ndarray, bounds: np.ndarray, limits: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The cells up to `limits[line, range of bounds]`: their limit's number, column and value."""
    found = np.empty((3, 32 * limits.size))
    while (count := _list_within(distances, bounds, limits, found)) > found.shape[1]:
        found = np.empty((3, count))
    return found[0, :count].astype(int), found[1, :count].astype(int), found[2, :count]


@kernel
def _list_within(
    distances: np.ndarray, bounds: np.ndarray, limits: np.ndarray, found: np.ndarray
) -> int:
    count = 0
    for line in range(len(limits)):
        for c in range(len(bounds) - 1):
            limit = limits[line, c]
            for i in range(unsigned(bounds[c]), unsigned(bounds[c + 1])):
                if distances[line, i] <= limit:
                    at = min(count, found.shape[1] - 1)
                    found[0, at], found[1, at] = line * limits.shape[1] + c, i
                    found[2, at] = distances[line, i]
                    count += 1
    return count


def smallest(
    distances: np.ndarray, masses: np.ndarray, bounds: np.ndarray, count: int
) -> np.ndarray:
    """The `count` least distances in each range of `bounds`, rising, and their masses."""
    least = np.zeros((2, len(bounds) - 1, count))
    least[0] = np.inf
    _insert_smallest(distances, masses, bounds, *least)
    return least


@kernel
def _insert_smallest(
    distances: np.ndarray,
    masses: np.ndarray,
    bounds: np.ndarray,
    least: np.ndarray,
    their_masses: np.ndarray,
) -> None:
    last = least.shape[1] - 1
    for group in range(len(least)):
        values, weights = least[group], their_masses[group]
        for i in range(bounds[group], bounds[group + 1]):
            distance, slot = distances[i], min(i - bounds[group], last)
            if distance < values[last]:
                while slot and values[unsigned(slot - 1)] > distance:
                    at, before = unsigned(slot), unsigned(slot - 1)
                    values[at], weights[at] = values[before], weights[before]
                    slot -= 1
                values[slot], weights[slot] = distance, masses[i]


def farthest_needed(distances: np.ndarray, masses: np.ndarray, mass: float) -> np.ndarray:
    """For each line of `smallest`, the distance at which the masses reach `mass`, or the last."""
    out = np.zeros(len(distances))
    _reach(distances, masses, mass, out)
    return out


@kernel
def _reach(distances: np.ndarray, masses: np.ndarray, mass: float, out: np.ndarray) -> None:
    for group in range(len(out)):
        reached = 0.0
        for i in range(distances.shape[1]):
            if reached < mass and distances[group, i] < np.inf:
                out[group] = distances[group, i]
            reached += masses[group, i]
