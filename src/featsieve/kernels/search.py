"""Find the bins of many values."""

import numpy as np

from featsieve.kernels.jit import kernel, read_only, unsigned


def locate(values: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """How many edges lie below each value; `len(edges) + 1` for a gap."""
    padded = np.full(1 << len(edges).bit_length(), np.inf)
    padded[: len(edges)] = edges
    places = np.zeros(len(values), np.int32)
    _bisect(read_only(np.ascontiguousarray(values)), padded, len(edges) + 1, places)
    return places


@kernel
def _bisect(values: np.ndarray, edges: np.ndarray, gap: int, places: np.ndarray) -> None:
    """Many searches advance together and without branches, several times faster than NumPy's."""
    for low in range(0, len(values), 256):
        own, found = values[low : low + 256], places[low : low + 256]
        step = len(edges) >> 1
        while step:
            for i in range(len(own)):
                found[i] += step * (edges[unsigned(found[i] + step - 1)] < own[i])
            step >>= 1
        for i in range(len(own)):
            found[i] = found[i] if own[i] == own[i] else gap
