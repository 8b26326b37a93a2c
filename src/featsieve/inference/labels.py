"""The test of columns with more labels than a feature has levels, such as postcodes.

A feature is one encoding of a column in a sample of n rows. It has few levels: it pools rare
labels, and bins numbers. Here each label or whole number is kept apart.
"""

import numpy as np
from scipy.special import log_ndtr

from featsieve.inference.score_test import Scores, ScoreTest
from featsieve.sample import Features, Sample, label_codes

MAX_INTEGER_COLUMNS = 32  # that are tested as labels
PROBED_ROWS = 64  # that show whether a column holds whole numbers
N_FOLDS = 5  # of groups, if those are the independent units
SHRINKAGE = 3  # rows at the overall mean that are added to each label
MAX_RESPONSE_COLUMNS = 8


def rare_label_log_p(
    sample: Sample, features: Features, test: ScoreTest, bins_log_p: np.ndarray
) -> np.ndarray:
    """(f,) The log p of each feature when every value is a label; infinite if it is not tested.

    `bins_log_p` (f,) is from the test of any difference between a feature's levels. It is the
    answer where each value has a level. Otherwise, all columns of labels are tested. So are a few
    of whole numbers that repeat, which may be codes: those whose bins differ most.
    """
    is_pooled = features.n_distinct > features.n_levels - features.has_gaps
    log_p = np.where(is_pooled, np.inf, bins_log_p)
    is_pooled &= features.encoding == ""  # the column as it is, and no feature derived from it
    repeats = 2 * features.n_distinct <= len(sample)
    numbers = np.flatnonzero(is_pooled & ~features.nominal & repeats)
    if len(numbers):
        probes = sample.raw.by_column(features.column[numbers], sample.rows[:PROBED_ROWS])
        has_fractions = (np.floor(probes) < probes).any(axis=1)
        numbers = numbers[~has_fractions]
        numbers = numbers[np.argsort(bins_log_p[numbers], kind="stable")[:MAX_INTEGER_COLUMNS]]
    groups = test.design.groups
    folds = sample.folds if groups is None else groups % N_FOLDS
    for j in [*np.flatnonzero(is_pooled & features.nominal), *numbers]:
        labels = label_codes(sample, features.column[j]) + 1  # a gap, -1, becomes a label too
        log_p[j] = _log_p(labels, folds, test)
    return log_p


def _log_p(labels: np.ndarray, folds: np.ndarray, test: ScoreTest) -> float:
    """Does the mean residual of a label in earlier folds predict its residuals in later ones?

    `labels` and `folds` (n,) are numbered from 0. The residuals are those of the target, in `test`.
    That mean is a row's score, and the statistic is the sum of score times residual. A score owes
    nothing to the row's own residual or to later ones, so the usual variance holds. Only a positive
    sum is evidence.
    """
    n_folds = folds.max() + 1
    cells = labels * n_folds + folds

    def in_earlier_folds(values: np.ndarray) -> np.ndarray:
        """For each row, the sum of `values` (n,) over the rows of its label in earlier folds."""
        table = np.bincount(cells, values, (labels.max() + 1) * n_folds).reshape(-1, n_folds)
        return np.asarray((table.cumsum(axis=1) - table).take(cells))

    residuals = test.design.to_rows(test.residuals[:, :MAX_RESPONSE_COLUMNS])
    counts = in_earlier_folds(np.ones(len(labels))) + SHRINKAGE
    means = np.column_stack([in_earlier_folds(column) / counts for column in residuals.T])
    scores = Scores(test.design.residuals(means.astype(np.float32)))
    statistics, sums = test.test_each(scores)  # each (scores, columns of the response)
    # Each column of the response is held against its own means, and the z statistics are summed.
    varies = scores.powers[0] > 1e-6  # the sum of a score's squares
    z = np.diag(np.sign(sums) * np.sqrt(statistics)) * varies
    shares = test.shares[: len(z)]  # of a degree of freedom: k classes have k - 1 in all
    return float(log_ndtr(-z @ shares / np.sqrt(shares.sum())))
