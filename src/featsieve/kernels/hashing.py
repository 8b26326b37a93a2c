"""A hash of each float, for samples that do not depend on the order of the rows."""

import numpy as np

from featsieve.kernels.jit import inlined, kernel


@inlined
def _hash(value: float) -> np.uint64:
    """The finaliser of SplitMix64."""
    bits = np.float64(value + 0.0).view(np.uint64)  # adding 0 makes -0 the same as 0
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.uint64(bits ^ (bits >> np.uint64(31)))


@kernel
def write_hashes(values: np.ndarray, out: np.ndarray) -> None:
    for i in range(len(values)):
        out[i] = _hash(values[i])


@kernel
def sift(values: np.ndarray, limit: np.uint64, out: np.ndarray) -> int:
    """Copy the values that are no gaps and hash below `limit`, and count them.

    If the count reaches the length of `out`, some were lost.
    """
    count = 0
    for value in values:
        out[min(count, len(out) - 1)] = value
        count += (_hash(value) < limit) & (value == value)
    return count
