"""Find the bins of many values."""

import numpy as np

from featsieve.kernels.jit import inlined, kernel, read_only, unsigned

COMPARED_AT_ONCE = 2_048  # values, which stay in the nearest cache while they meet each cut
SEARCHED_AT_ONCE = 256


@kernel
def write_bins(
    values: np.ndarray, cuts: np.ndarray, n_cuts: np.ndarray, targets: np.ndarray, codes: np.ndarray
) -> None:
    """Set `codes[targets[j], i]` to how many of column j's cuts lie below `values[j, i]`.

    Column j has the cuts `cuts[j, :n_cuts[j]]`, and a NaN gets the code `n_cuts[j] + 1`. A column
    whose target is -1 is skipped. Each value is compared with every cut, which vectorises, and so
    beats a bisection among a few dozen.
    """
    for j in range(len(values)):
        if targets[j] < 0:
            continue
        gap_code = np.uint8(n_cuts[j] + 1)
        for start in range(0, values.shape[1], COMPARED_AT_ONCE):
            block = values[j, start : start + COMPARED_AT_ONCE]
            out = codes[targets[j], start : start + COMPARED_AT_ONCE]
            for i in range(len(block)):
                out[i] = np.uint8(0) if block[i] == block[i] else gap_code
            for cut in cuts[j, : n_cuts[j]]:
                for i in range(len(block)):
                    out[i] += np.uint8(block[i] > cut)


def locate(values: np.ndarray, edges: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """How many of the rising `edges` lie below each value; `len(edges) + 1` for a NaN.

    This is `np.searchsorted`, but several times as quick, for any number of edges.
    """
    padded = np.full(3 * len(edges) + 1, np.inf)  # so that a bisection may step past the end
    padded[: len(edges)] = edges
    out = np.empty(len(values), np.int64) if out is None else out
    guide = np.zeros(4 * len(edges) + 2, np.int32)
    _locate(read_only(np.ascontiguousarray(values)), padded, len(edges), guide, out)
    return out


@inlined
def _guide_cell(value: float, origin: float, scale: float, last_cell: int) -> int:
    place = (value - origin) * scale
    return unsigned(int(min(place, last_cell) if place > 0 else 0.0))


@kernel
def _locate(
    values: np.ndarray, edges: np.ndarray, n_edges: int, guide: np.ndarray, out: np.ndarray
) -> None:
    """The range of the edges is divided into equal cells, and the zeroed `guide` learns how many
    edges lie below each. A search starts there, and a short bisection does the rest."""
    # The cells cover the inner edges and a margin, so that outliers do not stretch them.
    last_cell = len(guide) - 2
    low = edges[n_edges // 64]
    high = edges[max(n_edges - 1 - n_edges // 64, 0)]
    scale = 0.75 * last_cell / (high - low)
    origin = low - last_cell / 8 / scale
    for i in range(n_edges):
        guide[_guide_cell(edges[i], origin, scale, last_cell) + unsigned(1)] += 1
    reach = 0  # one less than a power of two, and at least the number of edges in any cell
    for cell in range(last_cell + 1):
        while reach < guide[cell + 1]:
            reach = 2 * reach + 1
        guide[cell + 1] += guide[cell]

    # Many searches advance together, without branches.
    for start in range(0, len(values), SEARCHED_AT_ONCE):
        block = values[start : start + SEARCHED_AT_ONCE]
        found = out[start : start + SEARCHED_AT_ONCE]
        for i in range(len(block)):
            found[i] = guide[_guide_cell(block[i], origin, scale, last_cell)]
        step = (reach + 1) >> 1
        while step:
            for i in range(len(block)):
                found[i] += step * (edges[unsigned(found[i] + step - 1)] < block[i])
            step >>= 1
        for i in range(len(block)):
            found[i] = found[i] if block[i] == block[i] else n_edges + 1
