"""The rows that take part in a fit, in the order in which the coded table stores them."""

from dataclasses import dataclass, field

import numpy as np

from featsieve.kernels.layout import sort_by_class


@dataclass
class Rows:
    """The n rows that have a target and a weight above zero, stored class by class.

    A class is a label of the target, or a bin if it is a quantity. Class c has the stored rows
    `bounds[c]` to `bounds[c + 1]`. The last four arrays have an entry for each stored row, or are
    empty. `outcomes` (n, k) are the target's numbers, such as a time and an event.
    """

    order: np.ndarray  # (n,) each stored row's position in the table, rising within a class
    classes: np.ndarray  # (n,) int16, rising
    bounds: np.ndarray  # (n_classes + 1,)
    weights: np.ndarray  # empty if all are 1
    outcomes: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))
    groups: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))  # each group's key
    times: np.ndarray = field(default_factory=lambda: np.zeros(0))

    @classmethod
    def by_class(cls, classes: np.ndarray, n_classes: int, weights: np.ndarray | None) -> "Rows":
        """Sort a table's rows by their class numbers, and leave out those of class -1."""
        order = np.empty(len(classes), np.int64)
        ends = np.zeros(n_classes + 2, np.int64)  # of class -1 and of each other, and a spare
        sort_by_class(classes.astype(np.int16, copy=False), ends, order)
        n_left_out = ends[0]
        order = order[n_left_out:]
        bounds = ends[:-1] - n_left_out
        stored_classes = np.arange(n_classes, dtype=np.int16).repeat(np.diff(bounds))
        stored_weights = np.zeros(0) if weights is None else weights[order]
        return cls(order, stored_classes, bounds, stored_weights)

    def __len__(self) -> int:
        return len(self.order)

    @property
    def n_classes(self) -> int:
        return len(self.bounds) - 1

    @property
    def full_weights(self) -> np.ndarray:
        """(n,) The weights, written out even if all are 1."""
        return self.weights if len(self.weights) else np.ones(len(self))

    @property
    def class_weights(self) -> np.ndarray:
        """(n_classes,) The summed weight of each class."""
        if len(self.weights):
            return np.bincount(self.classes, self.weights, self.n_classes)
        return np.diff(self.bounds).astype(float)

    def take(self, subset: np.ndarray) -> "Rows":
        """The stored rows at these rising indices."""
        optional = (self.weights, self.outcomes, self.groups, self.times)
        return Rows(
            self.order[subset],
            self.classes[subset],
            np.searchsorted(subset, self.bounds),
            *(values[subset] if len(values) else values for values in optional),
        )
