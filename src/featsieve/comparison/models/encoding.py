"""Turn typed columns into a matrix of numbers that any model can take.

An encoder learns from the training rows alone, and has one of two outputs:

- "scaled": standardised numbers, a flag for the gaps of each, and an indicator for each level.
- "binned": an indicator for each level and for each quintile of a number, for naive Bayes.

A level is a label of a nominal column, and a feature is a column of the output. `Columns.floats`
gives a table's values, with a date as a number, a label as its level number, and NaN for a gap.
"""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import StandardScaler

from featsieve.errors import InputError
from featsieve.table import Columns, read_columns
from featsieve.table.binning import Cuts, quantile_cuts
from featsieve.table.calendar import calendar_parts
from featsieve.table.columns import DATE

BINS = 5
MAX_DENSE_CELLS = 20_000_000
MAX_DEVIATIONS = 1e6  # trees work in float32, which an extreme held-out value would overflow


def encode_rows(
    columns: Columns, positions: np.ndarray, rows: np.ndarray, n_train: int, output: str
) -> tuple[Any, np.ndarray]:
    """Encode some columns at `rows`, of which the first `n_train` are the training rows.

    Returns the matrix, (len(rows), n_features), and for each feature its column in the table.
    """
    encoder = _encoder_for(columns, positions, len(rows), output)
    values = encoder.read(columns, rows)
    encoder.fit(values[:n_train])
    return encoder.transform(values), encoder.sources


def _encoder_for(
    columns: Columns, positions: np.ndarray, n_rows: int, output: str
) -> "DenseEncoder | SparseEncoder":
    if columns.sparse is not None and n_rows * len(positions) > MAX_DENSE_CELLS:
        return SparseEncoder(positions, output)
    return DenseEncoder(columns, positions, output)


