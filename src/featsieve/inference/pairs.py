"""Pairs of features that matter only together, as in XOR or a slope that differs by category.

All pairs are screened on some of the n rows, and the strongest get a score test on all of them.
A feature enters as terms: one normal score if it is a number, or an indicator for each label.
"""

from dataclasses import dataclass

import numpy as np

from featsieve import threads
from featsieve.inference.pvalues import chi2_log_p
from featsieve.inference.score_test import Scores, ScoreTest
from featsieve.inference.terms import products
from featsieve.sample import Features
from featsieve.table.coded import start_offsets

MAX_ROWS = 4_096  # in the search; the pairs that it finds are tested on all rows
MAX_TERMS = 2_048
TERMS_PER_ROW = 4  # few rows cannot show one pair among millions
MAX_PRODUCTS = 4e9  # rows x terms x terms, for each column of the response
MAX_RESPONSE_COLUMNS = 3
MAX_LABELS = 24  # the commonest of a nominal feature take part
MAX_PAIRS = 32  # that are tested
MAX_TESTED_CELLS = 1 << 28  # rows x products, over all those pairs
BATCH_CELLS = 1 << 20


@dataclass(frozen=True)
class Pairs:
    """The strongest pairs of a search among `n_searched` features, the strongest first."""

    features: np.ndarray  # (pairs, 2) the indices of the two features
    log_p: np.ndarray  # (pairs,) as if each were the only pair that was tried
    n_searched: int

    @classmethod
    def none(cls) -> "Pairs":
        return cls(np.zeros((0, 2), int), np.zeros(0), 0)

    @property
    def adjusted_log_p(self) -> np.ndarray:
        """(pairs,) The same with Bonferroni's correction for all pairs of the search."""
        n_pairs = max(self.n_searched * (self.n_searched - 1) / 2, 1)
        return np.asarray(np.minimum(self.log_p + np.log(n_pairs), 0))


def search_pairs(
    features: Features, candidates: np.ndarray, test: ScoreTest, keys: np.ndarray
) -> Pairs:
    """Find the pairs of features whose product correlates with the residuals of `test`.

    `candidates` holds indices into `features`, the most promising first, and as many are searched
    as the limit on terms allows. `keys` (n,) are random uint64 numbers, which choose the rows.
    """
    candidates = candidates[features.n_distinct[candidates] > 1]
    widths = np.where(features.nominal, features.n_levels.clip(max=MAX_LABELS), 1)[candidates]
    fits = widths.cumsum() <= min(MAX_TERMS, TERMS_PER_ROW * len(test.design))
    candidates = candidates[fits]
    widths = widths[fits]
    if len(candidates) < 2:
        return Pairs.none()

    residuals = test.design.to_rows(test.residuals[:, :MAX_RESPONSE_COLUMNS])
    n_rows = int(min(MAX_ROWS, MAX_PRODUCTS / widths.sum() ** 2))
    rows = _informative_rows(residuals, keys, n_rows)
    strengths = _screening_z(_terms(features, candidates, rows), widths, residuals[rows])
    columns = features.column[candidates]
    strengths[columns[:, None] >= columns] = 0  # each pair once, and none within a column
    # Only a pair that reaches what the best of so many does by chance is worth a full test. The
    # largest of N normal variables is about sqrt(2 log N), and here N is about f^2 for f features.
    threshold = np.sqrt(4 * np.log(len(columns)))
    if len(rows) < len(keys):
        threshold -= 1  # the test has more rows than the search, and may confirm a weaker pair
    first, second = np.nonzero(strengths > threshold)
    strongest = np.argsort(-strengths[first, second], kind="stable")[:MAX_PAIRS]
    n_cells = (widths[first[strongest]] * widths[second[strongest]]).cumsum() * len(keys)
    strongest = strongest[: max(np.count_nonzero(n_cells <= MAX_TESTED_CELLS), 1)]
    pairs = np.column_stack([candidates[first[strongest]], candidates[second[strongest]]])
    log_p = np.array([_log_p(features, pair, test) for pair in pairs])
    order = np.argsort(log_p, kind="stable")
    return Pairs(pairs[order], log_p[order], len(candidates))


def _informative_rows(residuals: np.ndarray, keys: np.ndarray, count: int) -> np.ndarray:
    """The rising indices of `count` rows, drawn in proportion to their squared `residuals` (n, k).

    This keeps a rare class. It is priority sampling: the rows with the highest weight / u are
    taken, where u = key / 2^64 is uniform between 0 and 1.
    """
    if len(keys) <= count:
        return np.arange(len(keys))
    priorities = np.square(residuals).sum(axis=1) / (keys / 2.0**64 + 1e-30)
    return np.sort(np.argpartition(-priorities, count)[:count])


