"""From what the user gave to a `Case`: read the table as the selectors do, then draw the folds."""

from collections.abc import Iterator
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from scipy import sparse

from featsieve.comparison import relatives
from featsieve.comparison.cases import Case
from featsieve.comparison.folds import Split, Splitting, straddles
from featsieve.comparison.targets import is_open, kind_by_columns, make_task
from featsieve.comparison.tasks import Task
from featsieve.diagnostics.leaks import find_leaks, leak_warnings
from featsieve.errors import InputError, Message, Option
from featsieve.preparation import coded_table
from featsieve.selectors.options import TargetKind, check_choice
from featsieve.table import Columns, Dataset, read_columns, screening
from featsieve.table.reading import as_frame, as_matrix, is_dask
from featsieve.table.scheme import Coding, Scheme
from featsieve.table.study import named_columns, read_labels
from featsieve.table.targets import Labels, learn_target

MANY_COLUMNS = 200


def examine(
    name: str,
    X: Any,
    y: Any,
    splitting: Splitting,
    adjust: Any,
    wish: str | None,
    *,
    categorical: Any,
    target: str,
    **beside: Any,
) -> Case:
    """Check a table and its target, and draw the folds.

    `wish` is the kind of target that the user's models need, and `beside` the rest of a `Dataset`.
    """
    if y is None or isinstance(y, str):
        raise InputError("compare needs the values of the target: compare(X, y).")
    check_choice("target", target, TargetKind)
    data = Dataset(_indexable(X), y, **beside)
    columns = read_columns(data.X, categorical, names=data.names)
    named = named_columns(data, columns.header, len(columns))
    labels = read_labels(data, named, columns.n_rows)
    coding = Coding(categorical, target=target, adjust=adjust)
    table = coded_table(data, coding)
    scheme, leaks = table.scheme, find_leaks(table.statistics())
    task = make_task(scheme.target, labels)
    read_as = task.read_as or target
    notes: list[str] = []
    if target == "auto" and is_open(scheme.target):
        read_as, kind = target, wish or kind_by_columns(data, coding)
        if kind != scheme.target.kind:
            task = make_task(learn_target(labels, kind), labels)
            notes.append(_about_whole_numbers(task))
    twins = relatives.copies(data, coding, columns, scheme, task.rows)
    if twins is not None and splitting.draws:
        notes.append(_about_copies(twins[task.rows]))
    given, found = _groups(labels, columns, scheme)
    related = relatives.joined(given, found, twins)
    splits = splitting.split(task, related if splitting.draws else given, labels.times)
    adjusted = np.sort(np.array(scheme.adjusted, int))
    has_role = [*adjusted, *named.values(), *np.flatnonzero(scheme.screened == screening.GROUPS)]
    return Case(
        name=name,
        data=_by_position(data, labels, named),
        task=task,
        faithful=scheme.target.faithful,
        reading={"categorical": categorical, "target": read_as},
        columns=columns,
        candidates=np.setdiff1d(np.arange(len(columns)), has_role),
        adjusted=adjusted,
        splits=splits,
        leaks=list(leaks),
        warnings=[
            *leak_warnings(leaks, scheme),
            *table.warnings,
            *_split_relatives(related, splits),
        ],
        notes=notes,
    )


def _groups(
    labels: Labels, columns: Columns, scheme: Scheme
) -> tuple[np.ndarray | None, np.ndarray | None]:
    """Return the groups that the user gave, and those of an ID that was found in the table."""
    if labels.groups is not None:
        return relatives.group_numbers(labels.groups), None
    if scheme.repeated_id is None:
        return None, None
    return None, relatives.group_numbers(columns.floats([scheme.repeated_id])[:, 0])


def _split_relatives(related: np.ndarray | None, splits: list[Split]) -> Iterator[str]:
    if related is not None and any(straddles(related, *split) for split in splits):
        yield Message(
            "These folds have copies of a row, or rows of one ID, on both sides, which flatters "
            "every score. To keep them together, give ", Option("cv"), " a number.",
        )  # fmt: skip


def _about_whole_numbers(task: Task) -> str:
    scored = f"The target's whole numbers were scored as {task.description}. "
    return Message(scored, Option("target"), " can say otherwise.")


def _about_copies(twins: np.ndarray) -> str:
    return (
        f"The {len(twins):,} rows hold only {len(np.unique(twins)):,} different ones. "
        "Copies of a row were kept on one side of each fold."
    )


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
