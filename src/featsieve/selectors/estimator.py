"""What every estimator shares: it codes a table in `fit`, and knows its columns afterwards."""

import sys
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from featsieve import progress, threads
from featsieve.errors import FeatsieveWarning, InputError, Message, Option, OptionError
from featsieve.preparation import CodedTable, coded_table
from featsieve.selectors.options import Categorical, TargetKind, check_choice, check_number
from featsieve.table import Dataset
from featsieve.table.columns import column_names
from featsieve.table.frames import to_pandas
from featsieve.table.reading import as_frame, as_matrix, is_dask
from featsieve.table.scheme import Coding


def as_dataset(X: Any, *labels: Any) -> Dataset:
    """The arguments of `fit`, as one."""
    if not isinstance(X, Dataset):
        return Dataset(X, *labels)
    if any(given is not None for given in labels):
        raise OptionError("A Dataset has its own y, weights, groups and order, so pass it alone.")
    return X


def issue(messages: list[Message]) -> None:
    """Warn the caller of `fit`."""
    for message in messages:
        warnings.warn(FeatsieveWarning(message), stacklevel=3)


class TableEstimator(BaseEstimator):
    """An estimator that takes tables as they are: text, categories, gaps and all."""

    categorical: Categorical
    target: TargetKind
    n_jobs: int | None
    weighs_redundancy: ClassVar[bool] = False
    takes_any_target: ClassVar[bool] = False  # or only one for which classes can stand

    def _reads_values(self) -> bool:
        """Does it need the columns' values, and not only their codes?"""
        return False

    @contextmanager
    def _coded(
        self, data: Dataset, n_bins: int = 0, verbose: bool = False, adjust: Any = None
    ) -> Iterator[CodedTable]:
        """Code the table, note its columns as scikit-learn does, and set the threads."""
        check_choice("target", self.target, TargetKind)
        check_number("n_jobs", self.n_jobs, -1024, 1024, whole=True, optional=True)
        if self.n_jobs == 0:
            raise OptionError(
                Option("n_jobs"), " cannot be 0. Use 1 for one thread, or -1 for all cores."
            )
        with ExitStack() as stack:
            stack.enter_context(threads.limit(self.n_jobs))
            if verbose:
                stack.enter_context(progress.listening(self._print_progress))
            coding = Coding(
                self.categorical,
                n_bins,
                self.target,
                self._reads_values(),
                adjust,
                self.weighs_redundancy,
            )
            table = coded_table(data, coding)
            if not (table.scheme.target.faithful or self.takes_any_target):
                raise InputError(
                    f"{type(self).__name__} cannot take {table.scheme.target.description}, as it "
                    "only counts classes. Sieve and AllRelevant can."
                )
            self.target_kind_ = table.scheme.target.kind
            yield table
        self._header = header = table.scheme.header
        self.n_features_in_ = len(table.scheme)
        self.__dict__.pop("feature_names_in_", None)
        if header is not None and header.inferred_type == "string":
            self.feature_names_in_ = np.asarray(header, object)

    def _print_progress(self, stage: str, done: int, total: int | None) -> None:
        count = f" {done}/{total}" if total else f" {done}" * bool(done)
        print(f"[{type(self).__name__}] {stage}{count}", file=sys.stderr)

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
        if not is_dask(X) and (frame := as_frame(X)) is not None:
            outline = pd.DataFrame(
                np.empty((0, len(names := frame.collect_schema().names()))), columns=names
            )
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

    def _as_output(self, frame: Any, X: Any) -> Any:
        """A narwhals frame as the type of X, or as `set_output` asks.

        scikit-learn would convert it through one array, and lose the dtypes.
        """
        own = getattr(self, "_sklearn_output_config", {})
        wanted = own.get("transform", get_config()["transform_output"])
        if wanted == "default":
            native = frame.to_native()
            if type(X).__name__ != "RecordBatch":
                return native
            return type(X).from_arrays([a.combine_chunks() for a in native], schema=native.schema)
        frame = frame.collect() if hasattr(frame, "collect") else frame
        return frame.to_polars() if wanted == "polars" else to_pandas(frame.to_arrow())

    def _check_labels(self, labels: pd.Index) -> None:
        """scikit-learn checks only labels that are all text."""
        if self._header is not None and not labels.equals(self._header):
            absent = self._header.difference(labels, sort=False)
            cause = (
                f"lacks column {absent[0]!r}" if len(absent) else "has other or reordered columns"
            )
            raise InputError(f"X {cause}. It needs the columns that fit saw, in the same order.")
