"""Whether the target rises or falls with a column."""

import numpy as np
import pandas as pd

from featsieve.statistics.information import Statistics
from featsieve.statistics.levels import LevelTables
from featsieve.table.columns import BOOLEAN
from featsieve.table.target.single import Classes

CLEAR_TREND = 2.0  # standard errors
CLEAR_REVERSAL = 2.5


def class_heights(stats: Statistics) -> np.ndarray | None:
    """Each class's place in the target's order, centred; None if the target has no order.

    Of two labels, the higher is the later in sorted order, as it is for scikit-learn, unless
    the labels are ordered categories.
    """
    target = stats.target
    if target.ordered:
        places = np.arange(stats.n_classes)
    elif isinstance(target, Classes) and (stats.n_classes == 2 or target.numbers is not None):
        labels = target.labels
        if isinstance(labels, pd.CategoricalIndex) and not labels.ordered:
            labels = labels.astype(object)
        mixed = labels.inferred_type.startswith("mixed")
        places = (labels.astype(str) if mixed else labels).argsort().argsort()
    else:
        return None
    return np.asarray(places - np.average(places, weights=stats.scheme.class_weights))


def directions(stats: Statistics) -> np.ndarray:
    """1 or -1 where the target has a clear trend over a column's bins and never clearly turns."""
    scheme, found = stats.scheme, np.zeros(len(stats.scheme), int)
    columns = np.flatnonzero(scheme.live & (scheme.kinds <= BOOLEAN))
    if (heights := class_heights(stats)) is None or not len(columns):
        return found
    tables = LevelTables(stats, columns)
    sizes = tables.totals.copy()
    sizes[tables.gaps] = 0
    means = tables.raw_counts @ heights / tables.totals.clip(1e-12)
    variance = scheme.class_weights @ heights**2 / scheme.total

    places = np.arange(len(sizes)) - tables.by_level(tables.starts)
    places = places - tables.by_level(tables.by_column(sizes * places) / tables.by_column(sizes))
    spread = np.sqrt(variance * tables.by_column(sizes * places**2)).clip(1e-12)
    trend = tables.by_column(sizes * places * means) / spread
    signs = np.sign(trend) * (np.abs(trend) >= CLEAR_TREND)

    pairs = sizes * np.roll(sizes, 1) / (sizes + np.roll(sizes, 1)).clip(1e-12)
    steps = (means - np.roll(means, 1)) * np.sqrt(pairs / variance)
    steps[tables.starts] = 0
    turns = tables.by_column(steps * tables.by_level(signs) <= -CLEAR_REVERSAL)
    found[columns] = signs * (turns == 0)
    return found
