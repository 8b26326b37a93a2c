"""Estimate how far repeats, by weight or by duplicated rows, are new evidence.

A table of three flags must repeat its rows by chance, and each repeat is then a new observation.
In a table of measurements, a repeat is a copy. The design effect is estimated for both cases:

- Where chance repeats every row, only the weights themselves can show copies.
- Elsewhere, copies and weights repeat rare rows as often as common ones, and chance does not. So
  the weight of the rare rows, less what chance gives them, is the weight of one independent unit.

The two are blended by the coverage: the share of the possible rows that the table has seen.

A unit is one independent observation with all its copies. The design effect is the factor by which
copies and weights inflate a test: by Kish, sum(w^2) / sum(w) over units of weight w.

The input, `listed`, holds m distinct rows: all of them, or in each class those with the lowest
hashes. Each stands for `counts` equal rows, whose weights add up to `weights`. Its `totals` are
sums by class over all rows of the table, listed or not.
"""

import numpy as np
import pandas as pd

from featsieve.table.evidence.distinct_rows import DistinctRows
from featsieve.table.evidence.effective_size import Evidence, effective_size
from featsieve.table.rows import Rows

NEGLIGIBLE = 0.1  # repeats that inflate a test by less than this share are ignored
COVERAGE_RANGE = 0.7, 0.9  # from trusting the rare rows to trusting the counts as they are
MAX_DUPLICATES = 32  # a table with more duplicated rows is no frequency table
MAX_SMALL_WEIGHT = 10  # whole weights up to about here are counts even then
DIVISOR_ODDS = 300  # against a common divisor of the counts arising by chance
MIN_MIXING = 0.005  # from here on, chance is known to repeat the columns' values
FEW_ROWS = 16  # distinct ones
FEW_LEVELS = 8  # that occur once, which a column of labels may well have


def evidence_of_repeats(listed: DistinctRows) -> Evidence:
    """The design effects and effective sample size of a table whose distinct rows are `listed`.

    Each class's design effect is a weighted geometric mean of the two estimates above.
    """
    model = _ChanceModel(listed)
    totals = listed.totals
    effects_if_covered = _design_effects_of_counts(model)
    effects_if_rare, unit_weights_if_rare = model.design_effects_of_rare_rows()
    # A sample of the distinct rows may have missed the few heavy ones.
    kish = np.where(model.listed_share < 1, totals.squared_weights / totals.weights, 0)
    effects_if_rare = np.maximum.reduce([effects_if_rare, effects_if_covered, kish])
    unit_weights_if_rare = np.maximum(unit_weights_if_rare, effects_if_covered)

    covered_share = np.interp(model.coverage(), COVERAGE_RANGE, (0, 1))
    design_effects = effects_if_rare ** (1 - covered_share) * effects_if_covered**covered_share
    unit_weights = unit_weights_if_rare ** (1 - covered_share) * effects_if_covered**covered_share
    # A mean weight is at most Kish's effect, and each distinct row is at least one unit.
    max_unit_weights = np.minimum(design_effects, totals.weights / model.n_distinct)
    unit_weights = np.minimum(unit_weights, max_unit_weights)

    n_units = totals.weights / unit_weights
    # Of the weight beyond 1 on each distinct row, the share that makes further units.
    n_repeats = (model.by_class((listed.weights - 1).clip(0)) / model.listed_share).sum()
    chance_share = (n_units - model.n_distinct).sum() / n_repeats if n_repeats > 1e-9 else 1.0
    return Evidence(
        total=float(totals.weights.sum()),
        effective_rows=effective_size(totals.weights, design_effects),
        chance_share=float(np.clip(chance_share, 0, 1)),
        design_effects=design_effects,
        unit_weights=unit_weights,
        n_units=float(n_units.sum()),
    )


def evidence_of_weights(rows: Rows) -> Evidence:
    """The evidence where each row is one unit: none repeats, and chance would repeat none."""
    class_weights = rows.class_weights
    design_effects = np.bincount(rows.classes, rows.weights**2) / class_weights
    class_sizes = np.diff(rows.bounds)
    has_heavy_rows = rows.weights.max() > 1 + 1e-9
    return Evidence(
        total=float(class_weights.sum()),
        effective_rows=effective_size(class_weights, design_effects),
        chance_share=0.0 if has_heavy_rows else 1.0,  # weight beyond 1 makes no further unit
        design_effects=design_effects,
        unit_weights=class_weights / class_sizes,
        n_units=len(rows),
    )


