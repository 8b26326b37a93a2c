"""Join the tests of a feature, with more weight on the shapes that other features show.

A test pairs a shape of the feature, such as a trend or a curve, with an aspect of the target, such
as its ranks or its spread. A feature's p-values are joined by their weighted harmonic mean.
"""

import numpy as np

from featsieve.inference.pvalues import FALSE_DISCOVERY_RATE, combine, q_values
from featsieve.inference.responses import Aspect
from featsieve.inference.shapes import Shape

# How often a related feature is expected to show best in each way. Only ratios matter.
SHAPE_PRIOR = {
    Shape.VALUE: 0.4,
    Shape.RANK: 0.4,
    Shape.CURVE: 0.08,
    Shape.WAVE_3: 0.005,
    Shape.WAVE_4: 0.005,
    Shape.WAVE_5: 0.005,
    Shape.WAVE_6: 0.005,
    Shape.LOW_TAIL: 0.035,
    Shape.HIGH_TAIL: 0.035,
    Shape.GAPS: 0.1,
    Shape.ALL_BINS: 0.005,
    Shape.ONE_BIN: 0.005,
    Shape.ALL_LABELS: 0.7,
    Shape.ONE_LABEL: 0.2,
    Shape.RARE_LABELS: 0.7,
    Shape.CODES: 0.03,
    Shape.PARTNER: 0.01,
}
ASPECT_PRIOR = {
    Aspect.MAIN: 1.0,
    Aspect.VALUE: 0.5,
    Aspect.LABELS: 0.4,
    Aspect.SPREAD: 0.08,
    Aspect.INTERACTION: 0.05,
    Aspect.PAST: 0.05,
}
PRIOR_DISCOVERIES = 2  # the prior counts as this many discoveries
PRIOR_SHARE = 0.15  # and as this share of the real ones, so that no shape is ever ignored


def join_tests(
    log_p: np.ndarray, signs: np.ndarray, aspects: list[Aspect], n_tests: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return each feature's log p (f,), and log(p / prior weight) for each test, as `log_p` is.

    `log_p` and `signs` are (aspects, shapes, f); the first is infinite where a test does not apply.
    `n_tests` is the number of columns among which the false discovery rate is controlled.

    A first pass under the prior weights finds the clear discoveries. The shapes and the directions
    that those show then set the weights of a second pass, so that a table of plain trends loses
    little power to the search for curves. No feature has a say in its own weights.
    """
    prior = np.outer([ASPECT_PRIOR[a] for a in aspects], [SHAPE_PRIOR[s] for s in Shape])
    # The shapes before GAPS are the single scores of a number, and their weights sum to 1.
    prior = prior[:, :, None] / prior[:, : Shape.GAPS].sum()
    weighted_log_p = log_p - np.log(prior)
    joined = _combine(log_p, prior)
    is_found = q_values(joined, n_tests) <= FALSE_DISCOVERY_RATE
    if not is_found.any():
        return joined, weighted_log_p

    # Each discovery shares one vote among its tests, in proportion to prior weight / p.
    of_found = weighted_log_p[:, :, is_found]
    votes = np.exp(of_found.min(axis=(0, 1)) - of_found)
    votes /= votes.sum(axis=(0, 1))
    signed_votes = votes * signs[:, :, is_found]
    all_votes = votes.sum(axis=2, keepdims=True)
    all_signed = signed_votes.sum(axis=2, keepdims=True)
    prior_votes = prior * (PRIOR_DISCOVERIES + PRIOR_SHARE * np.count_nonzero(is_found))
    # First the features that have no vote, and then the discoveries, each without its own.
    for is_wanted, own, own_signed in (~is_found, 0, 0), (is_found, votes, signed_votes):
        others = all_votes - own
        # A two-sided test is two one-sided ones, and the side that others show gets more weight.
        lean = _lean(all_signed - own_signed, others)
        favour = 1 + signs.compress(is_wanted, axis=2) * lean
        favoured = log_p.compress(is_wanted, axis=2) - np.log(favour)
        joined[is_wanted] = _combine(favoured, prior_votes + others)
    return joined, weighted_log_p


def _lean(signed_votes: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """From -1 to 1, how far each test's votes agree on a sign, shrunk towards 0 by the prior.

    All arrays are (aspects, shapes, any). The trends in the value and in the rank count as one.
    """
    counts = np.array([signed_votes, votes])
    counts[:, :, : Shape.RANK + 1] = counts[:, :, : Shape.RANK + 1].sum(axis=2, keepdims=True)
    return np.asarray(counts[0] / (counts[1] * (1 + PRIOR_SHARE) + PRIOR_DISCOVERIES))


def _combine(log_p: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`combine` over aspects and shapes, with the weights shared among the tests that apply."""
    n_tests = log_p.shape[0] * log_p.shape[1]
    weights = (weights * (log_p < np.inf)).reshape(n_tests, -1)
    return combine(log_p.reshape(n_tests, -1), weights / weights.sum(axis=0).clip(1e-300))
