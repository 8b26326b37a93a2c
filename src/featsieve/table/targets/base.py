"""What every kind of target offers."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from featsieve.table.hashing import mix
from featsieve.table.rows import Rows
from featsieve.table.targets.labels import Labels
from featsieve.table.targets.responses import Response


class Target(ABC):
    """A target is learned once from all rows. It then describes any rows in two ways.

    Their `classes` are what information is counted on: the labels, or bins of a quantity. Their
    `outcomes` are the numbers themselves, for models and tests.

    The argument `labels` holds y, the weights, the groups and the times of some rows. A row counts
    if it has a target and a weight above 0.
    """

    kind: ClassVar[str]  # as users see it in `target_kind_`
    description: ClassVar[str]  # as in "... cannot take a censored target"
    ordered: ClassVar[bool] = False  # are the classes bins of a quantity, in rising order?
    is_compound: ClassVar[bool] = False  # has it more than one outcome?
    classes_suffice: bool = True  # do the classes say enough for a method that only counts them?
    may_be_labels: bool = False  # is it taken as a quantity only until the columns show otherwise?
    n_classes: int

    @property
    def heights(self) -> np.ndarray | None:
        """(n_classes,) Each class's rank, from 0; None if the classes have no order."""
        return np.arange(float(self.n_classes)) if self.ordered else None

    @abstractmethod
    def classes(self, labels: Labels) -> np.ndarray:
        """(n_rows,) Each row's class number. It means nothing where the row does not count."""

    @abstractmethod
    def outcomes(self, labels: Labels) -> np.ndarray:
        """(n_rows, n_outcomes) floats, finite where the row counts. Labels have no outcomes."""

    @abstractmethod
    def response(self, classes: np.ndarray, outcomes: np.ndarray, weights: np.ndarray) -> Response:
        """The target of some rows as centred columns that least squares can fit.

        `classes` (n,) may have been numbered anew, `outcomes` is (n, n_outcomes), and the
        `weights` (n,) have a mean of 1.
        """

    def rows(self, labels: Labels, weight_scale: float = 1.0, offset: int = 0) -> Rows:
        """The rows that count, sorted by class, with their weights times `weight_scale`.

        `offset` is the number of rows that count in earlier partitions.
        """
        classes = self.classes(labels)
        if labels.n_gaps or labels.weights is not None:
            classes = np.where(labels.counted, classes, -1)  # class -1 is left out
        weights = None if labels.weights is None else labels.weights * weight_scale
        rows = Rows.by_class(classes, self.n_classes, weights)
        outcomes = self.outcomes(labels)
        if outcomes.size:
            rows.outcomes = outcomes.take(rows.order, axis=0)
        if labels.groups is not None:
            keys = labels.groups[rows.order]  # floats, whose bits serve as integer keys
            # A row without a group is a group by itself, whose key is a hash of its place.
            own_keys = mix(np.arange(len(rows)) + offset).view(np.int64)
            rows.groups = np.where(np.isnan(keys), own_keys, keys.view(np.int64))
        if labels.times is not None:
            rows.times = labels.times[rows.order]
        return rows
