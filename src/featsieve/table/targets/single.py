"""A target of one column: classes, or a number."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from featsieve.errors import InputError, LimitError, Option
from featsieve.kernels.cuts import Entries
from featsieve.kernels.information import XLOGX
from featsieve.table import values as typed
from featsieve.table.columns import BOOLEAN
from featsieve.table.targets.base import Target
from featsieve.table.targets.labels import Labels, Tally
from featsieve.table.targets.responses import Indicators, Quantities, Response

MAX_CLASSES = 1_000
FEW_VALUES = 50  # whole numbers with more values than this are taken as a quantity


@dataclass(eq=False)
class Classes(Target):
    """Labels. They have no outcomes beside their classes."""

    name: Any
    position: int  # among the columns of y
    labels: pd.Index  # of each class
    numbers: np.ndarray | None = None  # of each class, if the labels might be a quantity

    kind, description = "classes", "classes"

    def __post_init__(self) -> None:
        self.n_classes = len(self.labels)

    @cached_property
    def heights(self) -> np.ndarray | None:
        """Ranks, for numbers and for two labels, of which the later one when sorted is high."""
        if self.n_classes != 2:
            return None if self.numbers is None else self.numbers.argsort().argsort() * 1.0
        labels = self.labels
        if isinstance(labels, pd.CategoricalIndex) and not labels.ordered:
            labels = labels.astype(object)
        try:
            return np.asarray(labels.argsort() * 1.0)
        except TypeError:  # labels of different types
            return np.asarray(self.labels.map(str).argsort() * 1.0)

    def classes(self, labels: Labels, offset: int = 0) -> np.ndarray:
        levels, values = labels.outcomes[self.position].levels
        if values is self.labels:
            return levels
        return np.asarray(np.append(self.labels.get_indexer(values), -1).take(levels))

    def outcomes(self, labels: Labels) -> np.ndarray:
        return np.zeros((len(labels), 0))

    def response(self, classes: np.ndarray, outcomes: np.ndarray, masses: np.ndarray) -> Response:
        return Indicators(classes, masses)

    def whole_numbers(self, classes: np.ndarray, outcomes: np.ndarray) -> np.ndarray | None:
        return None if self.numbers is None else self.numbers[classes]


@dataclass(eq=False)
class Number(Target):
    """A quantity, whose classes are quantile bins. Its one outcome is the number less `origin`."""

    name: Any
    position: int
    cuts: np.ndarray  # a number equal to a cut is in the lower class
    origin: int
    finite_range: tuple[float, float]
    may_be_labels: bool = False

    kind, description, ordered = "numeric", "a numeric target", True

    def __post_init__(self) -> None:
        self.n_classes = len(self.cuts) + 1

    def classes(self, labels: Labels, offset: int = 0) -> np.ndarray:
        return np.searchsorted(self.cuts, labels.outcomes[self.position].numbers(self.origin))

    def outcomes(self, labels: Labels) -> np.ndarray:
        numbers = labels.outcomes[self.position].numbers(self.origin)
        low, high = self.finite_range
        return np.nan_to_num(numbers, posinf=high, neginf=low)[:, None]

    def response(self, classes: np.ndarray, outcomes: np.ndarray, masses: np.ndarray) -> Response:
        return Quantities.of_number(outcomes[:, 0], masses)

    def whole_numbers(self, classes: np.ndarray, outcomes: np.ndarray) -> np.ndarray | None:
        return outcomes[:, 0] if self.may_be_labels else None


def learn_single(tally: Tally, kind: str, name: Any, position: int) -> Classes | Number:
    """Decide between classes and a number, from the distinct values and the rows behind each."""
    values, counts = tally.values, tally.counts
    if len(values) == 1:
        which = f"Target {name!r}" if position else "The target"
        raise InputError(
            f"{which} has only one class, {values.tolist()[0]!r}, so no column can say anything "
            "about it. Check that the right column is the target."
        )
    if len(values) == 2 and kind != "numeric":
        return Classes(name, position, values)
    is_ordered = (dtype := typed.kind_of(values)) < BOOLEAN
    if kind == "numeric" and not is_ordered:
        raise InputError(
            Option("target", "numeric"),
            " needs a target of numbers; use ",
            Option("target", "classes"),
            ".",
        )
    if kind == "classes" or not is_ordered:
        return _classes(tally, name, position, None)
    numbers, origin = typed.as_numbers(values, dtype)
    if kind == "auto" and _looks_like_labels(numbers, counts.sum()):
        return _classes(tally, name, position, numbers)
    order, ends = np.argsort(numbers), np.array([[0], [len(numbers)]])
    one_class = np.zeros(len(order), np.int16)
    entries = Entries(numbers[order], one_class, counts[order].astype(float), ends[0], ends[1], 1)
    n_bins = np.clip([round(counts.sum() ** (1 / 3))], 2, 10)
    splits = np.flatnonzero(entries.split(n_bins, XLOGX, np.ones(1))[0])
    finite = np.append(entries.values[np.isfinite(entries.values)], [0.0] * (len(values) < 3))
    cuts, whole = entries.values[splits - 1], (numbers == np.floor(numbers)).all()
    open_ = bool(kind == "auto" and whole and len(values) <= MAX_CLASSES)
    return Number(name, position, cuts, origin, (finite.min(), finite.max()), open_)


def _classes(tally: Tally, name: Any, position: int, numbers: np.ndarray | None) -> Classes:
    if (count := len(tally.values)) > MAX_CLASSES:
        raise too_many_classes("over " * tally.on_grid + f"{count:,}")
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


def _looks_like_labels(numbers: np.ndarray, total: float) -> bool:
    count = len(numbers)
    if count > max(total / 2, 5) or (numbers != np.floor(numbers)).any():
        return False
    numbered = numbers.min() in (0, 1) and np.ptp(numbers) == count - 1 and count <= MAX_CLASSES
    return count <= FEW_VALUES or bool(numbered)
