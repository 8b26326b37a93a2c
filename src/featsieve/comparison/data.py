"""One table, read as the selectors read it and split into folds."""

from dataclasses import dataclass, replace
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import is_regressor

from featsieve.comparison.models.estimators import MODELS
from featsieve.comparison.models.scoring import scores_numbers
from featsieve.comparison.models.target import TargetValues
from featsieve.comparison.splits import FoldOptions, Split, is_panel, splits_a_group
from featsieve.errors import InputError, Message, Option
from featsieve.preparation import CodedTable, coded_table
from featsieve.selectors.options import TargetKind, check_choice
from featsieve.table import Columns, Dataset, read_columns, screening
from featsieve.table.codebook import Codebook, Coding
from featsieve.table.duplicates import duplicate_numbers, join_groupings
from featsieve.table.reading import as_frame, as_matrix, is_dask
from featsieve.table.roles import named_columns, read_labels
from featsieve.table.targets import Censored, Classes, Labels, Number, Several, learn_target

MANY_COLUMNS = 200
FEW_COPIES = 0.01  # a smaller share of repeated rows is ignored: it can move a score by no more
MOSTLY_CHANCE = 0.5  # equal rows are not copies if chance explains this share of the repeats


@dataclass(frozen=True)
class SplitTable:
    """A table in memory, with its target, the roles of its columns, and its folds.

    Attributes
    ----------
    data : X and y, with any weights, groups and order as arrays or as positions of columns.
    columns : the typed values of X.
    coded : X in bins, as the selectors count it.
    values : the target, as the models take it.
    coding : the options by which it was read.
    candidates : the columns to choose from: all but those of `groups`, `order` and `adjust`.
    adjusted : the columns of `adjust`, which every model is given.
    splits : for each fold, the positions of its training rows and of its held-out rows.
    warnings : what is wrong with the user's own folds.
    notes : how the table was read, where the user might expect otherwise.
    """

    data: Dataset
    columns: Columns
    coded: CodedTable
    values: TargetValues
    coding: Coding
    candidates: np.ndarray
    adjusted: np.ndarray
    splits: list[Split]
    warnings: list[Message]
    notes: list[str]

    @property
    def reading(self) -> dict[str, Any]:
        """The selectors' options `categorical` and `target`, for any fold."""
        # A fold's fewer values could make a number look like labels.
        is_quantity = self.values.kind in (Number.kind, Censored.kind)
        target = self.values.kind if is_quantity else self.coding.target
        return {"categorical": self.coding.categorical, "target": target}

    @property
    def n_cells(self) -> int:
        """How many values X stores."""
        X = self.data.X
        return int(X.nnz if sparse.issparse(X) else X.shape[0] * X.shape[1])

    def subset(self, rows: np.ndarray) -> Dataset:
        """Return some rows, with their target, weights, groups and order."""
        changes = {"X": take(self.data.X, rows), "y": self.data.y.iloc[rows]}
        for name in ("sample_weight", "groups", "order"):
            given = getattr(self.data, name)
            if isinstance(given, np.ndarray):
                changes[name] = given[rows]
        return replace(self.data, **changes)


def split_table(
    data: Dataset, coding: Coding, fold_options: FoldOptions, required_kind: str | None
) -> SplitTable:
    """Check a table and its target, and draw the folds.

    `required_kind` is the kind of target that the user's models or score need, if they need one.
    It decides how whole numbers are read, which may be labels or a quantity.
    """
    check_choice("target", coding.target, TargetKind)
    already_coded = data.coded  # the dataset's cache of binned tables, which `replace` empties
    data = replace(data, X=indexable(data.X))
    data.coded = already_coded  # shared, so that a later fit to all rows codes nothing again
    columns = read_columns(data.X, coding.categorical, names=data.names)
    named = named_columns(data, columns.header, len(columns))  # `groups`, `order`: their positions
    labels = read_labels(data, named, columns.n_rows)  # each row's target, weight, group and time
    notes: list[str] = []
    warnings: list[Message] = []
    if coding.target == "auto" and required_kind and _can_be_read_as(required_kind, labels):
        coding = replace(coding, target=required_kind)
    coded = coded_table(data, coding)
    codebook = coded.codebook
    values = TargetValues.read(codebook.target, labels)

    groups = _groups(labels, columns, codebook)
    if groups is not None and labels.times is not None and is_panel(values, groups):
        groups = None  # series whose target changes: later rows of the same group are a fair test
    copies = _copies(data, coding, columns, values.rows)
    related = join_groupings(groups, copies)  # one number for the rows that either of them links
    if fold_options.is_users_own:  # such folds must obey only the groups that the user gave
        splits = fold_options.split(values, None if labels.groups is None else groups, labels.times)
        if related is not None and any(splits_a_group(related, *split) for split in splits):
            warnings.append(_RELATED_ROWS_ON_BOTH_SIDES)
    else:
        splits = fold_options.split(values, related, labels.times)
        if copies is not None:
            notes.append(_note_on_copies(copies[values.rows]))

    adjusted = np.sort(np.array(codebook.adjusted, int))
    has_role = [*adjusted, *named.values(), *np.flatnonzero(codebook.screened == screening.GROUPS)]
    return SplitTable(
        data=_by_position(data, labels, named),
        columns=columns,
        coded=coded,
        values=values,
        coding=coding,
        candidates=np.setdiff1d(np.arange(len(columns)), has_role),
        adjusted=adjusted,
        splits=splits,
        warnings=warnings,
        notes=notes,
    )


