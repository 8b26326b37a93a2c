"""Read what comes beside the table, a value a row: the target, weights, groups and times."""

from typing import Any

import numpy as np
import pandas as pd

from featsieve.errors import InputError, Option
from featsieve.table import values as typed
from featsieve.table.columns import BOOLEAN, CATEGORY, DATE, NUMBER, TEXT
from featsieve.table.reading import as_frame, as_matrix, is_sparse
from featsieve.table.text import parse_text


def as_columns(values: Any, name: str | Option = "y") -> list[pd.Series]:
    """The columns of a series, frame, matrix or array with fields. Unnamed ones have no name.

    `name` is that of the argument, for errors.
    """
    if values is None:
        raise InputError("Selection requires y to be passed, but the target y is None.")
    if type(values).__module__.split(".")[0] in ("polars", "pyarrow"):
        values = values.to_pandas()
    if isinstance(values, pd.DataFrame) and values.shape[1]:
        return [_dense(column) for _, column in values.items()]
    if isinstance(values, pd.Series):
        return [_dense(values)]
    is_flat_list = isinstance(values, list | tuple) and (not values or np.ndim(values[0]) == 0)
    if is_flat_list or isinstance(values, pd.api.extensions.ExtensionArray):
        return [_dense(pd.Series(values))]
    array = as_matrix(values) if isinstance(values, list | tuple) else values
    array = array.toarray() if is_sparse(array) else np.asarray(array)
    array = array.astype(array.dtype.newbyteorder("="), copy=False)  # pandas needs native bytes
    if array.dtype.names and array.ndim == 1:
        return [pd.Series(array[field], name=field) for field in array.dtype.names]
    if array.ndim not in (1, 2) or array.shape[1:] == (0,):
        raise InputError(name, f" must be one column of values, but its shape is {array.shape}.")
    columns = [pd.Series(column, copy=False) for column in np.atleast_2d(array.T)]
    if np.ma.is_masked(values):
        masks = np.atleast_2d(np.ma.getmaskarray(values).T)
        return list(map(pd.Series.mask, columns, masks))  # a masked value becomes a gap
    return columns


def _dense(column: pd.Series) -> pd.Series:
    return column.sparse.to_dense() if isinstance(column.dtype, pd.SparseDtype) else column


def as_series(values: Any, name: str | Option, n_rows: int | None = None) -> pd.Series:
    """`values` as exactly one column, of `n_rows` if that is given. `name` is for errors."""
    column, *others = as_columns(values, name)
    if others:
        shape = len(column), len(others) + 1
        raise InputError(name, f" must be one column of values, but its shape is {shape}.")
    if n_rows not in (None, len(column)):
        raise InputError(f"X has {n_rows} rows but ", name, f" has {len(column)} values.")
    return column


def column_of(X: Any, position: int) -> pd.Series:
    """One column of a table in memory."""
    if isinstance(X, pd.DataFrame):
        return X.iloc[:, position]
    frame = as_frame(X)  # a frame of another library, such as Polars; or None
    if frame is not None:
        return as_columns(frame[:, position].to_native())[0]
    X = as_matrix(X)
    return as_columns((X.tocsc() if is_sparse(X) else X)[:, [position]])[0]


def check_alignment(X: Any, values: Any, name: str | Option) -> None:
    """Refuse pandas inputs with the same row labels in another order: rows pair by position."""
    if not (isinstance(X, pd.DataFrame) and isinstance(values, pd.Series | pd.DataFrame)):
        return
    own = X.index
    other = values.index
    if len(own) != len(other) or own.equals(other) or not (own.is_unique and other.is_unique):
        return
    if own.nlevels == other.nlevels and own.isin(other).all():
        raise InputError(
            "X and ",
            name,
            " have the same row labels in a different order. To pair rows by label, align them "
            "with .loc[X.index]. To pair them by position, pass the values with .to_numpy().",
        )


def read_weights(sample_weight: Any, n_rows: int) -> np.ndarray | None:
    """Each row's weight as a float, checked to be finite and not negative."""
    if sample_weight is None:
        return None
    option = Option("sample_weight")
    column = as_series(sample_weight, option, n_rows)
    if typed.kind_of(column) == TEXT:
        column = parse_text(column)
    if typed.kind_of(column) not in (NUMBER, BOOLEAN):
        raise InputError(option, " must hold numbers.")
    weights: np.ndarray = column.to_numpy(np.float64, copy=True, na_value=np.nan)
    valid = np.isfinite(weights) & (weights >= 0)
    if not valid.all():
        row = int(np.argmin(valid))
        raise InputError(
            option, f" must be finite and not negative, but row {row} has {weights[row]}."
        )
    return weights


def read_groups(groups: Any, n_rows: int) -> np.ndarray:
    """A float for each row's group that all partitions agree on; NaN for a row without one."""
    levels, labels = typed.factorize(as_series(groups, Option("groups"), n_rows))
    keys = typed.label_keys(labels) + 0.0  # which turns -0.0 into 0.0
    return np.asarray(np.append(keys, np.nan)[levels])  # a gap has level -1


def read_times(order: Any, n_rows: int) -> np.ndarray:
    """Each row's place in time: a number, seconds, or an ordered category's rank; NaN for a gap."""
    column = as_series(order, Option("order"), n_rows)
    kind = typed.kind_of(column)
    if kind == CATEGORY:
        if column.dtype.ordered:
            return np.asarray(np.where(column.isna(), np.nan, column.array.codes))
        column = column.astype(object)
        kind = typed.kind_of(column)
    if kind == TEXT:
        column = parse_text(column)
        kind = typed.kind_of(column)
    if kind == TEXT:
        try:
            column = pd.to_datetime(column, format="ISO8601", utc=True)  # such as 2024-01
        except (ValueError, TypeError):
            raise InputError(
                Option("order"), " must hold numbers, dates or ordered categories, but holds text."
            ) from None
        kind = DATE
    return typed.as_numbers(column, kind, origin=0)[0]
