"""The target in the form that scikit-learn's models take."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from featsieve.comparison.models.survival import concordance, event_records
from featsieve.errors import InputError
from featsieve.table.targets import Censored, Classes, Labels, Number, Several, Target

DOMINANT_SHARE = 0.8  # of the commonest class, from which accuracy says little
RARE_SHARE = 0.4  # a class is rare up to this / n_classes of the weight: a fifth, for two classes
FEW_ROWS = 5  # no score can judge a smaller class


@dataclass(eq=False)
class TargetValues:
    """The values of a target whose kind has been decided.

    Attributes
    ----------
    target : the library's description of the target, which has its kind.
    y : a value for each row of the table: a label, a float, an (event, time) record as in
        scikit-survival, or a row of a frame if there are several targets.
    rows : the positions of the rows that have a target and a weight above zero.
    weights : (n_rows,) or None.
    parts : for several targets, the values of each; otherwise empty.
    """

    target: Target
    y: Any
    rows: np.ndarray
    weights: np.ndarray | None
    parts: list["TargetValues"]

    @classmethod
    def read(cls, target: Target, labels: Labels) -> "TargetValues":
        parts = []
        match target:
            case Classes():
                y: Any = _class_labels(target, labels)
            case Number():
                y = _numbers(target, labels)
            case Censored():
                y = event_records(target, labels)
            case Several():
                parts = [cls.read(part, labels) for part in target.parts]
                y = pd.DataFrame(dict(enumerate(part.y for part in parts)))
        return cls(target, y, np.flatnonzero(labels.counted), labels.weights, parts)

    @property
    def kind(self) -> str:
        return self.target.kind

    @property
    def is_mixed(self) -> bool:
        """Whether there are several targets, some of classes and some of numbers."""
        return len({part.kind for part in self.parts}) > 1

    def at(self, rows: np.ndarray) -> Any:
        return self.y.iloc[rows] if self.parts else self.y[rows]

    def weights_at(self, rows: np.ndarray) -> np.ndarray | None:
        return None if self.weights is None else self.weights[rows]

    def varies(self, rows: np.ndarray) -> bool:
        """Whether a model can learn from these rows. The first rows in time may all be alike."""
        if self.parts:
            return all(part.varies(rows) for part in self.parts)
        if self.kind == Censored.kind:  # the order of at least one pair of times must be known
            return not np.isnan(concordance(self.y[rows], np.zeros(len(rows))))
        return bool((self.y[rows] != self.y[rows[0]]).any())

    @cached_property
    def strata(self) -> np.ndarray | None:
        """Each row's stratum, whose shares every fold should keep; None if there are none.

        It is the class, or whether the event was seen. Of several targets, it is the class in the
        first that has a rare one.
        """
        if self.kind == Classes.kind:
            return np.unique(self.y, return_inverse=True)[1]
        if self.kind == Censored.kind:
            return self.y["event"].astype(int)
        return next((part.strata for part in self.parts if part.has_rare_class), None)

    @cached_property
    def class_sizes(self) -> tuple[np.ndarray, np.ndarray]:
        """For a target of classes: each class's number of rows, and its share of the weight."""
        classes = np.unique(self.y[self.rows], return_inverse=True)[1]
        weight = np.bincount(classes, self.weights_at(self.rows))
        return np.bincount(classes), weight / weight.sum()

    @cached_property
    def has_rare_class(self) -> bool:
        """Whether some class is so rare that accuracy cannot show what a model is worth."""
        if self.kind != Classes.kind:
            return any(part.has_rare_class for part in self.parts)
        counts, shares = self.class_sizes
        shares = shares[counts >= FEW_ROWS]
        if len(shares) < 2:
            return False
        return bool(shares.min() * len(shares) <= RARE_SHARE or shares.max() >= DOMINANT_SHARE)


def _class_labels(target: Classes, labels: Labels) -> np.ndarray:
    """Return the user's own labels as integers or text, since scorers such as "f1" go by them.

    A row that does not count, for a missing target or a weight of 0, gets the first label.
    """
    names = np.asarray(target.labels.astype(object).infer_objects())
    if names.dtype.kind == "f" and np.all((names == names.round()) & (abs(names) < 2**53)):
        names = names.astype(np.int64)
    if names.dtype.kind not in "biu":
        names = names.astype(str)
    return np.asarray(names[np.where(labels.counted, target.classes(labels), 0)])


def _numbers(target: Number, labels: Labels) -> np.ndarray:
    """Return each row's target as a float. Integers too large for one are less `target.origin`."""
    given = labels.outcomes[target.position].numbers(target.origin)
    if np.isinf(given[labels.counted]).any():
        raise InputError("The target holds an infinity, which no regressor can predict.")
    return target.outcomes(labels)[:, 0]
