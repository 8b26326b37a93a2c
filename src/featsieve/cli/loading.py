"""From a file and the column flags to what a selector's `fit` takes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from featsieve.cli.terminal import note
from featsieve.errors import InputError, OptionError

if TYPE_CHECKING:
    import pandas as pd

    from featsieve.io.tables import Table

ALL = "all"


@dataclass(frozen=True)
class Problem:
    """A table, and the role of each of its columns."""

    table: Table
    target: str
    weight: str | None
    features: list[str]
    categorical: list[str]
    keep: list[str]

    @property
    def X(self) -> Any:
        """The features: a DataFrame, or a SciPy matrix if the file is sparse."""
        return self.table.features(self.features)

    @property
    def y(self) -> pd.Series:
        return self.table.column(self.target)

    @property
    def sample_weight(self) -> pd.Series | None:
        return None if self.weight is None else self.table.column(self.weight)

    @property
    def carried(self) -> list[str]:
        """The columns that go with the features into an output; the target comes last."""
        return [self.target] if self.weight is None else [self.weight, self.target]

    @property
    def column_options(self) -> dict[str, Any]:
        """`categorical` and `keep` for a selector, as positions in `X`; only those that apply."""
        roles = {"categorical": self.categorical, "keep": self.keep}
        if not any(roles.values()):
            return {}
        position = {name: index for index, name in enumerate(self.features)}
        return {role: [position[name] for name in names] for role, names in roles.items() if names}

    def labels(self, target_kind: str) -> list[str]:
        """The columns that are nominal even if they hold numbers."""
        return self.categorical + [self.target] * (target_kind == "classes")

    def fit(self, method: Any) -> Any:
        """Fit a selection method, with the columns that the user marked as labels or kept."""
        from featsieve.table import Dataset

        vars(method).update(self.column_options)
        X = self.X
        names = None if hasattr(X, "columns") else self.features
        return method.fit(Dataset(X, self.y, self.sample_weight, names=names))


def read_settings(reading: dict[str, Any], lenient: Sequence[str]) -> dict[str, Any]:
    return reading | {"lenient": ALL if ALL in lenient else lenient}


def lenient_columns(roles: dict[str, Any]) -> list[str]:
    """Columns that are labels or left out need not be readable as numbers or dates."""
    return [*(roles.get("categorical") or ()), *(roles.get("exclude") or ())]


def load_table(file: str, reading: dict[str, Any], lenient: Sequence[str] = ()) -> Table:
    """Read `file`, and say in one line what was decided about it.

    The `lenient` columns, which may be "all", stay text if their numbers or dates are unclear.
    """
    from featsieve.io.parts import load_file_or_parts

    table = load_file_or_parts(file, **read_settings(reading, lenient))
    note(f"Read {table.summary()}")
    return table


def load_problem(file: str, reading: dict[str, Any], target: str | None, **roles: Any) -> Problem:
    """Read `file`, and give its columns the `roles` of `assign_roles`."""
    return assign_roles(load_table(file, reading, lenient_columns(roles)), target, **roles)


def assign_roles(
    table: Table,
    target: str | None,
    *,
    categorical: Sequence[str] | None = None,
    exclude: Sequence[str] | None = None,
    keep: Sequence[str] | None = None,
    weight: str | None = None,
) -> Problem:
    """Resolve the column flags, as the user typed them, against the table's names."""
    from featsieve.io.names import find_column, find_columns

    target = _find_target(table, target)
    weight = table.weight if weight is None else find_column(weight, table.names)
    if weight == target:
        raise OptionError(f"{target!r} cannot be both the target and the weight.")
    if weight is not None and table.column(weight).dtype.kind not in "iuf":
        raise InputError(f"The weights in {weight!r} are not numbers. Check --weight.")

    left_out = {target, weight, *find_columns(exclude or (), table.names)}
    features = [name for name in table.names if name not in left_out]
    if not features:
        raise InputError(
            f"{table.source} has no column to choose from besides {target!r}. "
            "If it should have, check --separator and --exclude."
        )
    kept = find_columns(keep or (), table.names)
    if clash := [name for name in kept if name in left_out]:
        raise OptionError(f"Cannot keep {clash[0]!r}: it is the target, the weight or excluded.")
    labels = [name for name in nominal_columns(table, categorical or ()) if name not in left_out]
    table.weight = weight
    return Problem(table, target, weight, features, labels, kept)


def nominal_columns(table: Table, categorical: Sequence[str]) -> list[str]:
    """The columns whose numbers are labels, by the file's word or the user's."""
    from featsieve.io.names import find_columns

    if list(categorical) == [ALL]:
        return table.names
    return list(dict.fromkeys(table.coded + find_columns(categorical, table.names)))


def _find_target(table: Table, wanted: str | None) -> str:
    from featsieve.io.names import find_column, listing

    # svmlight and MATLAB files say which column is the target, but people call it many things.
    if table.target and (wanted is None or wanted.casefold() in ("y", "label", "target")):
        return table.target
    if wanted is None:
        raise OptionError(
            f"Say which column to predict with --target. The columns are {listing(table.names)}."
        )
    return find_column(wanted, [name for name in table.names if name != table.weight])
