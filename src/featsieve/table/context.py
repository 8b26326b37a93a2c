"""What a table is coded against: its target, its evidence, and the columns with another role.

The evidence is how many independent rows the table is worth, given its weights and repeated rows.
`labels` hold the target, weights, groups and times. A row counts if it has a target and a weight
above 0.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from featsieve.errors import InputError, Option
from featsieve.table import screening
from featsieve.table.evidence import Evidence
from featsieve.table.rows import Rows
from featsieve.table.targets import Labels, Target, learn_target
from featsieve.table.targets.labels import AllLabels

BINS_UNDER_ADJUST = 5  # quantile bins of the other columns, unless the user gives a number
MAX_STRATA = 250
ROWS_PER_TERM = 10  # of a model of the adjusted columns


@dataclass
class CodingContext:
    """All that coding needs to know beside the columns' values."""

    target: Target
    evidence: Evidence
    # The columns set aside for a role, by position: `screening.GROUPS`, `ORDER` or `ADJUSTED`.
    aside: dict[int, int] = field(default_factory=dict)
    n_gaps: int = 0  # rows that were left out for a gap in the target
    has_groups: bool = False  # were groups given, and is there more than one?
    has_order: bool = False  # the same for times
    counts_pairs: bool = True  # will pairs of columns be counted? It only steers what is prepared
    is_blind: bool = False  # must the codes owe nothing to the target?

    @classmethod
    def learn(cls, labels: AllLabels, kind: str, aside: dict[int, int]) -> "CodingContext":
        """Learn the target, and take all rows to be independent. `kind` is the option `target`."""
        n_rows, total, squares, n_gaps = labels.total(_weight_sums)
        if n_rows and not 0 < squares < np.inf:
            raise InputError(
                Option("sample_weight"), " is too large or too small to square. Rescale it."
            )
        scale = n_rows / total if total < n_rows else 1.0  # raises a mean weight under 1 to 1
        target = learn_target(labels, kind, scale)
        evidence = Evidence.of_independent_rows(total * scale, target.n_classes)
        extremes = labels.total(_extremes, merge=_unite)
        has_groups, has_order = (len(seen) > 1 for seen in extremes)
        # A column that names one group, or one time, is screened as any constant is.
        is_used = {screening.GROUPS: has_groups, screening.ORDER: has_order}
        aside = {column: role for column, role in aside.items() if is_used.get(role, True)}
        evidence = replace(evidence, weight_scale=scale)
        return cls(target, evidence, aside, int(n_gaps), has_groups, has_order)

    def with_evidence(self, evidence: Evidence, labels: AllLabels | None) -> "CodingContext":
        """The same, once weights and repeated rows have been taken into account.

        Given the `labels`, a quantity gets only as many bins as its independent rows can fill. If
        that makes a new target, its evidence must be measured again.
        """
        evidence = replace(evidence, weight_scale=self.evidence.weight_scale)
        target = self.target
        if labels is not None and target.ordered and evidence.n_units < evidence.total:
            # The independent rows ("units") for each 1 of the weights as the user gave them.
            rows_per_weight = evidence.weight_scale * evidence.n_units / evidence.total
            coarser = learn_target(labels, target.kind, rows_per_weight)
            if coarser.n_classes != target.n_classes:
                target = coarser
        return replace(self, target=target, evidence=evidence)

    def rows(self, labels: Labels, offset: int = 0) -> Rows:
        """The rows that count, sorted by class. `offset` is their number in earlier partitions."""
        rows = self.target.rows(labels, self.evidence.weight_scale, offset)
        if not self.has_groups:
            rows.groups = rows.groups[:0]
        if not self.has_order:
            rows.times = rows.times[:0]
        return rows

    @cached_property
    def adjusted(self) -> list[int]:
        """The positions of the columns that are adjusted for."""
        return [column for column, role in self.aside.items() if role == screening.ADJUSTED]

    @property
    def n_strata(self) -> int:
        """Into how many bins or strata the adjusted columns may part the rows."""
        return int(np.clip(np.sqrt(self.evidence.n_units), 3, MAX_STRATA))

    def bins(self, positions: np.ndarray, n_bins: int) -> np.ndarray:
        """How many quantile bins each of these columns gets, given the user's choice `n_bins`.

        0 stands for cuts by minimum description length (MDL). Under `adjust` no column gets those,
        since they would follow what the adjusted columns explain. The adjusted columns themselves
        get as many bins as the rows can fit.
        """
        if not self.adjusted or self.is_blind:
            return np.full(len(positions), n_bins)
        n_terms = self.evidence.n_units / ROWS_PER_TERM / len(self.adjusted)
        fine = min(self.n_strata, max(int(n_terms), 3))
        return np.where(np.isin(positions, self.adjusted), fine, n_bins or BINS_UNDER_ADJUST)

    def compared(self, is_identifier: np.ndarray) -> np.ndarray:
        """The positions of the columns that decide whether two rows are equal."""
        is_compared = ~is_identifier
        is_compared[list(self.aside)] = False
        is_compared[self.adjusted] = True
        return np.flatnonzero(is_compared)


def _weight_sums(labels: Labels) -> np.ndarray:
    """The counted rows, their weight, their squared weights, and the rows without a target."""
    n_rows = np.count_nonzero(labels.counted)
    weights = labels.weights
    with np.errstate(over="ignore"):
        sums = (n_rows, n_rows) if weights is None else (weights.sum(), weights @ weights)
    return np.array([n_rows, *sums, labels.n_gaps], float)


def _extremes(labels: Labels) -> list[set[float]]:
    """The lowest and the highest group, and the same for times. A gap counts as -inf."""
    found = []
    for values in (labels.groups, labels.times):
        if values is None or not labels.counted.any():
            found.append(set[float]())
            continue
        values = np.nan_to_num(values[labels.counted], nan=-np.inf)
        found.append({values.min(), values.max()})
    return found


def _unite(left: list[set[float]], right: list[set[float]]) -> list[set[float]]:
    return [one | other for one, other in zip(left, right, strict=True)]
