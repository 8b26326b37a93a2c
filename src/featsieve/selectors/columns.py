"""What an estimator does with the columns of a table after `fit`: check them, and pass them on."""

from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from featsieve.cells.arrays import to_pandas
from featsieve.errors import InputError
from featsieve.table.columns import column_names
from featsieve.table.reading import as_frame, as_matrix, is_dask, is_sparse


class ColumnEstimator(BaseEstimator):
    """An estimator that takes any kind of table, and knows the columns that `fit` saw.

    A subclass calls `_record_columns` in `fit`, and `_like_fitted` in `transform`.
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        tags.input_tags.sparse = True
        return tags

    def _record_columns(self, header: pd.Index | None, n_columns: int) -> None:
        """Set scikit-learn's fitted attributes. `header` is None for a table without labels."""
        self._header = header
        self.n_features_in_ = n_columns
        if header is not None and header.inferred_type == "string":
            self.feature_names_in_ = np.asarray(header, object)
        elif hasattr(self, "feature_names_in_"):  # left by an earlier fit
            del self.feature_names_in_

    def _like_fitted(self, X: Any) -> Any:
        """Return X as a frame or matrix, or raise InputError unless it has the fitted columns."""
        check_is_fitted(self)
        is_pandas = isinstance(X, pd.DataFrame)
        if is_pandas and X.columns.equals(self._header):
            return X  # much quicker than scikit-learn's check, on a wide frame
        labels = _column_labels(X)
        if labels is None and not is_dask(X):
            X = as_matrix(X)
        self._check_columns(labels, X.shape[1] if labels is None else len(labels))
        if is_pandas and self._header is None:
            return X.set_axis(column_names(None, X.shape[1]), axis=1)  # as the output is named
        return X

    def _check_columns(self, labels: pd.Index | None, n_columns: int) -> None:
        """Raise InputError unless these are the fitted columns, in the fitted order."""
        # scikit-learn's check reads only the labels and the width, so it needs no real values.
        stand_in: Any = np.empty((1, n_columns))
        if labels is not None and labels.inferred_type == "string":
            stand_in = pd.DataFrame(stand_in, columns=labels)
        elif labels is not None and self._header is not None and not labels.equals(self._header):
            # scikit-learn compares labels only if all are text.
            absent = self._header.difference(labels, sort=False)
            cause = "has other or reordered columns"
            if len(absent):
                cause = f"lacks column {absent[0]!r}"
            raise InputError(f"X {cause}. It needs the columns that fit saw, in the same order.")
        try:
            validate_data(self, stand_in, reset=False, skip_check_array=True)
        except ValueError as error:
            raise InputError(str(error)) from None

    def _output_format(self) -> str:
        """What `set_output`, or else scikit-learn's configuration, asks `transform` to return."""
        own_setting = getattr(self, "_sklearn_output_config", {})
        return str(own_setting.get("transform", get_config()["transform_output"]))

    def _as_output(self, frame: Any, X: Any) -> Any:
        """Convert a narwhals frame to the type of X, or to the type that `set_output` asks for.

        scikit-learn would convert it through one array, and lose the dtypes.
        """
        output_format = self._output_format()
        if output_format == "default":
            native = frame.to_native()
            if type(X).__name__ == "RecordBatch":  # narwhals has turned it into an Arrow table
                arrays = [column.combine_chunks() for column in native]
                return type(X).from_arrays(arrays, schema=native.schema)
            return native
        frame = frame.lazy().collect()
        return frame.to_polars() if output_format == "polars" else to_pandas(frame.to_arrow())


class ColumnSelector(SelectorMixin, ColumnEstimator):
    """The half of a selector that applies its result: `transform`, `get_support` and their kin.

    A subclass's `fit` calls `_record_columns`, and sets `selected_` to an integer array of the
    positions of the kept columns, in any order.
    """

    selected_: np.ndarray

    def transform(self, X: Any) -> Any:
        """The kept columns in the table's order, with their type and values untouched."""
        X = self._like_fitted(X)
        kept = np.sort(self.selected_)
        if hasattr(X, "iloc"):  # pandas, or a Dask frame
            return X.iloc[:, kept]
        frame = None if is_dask(X) else as_frame(X)  # a narwhals frame, or None for a matrix
        if frame is None:
            if is_sparse(X) and X.format != "csc":
                X = X.tocsr()  # not every sparse format can be indexed
            return X[:, kept]
        if not len(kept) and self._output_format() == "pandas":
            # Without a column, a polars frame would forget how many rows it has.
            n_rows = frame.lazy().select(nw.len()).collect().item()
            return pd.DataFrame(index=range(n_rows))
        return self._as_output(frame.select(nw.nth(kept.tolist())), X)

    def inverse_transform(self, X: Any) -> Any:
        """Put zeros in place of the dropped columns."""
        if isinstance(X, pd.DataFrame) and getattr(self, "_header", None) is not None:
            assert self._header is not None
            if not X.columns.equals(self._header[self._get_support_mask()]):
                raise InputError("X needs the columns that transform returns, in the same order.")
            return X.reindex(columns=self._header, fill_value=0)
        return super().inverse_transform(X)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self, "selected_")
        mask = np.zeros(self.n_features_in_, bool)
        mask[self.selected_] = True
        return mask

    def _check_columns(self, labels: pd.Index | None, n_columns: int) -> None:
        """Also name the way out for a table that was cut down to the kept columns beforehand."""
        if labels is None or self._header is None:
            has_kept_columns = n_columns == len(self.selected_)
        else:
            has_kept_columns = bool(self._header[self.selected_].isin(labels).all())
        try:
            super()._check_columns(labels, n_columns)
        except InputError as error:
            if has_kept_columns and n_columns < self.n_features_in_:
                raise InputError(
                    f"{str(error).rstrip()}\nA fitted selector needs all the columns that fit saw. "
                    "To pass only the kept ones, store it with save_selection, and put the result "
                    "of load_selection in its place."
                ) from None
            raise


def _column_labels(X: Any) -> pd.Index | None:
    """The column labels of a frame of any library; None for an array or a sparse matrix."""
    if isinstance(X, pd.DataFrame) or is_dask(X):
        return getattr(X, "columns", None)
    frame = as_frame(X)
    return None if frame is None else pd.Index(frame.collect_schema().names())