def required_target_kind(models: list[Any], scoring: Any) -> str | None:
    """Return the only kind of target that these models or this score can serve, if there is one."""
    if isinstance(scoring, str):
        return Number.kind if scores_numbers(scoring) else Classes.kind
    for model in models:
        if isinstance(model, str) and model not in MODELS[Number.kind]:
            return Classes.kind
        if hasattr(model, "__sklearn_tags__") and not isinstance(model, type):
            return Number.kind if is_regressor(model) else Classes.kind
    return None


def take(X: Any, rows: Any, columns: Any = slice(None)) -> Any:
    """Select rows, and rising columns, by position. The table keeps its type."""
    if not isinstance(columns, slice) and len(columns) == X.shape[1]:
        columns = slice(None)
    if isinstance(X, pd.DataFrame):
        return X.iloc[rows, columns]
    if isinstance(X, np.ndarray) or sparse.issparse(X):
        return X[rows] if isinstance(columns, slice) else X[:, columns][rows]
    return nw.from_native(X, eager_only=True)[rows, columns].to_native()


_RELATED_ROWS_ON_BOTH_SIDES = Message(
    "These folds have copies of a row, or rows of one ID, on both sides, which flatters "
    "every score. To keep them together, give ", Option("cv"), " a number.",
)  # fmt: skip


def _note_on_copies(copies: np.ndarray) -> str:
    return (
        f"The {len(copies):,} rows hold only {len(np.unique(copies)):,} different ones. "
        "Copies of a row were kept on one side of each fold."
    )


def _groups(labels: Labels, columns: Columns, codebook: Codebook) -> np.ndarray | None:
    """Return each row's group: as the user gave it, or by an ID that repeats in the table."""
    if labels.groups is not None:
        return _group_numbers(labels.groups)
    if codebook.repeated_id is not None:
        return _group_numbers(columns.floats([codebook.repeated_id])[:, 0])
    return None


def _group_numbers(keys: np.ndarray) -> np.ndarray:
    """Number the groups from 0. A row without a group is one by itself, as for the selectors."""
    numbers, known = pd.factorize(keys, sort=True)
    is_alone = numbers < 0
    numbers[is_alone] = len(known) + np.arange(is_alone.sum())
    return np.asarray(numbers)


def _copies(data: Dataset, coding: Coding, columns: Columns, rows: np.ndarray) -> np.ndarray | None:
    """Return a number for each row of the table, which its copies share.

    Rows are compared in the usable columns that do not look like IDs. The result is None if few of
    `rows`, those with a target, repeat, or if chance explains the equal ones.
    """
    codebook = coded_table(data, coding).codebook
    compared = np.flatnonzero(codebook.usable & ~codebook.looks_like_id)
    numbers = duplicate_numbers(columns, compared, np.arange(columns.n_rows))
    n_distinct = len(np.unique(numbers[rows]))
    if not len(compared) or n_distinct > (1 - FEW_COPIES) * len(rows):
        return None
    # If one column alone tells most distinct rows apart, it is a fine measurement, which chance
    # does not repeat.
    if n_distinct > len(rows) / 2 and codebook.distinct[compared].max() > 0.9 * n_distinct:
        return numbers
    if data.sample_weight is not None:  # `chance_share` would count weights as repeats too
        codebook = coded_table(replace(data, sample_weight=None), coding).codebook
    return numbers if codebook.evidence.chance_share < MOSTLY_CHANCE else None


def _can_be_read_as(kind: str, labels: Labels) -> bool:
    """Whether to read the target as this kind, and not as it would be read by default.

    It must be of numbers, and no censored time. Any such can be a quantity. To be classes, it must
    hold only whole numbers, and not be read so already.
    """
    outcomes = [outcome.values.infer_objects() for outcome in labels.outcomes]
    if any(outcome.dtype.kind not in "iuf" for outcome in outcomes):
        return False
    target = learn_target(labels, "auto")
    if isinstance(target, Censored):
        return False
    if kind == Number.kind:
        return True
    parts = target.parts if isinstance(target, Several) else [target]
    are_whole = all(outcome.dropna().mod(1).eq(0).all() for outcome in outcomes)
    return are_whole and any(part.kind != kind for part in parts)


def _by_position(data: Dataset, labels: Labels, named: dict[str, int]) -> Dataset:
    """Return the data in a form from which a fold can take its rows by position."""
    y = pd.concat([outcome.values.reset_index(drop=True) for outcome in labels.outcomes], axis=1)
    if isinstance(data.X, pd.DataFrame):
        y = y.set_axis(data.X.index)
    roles = {"groups": labels.groups, "order": labels.times, **named}
    return Dataset(data.X, y, labels.weights, **roles, names=data.names)


def indexable(X: Any) -> Any:
    """Return X in a form whose rows are quick to take."""
    if sparse.issparse(X):
        return sparse.csr_matrix(X)
    if isinstance(X, pd.DataFrame):
        # A copy joins the columns into blocks, from which each fold takes rows many times faster.
        return X.copy() if X.shape[1] > MANY_COLUMNS else X
    frame = None if is_dask(X) else as_frame(X)
    if is_dask(X) or isinstance(frame, nw.LazyFrame):
        raise InputError(
            "Cross-validation needs the table in memory. Collect it, or a sample of it, first."
        )
    return as_matrix(X) if frame is None else X
