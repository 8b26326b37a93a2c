"""Statistics of sums T = sum_i x_i r_i, by the cumulants that shuffling r would give them.

The sum is over units, which are rows or groups of rows. There are m scores x, such as a column's
ranks, and k residuals r of the target. See `inference/shuffles.py`.
"""

import math

import numpy as np

from featsieve.kernels.jit import inlined, kernel, summing_kernel, unsigned

NEAR = 2.0  # a z^2 up to this is not worth correcting; a sum beyond it is "far"
UNITS_AT_ONCE = 2_048  # so that their factors stay in the cache while they meet each score


@inlined
def _deviance(total: float, variance: float, third: float, fourth: float) -> float:
    """The square of a standardised sum z, lowered where its tail is longer than the normal one.

    The sum is `total`, and `variance`, `third` and `fourth` are its cumulants.

    A sum to which a few rows give most, as where a rare class meets a rare value, is far from
    normal. It is taken here as the difference of two Poisson counts, in steps of size a, that has
    the sum's skewness s and excess kurtosis a^2. Its cumulant generating function is

        K(t) = (cosh(a t) - 1) / a^2 + s (sinh(a t) - a t) / a^3.

    The result is 2 max_t (t z - K(t)), the square of the saddlepoint approximation's normal
    deviate. For a count it is the Poisson deviance. It is never above z^2.
    """
    precision = 1 / max(variance, 1e-12)
    square = total * total * precision
    size = math.sqrt(square)
    skewness = third * precision * size / total
    step = math.sqrt(max(fourth * precision * precision, skewness * skewness, 1e-6))
    balance = min(max(skewness / step, -0.999), 1.0)  # 1 if all steps go the way that z went
    # K'(t) = z is a quadratic equation in e^(a t).
    shifted = step * size + balance
    growth = (shifted + math.sqrt(shifted * shifted + 1 - balance * balance)) / (1 + balance)
    at = math.log(growth)
    cosh = (growth + 1 / growth) / 2
    cumulants = cosh - 1 + balance * (growth - cosh - at)
    return min(max(2 * (at * size * step - cumulants) / (step * step), 0.0), square)


@kernel
def write_deviances(
    sums: np.ndarray, powers: np.ndarray, cumulants: np.ndarray, far: np.ndarray, out: np.ndarray
) -> None:
    """Set `out` (m, k) to a chi-squared statistic with one degree of freedom for each of `sums`.

    The second, third and fourth cumulants of `sums[j, c]` are `powers[:, j] * cumulants[:, j, c]`.
    `cumulants` may have a single row j, which then serves all. `far` (m x k, 2) is scratch.
    """
    last_row = cumulants.shape[1] - 1
    # The far sums are listed first, since a branch for each would often be mispredicted.
    n_far = 0
    for j in range(len(sums)):
        variances = cumulants[0, min(j, last_row)]
        for c in range(sums.shape[1]):
            square = sums[j, c] ** 2 / max(powers[0, j] * variances[c], 1e-12)
            out[j, c] = square
            far[unsigned(n_far), 0] = j
            far[unsigned(n_far), 1] = c
            n_far += square > NEAR
    for place in range(n_far):
        j = unsigned(far[place, 0])
        c = unsigned(far[place, 1])
        own = cumulants[:, min(far[place, 0], last_row), c]
        out[j, c] = _deviance(
            sums[j, c], powers[0, j] * own[0], powers[1, j] * own[1], powers[2, j] * own[2]
        )


@summing_kernel
def add_power_products(scores: np.ndarray, factors: np.ndarray, out: np.ndarray) -> None:
    """Add `scores ** (p + 2) @ factors[p].T` to `out[p]`, for p = 0, 1 and 2.

    `scores` is (m, units) and `factors` (3, k, units), both float32. `out` is (3, m, k).
    """
    for start in range(0, scores.shape[1], UNITS_AT_ONCE):
        stop = start + UNITS_AT_ONCE
        for c in range(factors.shape[1]):
            for_squares = factors[0, c, start:stop]
            for_cubes = factors[1, c, start:stop]
            for_fourths = factors[2, c, start:stop]
            for j in range(len(scores)):
                score = scores[j, start:stop]
                second = third = fourth = np.float32(0)
                for i in range(len(score)):
                    square = score[i] * score[i]
                    second += square * for_squares[i]
                    third += square * score[i] * for_cubes[i]
                    fourth += square * square * for_fourths[i]
                out[0, j, c] += second
                out[1, j, c] += third
                out[2, j, c] += fourth