def _terms(features: Features, places: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
    """(rows, terms) The terms of the features at the indices `places`, one feature after another.

    A number has one term, its normal score, of variance 1. A nominal feature has a term for each
    of its first MAX_LABELS levels, which are the commonest. For a label with the share p of the
    rows, it is (indicator - p) / sqrt(p), of variance 1 - p. All terms have mean 0.
    """
    codes = features.codes[places]
    if not isinstance(rows, slice):
        codes = codes.take(rows, axis=1)
    starts = features.starts
    scores = features.normal_scores.astype(np.float32)
    levels = codes + starts[places, None].astype(np.int32)  # in the list of all features' levels
    blocks = list(scores.take(levels)[:, None])  # (1, rows) each, until labels replace some
    for i in np.flatnonzero(features.nominal[places]):
        counts = features.counts[starts[places[i]] : starts[places[i] + 1]]
        shares = counts[:MAX_LABELS, None] / counts.sum()
        by_level = (np.eye(len(shares), len(counts)) - shares) / np.sqrt(shares + 1e-12)
        blocks[i] = by_level.astype(np.float32).take(codes[i], axis=1)
    return np.concatenate(blocks).T


def _screening_z(terms: np.ndarray, widths: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """(f, f) About the z statistic of each pair of features, which have `widths` (f,) terms each.

    `terms` is (rows, terms) and `residuals` (rows, k). For two terms a and b and a column r of the
    residuals, z = sum(a b r) / sqrt(sum(r^2) v_a v_b), with v_a = max(sum(a^2 r^2) / sum(r^2), 1).
    The squares of z are summed over r and over the terms of a pair. That gives a chi-squared
    statistic, whose root is near sqrt(df - 1) by chance. The result is the root less that.
    """
    statistics = np.zeros((terms.shape[1],) * 2, np.float32)
    for column in residuals.T:
        column = column - column.mean()
        scaled = terms.T * np.sqrt(np.abs(column)).astype(np.float32)
        # sum(a b r) is taken apart by the sign of r, since a matrix times its own transpose takes
        # half the work of any other product.
        positive = scaled.compress(column > 0, axis=1)
        negative = scaled.compress(column < 0, axis=1)
        sums = positive @ positive.T - negative @ negative.T
        # A term that goes with the size of the residuals makes all its sums vary more, by v_a.
        spreads = np.einsum("ti,ti,i->t", scaled, scaled, np.abs(column).astype(np.float32))
        sum_of_squares = column @ column + 1e-30
        inflation = np.maximum(spreads / sum_of_squares, 1)
        scales = (inflation**-0.5 / sum_of_squares**0.25).astype(np.float32)  # applied twice
        sums *= scales
        sums *= scales[:, None]
        statistics += sums * sums
    if len(widths) == len(statistics):  # each feature is one term
        return np.asarray(np.sqrt(statistics) - np.float32(np.sqrt(residuals.shape[1] - 1)))
    starts = start_offsets(widths)[:-1]
    statistics = np.add.reduceat(np.add.reduceat(statistics, starts, axis=0), starts, axis=1)
    df = np.maximum(widths - 1, 1)
    return np.asarray(np.sqrt(statistics) - np.sqrt(np.outer(df, df) * residuals.shape[1] - 1))


def _log_p(features: Features, pair: np.ndarray, test: ScoreTest) -> float:
    """The log p-value, on all rows, of the interaction of the two features in `pair` (2,).

    Each product of a term of one and a term of the other is tested against each of the k columns
    of the residuals. Either feature may change the residuals' spread by itself, so each test also
    gets a heteroscedasticity-robust statistic, and the smaller of the two counts. They are added
    up, each weighted by its degrees of freedom: those of the two terms and of the column.
    """
    design = test.design
    first = design.residuals(_terms(features, pair[:1], slice(None)))
    second = design.residuals(_terms(features, pair[1:], slice(None)))
    if min(np.mean(first**2), np.mean(second**2)) < 1e-8:
        return 0.0  # the design, such as the adjusted columns, explains a feature fully
    first_shares = _df_shares(features, pair[0])
    second_shares = _df_shares(features, pair[1])
    second_variances = np.mean(second**2, axis=0)

    statistic = 0.0
    for span in threads.spans(first.shape[1], BATCH_CELLS // second.size):
        terms = products(first[:, span], second)
        scores = Scores(terms - terms.mean(axis=0))
        statistics, sums = test.test_each(scores)  # both (products, k)
        sandwich_variances = scores.squares.T @ np.square(test.residuals)
        # Two rare labels that never meet leave a product that only repeats their own effects, and
        # hardly varies. So the variance is at least what it would be for independent features.
        variances = np.outer(np.mean(first[:, span] ** 2, axis=0), second_variances)
        min_variances = len(design) * np.outer(variances, test.shares)
        robust = sums**2 / np.maximum(sandwich_variances, min_variances).clip(1e-12)
        shares = np.outer(first_shares[span], second_shares).ravel()
        statistic += shares @ np.minimum(statistics, robust) @ test.shares
    df = max(first_shares.sum() * second_shares.sum(), 1) * test.df
    return float(chi2_log_p(np.asarray(statistic), df))


def _df_shares(features: Features, j: int) -> np.ndarray:
    """The share of a degree of freedom that each of feature j's terms has."""
    if not features.nominal[j]:
        return np.ones(1)
    counts = features.counts[features.starts[j] : features.starts[j + 1]]
    return np.asarray(1 - counts[:MAX_LABELS] / counts.sum())
