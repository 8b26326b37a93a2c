"""The kept columns as matrices that classifiers can take, learned from the training rows alone."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.preprocessing import StandardScaler

BINS = 5
MAX_DENSE_CELLS = 20_000_000
MAX_DEVIATIONS = 1e6  # trees work in float32, which a wild held-out value would overflow


@dataclass(frozen=True)
class DenseBlock:
    """Training rows, then held-out rows: numbers, level numbers, and NaN for gaps."""

    values: np.ndarray
    nominal: np.ndarray
    sources: np.ndarray
    """For each column, the kept column that it came from: a date has several."""
    n_train: int

    def scaled(self) -> tuple[Any, np.ndarray]:
        """Return standardised numbers, flags for their gaps, and an indicator for each level.

        The second value holds, for each column of the matrix, the column that it came from.
        """
        numeric, nominal = np.flatnonzero(~self.nominal), np.flatnonzero(self.nominal)
        numbers = self._numbers()
        has_gaps = np.isnan(numbers[: self.n_train]).any(axis=0)
        levels, level_origin = self._indicators(self.values[:, nominal])
        parts = [self._standardised(numbers), np.isnan(numbers[:, has_gaps])]
        if np.prod(levels.shape) > MAX_DENSE_CELLS:
            matrix = sparse.hstack([sparse.csr_matrix(np.hstack(parts)), levels], format="csr")
        else:
            matrix = np.hstack([*parts, levels.toarray()])
        return matrix, self.sources[np.r_[numeric, numeric[has_gaps], nominal[level_origin]]]

    def binned(self) -> sparse.csr_matrix:
        """Return an indicator for each level, each quintile of a number, and each column's gaps."""
        numbers = self._numbers()
        # Order statistics by hand, as nanquantile loops over columns in Python.
        ordered = np.sort(numbers[: self.n_train], axis=0)
        present = np.count_nonzero(~np.isnan(ordered), axis=0)
        bins = np.where(np.isnan(numbers), np.nan, 0)
        columns = np.arange(len(present))
        for step in range(1, BINS):
            below, above = (present * step - 1) // BINS, present * step // BINS
            edge = ordered[below, columns] / 2 + ordered[above, columns] / 2
            # An edge at the minimum must not put a mostly-zero column into a single bin.
            bins += (numbers >= edge) & (numbers > ordered[0])
        return self._indicators(np.hstack([bins, self.values[:, self.nominal]]))[0]

    def _numbers(self) -> np.ndarray:
        """Return the numeric columns, with infinities at the ends of the training range."""
        numbers = self.values[:, ~self.nominal]
        for column in np.flatnonzero(np.isinf(numbers).any(axis=0)):
            seen = numbers[: self.n_train, column]
            seen = seen[np.isfinite(seen)]
            low, high = (seen.min(), seen.max()) if len(seen) else (-1, 1)
            np.nan_to_num(numbers[:, column], copy=False, nan=np.nan, neginf=low, posinf=high)
        return numbers

    def _standardised(self, numbers: np.ndarray) -> np.ndarray:
        if not numbers.size:
            return numbers
        with np.errstate(all="ignore"):  # an empty column has no mean, and ends as zeros
            scaled = StandardScaler().fit(numbers[: self.n_train]).transform(numbers)
        return np.nan_to_num(scaled, copy=False).clip(-MAX_DEVIATIONS, MAX_DEVIATIONS, out=scaled)

    def _indicators(self, levels: np.ndarray) -> tuple[sparse.csr_matrix, np.ndarray]:
        """One-hot code all columns at once, a gap as a last level.

        A level needs two training rows, so that names and free text add no columns.
        """
        gap = np.fmax.reduce(levels, axis=0, initial=-1).astype(np.intp) + 1
        ends = np.cumsum(gap + 1)
        slots = np.where(np.isnan(levels), gap, levels).astype(np.intp) + (ends - gap - 1)
        counts = np.bincount(slots[: self.n_train].ravel(), minlength=(gap + 1).sum())
        starts = np.arange(len(slots) + 1) * slots.shape[1]
        matrix = sparse.csr_matrix(
            (np.ones(slots.size), slots.ravel(), starts), shape=(len(slots), len(counts))
        )
        common = np.flatnonzero(counts >= 2)
        return matrix[:, common], np.searchsorted(ends, common, side="right")


@dataclass(frozen=True)
class SparseBlock:
    """The same for sparse columns that are too many to make dense. A gap counts as zero."""

    values: sparse.csr_matrix
    n_train: int

    def scaled(self) -> tuple[sparse.csr_matrix, np.ndarray]:
        """Return each column over its largest training value, and where each came from."""
        matrix = self.values.astype(float)
        matrix.data[~np.isfinite(matrix.data)] = 0
        largest = abs(matrix[: self.n_train]).max(axis=0).toarray().ravel()
        used = np.flatnonzero(largest)
        return matrix[:, used] @ sparse.diags(1 / largest[used]), used

    def binned(self) -> sparse.csr_matrix:
        """Return whether each cell is other than zero."""
        return (self.scaled()[0] != 0).astype(float)
