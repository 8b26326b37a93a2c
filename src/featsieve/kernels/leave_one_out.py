"""How well naive Bayes and a vote of neighbours predict each row from the other rows.

Feature j has the levels `starts[j]` to `starts[j + 1]`. A level's position is its normal score,
or NaN if it has no order. Rows are grouped by class.
"""

import math

import numpy as np

from featsieve.kernels.jit import inlined, summing_kernel, unsigned
from featsieve.kernels.simd import short_dot

UNLIKE = 2.0  # the squared distance of unordered levels: that of two random normal scores


def level_distances(positions: np.ndarray, is_uninformative: np.ndarray) -> np.ndarray:
    """The squared distances between the levels of one feature."""
    out = np.empty((len(positions), len(positions)))
    _fill_distances(positions, is_uninformative, out)
    return out


@summing_kernel
def _fill_distances(positions: np.ndarray, is_uninformative: np.ndarray, out: np.ndarray) -> None:
    for u in range(len(out)):
        for v in range(len(out)):
            out[u, v] = _squared_distance(positions, is_uninformative, u, v)


@inlined
def _squared_distance(positions: np.ndarray, is_uninformative: np.ndarray, u: int, v: int) -> float:
    """A gap that says nothing is no nearer to another gap than to any value."""
    if u == v and not is_uninformative[u]:
        return 0.0
    squared = (positions[u] - positions[v]) * (positions[u] - positions[v])
    return UNLIKE if math.isnan(squared) else squared


@summing_kernel
def likelihood_ratios(
    counts: np.ndarray,
    starts: np.ndarray,
    positions: np.ndarray,
    bandwidth: float,
    shrinkage: float,
    sizes: np.ndarray,
    out: np.ndarray,
) -> None:
    """(p(level | class) / p(level)) ** 3/4, with nearby levels smoothed into each other.

    `[level, 0]` is for the other classes of a row at that level, and `[level, 1]` for its own,
    which no longer counts the row. Each class gets `shrinkage` rows spread like the whole column.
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
                apart = (positions[u] - positions[v]) / bandwidth
                nearness = math.exp(-0.5 * apart * apart)
                if nearness > 0:
                    for c in range(k):
                        out[u, 0, c] += nearness * counts[v, c]
                        out[v, 0, c] += nearness * counts[u, c]
        for u in range(starts[j], starts[j + 1]):
            near_rows = 0.0
            for c in range(k):
                near_rows += out[u, 0, c]
            scale = max(total - 1, 1e-3) / max(near_rows - 1, 1e-3)
            for c in range(k):
                near = out[u, 0, c]
                other = math.sqrt((near * scale + shrinkage) / (sizes[c] + shrinkage))
                own = math.sqrt((max(near - 1, 0) * scale + shrinkage) / (sizes[c] - 1 + shrinkage))
                out[u, 0, c], out[u, 1, c] = other * math.sqrt(other), own * math.sqrt(own)


@summing_kernel
def bayes_likelihoods(
    codes: np.ndarray,
    candidates: np.ndarray,
    starts: np.ndarray,
    ratios: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    odds: np.ndarray,
    out: np.ndarray,
) -> None:
    """The weighted log likelihood of the rows' classes, if each candidate were added.

    `odds` are those of each other class against the row's own so far. Like `ratios`, they are
    padded to a multiple of LANES classes.
    """
    width = odds.shape[1]
    for j in range(len(candidates)):
        levels = codes[candidates[j]]
        product = 1.0
        for i in range(len(classes)):
            level = starts[j] + levels[i]
            right = ratios[unsigned(level), 1, unsigned(classes[i])]
            product *= right / (
                right + short_dot(odds, i * width, ratios, level * 2 * width, width)
            )
            # One logarithm serves a whole run of rows of equal weight.
            if product < 1e-200 or i + 1 == len(classes) or weights[i + 1] != weights[i]:
                out[j] += weights[i] * math.log(product)
                product = 1.0


@summing_kernel
def neighbour_shares(
    codes: np.ndarray,
    candidates: np.ndarray,
    starts: np.ndarray,
    positions: np.ndarray,
    is_uninformative: np.ndarray,
    sharpness: float,
    votes: np.ndarray,
    class_starts: np.ndarray,
    factors: np.ndarray,
    out: np.ndarray,
) -> None:
    """Set `out[c, i]` to the share of row i's votes from its own class, with candidate c added.

    `votes[i, m]` is row m's vote for row i so far. The candidate multiplies it by
    exp(-sharpness x the squared distance of their levels). `factors` is float32 scratch, with a
    row for each level and one more, of at least 256 cells.
    """
    n_rows = codes.shape[1]
    level_factors = factors[-1]
    for c in range(len(candidates)):
        levels = codes[candidates[c]]
        first = starts[candidates[c]]
        n_levels = starts[candidates[c] + 1] - first
        for u in range(n_levels):
            for v in range(n_levels):
                distance = _squared_distance(positions, is_uninformative, first + u, first + v)
                level_factors[v] = math.exp(-min(sharpness * distance, 40))
            for m in range(n_rows):
                factors[u, m] = level_factors[levels[m]]
        for k in range(len(class_starts) - 1):
            start, stop = unsigned(class_starts[k]), unsigned(class_starts[k + 1])
            for i in range(start, stop):
                own_votes, own_factors = votes[i], factors[levels[i]]
                total = same = np.float32(0)
                for m in range(n_rows):
                    total += own_votes[m] * own_factors[m]
                for m in range(start, stop):
                    same += own_votes[m] * own_factors[m]
                out[c, i] = same / (total + 1e-36)
