"""The rows that count, in the order in which the coded table holds them."""

from dataclasses import dataclass, field

import numpy as np

from featsieve.kernels.layout import sort_by_class


@dataclass
class Rows:
    """Rows grouped by class. Class c has the slots `bounds[c]:bounds[c + 1]`.

    The last four arrays have an entry for each slot, or are empty.
    """

    order: np.ndarray  # the table's row in each slot, rising within a class
    classes: np.ndarray
    bounds: np.ndarray
    weights: np.ndarray  # empty if all are 1
    outcomes: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)))  # see `Target`
    units: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))  # keys of groups
    times: np.ndarray = field(default_factory=lambda: np.zeros(0))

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

    @classmethod
    def group(cls, classes: np.ndarray, n_classes: int, weights: np.ndarray | None) -> "Rows":
        """Group rows by their class numbers, leaving out those of class -1."""
        order, bounds = np.empty(len(classes), np.int64), np.zeros(n_classes + 2, np.int64)
        sort_by_class(classes.astype(np.int16, copy=False), bounds, order)
        order, bounds = order[bounds[0] :], bounds[:-1] - bounds[0]
        grouped = np.arange(n_classes, dtype=np.int16).repeat(np.diff(bounds))
        return cls(order, grouped, bounds, np.zeros(0) if weights is None else weights[order])
