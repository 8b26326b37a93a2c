"""The test of columns with more labels than a feature has levels, such as postcodes."""

import numpy as np
from scipy.special import log_ndtr

from featsieve.inference.score_test import Scores, ScoreTest
from featsieve.sample import Features, Sample, label_codes

MAX_INTEGER_COLUMNS = 32
PROBED_ROWS = 64  # that show whether a column holds whole numbers
N_FOLDS = 5
SHRINKAGE = 3  # rows at the overall mean that are added to each label
MAX_RESPONSE_COLUMNS = 8


def rare_label_log_p(
    sample: Sample, features: Features, test: ScoreTest, bins_log_p: np.ndarray
) -> np.ndarray:
    """(f,) The log p of each feature when every value is a label; infinite where that is no news.

    Whole numbers that repeat may be codes. Where each has a bin, their test is that of the bins,
    `bins_log_p` (f,). Of the others, only the few whose bins differ most are tested.
    """
    is_pooled = features.n_distinct > features.n_levels - features.has_gaps
    log_p = np.where(is_pooled, np.inf, bins_log_p)
    is_pooled &= features.encoding == ""
    repeats = 2 * features.n_distinct <= len(sample)
    numbers = np.flatnonzero(is_pooled & ~features.nominal & repeats)
    if len(numbers):
        probes = sample.raw.by_column(features.column[numbers], sample.rows[:PROBED_ROWS])
        numbers = numbers[~(np.floor(probes) < probes).any(axis=1)]
        numbers = numbers[np.argsort(bins_log_p[numbers], kind="stable")[:MAX_INTEGER_COLUMNS]]
    groups = test.design.groups
    folds = sample.folds if groups is None else groups % N_FOLDS
    for j in [*np.flatnonzero(is_pooled & features.nominal), *numbers]:
        log_p[j] = _log_p(label_codes(sample, features.column[j]) + 1, folds, test)
    return log_p


def _log_p(labels: np.ndarray, folds: np.ndarray, test: ScoreTest) -> float:
    """Does the mean residual of a label in earlier folds predict its residuals in later ones?

    Each row's score owes nothing to its own residual or to later ones, so the usual variance holds.
    Only a positive sum is evidence.
    """
    n_folds = folds.max() + 1
    cells = labels * n_folds + folds

    def in_earlier_folds(values: np.ndarray) -> np.ndarray:
        table = np.bincount(cells, values, (labels.max() + 1) * n_folds).reshape(-1, n_folds)
        return np.asarray((table.cumsum(axis=1) - table).take(cells))

    residuals = test.design.to_rows(test.residuals[:, :MAX_RESPONSE_COLUMNS])
    counts = in_earlier_folds(np.ones(len(labels))) + SHRINKAGE
    means = np.column_stack([in_earlier_folds(column) / counts for column in residuals.T])
    scores = Scores(test.design.residuals(means.astype(np.float32)))
    statistics, sums = test.test_each(scores)
    # Each column of the response is held against its own means, and the z statistics are summed.
    z = np.diag(np.sign(sums) * np.sqrt(statistics)) * (scores.powers[0] > 1e-6)
    shares = test.shares[: len(z)]
    return float(log_ndtr(-z @ shares / np.sqrt(shares.sum())))
