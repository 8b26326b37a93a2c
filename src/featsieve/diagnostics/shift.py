"""Compare the latest rows with the earlier ones, where an order was given.

Throughout, rows are in time order, and the first `n_earlier` of them are the earlier ones.
"""

import numpy as np
import pandas as pd

from featsieve import threads
from featsieve.diagnostics import series
from featsieve.diagnostics.rows import Excerpt, random_rows
from featsieve.errors import Message
from featsieve.information.statistics import Statistics
from featsieve.table.binning import quantile_cuts
from featsieve.table.columns import DATE, column_names

MOST_ROWS = 20_000
MOST_CELLS = 1 << 25
LATEST_SHARE = 0.2
FEWEST_ROWS = 10  # in each period
N_BINS = 10  # of a number, as is usual for the index
MOST_LABELS = 20  # the rarer ones, and those that are new, share a bin
GAP_BIN = MOST_LABELS + 1  # the last bin of any column, for its missing values
LARGE_SHIFT = 0.25  # the usual threshold in credit scoring
N_BLOCKS = 16  # of the latest rows, whose scatter gives the error of an effect
N_STRETCHES = 48  # of the earlier rows, in which a season may have come before
REVERSED = 3.5  # standard errors
MOST_COLUMNS = 200  # kept columns that are checked
MOST_WARNINGS = 5


