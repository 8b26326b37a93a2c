"""What makes a method a scikit-learn selector."""

from inspect import cleandoc
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from featsieve.errors import InputError
from featsieve.methods.base import SHARED_PARAMETERS
from featsieve.methods.learner import Learner
from featsieve.table.columns import column_names
from featsieve.table.reading import as_frame, as_matrix, is_dask, is_sparse


class TableEstimator(BaseEstimator, Learner):
    """An estimator that takes tables as they are: text, categories, gaps and all."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def _like_fitted(self, X: Any) -> Any:
        """X as a frame or matrix, once its columns are known to be the fitted ones."""
        check_is_fitted(self)
        if not (isinstance(X, pd.DataFrame) or is_dask(X) or as_frame(X) is not None):
            X = as_matrix(X)
        if isinstance(X, pd.DataFrame) and X.columns.equals(self._header):
            return X  # much quicker than scikit-learn's check, on a wide frame
        outline = X
        if is_dask(X):
            outline = X._meta if hasattr(X, "columns") else np.empty((0, X.shape[1]))
        if isinstance(outline, pd.DataFrame) and outline.columns.inferred_type != "string":
            self._check_labels(outline.columns)
            outline = np.empty((0, outline.shape[1]))
        if isinstance(outline, np.ndarray) and not len(outline):
            outline = np.empty((1, outline.shape[1]))
        try:
            validate_data(self, outline, reset=False, skip_check_array=True)
        except ValueError as error:
            raise InputError(str(error)) from None
        if self._header is None and isinstance(X, pd.DataFrame):
            return X.set_axis(column_names(None, X.shape[1]), axis=1)  # as the output is named
        return X

    def _check_labels(self, labels: pd.Index) -> None:
        """scikit-learn checks only labels that are all text."""
        if self._header is not None and not labels.equals(self._header):
            absent = self._header.difference(labels, sort=False)
            cause = (
                f"lacks column {absent[0]!r}" if len(absent) else "has other or reordered columns"
            )
            raise InputError(f"X {cause}. It needs the columns that fit saw, in the same order.")


class Selector(SelectorMixin, TableEstimator):
    """The base class of every selector. It follows a `Method` in the bases of each."""

    selected_: np.ndarray

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__doc__ is None:
            parts = cls.__bases__[0].__doc__ or "", SHARED_PARAMETERS
            cls.__doc__ = "\n\n".join(map(cleandoc, parts))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self, "selected_")
        mask = np.zeros(self.n_features_in_, bool)
        mask[self.selected_] = True
        return mask

    def inverse_transform(self, X: Any) -> Any:
        """Put zeros in place of the dropped columns."""
        if isinstance(X, pd.DataFrame) and getattr(self, "_header", None) is not None:
            if not X.columns.equals(self._header[self._get_support_mask()]):
                raise InputError("X needs the columns that transform returns, in the same order.")
            return X.reindex(columns=self._header, fill_value=0)
        return super().inverse_transform(X)

    def transform(self, X: Any) -> Any:
        """The kept columns in the table's order, with their type and values untouched."""
        X, kept = self._like_fitted(X), np.sort(self.selected_)
        if hasattr(X, "iloc"):
            return X.iloc[:, kept]
        if (frame := None if is_dask(X) else as_frame(X)) is not None:
            return frame.select(nw.nth(kept.tolist())).to_native()
        return (X.tocsr() if is_sparse(X) and X.format != "csc" else X)[:, kept]
