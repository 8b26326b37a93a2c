"""Find the bins of many values."""

import numpy as np

from featsieve.kernels.jit import inlined, kernel, read_only, signed, unsigned

COMPARED_AT_ONCE = 2_048  # values, which stay in the nearest cache while they meet each cut
MAX_GUIDE_CELLS = 1 << 16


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
            for first in range(0, n_cuts[j], 4):  # four cuts to a pass
                a = cuts[j, first]
                b = cuts[j, first + 1] if first + 1 < n_cuts[j] else np.inf
                c = cuts[j, first + 2] if first + 2 < n_cuts[j] else np.inf
                d = cuts[j, first + 3] if first + 3 < n_cuts[j] else np.inf
                for i in range(len(block)):
                    out[i] += (block[i] > a) + (block[i] > b) + (block[i] > c) + (block[i] > d)


def locate(values: np.ndarray, edges: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """How many of the rising `edges` lie below each value; `len(edges) + 1` for a NaN.

    This is `np.searchsorted`, but many times as quick. `out` may be of any integer type that
    holds the result.
    """
    out = np.empty(len(values), np.int64) if out is None else out
    guide = np.zeros(min(len(values) // 4, MAX_GUIDE_CELLS) + 3, np.int32)
    values = read_only(np.ascontiguousarray(values))
    _locate(values, np.append(edges, np.inf), guide, np.empty(COMPARED_AT_ONCE, np.int32), out)
    return out


@inlined
def _guide_cell(value: float, origin: float, scale: float, last_cell: int) -> int:
    place = (value - origin) * scale
    return unsigned(int(min(place, last_cell) if place > 0 else 0.0))


@kernel
def _locate(
    values: np.ndarray, edges: np.ndarray, guide: np.ndarray, cells: np.ndarray, out: np.ndarray
) -> None:
    """The range of the `edges`, which end in inf, is divided into equal cells, and the zeroed
    `guide` learns how many edges lie below each. Few cells hold enough to need a bisection.
    `cells` (COMPARED_AT_ONCE,) is scratch."""
    # The cells cover the inner edges and a margin, so that outliers do not stretch them.
    n_edges = len(edges) - 1
    last_cell = len(guide) - 2
    inner_low = edges[n_edges // 64]
    inner_high = edges[max(n_edges - 1 - n_edges // 64, 0)]
    scale = 0.6 * last_cell / (inner_high - inner_low)
    origin = inner_low - 0.2 * last_cell / scale
    one = unsigned(1)
    for i in range(n_edges):
        guide[_guide_cell(edges[i], origin, scale, last_cell) + one] += 1
    for cell in range(last_cell + 1):
        guide[cell + 1] += guide[cell]

    for start in range(0, len(values), COMPARED_AT_ONCE):
        block = values[start : start + COMPARED_AT_ONCE]
        found = out[start : start + COMPARED_AT_ONCE]
        for i in range(len(block)):  # a loop of its own, which vectorises
            cells[i] = _guide_cell(block[i], origin, scale, last_cell)
        for i in range(len(block)):
            value = block[i]
            low = unsigned(guide[unsigned(cells[i])])
            high = unsigned(guide[unsigned(cells[i]) + one])
            while high > low + one:
                middle = (low + high) >> one
                if edges[middle] < value:
                    low = middle
                else:
                    high = middle
            found[i] = signed(low) + (edges[low] < value) if value == value else n_edges + 1