def population_shift(stats: Statistics) -> np.ndarray | None:
    """(n_columns,) The population stability index of the latest fifth of the rows.

    It is sum (p - q) ln(p / q) over a column's bins, where p and q are a bin's shares of the
    latest and of the earlier rows. The result is None without an order or with too few rows,
    and NaN for a column that is no candidate.
    """
    codebook = stats.codebook
    columns = np.flatnonzero(codebook.usable)
    periods = _periods(stats, columns)
    if periods is None:
        return None
    excerpt, n_earlier = periods
    shift = np.full(len(codebook), np.nan)

    def measure(span: slice) -> None:
        bins = _bins(excerpt.values(columns[span]), codebook.nominal[columns[span]], n_earlier)
        shift[columns[span]] = _stability_index(bins, excerpt.weights, n_earlier)

    threads.run(measure, threads.spans(len(columns), (1 << 19) // len(excerpt)))
    return shift


def shift_warnings(stats: Statistics, selected: np.ndarray) -> list[Message]:
    """A warning for each kept column that has stopped changing, reversed its effect or moved."""
    codebook = stats.codebook
    columns = selected[:MOST_COLUMNS]
    periods = _periods(stats, columns)
    if periods is None:
        return []
    excerpt, n_earlier = periods
    values = excerpt.values(columns)
    bins = _bins(values, codebook.nominal[columns], n_earlier)
    shift = _stability_index(bins, excerpt.weights, n_earlier)
    # Without any shift, the index is a chi-squared variable times 1 / n_earlier + 1 / n_latest.
    chi_squared = shift / (1 / n_earlier + 1 / (len(excerpt) - n_earlier))
    freedom = np.where(codebook.nominal[columns], bins.max(axis=0), N_BINS)
    has_moved = (shift > LARGE_SHIFT) & (chi_squared > freedom + 5 * np.sqrt(2 * freedom))
    has_moved &= codebook.kinds[columns] != DATE  # a date moves by its nature
    target = series.target_matrix(codebook, excerpt)

    names = column_names(codebook.header, len(codebook))
    problems = {}
    for j, column in enumerate(columns):
        if problem := _stopped_feed(values[:, j]):
            problems[names[column]] = f"{problem}. Check that it is still being recorded."
        elif _is_reversed(bins[:, j], target, n_earlier):
            problems[names[column]] = (
                "has the opposite relation to the target in the latest fifth of the rows. A model "
                "of all rows may get it wrong on new ones."
            )
        elif has_moved[j] and not _is_seasonal(bins[:, j], n_earlier, shift[j]):
            problems[names[column]] = (
                f"has moved: the latest fifth of the rows has a population stability index of "
                f"{shift[j]:.2f} against the earlier ones, where over {LARGE_SHIFT} is large."
            )
    texts = [f"Column {name!r} {problem}" for name, problem in problems.items()][:MOST_WARNINGS]
    others = [repr(name) for name in problems][MOST_WARNINGS:]
    if others:
        texts[-1] += f" The latest rows also differ in {', '.join(others)}."
    return [Message(text) for text in texts]


def _periods(stats: Statistics, columns: np.ndarray) -> tuple[Excerpt, int] | None:
    """Rows in time order, and how many come before the latest fifth. A time is never split.

    The result is None if there is no order, or if no split leaves FEWEST_ROWS on each side.
    """
    if not len(columns) or not stats.codebook.summary.context.has_order:
        return None
    # The same rows whatever the columns, so that a warning quotes the index that `explain` shows.
    n_rows = np.clip(MOST_CELLS // len(stats.codebook), MOST_ROWS // 10, MOST_ROWS)
    excerpt = random_rows(stats, columns, n_rows)
    assert excerpt.times is not None
    order = np.argsort(excerpt.times, kind="stable")
    times = excerpt.times[order]
    starts = np.flatnonzero(times[1:] != times[:-1]) + 1
    starts = starts[(starts >= FEWEST_ROWS) & (starts <= len(times) - FEWEST_ROWS)]
    if not len(starts):
        return None
    n_earlier = starts[np.abs(starts - (1 - LATEST_SHARE) * len(times)).argmin()]
    return excerpt.take(order), int(n_earlier)


def _bins(values: np.ndarray, nominal: np.ndarray, n_earlier: int) -> np.ndarray:
    """(n_rows, n_columns) bins, made on the earlier rows: deciles, or the commonest labels."""
    bins = quantile_cuts(values[:n_earlier].T, N_BINS).codes(values.T).T
    for j in np.flatnonzero(nominal):
        commonest = pd.Series(values[:n_earlier, j]).value_counts().index[:MOST_LABELS]
        bins[:, j] = commonest.get_indexer(values[:, j]) + 1  # any other label gets 0
    bins[np.isnan(values)] = GAP_BIN
    return bins


def _stability_index(bins: np.ndarray, weights: np.ndarray, n_earlier: int) -> np.ndarray:
    """(n_columns,) The population stability index, from `bins` (n_rows, n_columns).

    Half a row is added to each bin in use, so that the index stays finite.
    """
    n_rows, n_columns = bins.shape
    period = np.arange(n_rows) >= n_earlier
    cells = (period[:, None] * n_columns + np.arange(n_columns)) * (GAP_BIN + 1) + bins
    row_weights = np.repeat(weights / weights.mean(), n_columns)
    counts = np.bincount(cells.ravel(), row_weights, 2 * n_columns * (GAP_BIN + 1))
    counts = counts.reshape(2, n_columns, GAP_BIN + 1)
    counts = counts + 0.5 * counts.any(axis=0)
    earlier, latest = (counts / counts.sum(axis=2, keepdims=True)).clip(1e-300)
    return np.asarray(((latest - earlier) * np.log(latest / earlier)).sum(axis=1))


def _is_seasonal(bins: np.ndarray, n_earlier: int, shift: float) -> bool:
    """Did an older stretch of the same length have about the bins of the latest rows?

    A fifth of the rows is seldom a whole number of seasons, so a month seems to move. The stretch
    just before the latest rows is not tried, since it is also like them under a trend. `bins` is
    (n_rows,), and some stretch must have a stability index of under a third of their `shift`.
    """
    latest = bins[n_earlier:]
    length = len(latest)
    if n_earlier < 2 * length:
        return False
    starts = np.linspace(0, n_earlier - 2 * length, N_STRETCHES).astype(int)
    pairs = np.column_stack([np.append(bins[start : start + length], latest) for start in starts])
    return bool(_stability_index(pairs, np.ones(2 * length), length).min() < shift / 3)


def _stopped_feed(values: np.ndarray) -> str:
    """Words for a column that ends in a long run of gaps or of one value, or else "".

    The run must be over twice as long as any earlier one, and too long for chance.
    """
    levels = pd.factorize(values)[0]  # a gap is -1
    run_starts = np.flatnonzero(np.diff(levels, prepend=-2))
    lengths = np.diff(run_starts, append=len(levels))
    start = run_starts[-1]
    if len(lengths) < 3 or lengths[-1] < max(FEWEST_ROWS, 2 * lengths[:-1].max() + 1):
        return ""
    # The chance that all rows with another value would come before the run.
    n_others = np.count_nonzero(levels != levels[-1])
    if (start / len(levels)) ** n_others > 1e-7:
        return ""
    earlier_share = 1 - n_others / start
    state = "is empty" if levels[-1] < 0 else "holds one value"
    return (
        f"{state} throughout the latest {max(lengths[-1] / len(levels), 0.01):.0%} of the rows, "
        f"against {earlier_share:.0%} of the earlier ones"
    )


def _is_reversed(bins: np.ndarray, target: np.ndarray, n_earlier: int) -> bool:
    """Do the target's means by bin in the earlier rows predict the opposite of the latest rows?

    The covariance of prediction and target is summed over blocks of time. Its error comes from
    the scatter of those sums, which allows for rows that resemble their neighbours. `bins` is
    (n_rows,), and `target` (n_rows, k) holds the target as standardised columns.
    """
    earlier = target[:n_earlier] - target[:n_earlier].mean(axis=0)
    latest = target[n_earlier:] - target[n_earlier:].mean(axis=0)
    means = np.zeros((GAP_BIN + 1, target.shape[1]))
    seen = series.group_means(bins[:n_earlier], earlier)
    means[: len(seen)] = seen
    predicted = means[bins[n_earlier:]]
    products = ((predicted - predicted.mean(axis=0)) * latest).sum(axis=1)
    sums = np.bincount(np.arange(len(products)) * N_BLOCKS // len(products), products)
    return bool(sums.mean() < -REVERSED * sums.std(ddof=1) / np.sqrt(len(sums)) - 1e-9)
