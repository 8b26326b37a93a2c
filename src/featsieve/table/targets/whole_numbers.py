"""Decide whether a target of whole numbers is a quantity, such as a count, or class labels.

The target's histogram usually shows which. But classes that are numbered from the commonest to the
rarest can have exactly the histogram of a count. So a number that could be labels is also checked
against the columns.
"""

from typing import Literal

import numpy as np

MAX_LABELS = 50  # more values are labels only if they are numbered from 0 or 1 without a hole
MIN_COUNT_VALUES = 4  # fewer values lose nothing by being classes that have an order
TAIL_ROWS = 5  # a count's largest value has at most this many rows,
TAIL_SHARE = 0.01  # or this share of them
MAX_DIPS = 0.1  # the share of rows that a count's histogram may lack to have a single peak
ORDER_ROWS = 2_000  # are enough to tell; more would make trifling differences count
MIN_LEVEL_SHARE = 0.02  # a label is used if about this share of the rows have it, and lack it
MIN_TREND_SHARE = 0.7  # at least this share of the differences between a quantity's bins is trend


def read_whole_numbers(
    values: np.ndarray, counts: np.ndarray
) -> Literal["labels", "number", "either"]:
    """What the rising whole `values` are, going by the number of rows that hold each.

    "either" means a number, unless `contradicts_order` finds otherwise.
    """
    steps = np.diff(values)
    is_numbered = values[0] in (0, 1) and (steps == 1).all()
    rarely_repeat = len(values) > max(counts.sum() / 2, 5)
    if rarely_repeat or (len(values) > MAX_LABELS and not is_numbered):
        return "number"
    if len(values) < MIN_COUNT_VALUES:
        return "labels"
    is_scale = steps[0] > 1 and (steps == steps[0]).all()  # such as 0, 10, 20, ..., 100
    return "either" if is_scale or _is_shaped_like_a_count(counts) else "labels"


def _is_shaped_like_a_count(counts: np.ndarray) -> bool:
    """Does the histogram have one peak, beside any at its first value, and then thin out?"""
    n_rows = counts.sum()
    tail_limit = min(max(TAIL_ROWS, TAIL_SHARE * n_rows), counts.max() / 4)
    if counts[-1] > tail_limit or counts[-2] > counts.max() / 2:
        return False
    counts = counts[1:]  # a count may have extra zeros
    # The lowest curve with a single peak that covers the histogram.
    cover = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
    dips = cover - counts - 3 * np.sqrt(cover)  # beyond three of Poisson's standard deviations
    return bool(dips.clip(0).sum() <= MAX_DIPS * n_rows)


def contradicts_order(tables: np.ndarray, n_levels: np.ndarray, nominal: np.ndarray) -> bool:
    """Do the columns set the bins of a target apart in ways that ignore their order?

    `tables` is (levels, bins): counts of independent rows, for the `n_levels` levels of one column
    after another. The levels of a column rise unless it is `nominal`.

    A column's differences between the bins (Kruskal and Wallis's statistic) are split into a
    trend and a rest. For a quantity, most is trend. For labels, the trend is one direction of many.
    """
    from scipy.special import chdtri

    bin_sizes = tables[: n_levels[0]].sum(axis=0)
    n_rows = bin_sizes.sum()
    n_bins = len(bin_sizes)
    if n_bins < 3 or not bin_sizes.all():
        return False
    level_shares = tables.sum(axis=1) / n_rows
    excess = tables - np.outer(level_shares, bin_sizes)  # observed less expected

    # For each score of the rows, its standardised sum in each bin. A score is the rank in an
    # ordered column, or the flag of a label.
    starts = n_levels.cumsum() - n_levels
    # Each level's mid-rank, from -0.5 to 0.5. The shares of each earlier column have added 1.
    n_earlier_columns = np.arange(len(starts)).repeat(n_levels)
    ranks = level_shares.cumsum() - level_shares / 2 - n_earlier_columns - 0.5
    rank_variances = np.add.reduceat(level_shares * ranks**2, starts)
    rank_sums = np.add.reduceat(excess * ranks[:, None], starts)
    flag_variances = level_shares * (1 - level_shares)
    # The limits match: the ranks of two levels have a quarter of the variance of their flag.
    has_ranks = ~nominal & (rank_variances > MIN_LEVEL_SHARE / 4)
    has_flag = nominal.repeat(n_levels) & (flag_variances > MIN_LEVEL_SHARE)
    variances = np.append(rank_variances[has_ranks], flag_variances[has_flag])
    sums = np.vstack([rank_sums[has_ranks], excess[has_flag]]) / np.sqrt(variances)[:, None]

    # `sums` is (scores, bins). By chance, `between` is chi-squared with n_bins - 1 degrees of
    # freedom. One of them is the linear trend over the bins' ranks.
    between = sums**2 @ (1 / bin_sizes)
    bin_ranks = bin_sizes.cumsum() - bin_sizes / 2 - n_rows / 2
    trend = (sums @ bin_ranks) ** 2 / (bin_sizes @ bin_ranks**2)
    # Extra zeros may have causes of their own, so the trend may also begin at the second bin.
    later_ranks = bin_ranks[1:] - np.average(bin_ranks[1:], weights=bin_sizes[1:])
    later_trend = (sums[:, 1:] @ later_ranks) ** 2 / (bin_sizes[1:] @ later_ranks**2)
    trend = np.maximum(trend, later_trend)

    is_clear = between > chdtri(n_bins - 1, 0.01 / max(len(sums), 1))  # Bonferroni's test at 1%
    by_chance = (n_bins - 2) * is_clear.sum()  # what noise adds to `between` beside the trend
    return bool(trend[is_clear].sum() < MIN_TREND_SHARE * (between[is_clear].sum() - by_chance))
