"""One table of a comparison: its columns, its target and its folds."""

from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.pipeline import Pipeline
from sklearn.utils import check_array, get_tags

from featsieve.errors import InputError
from featsieve.evaluation.encoding import MAX_DENSE_CELLS, DenseBlock, SparseBlock
from featsieve.evaluation.folds import Fold, Splitting
from featsieve.selectors.options import check_choice
from featsieve.table import Columns, read_columns, target_kind
from featsieve.table.reading import as_frame, as_matrix, is_dask
from featsieve.table.target import as_series

MANY_COLUMNS = 200


@dataclass(frozen=True)
class Problem:
    """A table with its target, split into folds."""

    name: str
    X: Any
    y: np.ndarray
    labelled: np.ndarray
    kind: str
    categorical: Any
    columns: Columns
    folds: list[Fold]

    def suits(self, estimator: Any) -> bool:
        """Whether a user's estimator can take the columns as they are, or needs them encoded."""
        if isinstance(estimator, Pipeline):
            return True
        if not (isinstance(self.categorical, str) and self.categorical == "auto"):
            return False
        gaps = hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.allow_nan
        try:
            finite = "allow-nan" if gaps else True
            check_array(self.X, accept_sparse=True, dtype=float, ensure_all_finite=finite)
        except (ValueError, TypeError):
            return False
        return True

    def block(
        self, kept: np.ndarray, train: np.ndarray, test: np.ndarray
    ) -> DenseBlock | SparseBlock:
        """Return the kept columns of the training rows, followed by the held-out rows."""
        rows, stored = np.concatenate([train, test]), self.columns.sparse
        if stored is not None and len(rows) * len(kept) > MAX_DENSE_CELLS:
            return SparseBlock(sparse.csr_matrix(stored[:, kept])[rows], len(train))
        values, nominal = self.columns.floats(kept, rows), self.columns.nominal[kept]
        if stored is not None:  # a sparse table holds the labels themselves, not level numbers
            for column in np.flatnonzero(nominal):
                levels = pd.factorize(values[:, column], sort=True)[0]
                values[:, column] = np.where(levels < 0, np.nan, levels)
        return DenseBlock(values, nominal, len(train))


def take(X: Any, rows: Any, columns: Any = slice(None)) -> Any:
    """Select by position, keeping the type of the table."""
    if isinstance(X, pd.DataFrame):
        return X.iloc[rows, columns]
    if isinstance(X, np.ndarray) or sparse.issparse(X):
        return X[rows] if isinstance(columns, slice) else X[:, columns][rows]
    return nw.from_native(X, eager_only=True)[rows, columns].to_native()


def make_problem(
    name: str, X: Any, y: Any, splitting: Splitting, groups: Any, categorical: Any, target: str
) -> Problem:
    """Check a table and its target, and draw the folds."""
    X = _indexable(X)
    columns = read_columns(X, categorical)
    if y is None or isinstance(y, str):
        raise InputError("compare needs the values of the target: compare(X, y).")
    values = as_series(y, "The target")
    if len(values) != X.shape[0]:
        raise InputError(f"The table has {X.shape[0]:,} rows but the target has {len(values):,}.")
    check_choice("target", target, ("auto", "classes", "numeric"))
    kind = target_kind(values, target)
    labelled = values.notna().to_numpy()
    labels = _labels(values[labelled], kind)
    y = np.zeros(len(values), labels.dtype)  # rows with no target keep their place but join no fold
    y[labelled] = labels
    folds = splitting.folds(y, labelled, kind, groups)
    return Problem(name, X, y, labelled, kind, categorical, columns, folds)


def _indexable(X: Any) -> Any:
    if sparse.issparse(X):
        return sparse.csr_matrix(X)
    if isinstance(X, pd.DataFrame):
        # A copy joins the columns into blocks, from which each fold takes rows many times faster.
        return X.copy() if X.shape[1] > MANY_COLUMNS else X
    frame = None if is_dask(X) else as_frame(X)
    if is_dask(X) or isinstance(frame, nw.LazyFrame):
        raise InputError("compare needs the table in memory. Collect it, or a sample of it, first.")
    return as_matrix(X) if frame is None else X


def _labels(values: pd.Series, kind: str) -> np.ndarray:
    """Return the target in a form that scikit-learn takes, with the user's labels where it can."""
    labels = np.asarray(values.astype(object).infer_objects())
    if kind == "numeric":
        numbers = read_columns(pd.DataFrame({"target": labels})).floats(np.arange(1))[:, 0]
        if np.isinf(numbers).any():
            raise InputError("The target holds an infinity, which no regressor can predict.")
        return numbers
    if labels.dtype.kind == "f" and np.all((labels == labels.round()) & (abs(labels) < 2**53)):
        return labels.astype(np.int64)
    return labels if labels.dtype.kind in "biu" else labels.astype(str)
