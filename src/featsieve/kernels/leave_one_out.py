"""How well naive Bayes and a vote of neighbours predict each row from the other rows.

There are f features of n rows, which are sorted by their k classes. The levels of all features
stand in one list of length L. The kernels write their results to `out`, and share these arguments:

codes : (f, n) each row's level, counted from 0 within the feature.
starts : (f + 1,) feature j has the levels `starts[j]` to `starts[j + 1]` of the list.
positions : (L,) a level's normal score, or NaN if it has no order: a label or a missing value.
is_uninformative : (L,) marks the levels of missing values that are unrelated to the class.
candidates : (c,) the features to try, each by itself, as an addition to the model so far.
"""

import math

import numpy as np

from featsieve.kernels.jit import inlined, summing_kernel, unsigned
from featsieve.kernels.simd import short_dot

UNLIKE = 2.0  # the squared distance of unordered levels: that of two random normal scores


def level_distances(positions: np.ndarray, is_uninformative: np.ndarray) -> np.ndarray:
    """(levels, levels) The squared distances within one feature, given its part of each array."""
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
    """The squared distance between the levels u and v.

    Two rows are not alike for sharing an uninformative missing value, so that level is as far from
    itself as from any other.
    """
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
    class_sizes: np.ndarray,
    out: np.ndarray,
) -> None:
    """Set `out` (L, 2, k or more) to (p(level | class) / p(level)) ** 3/4, leaving one row out.

    `counts` (L, k) are smoothed along `positions` by a Gaussian kernel of this `bandwidth`. Each
    class also gets `shrinkage` rows spread like the whole column. The power tempers the evidence,
    which naive Bayes overstates when features are dependent.

    For a row at some level, `out[level, 0, c]` is the ratio of a class c that is not its own, and
    `out[level, 1, c]` that of its own, which no longer counts it. `class_sizes` (k,) is scratch.
    """
    k = counts.shape[1]
    for j in range(len(starts) - 1):
        total = 0.0
        for c in range(k):
            class_sizes[c] = 0.0
        # The first pass leaves the smoothed counts in out[:, 0].
        for u in range(starts[j], starts[j + 1]):
            for c in range(k):
                out[u, 0, c] = counts[u, c]
                class_sizes[c] += counts[u, c]
                total += counts[u, c]
            if math.isnan(positions[u]):
                continue
            for v in range(starts[j], u):
                apart = (positions[u] - positions[v]) / bandwidth
                nearness = math.exp(-0.5 * apart * apart)
                if nearness > 0:  # it is NaN if v has no position
                    for c in range(k):
                        out[u, 0, c] += nearness * counts[v, c]
                        out[v, 0, c] += nearness * counts[u, c]
        for u in range(starts[j], starts[j + 1]):
            near_rows = 0.0
            for c in range(k):
                near_rows += out[u, 0, c]
            scale = max(total - 1, 1e-3) / max(near_rows - 1, 1e-3)  # 1 / p(level)
            for c in range(k):
                near = out[u, 0, c]
                other = math.sqrt((near * scale + shrinkage) / (class_sizes[c] + shrinkage))
                less_one = max(near - 1, 0)
                own = math.sqrt((less_one * scale + shrinkage) / (class_sizes[c] - 1 + shrinkage))
                out[u, 0, c] = other * math.sqrt(other)  # two roots are quicker than a power
                out[u, 1, c] = own * math.sqrt(own)


@summing_kernel
def bayes_likelihoods(
    codes: np.ndarray,
    candidates: np.ndarray,
    candidate_starts: np.ndarray,
    ratios: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    odds: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add to `out` (c,) the sum of weights[i] x log p(row i's class), with each candidate added.

    `candidate_starts` is `starts[candidates]`, and `classes` and `weights` are (n,). `ratios`
    (L, 2, width) come from `likelihood_ratios`. `odds` (n, width) are those of each class against
    the row's own so far, and 0 for that one. The width is k, padded to a multiple of LANES.

    p(own class) = own ratio / (own ratio + the sum over the other classes of odds x ratio).
    """
    width = odds.shape[1]
    for j in range(len(candidates)):
        levels = codes[candidates[j]]
        product = 1.0
        for i in range(len(classes)):
            level = candidate_starts[j] + levels[i]
            own = ratios[unsigned(level), 1, unsigned(classes[i])]
            # This is odds[i] @ ratios[level, 0], by offsets into the flat arrays.
            others = short_dot(odds, i * width, ratios, level * 2 * width, width)
            product *= own / (own + others)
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

    `votes[i, m]` (n, n) is row m's vote for row i so far, and 0 if m is i. The candidate multiplies
    it by exp(-sharpness x the squared distance of their levels). Class k has the rows from
    `class_starts[k]` to `class_starts[k + 1]`.

    `factors` is float32 scratch. `factors[u, m]` holds that multiplier between level u and row m,
    and one more row holds it between levels. With up to 256 levels, it is (257, max(n, 256)).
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
                # The cap keeps a vote times its factor within the range of float32.
                level_factors[v] = math.exp(-min(sharpness * distance, 40))
            for m in range(n_rows):
                factors[u, m] = level_factors[levels[m]]
        for k in range(len(class_starts) - 1):
            start, stop = unsigned(class_starts[k]), unsigned(class_starts[k + 1])
            for i in range(start, stop):
                own_votes = votes[i]
                own_factors = factors[levels[i]]
                total = same = np.float32(0)
                for m in range(n_rows):
                    total += own_votes[m] * own_factors[m]
                for m in range(start, stop):
                    same += own_votes[m] * own_factors[m]
                out[c, i] = same / (total + 1e-36)
