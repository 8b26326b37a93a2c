"""What every kind of target offers."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
import pandas as pd

from featsieve.table.rows import Rows
from featsieve.table.targets.labels import Labels
from featsieve.table.targets.responses import Response


class Target(ABC):
    """Learned from all rows, it gives any rows their classes and their outcomes."""

    kind: ClassVar[str]  # a label for users; code asks the other members
    description: ClassVar[str]  # as in "... cannot take a censored target"
    ordered: ClassVar[bool] = False  # does a higher class stand for more of something?
    is_compound: ClassVar[bool] = False  # has it more than one outcome?
    faithful: bool = True  # may a method that only counts classes stand on them?
    n_classes: int

    @property
    def heights(self) -> np.ndarray | None:
        """For each class, how high it stands; None if the classes have no order."""
        return np.arange(float(self.n_classes)) if self.ordered else None

    @abstractmethod
    def classes(self, labels: Labels, offset: int = 0) -> np.ndarray:
        """Each row's class, which means nothing where the row does not count.

        `offset` is the number of rows that count in earlier partitions.
        """

    @abstractmethod
    def outcomes(self, labels: Labels) -> np.ndarray:
        """The target as a rows x outcomes matrix of floats, finite where the row counts."""

    @abstractmethod
    def response(self, classes: np.ndarray, outcomes: np.ndarray, masses: np.ndarray) -> Response:
        """What a model fits to some rows. Their classes may be numbered anew."""

    def whole_numbers(self, classes: np.ndarray, outcomes: np.ndarray) -> np.ndarray | None:
        """Some rows' values, if it is open whether they are labels or a quantity."""
        return None

    def rows(self, labels: Labels, scale: float = 1.0, offset: int = 0) -> Rows:
        """The rows that count, with their weights times `scale`."""
        classes = self.classes(labels, offset)
        if labels.n_gaps or labels.weights is not None:
            classes = np.where(labels.counted, classes, -1)
        weights = None if labels.weights is None else labels.weights * scale
        rows = Rows.group(classes, self.n_classes, weights)
        if (outcomes := self.outcomes(labels)).size:
            rows.outcomes = outcomes.take(rows.order, axis=0)
        if labels.groups is not None:
            keys = labels.groups[rows.order]  # a row without a group is one by itself
            own = pd.util.hash_array(np.arange(len(rows)) + offset).view(np.int64)
            rows.units = np.where(np.isnan(keys), own, keys.view(np.int64))
        if labels.times is not None:
            rows.times = labels.times[rows.order]
        return rows
