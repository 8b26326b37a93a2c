"""From what the user gave to a `Study`: read the table as the selectors do, then draw the folds."""

from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from scipy import sparse

from featsieve.errors import InputError
from featsieve.evaluation.folds import Splitting
from featsieve.evaluation.study import Study
from featsieve.evaluation.tasks import Amounts, Classes
from featsieve.report.text import counted
from featsieve.selectors.options import TargetKind, check_choice
from featsieve.table import Dataset, read_columns, target_kind
from featsieve.table.columns import column_positions
from featsieve.table.reading import as_frame, as_matrix, is_dask
from featsieve.table.series import as_series, read_weights

MANY_COLUMNS = 200


def examine(
    name: str,
    X: Any,
    y: Any,
    splitting: Splitting,
    adjust: Any,
    *,
    categorical: Any,
    target: str,
    sample_weight: Any = None,
    groups: Any = None,
    order: Any = None,
    names: Any = None,
) -> Study:
    """Check a table and its target, and draw the folds."""
    X = _indexable(X)
    columns = read_columns(X, categorical, names=names)
    if y is None or isinstance(y, str):
        raise InputError("compare needs the values of the target: compare(X, y).")
    values = as_series(y, "The target")
    if len(values) != X.shape[0]:
        raise InputError(f"The table has {X.shape[0]:,} rows but the target has {len(values):,}.")
    check_choice("target", target, TargetKind)
    weights = read_weights(sample_weight, len(values))
    kind = target_kind(values, target)
    rows = np.flatnonzero(values.notna() & (True if weights is None else weights > 0))
    labels = _labels(values.iloc[rows], kind)
    y = np.zeros(len(values), labels.dtype)  # rows with no target keep their place but join no fold
    y[rows] = labels
    task = Classes(y, rows, weights) if kind == Classes.kind else Amounts(y, rows)
    gaps = int(values.isna().sum())
    warnings = [f"Left out for having no target: {counted(gaps, 'row')}."] * bool(gaps)
    folds = splitting.folds(
        task, _numbers(groups, len(y), "groups"), _numbers(order, len(y), "order")
    )
    adjusted = column_positions(adjust, columns.header, len(columns), "adjust")
    candidates = np.setdiff1d(np.arange(len(columns)), adjusted)
    data = Dataset(X, y, weights, names=names)
    return Study(
        name, data, task, categorical, columns, candidates, adjusted, folds, [], warnings, []
    )


def _numbers(values: Any, n_rows: int, option: str) -> np.ndarray | None:
    if values is None:
        return None
    values = np.asarray(values)
    if values.shape != (n_rows,):
        raise InputError(f"{option} needs one value for each of {n_rows:,} rows.")
    numbers = pd.factorize(values, sort=True)[0]
    if gaps := np.count_nonzero(numbers < 0):
        raise InputError(f"{option} has gaps in {gaps:,} rows.")
    return numbers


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
