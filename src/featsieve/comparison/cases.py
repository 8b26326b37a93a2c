"""One table of a comparison: its columns and their roles, its target and its folds."""

from dataclasses import dataclass, replace
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.pipeline import Pipeline
from sklearn.utils import check_array, get_tags

from featsieve.comparison.encoding import MAX_DENSE_CELLS, DenseBlock, SparseBlock
from featsieve.comparison.folds import Split
from featsieve.comparison.tasks import Task
from featsieve.table import Columns, Dataset
from featsieve.table.calendar import calendar_parts
from featsieve.table.columns import DATE


@dataclass(frozen=True)
class Case:
    """A table with its target, split into folds."""

    name: str
    data: Dataset
    task: Task
    faithful: bool
    """Whether classes can stand for the target, as most selectors need."""
    reading: dict[str, Any]
    """The options `categorical` and `target`, the same for every fold."""
    columns: Columns
    candidates: np.ndarray
    """The columns to choose from: all but those of `groups`, `order` and `adjust`."""
    adjusted: np.ndarray
    splits: list[Split]
    leaks: list[int]
    warnings: list[str]
    notes: list[str]

    @property
    def X(self) -> Any:
        return self.data.X

    def weights(self, rows: np.ndarray) -> np.ndarray | None:
        return None if self.data.sample_weight is None else self.data.sample_weight[rows]

    def part(self, rows: np.ndarray) -> Dataset:
        """Return some rows, with all that our selectors take of them."""
        by_row = {
            name: values[rows]
            for name in ("sample_weight", "groups", "order")
            if isinstance(values := getattr(self.data, name), np.ndarray)
        }
        return replace(self.data, X=take(self.X, rows), y=self.data.y.iloc[rows], **by_row)

    def suits(self, estimator: Any) -> bool:
        """Whether a user's estimator can take the columns as they are, or needs them encoded."""
        if isinstance(estimator, str):
            return False
        if isinstance(estimator, Pipeline):
            return True
        if not np.array_equal(self.reading["categorical"], "auto"):
            return False
        gaps = hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.allow_nan
        try:
            finite = "allow-nan" if gaps else True
            X = take(self.X, slice(None), np.union1d(self.candidates, self.adjusted))
            check_array(X, accept_sparse=True, dtype=float, ensure_all_finite=finite)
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
        sources = np.arange(len(kept))
        if len(dates := np.flatnonzero(self.columns.kinds[kept] == DATE)):
            # Sieve may keep a date for its hour, which no model could find in one growing number.
            parts = list(calendar_parts(values[:, dates]).values())
            values, sources = (
                np.hstack([values, *parts]),
                np.r_[sources, np.tile(dates, len(parts))],
            )
            nominal = np.r_[nominal, np.ones(len(sources) - len(kept), bool)]
        return DenseBlock(values, nominal, sources, len(train))


def take(X: Any, rows: Any, columns: Any = slice(None)) -> Any:
    """Select by position, keeping the type of the table."""
    if not isinstance(columns, slice) and len(columns) == X.shape[1]:  # they are in order
        columns = slice(None)
    if isinstance(X, pd.DataFrame):
        return X.iloc[rows, columns]
    if isinstance(X, np.ndarray) or sparse.issparse(X):
        return X[rows] if isinstance(columns, slice) else X[:, columns][rows]
    return nw.from_native(X, eager_only=True)[rows, columns].to_native()