class DenseEncoder:
    """Encodes numbers, levels and dates. A date is a number, and its calendar parts are levels.

    After `fit`, `sources` holds for each feature the position of the column that it came from.
    """

    def __init__(self, columns: Columns, positions: np.ndarray, output: str) -> None:
        self.output = output
        self.numeric = positions[~columns.nominal[positions]]
        self.nominal = positions[columns.nominal[positions]]
        self.dates = positions[columns.kinds[positions] == DATE]
        self.time_zones = columns.time_zones

    def read(self, columns: Columns, rows: Any) -> np.ndarray:
        """Return (rows, numbers + levels + calendar parts) as floats, with NaN for a gap."""
        values = columns.floats(np.r_[self.numeric, self.nominal], rows)
        if columns.sparse is not None:  # it holds the labels themselves, not level numbers
            for place, column in enumerate(self.nominal, len(self.numeric)):
                labels = level_labels(columns, column)
                values[:, place] = _or_nan(labels.get_indexer(values[:, place]))
        # Sieve may keep a date for its hour, which no model could find in one growing number.
        parts = [
            part
            for column in self.dates
            for part in calendar_parts(
                columns.floats([column], rows), self.time_zones.get(column)
            ).values()
        ]
        return np.hstack([values, *parts]) if parts else values

    def fit(self, values: np.ndarray) -> None:
        """Learn the ranges, the scales or bins, and the levels, from training rows of `read`."""
        numbers, levels = np.hsplit(values, [len(self.numeric)])
        # After the nominal columns, `levels` has the same number of calendar parts for each date.
        n_parts = (levels.shape[1] - len(self.nominal)) // max(len(self.dates), 1)
        level_sources = np.r_[self.nominal, self.dates.repeat(n_parts)]
        finite = np.isfinite(numbers)
        self._low = np.min(numbers, axis=0, where=finite, initial=np.inf)
        self._high = np.max(numbers, axis=0, where=finite, initial=-np.inf)
        no_finite_value = self._low > self._high
        self._low[no_finite_value] = -1
        self._high[no_finite_value] = 1
        numbers = self._without_infinities(numbers)

        if self.output == "binned":
            cuts = quantile_cuts(numbers.T, BINS)
            self._cuts = Cuts(cuts.points, cuts.counts)  # without its sorted copy of the rows
            self._indicators = LevelIndicators(np.hstack([self._bins(numbers), levels]))
            self.sources = np.r_[self.numeric, level_sources][self._indicators.sources]
            return
        self._has_gaps = np.isnan(numbers).any(axis=0)
        with np.errstate(all="ignore"):  # an empty column has no mean, and ends as zeros
            self._scaler = StandardScaler().fit(numbers) if numbers.size else None
        self._indicators = LevelIndicators(levels)
        self._is_dense = len(values) * len(self._indicators.sources) <= MAX_DENSE_CELLS
        self.sources = np.r_[
            self.numeric, self.numeric[self._has_gaps], level_sources[self._indicators.sources]
        ]

    def transform(self, values: np.ndarray) -> Any:
        numbers, levels = np.hsplit(values, [len(self.numeric)])
        numbers = self._without_infinities(numbers)
        if self.output == "binned":
            return self._indicators.transform(np.hstack([self._bins(numbers), levels]))
        parts = [self._standardised(numbers), np.isnan(numbers[:, self._has_gaps])]
        indicators = self._indicators.transform(levels)
        if self._is_dense:
            return np.hstack([*parts, indicators.toarray()])
        return sparse.hstack([sparse.csr_matrix(np.hstack(parts)), indicators], format="csr")

    def _without_infinities(self, numbers: np.ndarray) -> np.ndarray:
        """Return the numbers with each infinity at its end of the training range."""
        infinite = np.isinf(numbers)
        if not infinite.any():
            return numbers
        return np.where(infinite, numbers.clip(self._low, self._high), numbers)

    def _bins(self, numbers: np.ndarray) -> np.ndarray:
        """Return each number's quintile, from 0, with NaN for a gap."""
        return np.where(np.isnan(numbers), np.nan, self._cuts.codes(numbers.T).T)

    def _standardised(self, numbers: np.ndarray) -> np.ndarray:
        """Return z-scores, with a gap at the mean."""
        if self._scaler is None:
            return numbers
        with np.errstate(all="ignore"):
            scaled = np.nan_to_num(self._scaler.transform(numbers), copy=False)
        return scaled.clip(-MAX_DEVIATIONS, MAX_DEVIATIONS, out=scaled)


class LevelIndicators:
    """One-hot encodes many columns at once. They hold level numbers, and NaN is a last level.

    A level gets an indicator only if two training rows have it, so that names and free text add
    no features. `sources` holds for each indicator the number of its column.
    """

    def __init__(self, levels: np.ndarray) -> None:
        # The levels of all columns are numbered in one sequence. After a column's own levels come
        # one number for its gaps, and one for any level that training did not reach.
        self._n_levels = np.fmax.reduce(levels, axis=0, initial=-1).astype(np.intp) + 1
        ends = np.cumsum(self._n_levels + 2)
        self._starts = ends - self._n_levels - 2
        self._total = int(np.sum(self._n_levels + 2))
        counts = np.bincount(self._numbered(levels).ravel(), minlength=self._total)
        self._common = np.flatnonzero(counts >= 2)
        self.sources = np.searchsorted(ends, self._common, side="right")

    def transform(self, levels: np.ndarray) -> sparse.csr_matrix:
        numbered = self._numbered(levels)
        n_rows, n_columns = numbered.shape
        row_starts = np.arange(n_rows + 1) * n_columns
        matrix = sparse.csr_matrix(
            (np.ones(numbered.size), numbered.ravel(), row_starts), shape=(n_rows, self._total)
        )
        return matrix[:, self._common]

    def _numbered(self, levels: np.ndarray) -> np.ndarray:
        """Return each cell's number in the sequence of all levels: (rows, columns)."""
        within = np.where(levels >= self._n_levels, self._n_levels + 1, levels)
        within = np.where(np.isnan(levels), self._n_levels, within)
        return np.asarray(within.astype(np.intp) + self._starts)


