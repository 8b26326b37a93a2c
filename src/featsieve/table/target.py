"""The target and the weights: which rows count, how much, and in which class."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from featsieve.errors import FeatsieveWarning, InputError, LimitError
from featsieve.kernels.counting import count_levels
from featsieve.kernels.cuts import Entries
from featsieve.kernels.information import XLOGX
from featsieve.kernels.layout import sort_by_class
from featsieve.table import values as typed
from featsieve.table.columns import BOOLEAN, NUMBER

MAX_CLASSES = 1_000
MOST_REPEATS = 10
SHORT_TABLE = 100
FEW_VALUES = 50  # whole numbers with more values than this are taken as a quantity


@dataclass
class Rows:
    """The rows that count, grouped by class. Class c has the slots `bounds[c]:bounds[c + 1]`."""

    order: np.ndarray  # the table's row in each slot
    classes: np.ndarray
    bounds: np.ndarray
    weights: np.ndarray  # empty if all are 1

    def __len__(self) -> int:
        return len(self.order)

    @property
    def n_classes(self) -> int:
        return len(self.bounds) - 1

    @property
    def masses(self) -> np.ndarray:
        """Each slot's weight."""
        return self.weights if len(self.weights) else np.ones(len(self))

    @property
    def class_weights(self) -> np.ndarray:
        if len(self.weights):
            return np.bincount(self.classes, self.weights, self.n_classes)
        return np.diff(self.bounds).astype(float)

    def count(self, levels: np.ndarray, n_levels: int) -> np.ndarray:
        """The levels x classes counts of a column, given its level in each slot."""
        counts = np.zeros((n_levels, self.n_classes))
        count_levels(levels.astype(np.int64), self.classes, self.weights, counts)
        return counts

    @classmethod
    def group(cls, classes: np.ndarray, n_classes: int, weights: np.ndarray | None) -> "Rows":
        """Group rows by their class numbers, leaving out those of class -1."""
        order, bounds = np.empty(len(classes), np.int64), np.zeros(n_classes + 2, np.int64)
        sort_by_class(classes.astype(np.int16, copy=False), bounds, order)
        order, bounds = order[bounds[0] :], bounds[:-1] - bounds[0]
        grouped = np.arange(n_classes, dtype=np.int16).repeat(np.diff(bounds))
        return cls(order, grouped, bounds, np.zeros(0) if weights is None else weights[order])


@dataclass
class Target:
    """What decides a row's class: the distinct values, and the class of each."""

    kind: str
    values: pd.Index
    classes: np.ndarray
    n_classes: int


def as_series(values: Any, name: str) -> pd.Series:
    if values is None:
        raise InputError("Selection requires y to be passed, but the target y is None.")
    if isinstance(values, pd.DataFrame) and values.shape[1] == 1:
        values = values.iloc[:, 0]
    elif type(values).__module__.split(".")[0] in ("polars", "pyarrow"):
        return as_series(values.to_pandas(), name)
    if isinstance(values, pd.Series):
        return values.sparse.to_dense() if isinstance(values.dtype, pd.SparseDtype) else values
    if isinstance(values, pd.api.extensions.ExtensionArray) or (
        isinstance(values, list | tuple) and all(np.ndim(first) == 0 for first in values[:1])
    ):
        return pd.Series(values)
    array = np.asarray(values)
    array = array.astype(array.dtype.newbyteorder("="), copy=False)
    if array.ndim not in (1, 2) or array.size != len(array):
        raise InputError(f"{name} must be one column of values, but its shape is {array.shape}.")
    column = pd.Series(array.ravel(), copy=False)
    return column.mask(np.ma.getmaskarray(values).ravel()) if np.ma.is_masked(values) else column


def read_weights(sample_weight: Any, n_rows: int) -> np.ndarray | None:
    if sample_weight is None:
        return None
    column = as_series(sample_weight, "sample_weight")
    if len(column) != n_rows:
        raise InputError(f"X has {n_rows} rows but sample_weight has {len(column)} values.")
    if typed.kind_of(column) not in (NUMBER, BOOLEAN):
        raise InputError("sample_weight must hold numbers.")
    weights: np.ndarray = column.to_numpy(np.float64, na_value=np.nan)
    if not (valid := np.isfinite(weights) & (weights >= 0)).all():
        row = int(np.argmin(valid))
        raise InputError(
            f"sample_weight must be finite and not negative, but row {row} has {weights[row]}."
        )
    return weights


def weight_moments(weights: np.ndarray) -> np.ndarray:
    """What `weight_scale` needs; it adds across partitions."""
    return np.array(
        [weights.sum(), weights @ weights, np.count_nonzero(weights % 1), np.count_nonzero(weights)]
    )


