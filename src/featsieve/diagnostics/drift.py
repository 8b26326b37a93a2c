"""Notice that neighbouring rows resemble each other, where no order or groups were given.

Two unrelated series that both change slowly are nearly always correlated. By Bartlett's formula,
the variance of their correlation is inflated by 1 + 2 sum_k rho_x(k) rho_y(k), where rho(k) is
the autocorrelation at lag k.

The target's classes are its labels, or its bins if it is a quantity. It is then "ordered".
"""

import numpy as np
import pandas as pd

from featsieve.diagnostics import series
from featsieve.diagnostics.rows import consecutive_rows
from featsieve.errors import Message, Option
from featsieve.information.provider import total
from featsieve.information.statistics import Statistics
from featsieve.picks import ranking
from featsieve.table.coded import Part
from featsieve.table.columns import DATE, column_names

FEWEST_ROWS = 32
MOST_ROWS = 2_048
MOST_COLUMNS = 32
MOST_BLOCKS = 32  # of consecutive rows, whose shares of the classes are compared
STRONG_INFLATION = 2.5  # Bartlett's factor, above which a column counts as drifting
FEWEST_TOTALS = 3  # monotonic columns, for them to count as running totals
DRIFTING_SHARE = 0.1  # of the columns tried


def drift_warnings(stats: Statistics, selected: np.ndarray) -> list[Message]:
    """A warning if some kept columns may owe their relation with the target to the row order."""
    codebook = stats.codebook
    study = codebook.summary.context
    if study.has_groups or study.has_order or codebook.n_rows < FEWEST_ROWS:
        return []
    if not len(selected) or not _target_drifts(stats):
        return []
    # The kept columns, and those that could as well have been kept.
    rivals = np.flatnonzero(stats.relevance > stats.relevance.max() / 2)
    columns = pd.unique(np.append(selected, ranking(stats.relevance, rivals)))[:MOST_COLUMNS]
    excerpt = consecutive_rows(stats, columns, MOST_ROWS)
    target = series.target_series(codebook, excerpt)
    values = series.column_series(excerpt.values(columns), codebook.nominal[columns], target)

    drifts = _inflates(values, target, excerpt.classes)
    # A relation that also shows between the changes from row to row is not owed to drift.
    drifts &= ~series.holds_from_step_to_step(values, target)

    # One number that only rises may be what the file is sorted by. Several are running totals.
    steps = np.diff(values, axis=0)
    is_monotonic = ((steps >= 0).all(axis=0) | (steps <= 0).all(axis=0)) & steps.any(axis=0)
    is_monotonic &= codebook.kinds[columns] != DATE
    drifts[is_monotonic] = is_monotonic.sum() >= FEWEST_TOTALS
    if drifts.mean() < DRIFTING_SHARE:
        return []
    name = column_names(codebook.header, len(codebook))[columns[np.argmax(drifts)]]
    message = Message(
        f"The target and columns such as {name!r} drift along the rows, which makes unrelated "
        "columns look related. If the rows follow time, give it as ",
        Option("order"),
        "; if they come in batches, give those as ",
        Option("groups"),
        ".",
    )
    return [message]


def _inflates(values: np.ndarray, target: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """(n_columns,) Is Bartlett's inflation large, for a column of (n_rows, n_columns) `values`?

    Sorting by the target makes every related column drift, so what the target explains is first
    taken out: the means of its classes, and a slope within them.
    """
    both = np.column_stack([values, target])
    both -= series.group_means(classes, both)[classes]
    target_within = series.standardised(both[:, -1:])  # what its classes leave of the target
    slopes = (target_within * both[:, :-1]).mean(axis=0)
    residuals = series.standardised(both[:, :-1] - target_within * slopes)

    n_lags = len(target) // 4
    # The autocorrelations, from lag 1.
    of_columns = series.lagged_correlations(residuals, residuals, n_lags)[1:]
    of_target = series.lagged_correlations(target[:, None], target[:, None], n_lags)[1:]
    inflation = 1 + 2 * (of_columns * of_target).sum(axis=0)
    error = 2 * np.sqrt((of_target**2).sum() / len(target))  # if the columns' rows are independent
    return np.asarray(inflation > max(STRONG_INFLATION, 1 + series.SIGNIFICANT * error))


def _target_drifts(stats: Statistics) -> bool:
    """A quick test that spares most tables the rest: do the classes depend on the row order?

    A runs test sees likeness between neighbours, and a chi-squared test on blocks of rows sees
    slow change. A file that is just sorted by its classes does not count.
    """
    codebook = stats.codebook
    n_blocks = min(MOST_BLOCKS, codebook.n_rows // 8)
    counts, n_changes = total(stats.provider, _count, n_blocks, codebook.n_rows, merge=_add)
    n_classes = len(counts)
    if not codebook.target.ordered and n_changes < n_classes:
        return False
    shares = counts.sum(axis=1) / codebook.n_rows
    chance = shares @ shares  # that a row has the class of the one before it
    error = np.sqrt(codebook.n_rows * chance * (1 - chance))
    if n_changes < codebook.n_rows * (1 - chance) - series.SIGNIFICANT * error:
        return True

    expected = np.outer(shares, counts.sum(axis=0))
    excess = counts - expected
    if codebook.target.ordered:  # test each block's mean class number, rather than all its counts
        scores = np.arange(n_classes) - np.arange(n_classes) @ shares
        chi_squared = ((scores @ excess) ** 2 / (scores**2 @ expected).clip(1e-9)).sum()
        freedom = n_blocks - 1
    else:
        chi_squared = (excess**2 / expected.clip(1)).sum()
        freedom = (n_blocks - 1) * (n_classes - 1)
    return bool(chi_squared > freedom + series.SIGNIFICANT * np.sqrt(2 * freedom))


def _count(part: Part, n_blocks: int, n_rows: int) -> tuple[np.ndarray, int]:
    """One partition's (classes, blocks) counts of rows, and how often its class changes.

    The table's `n_rows` are cut into `n_blocks` of consecutive rows. The partition begins at its
    `offset` among those.
    """
    rows = part.rows
    counts = np.zeros((rows.n_classes, n_blocks))
    if not len(rows):
        return counts, 0
    # `rows.order` lists the row numbers class by class. Rows without a target leave holes in it.
    order = rows.order
    n_numbers = order[(rows.bounds[1:] - 1).clip(0)].max() + 1
    if n_numbers > len(rows):
        is_used = np.bincount(order, minlength=n_numbers)
        order = np.cumsum(is_used)[order] - 1  # renumbered without the holes
    edges = np.arange(n_blocks + 1) * n_rows // n_blocks - part.offset
    for number in range(rows.n_classes):
        before_edges = order[rows.bounds[number] : rows.bounds[number + 1]].searchsorted(edges)
        counts[number] = before_edges[1:] - before_edges[:-1]
    # A run of one class is a run of consecutive numbers in `order`, so each break ends one.
    return counts, int(np.count_nonzero(order[1:] - order[:-1] != 1))


def _add(left: tuple[np.ndarray, int], right: tuple[np.ndarray, int]) -> tuple[np.ndarray, int]:
    return left[0] + right[0], left[1] + right[1]
