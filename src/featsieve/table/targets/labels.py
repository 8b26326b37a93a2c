"""What is known of each row apart from its columns: its target, weight, group and time."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, Protocol

import numpy as np
import pandas as pd

from featsieve.errors import InputError, Option
from featsieve.table import values as typed
from featsieve.table.columns import TEXT
from featsieve.table.hashing import mix
from featsieve.table.series import as_columns, read_groups, read_times, read_weights
from featsieve.table.text import parse_text

SMALL_INTEGER = 1 << 12  # integers from 0 to here serve as their own level numbers
FEW_TEXT_LABELS = 20  # so few are classes, even if they spell numbers


class Outcome:
    """One column of the target."""

    def __init__(self, values: pd.Series) -> None:
        self.values = values

    @cached_property
    def levels(self) -> tuple[np.ndarray, pd.Index]:
        """Each row's level number, -1 for a gap; and the value of each level, used or not."""
        y = self.values
        if isinstance(y.dtype, np.dtype) and y.dtype.kind == "i" and len(y):
            integers = y.to_numpy()
            highest = int(integers.max())
            if integers.min() >= 0 and highest < SMALL_INTEGER:
                return integers, pd.RangeIndex(highest + 1)
        levels, labels = typed.factorize(y)
        is_categorical = isinstance(y.dtype, pd.CategoricalDtype)
        return levels, pd.Index(labels, dtype=y.dtype if is_categorical else None)

    @property
    def gaps(self) -> np.ndarray:
        return self.levels[0] < 0

    def parsed(self) -> "Outcome":
        """The numbers or dates that the column holds as text, unless they could well be labels."""
        labels = self.levels[1]
        if len(labels) <= FEW_TEXT_LABELS or typed.kind_of(self.values) != TEXT:
            return self
        # Values that repeat stay labels, unless one is a number with a fraction, such as 2.5.
        could_be_classes = len(labels) <= len(self.values) / 2
        if could_be_classes and not labels.astype(str).str.fullmatch(r"-?\d+\.\d*[1-9]").any():
            return self
        return Outcome(parse_text(self.values))

    def numbers(self, origin: int = 0) -> np.ndarray:
        """The values as floats, with NaN for a gap. Dates and durations are in seconds.

        `origin` is subtracted from numbers first, so that huge integers stay distinct.
        """
        if self.gaps.all():  # a partition of gaps has no kind
            return np.full(len(self.values), np.nan)
        return typed.as_numbers(self.values, typed.kind_of(self.values), origin)[0]


@dataclass
class Tally:
    """The distinct values of an outcome and the weight of each. If they are too many for a
    cluster to list, `on_grid` is set, and each value stands for the numbers up to it."""

    values: pd.Index
    counts: np.ndarray
    on_grid: bool = False


class Labels:
    """The target, weights, groups and times of a table in memory, or of one partition.

    `n_rows` is the length of X, to check y against. Unless `parses_text`, a target of text stays
    text. Each array has an entry for every row.

    Attributes
    ----------
    outcomes : The columns of y.
    has_fields : Is y a NumPy array with named fields?
    n_gaps : The number of rows with a gap in any column of y.
    counted : Marks the rows that have a target and a weight above zero.
    weights : Floats, which are 0 where a row is not counted; or None.
    groups : A float that names each row's group, or NaN; or None.
    times : `order` as floats; or None.
    """

    def __init__(
        self,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        order: Any = None,
        n_rows: int | None = None,
        parses_text: bool = True,
    ) -> None:
        self.outcomes = [Outcome(column) for column in as_columns(y)]
        if parses_text:
            self.outcomes = [outcome.parsed() for outcome in self.outcomes]
        if n_rows not in (None, len(self)):
            raise InputError(
                f"X and y differ in length: X has {n_rows} rows and y has {len(self)}."
            )
        self.has_fields = bool(getattr(getattr(y, "dtype", None), "names", None))
        gaps = reduce(operator.or_, (outcome.gaps for outcome in self.outcomes))
        self.n_gaps = int(np.count_nonzero(gaps))
        self.counted = ~gaps
        self.weights = read_weights(sample_weight, len(self))
        if self.weights is not None:
            self.weights *= self.counted
            self.counted = self.weights > 0
        self.groups = None if groups is None else read_groups(groups, len(self))
        self.times = None if order is None else read_times(order, len(self))
        if self.times is not None and np.isnan(self.times[self.counted]).any():
            row = int(np.argmax(np.isnan(self.times) & self.counted))
            raise InputError(
                Option("order"), f" has a gap in row {row}. Fill it in, or leave the row out."
            )

    def __len__(self) -> int:
        return len(self.outcomes[0].values)

    @property
    def full_weights(self) -> np.ndarray:
        """Each row's weight, which is 0 if it does not count."""
        return self.counted.astype(float) if self.weights is None else self.weights

    @cached_property
    def random_shares(self) -> np.ndarray:
        """A number from 0 to 1 for each row, for a target that draws its classes at random.

        All are a half until `set_random_shares` is called.
        """
        return np.full(len(self), 0.5)

    def set_random_shares(self, rows: np.ndarray, keys: np.ndarray) -> None:
        """Fix the random shares of these rows by `keys`, a 64-bit hash of each one's contents."""
        self.random_shares = np.zeros(len(self))
        self.random_shares[rows] = mix(keys) / 2.0**64

    def tally(self, outcome: int) -> Tally:
        """The values that the counted rows hold in one column of the target."""
        levels, values = self.outcomes[outcome].levels
        if self.n_gaps:
            counts = np.bincount(levels.clip(0), self.full_weights, len(values) or 1)
        else:
            counts = np.bincount(levels, self.weights, len(values) or 1)
        used = np.flatnonzero(counts)
        return Tally(values if len(used) == len(values) else values[used], counts[used])

    def total(self, work: Callable[..., Any], *arguments: Any, merge: Any = operator.add) -> Any:
        """`work(self, *arguments)`. A table in memory has no partitions to `merge`."""
        return work(self, *arguments)


class AllLabels(Protocol):
    """The labels of all rows, wherever they are. `Labels` is the form for one machine."""

    def tally(self, outcome: int) -> Tally:
        """The values that the counted rows hold in one column of the target."""

    def total(self, work: Callable[..., Any], *arguments: Any, merge: Any = operator.add) -> Any:
        """`work(labels, *arguments)`, merged over all partitions."""
