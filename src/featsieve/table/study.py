"""What a table is coded against: its target, its evidence, and the columns with another role."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from featsieve.errors import InputError, Option
from featsieve.table import screening
from featsieve.table.columns import column_positions
from featsieve.table.dataset import Dataset
from featsieve.table.evidence import Evidence
from featsieve.table.series import check_alignment, column_of
from featsieve.table.targets import Labels, Target, learn_target
from featsieve.table.targets.labels import AllLabels

ROLES = {"groups": screening.GROUPS, "order": screening.ORDER}
BINS_UNDER_ADJUST = 5
MOST_STRATA = 250
ROWS_PER_TERM = 10


@dataclass
class Study:
    target: Target
    evidence: Evidence
    aside: dict[int, int] = field(default_factory=dict)  # a column, and its screening reason
    n_gaps: int = 0  # rows that were left out for a gap in the target
    counts_pairs: bool = True  # will pairs of columns be counted? It only steers what is prepared
    is_blind: bool = False  # must the codes owe nothing to the target?

    @classmethod
    def learn(cls, everyone: AllLabels, kind: str, aside: dict[int, int], count: int) -> "Study":
        """The study of `count` columns if all rows are independent."""
        n_rows, total, squares, gaps = everyone.total(_moments)
        if n_rows and not 0 < squares < np.inf:
            raise InputError(
                Option("sample_weight"), " is too large or too small to square. Rescale it."
            )
        scale = n_rows / total if total < n_rows else 1.0  # a row that counts is at least a row
        target = learn_target(everyone, kind, scale)
        evidence = Evidence.of_independent_rows(total * scale, target.n_classes, count)
        return cls(target, replace(evidence, weight_scale=scale), aside, int(gaps))

    def weighed(self, evidence: Evidence, everyone: AllLabels | None) -> "Study":
        """The study once repeats are weighed. A quantity then has the bins that its rows can fill,
        and if those are new, its evidence must be weighed again."""
        evidence, target = replace(evidence, weight_scale=self.evidence.weight_scale), self.target
        if everyone is not None and target.ordered and evidence.independent < evidence.total:
            scale = evidence.weight_scale * evidence.independent / evidence.total
            again = learn_target(everyone, target.kind, scale)
            target = again if again.n_classes != target.n_classes else target
        return replace(self, target=target, evidence=evidence)

    @cached_property
    def adjusted(self) -> list[int]:
        return [column for column, role in self.aside.items() if role == screening.ADJUSTED]

    @property
    def n_strata(self) -> int:
        """Into how many bins or strata the adjusted columns may part the rows."""
        return int(np.clip(np.sqrt(self.evidence.independent), 3, MOST_STRATA))

    def bins(self, positions: np.ndarray, n_bins: int) -> np.ndarray | int:
        """Where columns are adjusted for, MDL would cut the others by what must not count."""
        if not self.adjusted or self.is_blind:
            return n_bins
        terms = self.evidence.independent / ROWS_PER_TERM / len(self.adjusted)
        fine = min(self.n_strata, max(int(terms), 3))
        return np.where(np.isin(positions, self.adjusted), fine, n_bins or BINS_UNDER_ADJUST)

    def compared(self, identifiers: np.ndarray) -> np.ndarray:
        """The columns by which rows are equal or not, given a mask of the identifiers."""
        wanted = ~identifiers
        wanted[list(self.aside)] = False
        wanted[self.adjusted] = True
        return np.flatnonzero(wanted)


def _moments(labels: Labels) -> np.ndarray:
    n_rows, weights = np.count_nonzero(labels.counted), labels.weights
    with np.errstate(over="ignore"):
        sums = (n_rows, n_rows) if weights is None else (weights.sum(), weights @ weights)
    return np.array([n_rows, *sums, labels.n_gaps], float)


def named_columns(data: Dataset, header: Any, count: int) -> dict[str, int]:
    """The position of `groups` and of `order`, where they are given as a column of the table."""
    return {
        role: int(column_positions([wanted], header, count, role)[0])
        for role in ROLES
        if isinstance(wanted := getattr(data, role), str | int | np.integer)
    }


def roles(named: dict[str, int], adjust: Any, header: Any, count: int) -> dict[int, int]:
    """The columns that are no candidates, and why. One may be adjusted for and name the groups."""
    adjusted = column_positions(adjust, header, count, "adjust").tolist()
    aside = {column: ROLES[role] for role, column in named.items()}
    return aside | dict.fromkeys(adjusted, screening.ADJUSTED)


def read_labels(data: Dataset, named: dict[str, int], n_rows: int) -> Labels:
    """The labels of a table in memory."""
    given = {name: getattr(data, name) for name in ("y", "sample_weight", *ROLES)}
    for name, values in given.items():
        check_alignment(data.X, values, name if name == "y" else Option(name))
    given |= {role: column_of(data.X, column) for role, column in named.items()}
    return Labels(**given, n_rows=n_rows)
