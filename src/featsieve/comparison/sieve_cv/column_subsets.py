"""Fit a user's estimator to some of a table's columns, even if it names columns itself.

A ColumnTransformer at its start is rewritten to name only the kept columns. Any other estimator
that needs the whole table gets it, with each dropped column held at one value.

Of a `SplitTable`, `data.X` is the user's own table, `columns` has its values as floats with their
names, and `candidates` are the positions of the columns to choose from.
"""

import re
from typing import Any, Self

import narwhals as nw
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV, TunedThresholdClassifierCV
from sklearn.pipeline import Pipeline

from featsieve.comparison.data import SplitTable, take
from featsieve.table.columns import column_positions

# Parameters of scikit-learn, LightGBM, XGBoost and CatBoost that hold a value for each column, or
# positions. They would apply to the wrong columns of a subset, often without an error.
_PER_COLUMN_PARAMETER = re.compile(
    "categorical_|cat_features|text_features|monoton|interaction_c|feature_types|feature_weights"
)


class ConstantColumns(TransformerMixin, BaseEstimator):
    """Puts the dropped columns back beside the kept ones, each at one value.

    Parameters
    ----------
    template : one row with all columns, of the same type as the table.
    kept : the rising positions in `template` of the columns that `transform` is given.
    """

    def __init__(self, template: Any, kept: np.ndarray) -> None:
        self.template = template
        self.kept = kept

    def fit(self, X: Any, y: Any = None) -> Self:
        self.n_features_in_ = X.shape[1]
        return self

    def transform(self, X: Any) -> Any:
        n_columns = self.template.shape[1]
        if sparse.issparse(X):  # the constant is zero
            return X @ sparse.eye(n_columns, dtype=X.dtype, format="csr")[self.kept]
        dropped = np.setdiff1d(np.arange(n_columns), self.kept)
        if not len(dropped):
            return X
        constants = take(self.template, np.zeros(X.shape[0], int), dropped)
        order = np.argsort(np.r_[self.kept, dropped])
        if isinstance(X, np.ndarray):
            return np.hstack([X, constants])[:, order]
        if isinstance(X, pd.DataFrame):
            return pd.concat([X, constants.set_axis(X.index)], axis=1).iloc[:, order]
        frames = [nw.from_native(part, eager_only=True) for part in (X, constants)]
        return nw.concat(frames, how="horizontal")[:, order.tolist()].to_native()


def median_row(table: SplitTable) -> Any:
    """Return one row of the table's type, in which each column has its median value or level."""
    X = table.data.X
    if sparse.issparse(X):
        return sparse.csr_matrix((1, X.shape[1]), dtype=X.dtype)
    cells = []
    for column in range(X.shape[1]):
        values = table.columns.floats([column])[:, 0]
        row = np.argsort(values)[np.count_nonzero(~np.isnan(values)) // 2]  # NaN sorts last
        cells.append(take(X, slice(row, row + 1), np.array([column])))
    if isinstance(X, np.ndarray):
        return np.hstack(cells)
    if isinstance(X, pd.DataFrame):
        return pd.concat([cell.reset_index(drop=True) for cell in cells], axis=1)
    return nw.concat([nw.from_native(cell) for cell in cells], how="horizontal").to_native()


def with_constants(table: SplitTable, columns: np.ndarray) -> Any:
    """Return a copy of X in which each of these columns is held at one value."""
    others = np.setdiff1d(np.arange(len(table.columns)), columns)
    padding = ConstantColumns(median_row(table), others)
    return padding.transform(take(table.data.X, slice(None), others))


def starts_by_choosing_columns(estimator: Any) -> bool:
    return _first_transformer(estimator) is not None


def unread_columns(estimator: Any, table: SplitTable) -> np.ndarray:
    """Return the candidates that a ColumnTransformer at the estimator's start leaves out."""
    transformer = _first_transformer(_unwrapped(estimator))
    if transformer is None:
        return np.zeros(0, int)
    is_read = np.full(len(table.columns), transformer.remainder != "drop")
    steps = [(step, _positions(columns, table)) for _, step, columns in transformer.transformers]
    # A column that a step names is no part of the remainder. It is read unless all such drop it.
    for _, positions in steps:
        is_read[positions] = False
    for step, positions in steps:
        is_read[positions] |= step != "drop"
    return table.candidates[~is_read[table.candidates]]


def needs_every_column(estimator: Any) -> bool:
    """Whether the estimator refers to columns in a way that `restricted` does not rewrite."""
    first = _first_transformer(estimator)
    for name, value in estimator.get_params().items():
        is_listed = isinstance(value, list | tuple | dict | np.ndarray)
        if is_listed and _PER_COLUMN_PARAMETER.search(name.rpartition("__")[2]):
            return True
        is_inner_transformer = isinstance(value, ColumnTransformer) and value is not first
        # A step is (name, transformer, columns). A function finds its columns in any subset.
        if is_inner_transformer and not all(callable(step[2]) for step in value.transformers):
            return True
    return False


def restricted(estimator: Any, table: SplitTable, kept: np.ndarray) -> Any:
    """Change the estimator in place, to take a table of the `kept` columns, which rise."""
    transformer = _first_transformer(estimator)
    if transformer is None:
        return estimator
    steps = []
    for name, step, columns in transformer.transformers:
        positions = _positions(columns, table)
        still_there = positions[np.isin(positions, kept)]
        places = np.searchsorted(kept, still_there).tolist()  # their positions among `kept`
        # A single name, as against a list of one, asks for a one-dimensional column.
        steps.append((name, step, places[0] if np.isscalar(columns) and places else places))
    transformer.set_params(transformers=steps)
    return estimator


def _first_transformer(estimator: Any) -> ColumnTransformer | None:
    while isinstance(estimator, Pipeline):
        estimator = estimator.steps[0][1]
    return estimator if isinstance(estimator, ColumnTransformer) else None


def _unwrapped(estimator: Any) -> Any:
    """Return the innermost estimator that is given the table as it is."""
    match estimator:
        case Pipeline():
            return _unwrapped(estimator.steps[0][1])
        case TransformedTargetRegressor():
            return _unwrapped(estimator.regressor)
        case CalibratedClassifierCV() | TunedThresholdClassifierCV():
            return _unwrapped(estimator.estimator)
        case GridSearchCV(param_grid=grid) | RandomizedSearchCV(param_distributions=grid):
            if not _may_read_other_columns(estimator.estimator, grid):
                return _unwrapped(estimator.estimator)
    return estimator


def _may_read_other_columns(estimator: Any, grid: Any) -> bool:
    """Whether a search replaces a ColumnTransformer, a list of steps, or a "drop" in one."""
    parameters = estimator.get_params()
    grids = [grid] if isinstance(grid, dict) else grid
    replaced = [parameters.get(name) for each in grids for name in each]
    return any(
        isinstance(value, Pipeline | ColumnTransformer | list)
        or (isinstance(value, str) and value == "drop")
        for value in replaced
    )


def _positions(columns: Any, table: SplitTable) -> np.ndarray:
    """Return the positions of the columns that one step of a ColumnTransformer names."""
    if callable(columns):
        columns = columns(table.data.X)
    if isinstance(columns, slice):  # of positions, or of names with both ends included
        by_name = pd.Series(range(len(table.columns)), list(map(str, table.columns.names)))
        return by_name[columns].to_numpy()
    return column_positions(columns, table.columns.header, len(table.columns), "estimator")
