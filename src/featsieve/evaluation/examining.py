"""From what the user gave to a `Case`: read the table as the selectors do, then draw the folds."""

import warnings
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from scipy import sparse

from featsieve.errors import FeatsieveWarning, InputError
from featsieve.evaluation.cases import Case
from featsieve.evaluation.folds import Splitting
from featsieve.evaluation.targets import make_task
from featsieve.report.text import counted
from featsieve.selectors.options import TargetKind, check_choice
from featsieve.statistics.information import Statistics
from featsieve.statistics.leaks import find_leaks, leak_warnings
from featsieve.statistics.source import coded_table
from featsieve.table import Dataset, read_columns
from featsieve.table.columns import column_positions
from featsieve.table.reading import as_frame, as_matrix, is_dask
from featsieve.table.scheme import Coding
from featsieve.table.study import named_columns, read_labels
from featsieve.table.target import Labels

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
    **beside: Any,
) -> Case:
    """Check a table and its target, and draw the folds. `beside` holds the rest of a `Dataset`."""
    if y is None or isinstance(y, str):
        raise InputError("compare needs the values of the target: compare(X, y).")
    check_choice("target", target, TargetKind)
    data = Dataset(_indexable(X), y, **beside)
    columns = read_columns(data.X, categorical, names=data.names)
    named = named_columns(data, columns.header, len(columns))
    labels = read_labels(data, named, columns.n_rows)
    with warnings.catch_warnings():
        warnings.simplefilter(
            "ignore", FeatsieveWarning
        )  # of rows with no target, as is said below
        table = coded_table(data, Coding(categorical, target=target))
    stats = Statistics(table.scheme, table.provider, "category")
    task, leaks = make_task(stats.target, labels), find_leaks(stats)
    adjusted = np.sort(column_positions(adjust, columns.header, len(columns), "adjust"))
    gaps = f"{counted(labels.n_gaps, 'row')} with no target took no part."
    groups = _group_numbers(labels)
    return Case(
        name=name,
        data=_by_position(data, labels, named),
        task=task,
        faithful=stats.target.faithful,
        reading={"categorical": categorical, "target": task.read_as or target},
        columns=columns,
        candidates=np.setdiff1d(np.arange(len(columns)), [*adjusted, *named.values()]),
        adjusted=adjusted,
        splits=splitting.split(task, groups, labels.times),
        leaks=list(leaks),
        warnings=[*leak_warnings(leaks, table.scheme), *[gaps] * bool(labels.n_gaps)],
        notes=[],
    )


def _group_numbers(labels: Labels) -> np.ndarray | None:
    """A row without a group is a group by itself, as it is for the selectors."""
    if labels.groups is None:
        return None
    numbers = pd.factorize(labels.groups, sort=True)[0]
    return np.where(numbers < 0, len(numbers) + np.arange(len(numbers)), numbers)


def _by_position(data: Dataset, labels: Labels, named: dict[str, int]) -> Dataset:
    """Return the data in a form from which a fold can take its rows."""
    y = pd.concat([own.values.reset_index(drop=True) for own in labels.outcomes], axis=1)
    y = y.set_axis(data.X.index) if isinstance(data.X, pd.DataFrame) else y
    roles = {"groups": labels.groups, "order": labels.times, **named}
    return Dataset(data.X, y, labels.weights, **roles, names=data.names)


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