def weight_scale(moments: np.ndarray) -> float:
    """Small whole weights, and the counts of a short frequency table, are repeated rows.

    Others, such as survey weights, have no unit. They are scaled to sum to the effective number
    of rows, or a row of weight 1,000 would pass any test of chance by itself.
    """
    total, squares, fractional, rows = moments
    repeats = not fractional and (squares <= MOST_REPEATS * total or rows < SHORT_TABLE)
    if not repeats and not 0 < squares < np.inf:
        raise InputError("sample_weight is too large or too small to square. Rescale it.")
    return 1.0 if repeats else float(total / squares)


def learn_target(values: pd.Index, counts: np.ndarray, target: str) -> Target:
    """Decide the classes from the target's distinct values and the weight of each."""
    used = np.flatnonzero(counts > 0)
    if not len(used):
        raise InputError("No row has both a target and a weight above zero.")
    if len(used) == 1:
        raise InputError(
            f"The target has only one class, {values[used].tolist()[0]!r}, so no column can say "
            "anything about it. Check that the right column is the target."
        )
    if len(used) == 2 and target != "numeric":
        return Target("classes", values, np.where(counts > 0, np.cumsum(counts > 0) - 1, -1), 2)
    column = pd.Series(values[used])
    kind = typed.kind_of(column)
    if kind >= BOOLEAN and target == "numeric":
        raise InputError("target='numeric' needs a target of numbers; use target='classes'.")
    numbers = None if kind >= BOOLEAN or target == "classes" else typed.as_numbers(column, kind)[0]
    classes = np.full(len(values), -1)
    if numbers is None or (target == "auto" and _looks_like_labels(numbers, counts.sum())):
        if len(used) > MAX_CLASSES:
            raise too_many_classes(f"{len(used):,}")
        if len(used) > 5 and (counts[used] == 1).all():
            raise InputError(
                "Every row has its own class, so the target looks like an identifier. Check that "
                "the right column is the target."
            )
        classes[used] = np.arange(len(used))
        return Target("classes", values, classes, len(used))
    order, ends = np.argsort(numbers), np.array([[0], [len(used)]])
    entries = Entries(
        numbers[order], np.zeros(0), counts[used][order].astype(float), ends[0], ends[1], 1
    )
    n_bins = np.clip([round(counts.sum() ** (1 / 3))], 2, 10)
    splits = entries.split(n_bins, XLOGX)[0]
    classes[used[order]] = np.searchsorted(splits, np.arange(len(used)), side="right")
    return Target("numeric", values, classes, len(splits) + 1)


def too_many_classes(count: str) -> LimitError:
    return LimitError(
        f"The target has {count} classes; the limit is {MAX_CLASSES:,}. If it is a quantity, "
        "pass it as numbers with target='numeric'."
    )


def _looks_like_labels(numbers: np.ndarray, total: float) -> bool:
    count = len(numbers)
    if (numbers != np.floor(numbers)).any() or count > max(total / 2, 5):
        return False
    numbered = numbers.min() in (0, 1) and np.ptp(numbers) == count - 1 and count <= MAX_CLASSES
    return count <= FEW_VALUES or bool(numbered)


def count_values(y: pd.Series, weights: np.ndarray | None) -> tuple[np.ndarray, pd.Index, Any]:
    """Each row's value number (-1 for a gap), the distinct values, and the weight of each."""
    plain = isinstance(y.dtype, np.dtype) and y.dtype.kind == "i"
    array = y.to_numpy() if plain else None
    if array is not None and len(array) and array.min() >= 0 and array.max() < 1 << 12:
        counts = np.bincount(array, weights)
        return array, pd.Index(np.arange(len(counts))), counts
    numbers, values = typed.factorize(y)
    counts = np.bincount(numbers.astype(np.intp) + 1, weights, len(values) + 1)[1:]
    if isinstance(y.dtype, pd.CategoricalDtype):
        values = pd.CategoricalIndex(values)
    return numbers, pd.Index(values), counts


def warn_of_gaps(count: int) -> None:
    if count:
        rows = "1 row has" if count == 1 else f"{count:,} rows have"
        warnings.warn(f"{rows} a missing target and took no part.", FeatsieveWarning, stacklevel=2)


def read_target(y: Any, sample_weight: Any, n_rows: int, target: str) -> tuple[Rows, Target]:
    y = as_series(y, "y")
    if len(y) != n_rows:
        raise InputError(f"X and y differ in length: X has {n_rows} rows and y has {len(y)}.")
    weights = read_weights(sample_weight, n_rows)
    if weights is not None:
        weights = weights * y.notna().to_numpy()
        weights *= weight_scale(weight_moments(weights))
    numbers, values, counts = count_values(y, weights)
    learned = learn_target(values, counts, target)
    warn_of_gaps(int(np.count_nonzero(numbers < 0)))
    classes = np.append(learned.classes, -1).astype(np.int16).take(numbers)
    if weights is not None:
        classes[weights == 0] = -1
    return Rows.group(classes, learned.n_classes, weights), learned


def target_kind(y: Any, target: str = "auto") -> str:
    """Whether selectors take y as "classes" or as "numeric"."""
    _, values, counts = count_values(as_series(y, "y"), None)
    return learn_target(values, counts, target).kind
