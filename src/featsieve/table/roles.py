"""Columns that are no candidates, as they name the groups or the order, or are adjusted for."""

from typing import Any

import numpy as np

from featsieve.errors import Option
from featsieve.table import screening
from featsieve.table.columns import column_positions
from featsieve.table.dataset import Dataset
from featsieve.table.series import check_alignment, column_of
from featsieve.table.targets import Labels

ROLES = {"groups": screening.GROUPS, "order": screening.ORDER}


def named_columns(data: Dataset, header: Any, n_columns: int) -> dict[str, int]:
    """The position of `groups` and of `order`, where they are given as a column of the table."""
    positions = {}
    for role in ROLES:
        given = getattr(data, role)
        if isinstance(given, str | int | np.integer):
            positions[role] = int(column_positions([given], header, n_columns, role)[0])
    return positions


def roles(named: dict[str, int], adjust: Any, header: Any, n_columns: int) -> dict[int, int]:
    """By position, the role of each such column: `screening.GROUPS`, `ORDER` or `ADJUSTED`.

    `named` is from `named_columns`, and `adjust` is the user's option. A column that is both named
    and in `adjust` counts as adjusted for.
    """
    adjusted = column_positions(adjust, header, n_columns, "adjust").tolist()
    reasons = {column: ROLES[role] for role, column in named.items()}
    return reasons | dict.fromkeys(adjusted, screening.ADJUSTED)


def read_labels(data: Dataset, named: dict[str, int], n_rows: int) -> Labels:
    """The target, weights, groups and times of a table in memory."""
    given = {name: getattr(data, name) for name in ("y", "sample_weight", *ROLES)}
    for name, values in given.items():
        check_alignment(data.X, values, name if name == "y" else Option(name))
    given |= {role: column_of(data.X, column) for role, column in named.items()}
    return Labels(**given, n_rows=n_rows)
