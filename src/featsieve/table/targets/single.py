"""A target of one column: classes, or a number."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from featsieve.errors import InputError, LimitError, Option
from featsieve.table import values as typed
from featsieve.table.binning import quantile_splits
from featsieve.table.columns import BOOLEAN
from featsieve.table.targets.base import Target
from featsieve.table.targets.labels import Labels, Tally
from featsieve.table.targets.responses import Indicators, Quantities, Response
from featsieve.table.targets.whole_numbers import read_whole_numbers

MAX_CLASSES = 1_000
MAX_BINS = 10  # of a numeric target


@dataclass(eq=False)
class Classes(Target):
    """Labels, which may have an order. They have no outcomes beside their classes."""

    name: Any
    position: int  # among the columns of y
    labels: pd.Index  # of each class
    numbers: np.ndarray | None = None  # of each class, if the labels are whole numbers

    kind = "classes"
    description = "classes"

    def __post_init__(self) -> None:
        self.n_classes = len(self.labels)

    @property
    def is_ordinal(self) -> bool:
        """Did the user declare an order? That of whole numbers may mean nothing."""
        return isinstance(self.labels, pd.CategoricalIndex) and bool(self.labels.ordered)

    @cached_property
    def heights(self) -> np.ndarray | None:
        """Each class's rank, for an ordered category, whole numbers, or any two labels."""
        if self.is_ordinal:
            order = self.labels.argsort()
        elif self.numbers is not None:
            order = self.numbers.argsort()
        elif self.n_classes == 2:
            try:
                order = self.labels.astype(object).argsort()
            except TypeError:  # labels of different types
                order = self.labels.astype(object).map(str).argsort()
        else:
            return None
        return np.asarray(order.argsort(), float)  # from the sorting order to the ranks

    def classes(self, labels: Labels) -> np.ndarray:
        levels, values = labels.outcomes[self.position].levels  # row i holds values[levels[i]]
        if values is self.labels:
            return levels
        class_of_level = np.append(self.labels.get_indexer(values), -1)  # the last is for gaps
        return np.asarray(class_of_level.take(levels))

    def outcomes(self, labels: Labels) -> np.ndarray:
        return np.zeros((len(labels), 0))

    def response(self, classes: np.ndarray, outcomes: np.ndarray, weights: np.ndarray) -> Response:
        return Indicators(classes, weights)


@dataclass(eq=False)
class Number(Target):
    """A quantity, whose classes are quantile bins. Its one outcome is the number less `origin`."""

    name: Any
    position: int  # among the columns of y
    cuts: np.ndarray  # a number equal to a cut is in the lower class
    origin: int  # subtracted from integers that are too large for a float
    finite_range: tuple[float, float]  # in the outcomes, infinities are moved to its ends
    may_be_labels: bool = False  # whole numbers, which the columns may yet show to be classes

    kind = "numeric"
    description = "a numeric target"
    ordered = True

    def __post_init__(self) -> None:
        self.n_classes = len(self.cuts) + 1

    def classes(self, labels: Labels) -> np.ndarray:
        return np.searchsorted(self.cuts, labels.outcomes[self.position].numbers(self.origin))

    def outcomes(self, labels: Labels) -> np.ndarray:
        numbers = labels.outcomes[self.position].numbers(self.origin)
        low, high = self.finite_range
        return np.nan_to_num(numbers, posinf=high, neginf=low)[:, None]

    def response(self, classes: np.ndarray, outcomes: np.ndarray, weights: np.ndarray) -> Response:
        return Quantities.of_number(outcomes[:, 0], weights)


def learn_single(tally: Tally, kind: str, name: Any, position: int) -> Classes | Number:
    """Decide between classes and a number, from the distinct values and the rows behind each.

    `kind` is the user's option `target`. The column is called `name`, and is at `position` in y.
    """
    values = tally.values
    if len(values) == 1:
        which = f"Target {name!r}" if position else "The target"
        raise InputError(
            f"{which} has only one class, {values.tolist()[0]!r}, so no column can say anything "
            "about it. Check that the right column is the target."
        )
    if len(values) == 2 and kind != "numeric":
        return Classes(name, position, values)
    column_kind = typed.kind_of(values)
    holds_numbers = column_kind < BOOLEAN  # or dates, or durations
    if kind == "numeric" and not holds_numbers:
        raise InputError(
            Option("target", "numeric"),
            " needs a target of numbers; use ",
            Option("target", "classes"),
            ".",
        )
    if kind == "classes" or not holds_numbers:
        return _checked_classes(tally, name, position, None)

    numbers, origin = typed.as_numbers(values, column_kind)
    order = np.argsort(numbers)
    rising = numbers[order]
    counts = tally.counts[order].astype(float)
    reading = "number"  # or "labels"; or "either", a number until the columns show otherwise
    if kind == "auto" and len(values) <= MAX_CLASSES and (numbers == np.floor(numbers)).all():
        reading = read_whole_numbers(rising, counts)
    if reading == "labels":
        return _checked_classes(tally, name, position, numbers)
    n_bins = int(np.clip(round(counts.sum() ** (1 / 3)), 2, MAX_BINS))
    if reading == "either":  # among a few bins, any differences would pass for a trend
        n_bins = MAX_BINS
    # The indices into `rising`, taken as one column, at which a new bin begins.
    splits, _ = quantile_splits(rising, counts, np.array([0]), np.array([len(rising)]), n_bins)
    finite = rising[np.isfinite(rising)]
    if len(rising) < 3:  # an infinity must stay apart from the one other value
        finite = np.append(finite, 0.0)
    finite_range = finite.min(), finite.max()
    cuts = rising[splits - 1]
    return Number(name, position, cuts, origin, finite_range, may_be_labels=reading == "either")


def _checked_classes(tally: Tally, name: Any, position: int, numbers: np.ndarray | None) -> Classes:
    count = len(tally.values)
    if count > MAX_CLASSES:
        raise too_many_classes(f"over {count:,}" if tally.on_grid else f"{count:,}")
    if count > 5 and (tally.counts == 1).all():
        raise InputError(
            "Every row has its own class, so the target looks like an identifier. Check that "
            "the right column is the target."
        )
    return Classes(name, position, tally.values, numbers)


def too_many_classes(count: str) -> LimitError:
    return LimitError(
        f"The target has {count} classes; the limit is {MAX_CLASSES:,}. If it is a quantity, "
        "pass it as numbers with ",
        Option("target", "numeric"),
        ".",
    )
