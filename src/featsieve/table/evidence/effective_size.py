"""The effective sample size of a table. Tests of chance and MDL's cuts go by it."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Evidence:
    """How far weights and repeated rows reduce what a table can show.

    An independent unit is a row together with all its mere copies. Rows that are equal by chance
    are separate units. If units have the weights w, Kish's design effect is sum(w^2) / sum(w).
    """

    total: float  # the weight of all rows
    effective_rows: float  # the effective sample size: independent, equal rows that test as sharply
    chance_share: float  # equal rows of total weight m are 1 + (m - 1) * chance_share units
    design_effects: np.ndarray  # (n_classes,) each class's design effect
    unit_weights: np.ndarray  # (n_classes,) the mean weight of a unit
    n_units: float  # the number of units, whatever their weights
    weight_scale: float = 1.0  # the rows' weights are the user's times this

    @classmethod
    def of_independent_rows(cls, total: float, n_classes: int) -> "Evidence":
        """The evidence of `total` rows of weight 1, of which none is a copy."""
        ones = np.ones(n_classes)
        return cls(total, total, 1.0, ones, ones, total)

    @property
    def rows_per_weight(self) -> float:
        """How many independent rows a weight of 1 is worth."""
        return self.effective_rows / self.total


def effective_size(class_weights: np.ndarray, design_effects: np.ndarray) -> float:
    """The total weight, over how much these design effects inflate a chi-squared test.

    Both arrays are (n_classes,). The test is of any column against the classes. Its inflation is
    sum(e^2) / sum(e) over Rao and Scott's eigenvalues e (Annals of Statistics, 1984). For design
    effects d and class shares p, they are those of diag(d) (I - sqrt(p) sqrt(p)'), and the two sums
    are the traces of that matrix and of its square.
    """
    total = class_weights.sum()
    if np.ptp(design_effects) == 0:
        return float(total / design_effects[0])
    prior = class_weights / total
    eigenvalue_sum = design_effects @ (1 - prior)
    square_sum = design_effects**2 @ (1 - 2 * prior) + (design_effects @ prior) ** 2
    return float(total / (square_sum / eigenvalue_sum))
