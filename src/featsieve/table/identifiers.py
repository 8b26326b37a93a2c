"""Tell distinct whole numbers that measure something from those that only number the rows.

The target is seen as K classes. It is "ordered" if they are bins of a quantity, such as a number or
a survival time. Their "heights" (K,) are their ranks from 0. Such bins have heights, and so have
labels that are an ordered category, whole numbers, or only two. For other labels they are None.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from featsieve.errors import Message, Option
from featsieve.table.context import CodingContext
from featsieve.table.sorted_columns import SortedColumns

RELATED_P = 0.005  # one true identifier in 200 seems as related to the target
FULL_GRID = 0.5  # a measurement, such as a price, fills less of its grid than this


@dataclass
class Suspect:
    """How the target goes with a column that looks like an identifier.

    The two statistics are chi-squared by chance, if each unit of weight is an independent row.
    """

    is_counter: bool  # does the column go up in ones from 0 or 1?
    sorts_classes: bool  # in the column's order, does each class form a single run?
    between_classes: float  # Kruskal and Wallis's statistic of its ranks, with K - 1 df
    trend: float  # its part that is linear in the heights, with 1 df; 0 if there are none

    @classmethod
    def of(cls, columns: SortedColumns, index: int, heights: np.ndarray | None) -> "Suspect":
        """Measure the column at `index` of `columns`, whose entries are sorted by value.

        Class k has the weight W_k, the weighted sum R_k of standardised ranks, and the centred
        height h_k. Then between_classes = sum(R_k^2 / W_k), and
        trend = sum(R_k h_k)^2 / sum(W_k h_k^2).
        """
        entries = columns.entries(index)
        values = columns.values[entries]
        classes = columns.classes[entries]
        weights = columns.weights[entries].astype(float)
        is_counter = values[0] in (0, 1) and values[-1] - values[0] == len(values) - 1
        is_new_value = np.append(True, values[1:] > values[:-1])
        first_classes = classes[is_new_value]
        n_changes = np.count_nonzero(np.diff(first_classes))
        sorts_classes = n_changes < np.count_nonzero(np.bincount(first_classes))

        # Ranks with a mean of 0 and a variance of 1. A cell of a histogram shares one rank.
        value_numbers = is_new_value.cumsum() - 1
        shares = np.bincount(value_numbers, weights) / weights.sum()
        ranks = np.sqrt(12) * (shares.cumsum() - shares / 2 - 0.5)[value_numbers]
        rank_sums = np.bincount(classes, weights * ranks, columns.n_classes)
        class_weights = np.bincount(classes, weights, columns.n_classes)
        between_classes = rank_sums**2 @ (1 / class_weights.clip(1e-300))
        trend = 0.0
        if heights is not None and np.count_nonzero(class_weights) > 1:
            heights = heights - np.average(heights, weights=class_weights)
            trend = (rank_sums @ heights) ** 2 / (class_weights @ heights**2)
        return cls(bool(is_counter), bool(sorts_classes), float(between_classes), float(trend))

    def is_related(self, context: CodingContext, gain: float, n_distinct: int) -> bool:
        """Is it related to the target, by its ranks or by the `gain` of its best split?

        `gain` is the information gain of the best cut in two, in bits times the rows' weight. So
        2 ln(2) gain is the G statistic. `n_distinct` counts the column's values. Each statistic is
        scaled from weight to independent rows by `rows_per_weight`.
        """
        from scipy.special import chdtrc

        target = context.target
        rows_per_weight = context.evidence.rows_per_weight
        freedom = target.n_classes - 1
        by_ranks = []
        if target.heights is not None:
            by_ranks.append(chdtrc(1, self.trend * rows_per_weight))
        # The trend suffices for a quantity or two classes. With more labels, order may not matter.
        if target.heights is None or not (target.ordered or freedom == 1):
            by_ranks.append(chdtrc(freedom, self.between_classes * rows_per_weight))
        # Bonferroni's correction, for the tests of ranks and for the places where a split can go.
        by_split = chdtrc(freedom, np.log(4) * gain * rows_per_weight) * n_distinct
        return bool(min(min(by_ranks) * len(by_ranks), by_split) < RELATED_P)

    def verdict(
        self, name: Any, context: CodingContext, gain: float, n_distinct: int, span: float
    ) -> tuple[bool, Message | None]:
        """Whether the column is a measurement and so stays, and a warning if that is in doubt.

        `span` is the number of places, from the lowest value to the highest, on the coarsest
        regular grid through the values: 4 for 10, 20 and 40. The column fills `n_distinct` of
        them. `gain` is as in `is_related`, and `name` is for the warning.
        """
        is_quantity = context.target.ordered
        if not (self.is_related(context, gain, n_distinct) or (self.sorts_classes and is_quantity)):
            return False, None
        if n_distinct < FULL_GRID * span:
            return True, None
        if self.is_counter and self.sorts_classes:
            return False, None  # the row number of a file that is sorted by its target
        if self.is_counter or (self.sorts_classes and not is_quantity):
            return False, Message(
                f"Column {name!r} is related to the target, but looks like a row counter and "
                "was left out. If it measures something, name it in ",
                Option("keep"),
                ".",
            )
        return True, Message(
            f"Column {name!r} has its own whole number in every row, as a row counter "
            "has, and is related to the target. Leave it out if it only numbers the rows."
        )