def _design_effects_of_counts(model: "_ChanceModel") -> np.ndarray:
    """(n_classes,) The design effects that show even where chance repeats every row.

    They are at most 1 for frequency weights, Kish's for other weights, and at least d if the
    counts of the distinct rows have a common divisor d that is unlikely by chance.
    """
    listed = model.listed
    totals = listed.totals
    are_whole = not totals.n_fractional.any()

    # Weights are counts in a frequency table, or if they are small whole numbers that vary.
    # Otherwise they are class or survey weights.
    kish = totals.squared_weights / totals.weights
    # n sum(w^2) equals sum(w)^2 only if all weights are equal.
    weights_vary = totals.squared_weights * totals.n_rows > totals.weights**2 * (1 + 1e-9)
    is_frequency_table = (listed.counts - 1).sum() <= MAX_DUPLICATES
    are_counts = is_frequency_table | (weights_vary & (kish <= MAX_SMALL_WEIGHT) & are_whole)
    effects = np.where(are_counts, np.minimum(kish, 1), kish)
    if not are_whole or listed.weights.max() > 2**53:
        return effects

    # Counts with a common divisor d are d copies. Each further count has about one chance in d
    # to share it by accident. Counts that are few, or merely rounded to fives, prove nothing.
    n_classes = len(totals.weights)
    class_starts = np.searchsorted(listed.classes, np.arange(n_classes))
    divisors = np.gcd.reduceat(listed.weights.astype(np.int64), class_starts)
    class_and_count = listed.weights * n_classes + listed.classes  # one number for both
    n_distinct_counts = model.by_class(~pd.Index(class_and_count).duplicated())
    log_odds = (np.bincount(listed.classes) - 1) * np.log(divisors)
    log_odds[n_distinct_counts <= 2] = 0
    if np.ptp(divisors) == 0:  # all classes speak for the same divisor
        log_odds[:] = log_odds.sum()
    are_copies = (log_odds > np.log(DIVISOR_ODDS)) & (divisors % 5 > 0)
    return np.maximum(effects, np.where(are_copies, divisors, 0))


