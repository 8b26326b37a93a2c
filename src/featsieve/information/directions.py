"""Whether the target rises or falls with a column."""

import numpy as np

from featsieve.information.levels import LevelTables
from featsieve.information.statistics import Statistics
from featsieve.table.columns import BOOLEAN

CLEAR_TREND = 2.0  # standard errors
CLEAR_REVERSAL = 2.5


def class_heights(stats: Statistics) -> np.ndarray | None:
    """Each class's place in the target's order, centred; None if the target has no order."""
    if (heights := stats.target.heights) is None:
        return None
    return np.asarray(heights - np.average(heights, weights=stats.scheme.class_weights))


def directions(stats: Statistics) -> np.ndarray:
    """1 or -1 where the target has a clear trend along a column and never clearly turns."""
    scheme, found = stats.scheme, np.zeros(len(stats.scheme), int)
    if (heights := class_heights(stats)) is None:
        return found
    heights /= np.sqrt(np.average(heights**2, weights=scheme.class_weights))
    ordered = scheme.usable & (scheme.kinds <= BOOLEAN)
    if len(columns := np.flatnonzero(ordered & scheme.live)):
        found[columns] = _over_bins(stats, columns, heights)
    if not stats.given:  # a number in one bin still has its ranks
        uncut = np.flatnonzero(ordered & ~scheme.nominal & (scheme.n_cuts == 0))
        clear = scheme.trends.linear[uncut] * stats.evidence.worth(uncut) >= CLEAR_TREND**2
        found[uncut] = scheme.trends.signs[uncut] * clear
    return found


def _over_bins(stats: Statistics, columns: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """Bins are compared within each stratum of the adjusted columns, and the strata are summed."""
    tables = LevelTables(stats, columns)
    counts = stats.by_stratum[stats.scheme.level_numbers(columns)]
    counts *= tables.by_level(stats.evidence.worth(columns))[:, None, None]
    counts[tables.gaps] = 0
    sizes = counts.sum(axis=2)
    means = counts @ heights / sizes.clip(1e-12)

    places = (np.arange(len(sizes)) - tables.by_level(tables.starts))[:, None]
    middles = tables.by_column(sizes * places) / tables.by_column(sizes).clip(1e-12)
    places = places - tables.by_level(middles)
    spread = np.sqrt(tables.by_column(sizes * places**2).sum(axis=1)).clip(1e-6)
    trend = tables.by_column(sizes * places * means).sum(axis=1) / spread
    signs = np.sign(trend) * (np.abs(trend) >= CLEAR_TREND)

    below = np.roll(sizes, 1, axis=0)
    pairs = sizes * below / (sizes + below).clip(1e-12)
    steps = (pairs * (means - np.roll(means, 1, axis=0))).sum(axis=1)
    steps /= np.sqrt(pairs.sum(axis=1)).clip(1e-6)
    steps[tables.starts] = 0
    # Among many small steps, one points the wrong way by chance.
    bar = np.sqrt(CLEAR_REVERSAL**2 + 2 * np.log(tables.sizes / 2))
    turns = tables.by_column(steps * tables.by_level(signs / bar) <= -1)
    return np.asarray(signs * (turns == 0))
