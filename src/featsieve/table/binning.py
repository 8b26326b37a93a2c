"""Cut columns of numbers into quantile bins, and find the bin of each value."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from featsieve.kernels.jit import read_only
from featsieve.kernels.mdl import MAX_CUTS
from featsieve.kernels.quantiles import mark_quantile_splits
from featsieve.kernels.search import write_bins


@dataclass
class Cuts:
    """The cut points of several columns.

    Column j has `counts[j]` rising cuts, at the start of `points[j]`; the rest of that row is
    +inf. A value equal to a cut belongs to the lower bin.
    """

    points: np.ndarray  # (n_columns, most cuts of any column)
    counts: np.ndarray  # (n_columns,)

    @classmethod
    def from_splits(cls, values: np.ndarray, starts: np.ndarray, splits: np.ndarray) -> "Cuts":
        """Put a cut halfway between `values[split - 1]` and `values[split]`, for each split.

        `values` holds sorted columns one after another, and column j begins at `starts[j]`.
        """
        if not len(splits):
            return cls(np.zeros((len(starts), 0)), np.zeros(len(starts), np.int64))
        below = values[splits - 1]
        above = values[splits]
        with np.errstate(invalid="ignore"):
            middle = below / 2 + above / 2
        # No float lies halfway to an infinity, or between two neighbouring floats.
        middle = np.where(middle < above, middle, below)
        counts = np.bincount(starts.searchsorted(splits, side="right") - 1, minlength=len(starts))
        points = np.full((len(starts), counts.max(initial=0)), np.inf)
        points[np.arange(points.shape[1]) < counts[:, None]] = middle
        return cls(points, counts)

    def of_column(self, column: int) -> np.ndarray:
        return self.points[column, : self.counts[column]]

    def codes(self, values: np.ndarray) -> np.ndarray:
        """The bin of each value, from 0, as bytes. `values` is (n_columns, n_rows).

        A NaN in column j gets the code `counts[j] + 1`, one more than the last bin.
        """
        codes = np.empty(values.shape, np.uint8)
        values = read_only(np.ascontiguousarray(values, np.float64))
        write_bins(values, self.points, self.counts, np.arange(len(values)), codes)
        return codes


@dataclass
class QuantileCuts(Cuts):
    """Cuts at quantiles, with what sorting the columns showed on the way."""

    sorted_values: np.ndarray  # (n_columns, n_rows), with the NaNs last
    n_present: np.ndarray  # (n_columns,) values that are not NaN
    n_distinct: np.ndarray  # (n_columns,) distinct values, NaN aside


def quantile_cuts(
    values: np.ndarray,
    bins: int | Sequence[float] | np.ndarray,
    weights: np.ndarray | None = None,
    special_rows: int = 0,
    max_special: int = 0,
) -> QuantileCuts:
    """Cut each column between the two unequal values that are nearest to each quantile.

    Equal values always share a bin, so a column may get fewer bins than were asked for. A column
    with no more distinct values than bins gets a bin for each value.

    Parameters
    ----------
    values : (n_columns, n_rows) numbers, with NaN for a gap.
    bins : a number of bins of equal weight, or the share of the weight to lie below each cut.
    weights : (n_rows,) positive weights, or None if all rows weigh the same.
    special_rows, max_special : up to `max_special` values of each column get a bin to themselves,
        if they fill `special_rows` rows and are far more common than the values beside them. Each
        adds at most two cuts.
    """
    values = np.ascontiguousarray(values, np.float64)
    n_columns, n_rows = values.shape
    if weights is None:
        sorted_values = np.sort(values, axis=1)
        sorted_weights = np.zeros(0)
    else:
        order = np.argsort(values, axis=1)
        sorted_values = np.take_along_axis(values, order, axis=1)
        sorted_weights = np.asarray(weights, np.float64)[order].ravel()
    n_present = np.full(n_columns, n_rows)
    has_gaps = np.isnan(sorted_values[:, -1:]).any(axis=1)
    n_present[has_gaps] -= np.isnan(sorted_values[has_gaps]).sum(axis=1)

    flat = sorted_values.ravel()
    starts = np.arange(n_columns) * n_rows
    splits, n_distinct = quantile_splits(
        flat, sorted_weights, starts, starts + n_present, bins, special_rows, max_special
    )
    cuts = Cuts.from_splits(flat, starts, splits)
    return QuantileCuts(cuts.points, cuts.counts, sorted_values, n_present, n_distinct)


def quantile_splits(
    values: np.ndarray,
    weights: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    bins: int | Sequence[float] | np.ndarray,
    special_rows: int = 0,
    max_special: int = 0,
) -> tuple[np.ndarray, np.ndarray]:
    """The same rule for columns that are sorted already: column j is `values[starts[j]:stops[j]]`.

    `weights` is like `values`, or empty. Returns the indices into `values` at which a new bin
    begins, and each column's number of distinct values.
    """
    shares = np.arange(1, bins) / bins if isinstance(bins, int | np.integer) else np.array(bins)
    if len(shares) + 2 * max_special > MAX_CUTS:
        raise ValueError(f"A column can have at most {MAX_CUTS} cuts.")
    marks = np.zeros(len(values), np.bool_)  # does a new bin begin here?
    n_distinct = np.zeros(len(starts), np.int64)
    mark_quantile_splits(
        values, weights, starts, stops, shares.astype(np.float64), int(special_rows), max_special,
        np.empty_like(weights), n_distinct, marks,
    )  # fmt: skip
    return np.flatnonzero(marks), n_distinct
