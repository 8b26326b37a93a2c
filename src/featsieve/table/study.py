"""What a table is coded against: its target, and the columns that have another role."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from featsieve.errors import FeatsieveWarning, Option
from featsieve.table import screening
from featsieve.table.columns import column_positions
from featsieve.table.dataset import Dataset
from featsieve.table.series import check_alignment, column_of
from featsieve.table.target import Labels, Target, learn_target
from featsieve.table.target.labels import AllLabels
from featsieve.table.weights import weight_moments, weight_scale

ROLES = {"groups": screening.GROUPS, "order": screening.ORDER}


@dataclass
class Study:
    target: Target
    scale: float = 1.0  # of the weights
    aside: dict[int, int] = field(default_factory=dict)  # a column, and its screening reason

    @classmethod
    def learn(cls, everyone: AllLabels, kind: str, named: dict[str, int]) -> "Study":
        scale = weight_scale(everyone.total(weight_moments))
        target = learn_target(everyone, kind, scale)
        if count := everyone.total(_gaps):
            rows = "1 row has" if count == 1 else f"{count:,} rows have"
            warnings.warn(
                FeatsieveWarning(f"{rows} a missing target and took no part."), stacklevel=2
            )
        return cls(target, scale, {column: ROLES[role] for role, column in named.items()})


def _gaps(labels: Labels) -> int:
    return labels.n_gaps


def named_columns(data: Dataset, header: Any, count: int) -> dict[str, int]:
    """The position of `groups` and of `order`, where they are given as a column of the table."""
    return {
        role: int(column_positions([wanted], header, count, role)[0])
        for role in ROLES
        if isinstance(wanted := getattr(data, role), str | int | np.integer)
    }


def read_labels(data: Dataset, named: dict[str, int], n_rows: int) -> Labels:
    """The labels of a table in memory."""
    given = {name: getattr(data, name) for name in ("y", "sample_weight", *ROLES)}
    for name, values in given.items():
        check_alignment(data.X, values, name if name == "y" else Option(name))
    given |= {role: column_of(data.X, column) for role, column in named.items()}
    return Labels(**given, n_rows=n_rows)
