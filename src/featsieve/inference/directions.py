"""Whether the target rises or falls with a feature."""

import numpy as np

from featsieve.inference.shapes import Shape, ShapeTests

RANK_EDGES = np.array([0.05, 0.2, 0.4, 0.6, 0.8, 0.95])  # quantiles, between ranges of a feature
CLEAR_TREND = np.log(0.05)  # as a log p
CLEAR_REVERSAL = 3.0  # standard errors
TREND_SHARE = 0.6  # of the best curve's log p, which a trend must have


def directions(tests: ShapeTests) -> np.ndarray:
    """(f,) For each feature, 1 or -1 if the target has a clear trend that does not turn; else 0.

    The trend is in the feature's value or its rank, whichever is the more significant. Only the
    first response counts, which is the target's main form.
    """
    log_p = tests.log_p[0]  # (shapes, f)
    everyone = np.arange(log_p.shape[1])
    clearer = np.where(log_p[Shape.RANK] < log_p[Shape.VALUE], Shape.RANK, Shape.VALUE)
    trend_log_p = log_p[clearer, everyone]
    signs = tests.signs[0, clearer, everyone] * (trend_log_p <= CLEAR_TREND)
    if tests.design.is_plain:  # independent rows of equal weight, with nothing adjusted for
        signs[_turning_features(tests, signs)] = 0
    else:  # adjustment distorts the means of ranges, so the tests of curves must tell
        curve_log_p = log_p[Shape.CURVE : Shape.WAVE_6 + 1].min(axis=0).clip(max=0)
        signs[trend_log_p > TREND_SHARE * curve_log_p] = 0
    return np.asarray(signs, int)


def _turning_features(tests: ShapeTests, signs: np.ndarray) -> np.ndarray:
    """The indices of the features whose trend turns.

    Between two neighbouring ranges of their ranks, the mean residual clearly steps against the
    trend's sign in `signs` (f,). The residuals have variance 1.
    """
    trending = np.flatnonzero(signs)
    if not len(trending):
        return trending
    features = tests.features[trending]
    is_their_level = (signs != 0).repeat(tests.features.n_levels)
    sums = tests.level_sums[0][is_their_level, 0]  # of the residuals in each of their levels
    bins = np.flatnonzero(features.is_ordered & (features.counts > 0))
    n_ranges = len(RANK_EDGES) + 1
    ranges = np.searchsorted(RANK_EDGES, features.ranks[bins])
    # A cell is one range of one feature.
    cells = features.feature_of_level[bins] * n_ranges + ranges
    cells, places = np.unique(cells, return_inverse=True)
    owners = trending[cells // n_ranges]
    counts = np.bincount(places, features.counts[bins])
    means = np.bincount(places, sums[bins]) / counts
    steps = np.diff(means) / np.sqrt(1 / counts[1:] + 1 / counts[:-1])  # in standard errors
    turns = (owners[1:] == owners[:-1]) & (steps * signs[owners[1:]] < -CLEAR_REVERSAL)
    return np.asarray(owners[1:][turns])
