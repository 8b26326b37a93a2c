"""What is known of each row apart from its columns, and how that is summed over partitions."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, Protocol

import numpy as np
import pandas as pd

from featsieve.errors import InputError, Option
from featsieve.table import values as typed
from featsieve.table.series import as_columns, read_groups, read_times, read_weights


class Outcome:
    """One column of the target."""

    def __init__(self, values: pd.Series) -> None:
        self.values = values

    @cached_property
    def levels(self) -> tuple[np.ndarray, pd.Index]:
        """Each row's level, -1 for a gap, and the value of each level."""
        y = self.values
        if isinstance(y.dtype, np.dtype) and y.dtype.kind == "i" and len(y):
            array = y.to_numpy()
            if array.min() >= 0 and (top := int(array.max())) < 1 << 12:
                return array, pd.Index(np.arange(top + 1))
        levels, labels = typed.factorize(y)
        categorical = isinstance(y.dtype, pd.CategoricalDtype)
        return levels, pd.Index(labels, dtype=y.dtype if categorical else None)

    @property
    def gaps(self) -> np.ndarray:
        return self.levels[0] < 0

    def numbers(self, origin: int = 0) -> np.ndarray:
        if self.gaps.all():  # such a partition has no kind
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
    """The target, weights, groups and times of a table in memory, or of one partition."""

    def __init__(
        self,
        y: Any,
        sample_weight: Any = None,
        groups: Any = None,
        order: Any = None,
        n_rows: int | None = None,
    ) -> None:
        self.outcomes = [Outcome(column) for column in as_columns(y)]
        if n_rows not in (None, len(self)):
            raise InputError(
                f"X and y differ in length: X has {n_rows} rows and y has {len(self)}."
            )
        self.has_fields = bool(getattr(getattr(y, "dtype", None), "names", None))
        n_rows, gaps = len(self), reduce(operator.or_, (own.gaps for own in self.outcomes))
        self.n_gaps, self.counted = int(np.count_nonzero(gaps)), ~gaps
        self.weights = read_weights(sample_weight, n_rows)
        if self.weights is not None:
            self.weights *= self.counted
            self.counted = self.weights > 0
        self.groups = None if groups is None else read_groups(groups, n_rows)
        self.times = None if order is None else read_times(order, n_rows)
        if self.times is not None and np.isnan(self.times[self.counted]).any():
            row = int(np.argmax(np.isnan(self.times) & self.counted))
            raise InputError(
                Option("order"), f" has a gap in row {row}. Fill it in, or leave the row out."
            )

    def __len__(self) -> int:
        return len(self.outcomes[0].values)

    @property
    def masses(self) -> np.ndarray:
        """Each row's weight, which is 0 if it does not count."""
        return self.counted.astype(float) if self.weights is None else self.weights

    def tally(self, outcome: int) -> Tally:
        levels, values = self.outcomes[outcome].levels
        masses = self.masses if self.n_gaps else self.weights
        counts = np.bincount(levels.clip(0) if self.n_gaps else levels, masses, len(values) or 1)
        used = np.flatnonzero(counts)
        return Tally(values if len(used) == len(values) else values[used], counts[used])

    def total(self, work: Callable[..., Any], *arguments: Any, merge: Any = operator.add) -> Any:
        return work(self, *arguments)


class AllLabels(Protocol):
    """The labels of all rows, wherever they are. `Labels` is the form for one machine."""

    def tally(self, outcome: int) -> Tally: ...

    def total(self, work: Callable[..., Any], *arguments: Any, merge: Any = operator.add) -> Any:
        """`work(labels, *arguments)`, merged over all partitions."""