class _ChanceModel:
    """How often chance alone would repeat the m listed rows.

    A row is described by its target and its segments. A segment is a column, or in a wide table a
    run of neighbouring columns. The model takes the segments to be independent of each other.

    Attributes
    ----------
    listed_weights, listed_share, n_distinct : (n_classes,)
        The weight that is listed, the share of the rows that are, and the estimated number of
        distinct rows in the whole class.
    target_shares : (m,)
        The share of the table's weight that has the row's target.
    same_columns : (m,)
        A number that the row shares with those that differ from it only in the target.
    p_pooled, p_within_class, p_leave_one_out : (m,)
        The row's probability, as a product of the shares of its values: among all rows (without a
        factor for the target's share), within its class, and within its class without the row.
    mixing : float
        See `_mixing`. `is_mixed` says whether any rows with equal columns differ in the target.
    """

    def __init__(self, listed: DistinctRows) -> None:
        self.listed = listed
        weights = listed.weights
        classes = listed.classes
        class_weights = listed.totals.weights
        self.listed_weights = self.by_class(weights)
        self.listed_share = self.by_class(listed.counts) / listed.totals.n_rows
        self.n_distinct = np.bincount(classes) / self.listed_share

        # Each class is scaled up to its weight in the whole table.
        shares = weights * (class_weights / self.listed_weights / class_weights.sum())[classes]
        target_shares = _level_sums(_numbered(listed.target_hashes), shares)
        self.target_shares = target_shares.clip(max=1 - 1e-12)
        self.same_columns = _numbered(listed.hashes)
        self.mixing = self._mixing()
        self.is_mixed = self.mixing > 1e-12

        self.p_pooled = np.ones(len(weights))
        self.p_within_class = np.ones(len(weights))
        self.p_leave_one_out = np.ones(len(weights))
        rest_of_class = self.listed_weights[classes] - weights
        for index, hashes in enumerate([listed.target_hashes, *listed.segments.T]):
            levels = _numbered(hashes)
            is_segment = index > 0
            # Good and Turing: the share of levels that occur once estimates the probability of
            # the unseen ones. The shares of those seen are scaled down to leave room for it.
            n_singletons = np.count_nonzero(np.bincount(levels) == 1)
            seen = float(1 - n_singletons / len(levels))
            if n_singletons <= FEW_LEVELS or (is_segment and (listed.is_discrete or self.is_mixed)):
                seen = 1
            in_class = _level_sums(_numbered(levels * len(class_weights) + classes), weights)
            pooled_share = _level_sums(levels, weights) / weights.sum() if is_segment else 1
            self.p_pooled *= seen * pooled_share
            self.p_within_class *= seen * in_class / self.listed_weights[classes]
            self.p_leave_one_out *= np.divide(
                in_class - weights, rest_of_class, np.ones(len(weights)), where=rest_of_class > 0
            )

    def by_class(self, values: np.ndarray) -> np.ndarray:
        """(n_classes,) The sum of a value for each listed row."""
        return np.bincount(self.listed.classes, values, len(self.listed.totals.weights))

    def _mixing(self) -> float:
        """How much of the target's range is seen among rows with equal columns, from 0 to 1.

        Copies never differ in their target, so any mixing shows that chance repeats rows. In each
        group of rows with equal columns, let s be the summed shares of the targets that occur, and
        c the largest of those shares. The mixing is sum(s - c) / sum(1 - c) over the groups.
        """
        listed = self.listed
        # Only up to this hash are the rows of every class listed.
        sampled = np.flatnonzero(self.listed_share < 1)
        highest = [listed.hashes[listed.classes == c].max() for c in sampled]
        is_complete = listed.hashes <= min(highest, default=listed.hashes.max())
        same_columns = self.same_columns[is_complete]
        shares = self.target_shares[is_complete]
        commonest = np.zeros(same_columns.max() + 1)
        np.maximum.at(commonest, same_columns, shares)
        seen_besides = (np.bincount(same_columns, shares) - commonest).sum()
        return float(seen_besides / (1 - commonest[commonest > 0]).sum())

    def coverage(self) -> float:
        """The probability that a new row would equal one in the table, by the highest estimate.

        The usual estimate is the summed probability of the distinct rows within each class.
        """
        class_weights = self.listed.totals.weights
        class_coverage = self.by_class(self.p_within_class) / self.listed_share
        mean_coverage = np.average(class_coverage, weights=class_weights)
        if self.is_mixed:
            return float(max(mean_coverage, self.mixing))

        # Columns that decide the target cover each class only in part, and never mix classes. That
        # is the case if chance would have mixed several rows, or if there are hardly any.
        n_equal = np.bincount(self.same_columns)[self.same_columns]
        pooled_coverage = (self.p_pooled / n_equal).sum() / self.listed_share.mean()
        n_listed = len(self.same_columns)
        p_targets_differ = 1 - np.average(self.target_shares, weights=self.listed.weights)
        expected_mixed_rows = pooled_coverage * n_listed * p_targets_differ
        if expected_mixed_rows >= 4 or (n_listed <= FEW_ROWS and pooled_coverage >= 0.01):
            return 1.0
        return float(mean_coverage)

    def design_effects_of_rare_rows(self) -> tuple[np.ndarray, np.ndarray]:
        """The design effect and the mean weight of a unit, each (n_classes,), going by rare rows.

        If a rare row has the weight w, of which chance is expected to add e, the design effect is
        (sum(w^2) - sum(w e)) / sum(w). The mean weight of a unit is the mean of w, scaled down by
        as much as that effect is below Kish's sum(w^2) / sum(w).
        """
        weights = self.listed.weights
        classes = self.listed.classes
        totals = self.listed.totals
        # The rarer half of each class is rare. So is any row that chance could hardly repeat,
        # unless mixing shows that chance does repeat rows, since columns may depend on each other.
        medians = pd.Series(self.p_leave_one_out).groupby(classes).median().to_numpy()
        is_rare = self.p_leave_one_out <= medians[classes]
        expected_repeats = self.p_leave_one_out * self.n_distinct[classes]
        is_rare |= expected_repeats <= (0 if self.is_mixed else 1e-3)
        rare_weights = weights * is_rare
        n_rare = self.by_class(is_rare)
        total = self.by_class(rare_weights)
        squares = self.by_class(rare_weights * weights)

        # The weight that chance adds to a row: by the model of independent columns, or going by
        # the rows that have the same columns and another target.
        by_columns = self.p_leave_one_out * totals.weights[classes]
        other_targets = _level_sums(self.same_columns, weights) - weights
        by_targets = other_targets * self.target_shares / (1 - self.target_shares)
        by_chance = np.maximum(
            self.by_class(rare_weights * by_columns), self.by_class(rare_weights * by_targets)
        )
        effects = (squares - by_chance) / total
        if not totals.n_fractional.any():
            # Whole weights may all be repeats by chance, so a small or doubtful excess is ignored.
            # Those repeats come as a Poisson number of pairs, and each adds 2 to `squares`.
            standard_error = np.sqrt(2 * by_chance) / total
            effects[effects < 1 + NEGLIGIBLE + 2 * standard_error] = 1
            mostly_single = 2 * self.by_class(is_rare & (weights == 1)) > n_rare
            effects[mostly_single & (self.mixing > MIN_MIXING)] = 1
        return effects, effects * total**2 / squares / n_rare


def _numbered(hashes: np.ndarray) -> np.ndarray:
    return np.asarray(pd.factorize(hashes)[0])


def _level_sums(levels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each item, the summed weight of all items of its level."""
    return np.asarray(np.bincount(levels, weights)[levels])
