"""How well Sieve's two models predict each row from the other rows, for many candidates.

Column j has the levels `starts[j]` to `starts[j + 1]`. A level's position is its normal score,
or NaN if it has no order. Rows are grouped by class.
"""

import math

import numpy as np

from featsieve.kernels.jit import inlined, summing_kernel, unsigned
from featsieve.kernels.simd import short_dot

UNLIKE = 2.0  # the squared distance of unordered levels: that of two random normal scores


def level_distances(positions: np.ndarray, blurred: np.ndarray) -> np.ndarray:
    """The squared distances between the levels of one column."""
    out = np.empty((len(positions), len(positions)))
    _fill_distances(positions, blurred, out)
    return out


@summing_kernel
def _fill_distances(positions: np.ndarray, blurred: np.ndarray, out: np.ndarray) -> None:
    for u in range(len(out)):
        for v in range(len(out)):
            out[u, v] = _squared_distance(positions, blurred, u, v)


@inlined
def _squared_distance(positions: np.ndarray, blurred: np.ndarray, u: int, v: int) -> float:
    """A blurred level is a gap that says nothing, so it is no nearer to itself than to others."""
    if u == v and not blurred[u]:
        return 0.0
    squared = (positions[u] - positions[v]) * (positions[u] - positions[v])
    return UNLIKE if math.isnan(squared) else squared


@summing_kernel
def likelihood_lifts(
    counts: np.ndarray,
    starts: np.ndarray,
    positions: np.ndarray,
    width: float,
    shrink: float,
    sizes: np.ndarray,
    out: np.ndarray,
) -> None:
    """(p(level | class) / p(level)) ** 3/4, with nearby levels smoothed into each other.

    `[level, 0]` is for the other classes of a row at that level, and `[level, 1]` for its own,
    which no longer counts the row. Each class gets `shrink` rows spread like the whole column.
    `sizes` is scratch, with a place for each class.
    """
    k = counts.shape[1]
    for j in range(len(starts) - 1):
        total = 0.0
        for c in range(k):
            sizes[c] = 0.0
        for u in range(starts[j], starts[j + 1]):
            for c in range(k):
                out[u, 0, c] = counts[u, c]
                sizes[c] += counts[u, c]
                total += counts[u, c]
            for v in range(starts[j], u * (positions[u] == positions[u])):
                apart = (positions[u] - positions[v]) / width
                nearness = math.exp(-0.5 * apart * apart)
                if nearness > 0:
                    for c in range(k):
                        out[u, 0, c] += nearness * counts[v, c]
                        out[v, 0, c] += nearness * counts[u, c]
        for u in range(starts[j], starts[j + 1]):
            mass = 0.0
            for c in range(k):
                mass += out[u, 0, c]
            scale = max(total - 1, 1e-3) / max(mass - 1, 1e-3)
            for c in range(k):
                near = out[u, 0, c]
                other = math.sqrt((near * scale + shrink) / (sizes[c] + shrink))
                own = math.sqrt((max(near - 1, 0) * scale + shrink) / (sizes[c] - 1 + shrink))
                out[u, 0, c], out[u, 1, c] = other * math.sqrt(other), own * math.sqrt(own)


@summing_kernel
def bayes_likelihoods(
    lines: np.ndarray,
    candidates: np.ndarray,
    starts: np.ndarray,
    lifts: np.ndarray,
    classes: np.ndarray,
    masses: np.ndarray,
    odds: np.ndarray,
    out: np.ndarray,
) -> None:
    """The weighted log likelihood of the rows' classes, if each candidate were added.

    `odds` are those of each other class against the row's own so far. Like `lifts`, they are
    padded to a multiple of LANES classes.
    """
    width = odds.shape[1]
    for j in range(len(candidates)):
        line, product = lines[candidates[j]], 1.0
        for i in range(len(classes)):
            level = starts[j] + line[i]
            right = lifts[unsigned(level), 1, unsigned(classes[i])]
            product *= right / (right + short_dot(odds, i * width, lifts, level * 2 * width, width))
            # One logarithm serves a whole run of rows of equal weight.
            if product < 1e-200 or i + 1 == len(classes) or masses[i + 1] != masses[i]:
                out[j] += masses[i] * math.log(product)
                product = 1.0


@summing_kernel
def neighbour_shares(
    lines: np.ndarray,
    starts: np.ndarray,
    positions: np.ndarray,
    blurred: np.ndarray,
    sharpness: float,
    nearness: np.ndarray,
    bounds: np.ndarray,
    factors: np.ndarray,
    out: np.ndarray,
) -> None:
    """For each line, the share of each row's neighbourhood that would be of its own class.

    `factors` is scratch: a line for each level, and one more of at least 256 cells.
    """
    n = lines.shape[1]
    level_factors = factors[-1]
    for j in range(len(lines)):
        for u in range(starts[j], starts[j + 1]):
            for v in range(starts[j], starts[j + 1]):
                distance = _squared_distance(positions, blurred, u, v)
                level_factors[v - starts[j]] = math.exp(-sharpness * distance)
            for i in range(n):
                factors[u, i] = level_factors[lines[j, i]]
    for c in range(len(bounds) - 1):
        low, high = unsigned(bounds[c]), unsigned(bounds[c + 1])
        for i in range(low, high):
            for j in range(len(lines)):
                level = unsigned(starts[j] + lines[j, i])
                same, other = 0.0, 1e-300
                for m in range(low):
                    other += nearness[i, m] * factors[level, m]
                for m in range(low, high):
                    same += nearness[i, m] * factors[level, m]
                for m in range(high, unsigned(n)):
                    other += nearness[i, m] * factors[level, m]
                out[j, i] = same / (same + other)
