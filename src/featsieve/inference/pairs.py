"""Pairs of features that matter only together, as in XOR or a slope that differs by category."""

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

    features: np.ndarray  # (pairs, 2) places in `Features`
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
    """Search the first `candidates` (places in `features`) for products that go with a response.

    `keys` (n,) are random, and choose the rows of the search.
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
    strengths = _strengths(_terms(features, candidates, rows), widths, residuals[rows])
    columns = features.column[candidates]
    strengths[columns[:, None] >= columns] = 0  # each pair once, and none within a column
    # Only a pair that reaches what the best of so many does by chance is worth a full test. If
    # that test has more rows than the search, it may confirm a weaker one.
    threshold = np.sqrt(4 * np.log(len(columns))) - (len(rows) < len(keys))
    first, second = np.nonzero(strengths > threshold)
    strongest = np.argsort(-strengths[first, second], kind="stable")[:MAX_PAIRS]
    n_cells = (widths[first[strongest]] * widths[second[strongest]]).cumsum() * len(keys)
    strongest = strongest[: max(np.count_nonzero(n_cells <= MAX_TESTED_CELLS), 1)]
    pairs = np.column_stack([candidates[first[strongest]], candidates[second[strongest]]])
    log_p = np.array([_log_p(features, pair, test) for pair in pairs])
    order = np.argsort(log_p, kind="stable")
    return Pairs(pairs[order], log_p[order], len(candidates))


def _informative_rows(residuals: np.ndarray, keys: np.ndarray, count: int) -> np.ndarray:
    """`count` rows, drawn in proportion to their squared residuals, which keeps a rare class."""
    if len(keys) <= count:
        return np.arange(len(keys))
    priorities = np.square(residuals).sum(axis=1) / (keys / 2.0**64 + 1e-30)
    return np.sort(np.argpartition(-priorities, count)[:count])


def _terms(features: Features, places: np.ndarray, rows: np.ndarray | slice) -> np.ndarray:
    """(rows, terms) For each feature in turn, its normal score or an indicator for each label.

    All are centred. A score has variance 1, and an indicator its share of a degree of freedom.
    """
    codes = features.codes[places]
    if not isinstance(rows, slice):
        codes = codes.take(rows, axis=1)
    starts = features.starts
    scores = features.normal_scores.astype(np.float32)
    blocks = list(scores.take(codes + starts[places, None].astype(np.int32))[:, None])
    for i in np.flatnonzero(features.nominal[places]):
        counts = features.counts[starts[places[i]] : starts[places[i] + 1]]
        shares = counts[:MAX_LABELS, None] / counts.sum()
        by_level = (np.eye(len(shares), len(counts)) - shares) / np.sqrt(shares + 1e-12)
        blocks[i] = by_level.astype(np.float32).take(codes[i], axis=1)
    return np.concatenate(blocks).T


def _strengths(terms: np.ndarray, widths: np.ndarray, residuals: np.ndarray) -> np.ndarray:
    """(f, f) About the z statistic of each pair of features, which have `widths` terms each.

    `terms` is (rows, terms) and `residuals` (rows, k). For two terms a and b and a column r of the
    residuals, z = sum(a b r) / sqrt(sum(r^2)). The squares are summed over r and over the terms of
    a pair, and the root of that chi-squared statistic loses what chance gives it.
    """
    statistics = np.zeros((terms.shape[1],) * 2, np.float32)
    for column in residuals.T:
        column = column - column.mean()
        scaled = terms.T * np.sqrt(np.abs(column)).astype(np.float32)
        # A matrix times its own transpose takes half the work of any other product.
        high = scaled.compress(column > 0, axis=1)
        low = scaled.compress(column < 0, axis=1)
        sums = high @ high.T - low @ low.T
        # A term that goes with the size of the residuals makes all its sums vary more.
        spreads = np.einsum("ti,ti,i->t", scaled, scaled, np.abs(column).astype(np.float32))
        total = column @ column + 1e-30
        scales = (np.maximum(spreads / total, 1) ** -0.5 / total**0.25).astype(np.float32)
        sums *= scales
        sums *= scales[:, None]
        statistics += sums * sums
    if len(widths) == len(statistics):
        return np.asarray(np.sqrt(statistics) - np.float32(np.sqrt(residuals.shape[1] - 1)))
    starts = start_offsets(widths)[:-1]
    statistics = np.add.reduceat(np.add.reduceat(statistics, starts, axis=0), starts, axis=1)
    df = np.maximum(widths - 1, 1)
    return np.asarray(np.sqrt(statistics) - np.sqrt(np.outer(df, df) * residuals.shape[1] - 1))


def _log_p(features: Features, pair: np.ndarray, test: ScoreTest) -> float:
    """Test the products of a pair's terms on all rows.

    Either feature may change the residuals' spread by itself, so the variance of a sum is also
    taken from its own terms, and the larger counts.
    """
    design = test.design
    first = design.residuals(_terms(features, pair[:1], slice(None)))
    second = design.residuals(_terms(features, pair[1:], slice(None)))
    if min(np.mean(first**2), np.mean(second**2)) < 1e-8:
        return 0.0
    first_shares = _df_shares(features, pair[0])
    second_shares = _df_shares(features, pair[1])
    second_variances = np.mean(second**2, axis=0)

    statistic = 0.0
    for span in threads.spans(first.shape[1], BATCH_CELLS // second.size):
        terms = products(first[:, span], second)
        scores = Scores(terms - terms.mean(axis=0))
        statistics, sums = test.test_each(scores)
        by_rows = scores.squares.T @ np.square(test.residuals)
        # Two rare labels that never meet leave a product that only repeats their own effects.
        variances = np.outer(np.mean(first[:, span] ** 2, axis=0), second_variances)
        if_independent = len(design) * np.outer(variances, test.shares)
        robust = sums**2 / np.maximum(by_rows, if_independent).clip(1e-12)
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
