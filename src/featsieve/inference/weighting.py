"""Join the tests of a feature, with more weight on the shapes that other features show."""

import numpy as np

from featsieve.inference.pvalues import FALSE_DISCOVERY_RATE, combine, q_values
from featsieve.inference.responses import Aspect
from featsieve.inference.shapes import Shape

# How often a related feature is expected to show best in each way. Only ratios matter.
SHAPE_PRIOR = {
    Shape.VALUE: 0.4,
    Shape.RANK: 0.4,
    Shape.CURVE: 0.06,
    Shape.WAVE_3: 0.01,
    Shape.WAVE_4: 0.01,
    Shape.WAVE_5: 0.01,
    Shape.WAVE_6: 0.01,
    Shape.LOW_TAIL: 0.025,
    Shape.HIGH_TAIL: 0.025,
    Shape.GAPS: 0.1,
    Shape.ALL_BINS: 0.01,
    Shape.ONE_BIN: 0.01,
    Shape.ALL_LABELS: 0.7,
    Shape.ONE_LABEL: 0.2,
    Shape.RARE_LABELS: 0.05,
    Shape.PARTNER: 0.02,
}
ASPECT_PRIOR = {
    Aspect.MAIN: 1.0,
    Aspect.VALUE: 0.5,
    Aspect.LABELS: 0.4,
    Aspect.SPREAD: 0.08,
    Aspect.INTERACTION: 0.05,
}
PRIOR_DISCOVERIES = 2  # the prior counts as this many discoveries
PRIOR_SHARE = 0.25  # and as this share of the real ones, so that no shape is ever ignored


def join_tests(
    log_p: np.ndarray, slopes: np.ndarray, aspects: list[Aspect], n_tests: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's log p (f,), and each test's log p over its prior weight, shaped as `log_p`.

    `log_p` is (aspects, shapes, f), and infinite where a test does not apply. `slopes` is
    (aspects, f). A first pass under the prior weights finds the clear discoveries. The shapes and
    the directions that those show then set the weights of a second pass, so that a table of plain
    trends loses little power to the search for curves. No feature has a say in its own weights.
    """
    n_aspects, n_shapes, n_features = log_p.shape
    prior = np.outer([ASPECT_PRIOR[a] for a in aspects], [SHAPE_PRIOR[s] for s in Shape])
    prior = prior.reshape(-1, 1) / prior[:, : Shape.GAPS].sum()
    log_p = log_p.reshape(-1, n_features)
    applies = log_p < np.inf
    evidence = (log_p - np.log(prior)).reshape(n_aspects, n_shapes, n_features)
    first_pass = combine(log_p, _normalised(prior * applies))
    found = np.flatnonzero(q_values(first_pass, n_tests) <= FALSE_DISCOVERY_RATE)
    if not len(found):
        return first_pass, evidence

    # Each discovery shares one vote among its tests, by their evidence.
    own = evidence.reshape(-1, n_features)[:, found]
    votes = np.zeros(log_p.shape)
    votes[:, found] = _normalised(np.exp(own.min(axis=0) - own))
    other_votes = votes.sum(axis=1, keepdims=True) - votes
    weights = prior * (PRIOR_DISCOVERIES + PRIOR_SHARE * len(found)) + other_votes
    weights = _normalised(weights * applies)

    # A two-sided test is two one-sided ones, whose weights follow the same votes.
    trend_votes = votes.reshape(evidence.shape)[:, : Shape.RANK + 1].sum(axis=1)
    signed_votes = trend_votes * np.sign(slopes)
    n_others = trend_votes.sum(axis=1, keepdims=True) - trend_votes
    lead = signed_votes.sum(axis=1, keepdims=True) - signed_votes
    lean = lead / (n_others * (1 + PRIOR_SHARE) + PRIOR_DISCOVERIES)
    leaning = log_p.reshape(evidence.shape).copy()
    leaning[:, : Shape.RANK + 1] -= np.log1p(lean * np.sign(slopes))[:, None]
    return combine(leaning.reshape(log_p.shape), weights), evidence


def _normalised(weights: np.ndarray) -> np.ndarray:
    return np.asarray(weights / weights.sum(axis=0).clip(1e-300))
