"""Find the bins of many values."""

import numpy as np

from featsieve.kernels.jit import inlined, kernel, read_only, unsigned

BLOCK = 2_048  # values that stay in the nearest cache while they meet each cut


def locate(values: np.ndarray, edges: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """How many edges lie below each value; `len(edges) + 1` for a gap."""
    padded = np.full(3 * len(edges) + 1, np.inf)
    padded[: len(edges)] = edges
    out = np.empty(len(values), np.int64) if out is None else out
    guide = np.zeros(4 * len(edges) + 2, np.int32)
    _locate(read_only(np.ascontiguousarray(values)), padded, len(edges), guide, out)
    return out


@inlined
def _cell(value: float, low: float, scale: float, last: int) -> int:
    place = (value - low) * scale
    return unsigned(int(min(place, last) if place > 0 else 0.0))


@kernel
def _locate(
    values: np.ndarray, edges: np.ndarray, count: int, guide: np.ndarray, places: np.ndarray
) -> None:
    """A grid of equal cells guides each search near to its end, and bisection does the rest.

    Many searches advance together and without branches, several times faster than NumPy's.
    """
    last, low = len(guide) - 2, edges[count // 64]  # so that outliers do not stretch the grid
    scale, crowd = last / (edges[max(count - 1 - count // 64, 0)] - low) * 0.75, 0
    low -= last / 8 / scale
    for i in range(count):
        guide[_cell(edges[i], low, scale, last) + unsigned(1)] += 1
    for cell in range(last + 1):
        while crowd < guide[cell + 1]:
            crowd = 2 * crowd + 1
        guide[cell + 1] += guide[cell]
    for start in range(0, len(values), 256):
        own, found = values[start : start + 256], places[start : start + 256]
        for i in range(len(own)):
            found[i] = guide[_cell(own[i], low, scale, last)]
        step = (crowd + 1) >> 1
        while step:
            for i in range(len(own)):
                found[i] += step * (edges[unsigned(found[i] + step - 1)] < own[i])
            step >>= 1
        for i in range(len(own)):
            found[i] = found[i] if own[i] == own[i] else count + 1


@kernel
def write_bins(
    values: np.ndarray, cuts: np.ndarray, n_cuts: np.ndarray, targets: np.ndarray, codes: np.ndarray
) -> None:
    """Set `codes[targets[j], i]` to how many of column j's cuts lie below `values[j, i]`.

    Column j has the cuts `cuts[j, :n_cuts[j]]`, and a NaN gets the code `n_cuts[j] + 1`. Each value
    is compared with every cut, which vectorises and so beats a bisection for a byte's worth.
    """
    for j in range(len(values)):
        gap_code = np.uint8(n_cuts[j] + 1)
        for start in range(0, values.shape[1], BLOCK):
            block = values[j, start : start + BLOCK]
            out = codes[targets[j], start : start + BLOCK]
            for i in range(len(block)):
                out[i] = np.uint8(0) if block[i] == block[i] else gap_code
            for cut in cuts[j, : n_cuts[j]]:
                for i in range(len(block)):
                    out[i] += np.uint8(block[i] > cut)