class SparseEncoder:
    """The same steps as `DenseEncoder`, for sparse columns that are too many to make dense.

    "scaled" divides each column by its largest training value, and "binned" says whether a cell
    is other than zero. A gap counts as zero.
    """

    def __init__(self, positions: np.ndarray, output: str) -> None:
        self.positions = positions
        self.output = output

    def read(self, columns: Columns, rows: Any) -> sparse.csr_matrix:
        if columns.sparse is None:
            stored = columns.floats(self.positions)
        else:
            stored = columns.sparse[:, self.positions]
        values = sparse.csr_matrix(stored)[rows].astype(float)
        values.data[~np.isfinite(values.data)] = 0
        return values

    def fit(self, values: Any) -> None:
        largest = abs(values).max(axis=0).toarray().ravel()
        self._used = np.flatnonzero(largest)
        self._factors = 1 / largest[self._used]
        self.sources = self.positions[self._used]

    def transform(self, values: Any) -> sparse.csr_matrix:
        scaled = values[:, self._used] @ sparse.diags(self._factors)
        return (scaled != 0).astype(float) if self.output == "binned" else scaled


class TableEncoder(TransformerMixin, BaseEstimator):
    """The same encoding as a step of a Pipeline, which must also read tables that come later.

    Parameters
    ----------
    output : {"scaled", "binned"}
    categorical : "auto", "all" or list of columns
        Which columns are nominal, besides text, categories and booleans.
    """

    def __init__(self, output: str = "scaled", categorical: Any = "auto") -> None:
        self.output = output
        self.categorical = categorical

    def fit(self, X: Any, y: Any = None) -> Self:
        columns = read_columns(X, self.categorical)
        self.encoder_ = _encoder_for(columns, np.arange(len(columns)), columns.n_rows, self.output)
        self.encoder_.fit(self.encoder_.read(columns, slice(None)))
        self.nominal_ = columns.nominal
        # So that a later table is read alike: the offsets taken off integers too large for floats,
        # and the parsers of text that holds numbers or dates.
        self.origins_ = columns.origins
        self.parsers_ = columns.parsers
        self.labels_ = [level_labels(columns, j) for j in np.flatnonzero(columns.nominal)]
        return self

    def transform(self, X: Any) -> Any:
        columns = read_columns(X, self.nominal_, self.origins_, parsers=self.parsers_)
        for column in np.flatnonzero(columns.nominal & ~self.nominal_):
            if not np.isnan(columns.floats([column])).all():
                name = columns.names[column]
                raise InputError(f"Column {name!r} held numbers in fit, but now does not.")
        values = self.encoder_.read(columns, slice(None))
        if isinstance(self.encoder_, DenseEncoder):
            self._renumber_levels(values[:, len(self.encoder_.numeric) :], columns)
        return at_least_one_feature(self.encoder_.transform(values))

    def _renumber_levels(self, levels: np.ndarray, columns: Columns) -> None:
        """Give each level, in place, the number that it had in `fit`; a new level a new one."""
        for place, column in enumerate(np.flatnonzero(self.nominal_)):
            known = self.labels_[place]
            numbers = known.get_indexer(level_labels(columns, column))
            numbers[numbers < 0] = len(known)
            present = ~np.isnan(levels[:, place])
            levels[present, place] = numbers[levels[present, place].astype(int)]


def level_labels(columns: Columns, column: Any) -> pd.Index:
    """Return the value that each level number of a nominal column stands for."""
    if columns.sparse is None:
        return pd.Index(columns.labels(column), dtype=object)
    return pd.Index(np.union1d(columns.sparse[:, [column]].data, 0)).dropna()


def at_least_one_feature(matrix: Any) -> Any:
    """Models refuse a matrix without columns, which is left if no level occurs twice."""
    return matrix if matrix.shape[1] else np.zeros((matrix.shape[0], 1))


def _or_nan(level_numbers: np.ndarray) -> np.ndarray:
    return np.where(level_numbers < 0, np.nan, level_numbers)
