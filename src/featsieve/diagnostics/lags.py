"""Tell a column that holds the target's past from one that holds its present.

Where a target changes slowly, yesterday's value all but gives today's, and so looks like a leak.
But a leak also changes when the target does, and no earlier change of the target matches it better.
"""

import numpy as np
import pandas as pd

from featsieve.diagnostics import series
from featsieve.diagnostics.rows import Excerpt, random_rows
from featsieve.information.statistics import Statistics

MOST_ROWS = 1_000_000
MOST_CELLS = 1 << 25
FEWEST_TIMES = 20  # with fewer, changes of the means say too little


def without_lags(
    stats: Statistics, suspects: dict[int, str], of_gaps: bool = False
) -> dict[int, str]:
    """The suspected leaks, less those that follow the target's past. Without an order, all.

    `suspects` maps a column's position to what was measured of it, in words. The suspicion is of
    the columns' values or, if `of_gaps`, of where they are missing.
    """
    if not suspects or not stats.codebook.summary.context.has_order:
        return suspects
    codebook = stats.codebook
    n_rows = min(MOST_ROWS, MOST_CELLS // len(suspects))
    excerpt = random_rows(stats, np.array(list(suspects)), n_rows)
    assert excerpt.times is not None
    excerpt = excerpt.take(np.argsort(excerpt.times, kind="stable"))
    target = series.target_series(codebook, excerpt)
    remaining = {}
    for column, measured in suspects.items():
        values = excerpt.values([column])
        if of_gaps:
            values = np.isnan(values).astype(float)
        is_known = ~np.isnan(values[:, 0])
        own = series.column_series(values[is_known], codebook.nominal[[column]], target[is_known])
        pair = np.column_stack([own, series.ranks(target[is_known, None])])
        if not _follows_the_past(pair, excerpt.take(is_known)):
            remaining[column] = measured
    return remaining


def _follows_the_past(pair: np.ndarray, excerpt: Excerpt) -> bool:
    """Does a column follow the target's earlier values rather than its present one?

    `pair` (n_rows, 2) holds the standardised ranks of the column and of the target, for the
    excerpt's rows in time order. Both are averaged at each time, and a change is the step from one
    time to the next. The answer is yes in either case:

    - their changes correlate less than half as well as their values, or no more than by chance;
    - 1 - r, for the correlation r of their changes, is more than halved by lagging the target.
    """
    pair = pair * [np.sign(pair[:, 0] @ pair[:, 1]), 1]  # so that the two rise together
    if np.allclose(pair[:, 0], pair[:, 1]):  # an exact copy
        return False
    times = pd.factorize(excerpt.times)[0]
    if excerpt.groups is not None:  # the groups that are present may change with time
        groups = pd.factorize(excerpt.groups)[0]
        within_groups = pair - series.group_means(groups, pair)[groups]
        if within_groups[:, 1].std() > 1e-6:
            pair = within_groups

    means = series.group_means(times, pair)
    if len(means) < FEWEST_TIMES or means[:, 1].std() < 1e-9:
        return False
    if not series.holds_from_step_to_step(means[:, :1], means[:, 1])[0]:
        return True
    changes = series.standardised(np.diff(means, axis=0))
    n_lags = len(changes) // 2
    by_lag = series.lagged_correlations(changes[:, :1], changes[:, 1:], n_lags)[:, 0]
    n_pairs = len(changes) - np.arange(n_lags)
    # A copy of a seasonal target matches its past nearly as well, so a lag must clearly be better.
    misfit = 1 - by_lag * len(changes) / n_pairs  # 1 less the correlation over the lag's own pairs
    return bool(misfit[1:].min() < misfit[0] / 2)
