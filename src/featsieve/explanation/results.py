"""The plain records that a fitted selector offers as `validation_` and `design_`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from featsieve.table import Dataset
from featsieve.table.codebook import Codebook
from featsieve.table.targets import Censored, Several

UNNAMED = "(given as values)"


class _Record(Mapping[str, Any]):
    """Lets a dataclass also be read as a dictionary: `record["kept"]`, or `dict(record)`."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __getitem__(self, name: str) -> Any:
        if name not in self.__dataclass_fields__:
            raise KeyError(name)
        return getattr(self, name)

    def __iter__(self) -> Iterator[str]:
        return (field.name for field in fields(self))

    def __len__(self) -> int:
        return len(fields(self))


@dataclass(frozen=True, eq=False)
class Validation(_Record):
    """How well a selection predicts rows that took no part in choosing it.

    The selector is fitted again on the training rows of each fold. Models of the columns that it
    keeps there then predict the fold's test rows. Every score is NaN if the table is too small
    to be split.

    Attributes
    ----------
    metric : str
        "ROC AUC" for two classes, "accuracy" for more, "R squared" for a number, and
        "concordance" for a censored time.
    kept : float
        The score of the kept columns, with any that are adjusted for.
    all : float
        The score of all usable columns, by the same models on the same rows.
    error : float
        The standard error of `kept`.
    stability : Series
        For each kept column, by name and in the order picked, the share of folds that keep it.
    baseline : float
        The score without any candidate column: that of a guess, or of the adjusted columns alone.
    n_folds : int
        How many folds were scored.
    n_rows : int
        How many test rows those folds have in all.
    split : str
        What was held out: "rows", "groups" or "later rows".
    """

    metric: str
    kept: float
    all: float
    error: float
    stability: pd.Series
    baseline: float
    n_folds: int
    n_rows: int
    split: str

    def __eq__(self, other: object) -> bool:
        """Compare by value, with NaN equal to NaN."""
        if not isinstance(other, Validation):
            return NotImplemented
        return all(pd.Series(self[name]).equals(pd.Series(other[name])) for name in self)


@dataclass(frozen=True)
class Design(_Record):
    """The design of the study, as `fit` understood it.

    A role holds the name of its column or Series, "(given as values)" if it has no name, or None
    if the fit had no such role.

    Attributes
    ----------
    target : tuple of str
        One name, or those of the time and the event, or one for each of several targets.
    target_kind : str
        "classes", "numeric", "survival" or "several".
    groups : str or None
        What names the groups of rows. It may be a repeated ID that `fit` found by itself.
    order : str or None
        What gives the time of each row.
    adjusted : tuple of str
        The columns that were adjusted for.
    weights : str or None
        What gives the weight of each row.
    n_rows : int
        How many rows took part.
    n_rows_left_out : int
        How many rows were left out because their target is missing.
    """

    target: tuple[str, ...]
    target_kind: str
    groups: str | None
    order: str | None
    adjusted: tuple[str, ...]
    weights: str | None
    n_rows: int
    n_rows_left_out: int

    @classmethod
    def of(cls, data: Dataset, codebook: Codebook) -> Self:
        """Read the design from the arguments of `fit` and from the table that they gave."""
        groups = data.groups if codebook.repeated_id is None else codebook.repeated_id
        return cls(
            target=_target_names(codebook.target),
            target_kind=codebook.target.kind,
            groups=_role_name(groups, codebook),
            order=_role_name(data.order, codebook),
            adjusted=tuple(_role_name(column, codebook) or "" for column in codebook.adjusted),
            weights=_role_name(data.sample_weight, codebook),
            n_rows=int(codebook.n_rows),
            n_rows_left_out=int(codebook.summary.context.n_gaps),
        )


def _target_names(target: Any) -> tuple[str, ...]:
    if isinstance(target, Censored):
        names = list(target.names)
    elif isinstance(target, Several):
        names = [part.name for part in target.parts]
    else:
        names = [target.name]
    return tuple(UNNAMED if name is None else str(name) for name in names)


def _role_name(given: Any, codebook: Codebook) -> str | None:
    """The name of a role that was given as a column's name, as its position, or as values."""
    if given is None or isinstance(given, str):
        return given
    if isinstance(given, int | np.integer):
        position = int(given) % len(codebook)
        return f"x{position}" if codebook.header is None else str(codebook.header[position])
    # A Dask array's `name` is only the key of its task.
    name = getattr(given, "name", None) if hasattr(given, "to_frame") else None
    return UNNAMED if name in (None, "") else str(name)
