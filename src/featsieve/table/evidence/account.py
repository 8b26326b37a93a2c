"""How much evidence the rows hold. Every test of chance and every cut goes by this."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Evidence:
    """Weights and repeats lower the evidence for all columns, and groups and order for each."""

    total: float  # the weight of all rows
    rows: float  # how many independent rows of equal weight would make a test as sharp
    chance_share: float  # a distinct row of weight m stands for 1 + (m - 1) x this many rows
    lumps: np.ndarray  # for each class, the weight that comes and goes as one row
    copies: np.ndarray  # for each class, the mean weight of an independent row
    independent: float  # the number of independent rows, whatever their weights
    inflation: np.ndarray  # of each column's chi-squared statistic with the target; at least 1
    weight_scale: float = 1.0  # the rows' weights are the user's times this

    @classmethod
    def of_independent_rows(cls, total: float, n_classes: int, n_columns: int) -> "Evidence":
        ones = np.ones(n_classes)
        return cls(total, total, 1.0, ones, ones, total, np.broadcast_to(1.0, n_columns))

    def worth(self, columns: np.ndarray | int) -> np.ndarray:
        """How many independent rows a weight of 1 is worth to each of these columns."""
        return np.asarray(self.rows / self.total / self.inflation[columns])
