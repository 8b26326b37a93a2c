"""Supervised binning as a transformer."""

from typing import Any, Self

import narwhals as nw
import numpy as np
import pandas as pd
from sklearn.base import OneToOneFeatureMixin, TransformerMixin

from featsieve.errors import InputError
from featsieve.kernels.search import locate
from featsieve.selectors.estimator import TableEstimator, as_dataset, issue
from featsieve.selectors.options import Categorical, TargetKind
from featsieve.table.columns import Columns
from featsieve.table.reading import as_frame, is_dask, is_sparse, read_columns


class MDLDiscretizer(OneToOneFeatureMixin, TransformerMixin, TableEstimator):
    """Cut numbers and dates into bins by Fayyad and Irani's minimum description length rule.

    Parameters
    ----------
    categorical : "auto", "all" or list of columns, default="auto"
        Which columns are nominal, besides text, categories and booleans.
    target : {"auto", "classes", "numeric"}, default="auto"
        How to read `y`.
    n_jobs : int, optional
        Threads. By default all cores, but one inside a joblib or Dask worker.

    Attributes
    ----------
    cuts_ : list
        For each column its cuts, rising, or None if it is nominal. A value equal to a cut goes to
        the lower bin. Dates are in seconds since 1970 (UTC), and durations in seconds.
    target_kind_ : str
        How `y` was read.
    n_features_in_ : int
        How many columns `fit` saw.
    feature_names_in_ : ndarray of str
        Their names, if all are text.

    References
    ----------
    .. [1] U. Fayyad and K. Irani, "Multi-interval discretization of continuous-valued attributes
       for classification learning", IJCAI, 1993.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from featsieve import MDLDiscretizer
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> binner = MDLDiscretizer().fit(X[["alcohol", "proline"]], y)
    >>> [cuts.round(2).tolist() for cuts in binner.cuts_]
    [[12.18, 12.78], [468.0, 755.0, 987.5]]
    """

    def __init__(
        self,
        *,
        categorical: Categorical = "auto",
        target: TargetKind = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self.categorical = categorical
        self.target = target
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Find the cuts of each numeric column of X for target y."""
        with self._coded(as_dataset(X, y, sample_weight)) as table:
            # The selectors part a column of two values even where MDL would not. This does not.
            self._cuts = table.codebook.cuts(by_mdl_alone=True)
            # Integers too large for floats are read less an origin, and `_cuts` are on that scale.
            self._origins = table.codebook.origins
            self._parsers = table.codebook.parsers  # of text that holds numbers or dates
        self.cuts_ = list(self._cuts)
        for column, origin in self._origins.items():
            self.cuts_[column] = np.asarray(self._cuts[column]) + float(origin)
        issue(table.warnings)
        return self

    def transform(self, X: Any) -> Any:
        """Replace each number by its bin, from 0. Gaps and nominal columns stay as they are.

        In a sparse matrix, bins count from the one that holds zero, so that it stays sparse.
        """
        X = self._like_fitted(X)
        if is_dask(X) and hasattr(X, "columns"):
            return X.map_partitions(self._transform_part, meta=self.transform(X._meta_nonempty)[:0])
        if is_dask(X):
            return X.rechunk({1: -1}).map_blocks(self._transform_part, meta=np.empty((0, 0)))
        columns = read_columns(X, origins=self._origins, parsers=self._parsers)
        numeric = np.flatnonzero([cuts is not None for cuts in self._cuts])
        require_numbers(columns, numeric)
        if is_sparse(X):
            return type(X)(self._sparse_bins(columns.sparse))
        bins = columns.by_column(numeric, np.arange(columns.n_rows)).T  # values, binned in place
        for values, j in zip(bins.T, numeric, strict=True):
            values[:] = _bins(values, self._cuts[j])
        if isinstance(X, np.ndarray):
            out = X.astype(np.float64 if X.dtype.kind in "biuf" else object)
            out[:, numeric] = bins
            return out
        if isinstance(X, pd.DataFrame):
            binned = pd.DataFrame(bins, X.index, X.columns[numeric])
            return pd.concat([binned, X.drop(columns=binned.columns)], axis=1)[X.columns]
        frame = as_frame(X)
        names = columns.names
        series = [
            nw.new_series(names[j], column_bins, backend=frame.implementation).fill_nan(None)
            for j, column_bins in zip(numeric, bins.T, strict=True)
        ]
        return self._as_output(frame.with_columns(series), X)

    def _transform_part(self, part: Any) -> Any:
        return self.transform(part) if len(part) else part

    def _sparse_bins(self, matrix: Any) -> Any:
        """Replace the stored values of a CSC matrix by their bins, less the bin of zero."""
        for j in np.flatnonzero(np.diff(matrix.indptr)):
            cuts = self._cuts[j]
            if cuts is not None:
                stored = matrix.data[matrix.indptr[j] : matrix.indptr[j + 1]]
                stored[:] = _bins(stored, cuts) - np.searchsorted(cuts, 0)
        matrix.eliminate_zeros()
        return matrix


def _bins(values: np.ndarray, cuts: Any) -> np.ndarray:
    """The bin of each value, as floats with NaN for a gap."""
    return np.where(np.isnan(values), np.nan, locate(values, cuts) if len(cuts) else 0)


def require_numbers(columns: Columns, numeric: np.ndarray) -> None:
    """Raise an error if a column at these positions now holds labels, and not only gaps."""
    for j in numeric[columns.nominal[numeric]]:
        if not np.isnan(columns.floats([j])).all():
            raise InputError(f"Column {columns.names[j]!r} held numbers in fit, but now does not.")
