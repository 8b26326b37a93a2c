"""From the column flags, as the user typed them, to what a selector's `fit` takes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from featsieve.errors import InputError, OptionError

if TYPE_CHECKING:
    from featsieve.io.tables import Table

ALL = "all"
_MAX_LABELS_SEARCHED = 1_000_000


@dataclass(frozen=True)
class Roles:
    """A table, and what each of its columns is for."""

    table: Table
    targets: list[str]
    event: str | None  # for survival: whether the event happened at the target's time
    weight: str | None
    groups: str | None  # rows with one value here belong together
    order: str | None  # it puts the rows in order of time
    features: list[str]  # the candidates, and the columns to adjust for
    categorical: list[str]  # features that are labels, even if they hold numbers
    keep: list[str]  # kept whatever their score
    adjust: list[str]  # confounders, which are never selected
    together: list[list[str]]  # sets that are kept or dropped as one
    target_kind: str | None  # None leaves it to the selector

    @property
    def X(self) -> Any:
        """The features: a DataFrame, or a SciPy matrix if the file is sparse."""
        return self.table.features(self.features)

    @property
    def outcomes(self) -> list[str]:
        """The names of the columns of `y`."""
        return self.targets if self.event is None else [*self.targets, self.event]

    @property
    def y(self) -> Any:
        names = self.outcomes
        return self.table.column(names[0]) if len(names) == 1 else self.table.take(names)

    @property
    def fit_arguments(self) -> dict[str, Any]:
        """Those of `sample_weight`, `groups` and `order` that were named, as columns."""
        named = {"sample_weight": self.weight, "groups": self.groups, "order": self.order}
        return {role: self.table.column(name) for role, name in named.items() if name is not None}

    @property
    def options(self) -> dict[str, Any]:
        """The parameters of a selector that these roles set, with columns as positions in `X`."""
        lists = {"categorical": self.categorical, "keep": self.keep, "adjust": self.adjust}
        options: dict[str, Any] = {"target": self.target_kind} if self.target_kind else {}
        if any(lists.values()) or self.together:
            at = {name: position for position, name in enumerate(self.features)}
            options |= {role: [at[name] for name in own] for role, own in lists.items() if own}
            if self.together:
                options["together"] = [[at[name] for name in own] for own in self.together]
        return options

    @property
    def carried(self) -> list[str]:
        """The columns that go with the kept ones into an output; the target comes last."""
        named = (*self.adjust, self.groups, self.order, self.weight, *self.outcomes)
        return list(dict.fromkeys(name for name in named if name is not None))

    def labels(self, target_kind: str) -> list[str]:
        """The columns that are nominal even if they hold numbers."""
        return self.categorical + (self.targets if target_kind == "classes" else [])

    def fit(self, selector: Any) -> Any:
        """Fit `selector` to the table, with the options that these roles set."""
        from featsieve.table import Dataset

        X = self.X
        names = None if hasattr(X, "columns") else self.features
        data = Dataset(X, self.y, **self.fit_arguments, names=names)
        return selector.set_params(**self.options).fit(data)


def assign_roles(
    table: Table,
    *,
    target: Sequence[str] = (),
    event: str | None = None,
    target_kind: str | None = None,
    weight: str | None = None,
    groups: str | None = None,
    order: str | None = None,
    categorical: Sequence[str] = (),
    exclude: Sequence[str] = (),
    keep: Sequence[str] = (),
    adjust: Sequence[str] = (),
    together: Sequence[str] = (),
) -> Roles:
    """Resolve the column flags against the table's names. It also sets `table.weight`."""
    from featsieve.cli.naming import resolve_names
    from featsieve.io.names import resolve_name

    targets = _targets(table, target)
    event, weight, groups, order = (
        None if name is None else resolve_name(name, table.names)
        for name in (event, weight, groups, order)
    )
    excluded = resolve_names(exclude, table.names)
    kept = resolve_names(keep, table.names)
    adjusted = resolve_names(adjust, table.names)
    sets = [resolve_names([listed], table.names) for listed in together]
    weight = weight or table.weight
    table.weight = weight
    if weight is not None and not _holds_numbers(table.column(weight)):
        raise InputError(f"The weights in {weight!r} are not numbers. Check --weight.")

    # The columns of each role, under the words that an error uses for it.
    outcomes: dict[str, Any] = {"the target": targets, "the event": [event]}
    design: dict[str, Any] = {"the weight": [weight], "the groups": [groups], "the order": [order]}
    adjusting = {"adjusted for": adjusted}
    excluding = {"excluded": excluded}
    wanted = {"kept": kept, "in a set of --together": [name for own in sets for name in own]}
    no_features = outcomes | design | excluding
    _refuse_clashes(outcomes, outcomes | design | adjusting)
    _refuse_clashes(adjusting, design | excluding)
    _refuse_clashes(wanted, no_features | adjusting)

    # The columns joined from --labels may hold anything, so they are features only if named.
    unnamed_joined = set(table.joined).difference(*wanted.values(), adjusted)
    left_out = unnamed_joined.union(*no_features.values())
    features = [name for name in table.names if name not in left_out]
    if len(features) == len(adjusted):
        raise InputError(
            f"{table.source} has no column to choose from besides {targets[0]!r}. "
            "If it should have, check --separator and --exclude."
        )
    return Roles(
        table=table,
        targets=targets,
        event=event,
        weight=weight,
        groups=groups,
        order=order,
        features=features,
        categorical=[name for name in nominal_columns(table, categorical) if name not in left_out],
        keep=kept,
        adjust=adjusted,
        together=sets,
        target_kind=_target_kind(target_kind, targets, event),
    )


def _holds_numbers(column: Any) -> bool:
    """Whether a column is of numbers, or of text that holds them, as a workbook's may."""
    from featsieve.table.text import parse_text

    if column.dtype.kind == "O" and not hasattr(column, "dask"):
        column = parse_text(column)
    return column.dtype.kind in "iuf"


def reading_record(table: Table, names: Sequence[str]) -> dict[str, Any]:
    """The keys of a saved selection that let `apply` read the columns `names` as they were read.

    "reading" holds what was decided or given about the file, such as its separator. Its "given"
    says which of the decimal mark, the order of dates and the encoding the user set. "text" lists
    those of the columns that were text.
    """
    options = table.options
    hints = {name: value for name, value in table.hints.items() if name != "names"}
    for name in ("format", "quotes", "gaps", "stray_words"):
        if getattr(options, name) is not None:
            hints[name] = getattr(options, name)
    hints["given"] = [n for n in ("decimal", "date_order", "encoding") if getattr(options, n)]
    types = {field.name: field.type for field in table.schema or ()}
    level_types = {n: getattr(types[n], "value_type", types[n]) for n in names if n in types}
    text = [name for name, own in level_types.items() if "string" in str(own)]
    return {"reading": hints, "text": text}


def nominal_columns(table: Table, categorical: Sequence[str]) -> list[str]:
    """The columns whose numbers are labels, by the file's word or the user's."""
    from featsieve.cli.naming import resolve_names

    if list(categorical) == [ALL]:
        return table.names
    return list(dict.fromkeys(table.nominal + resolve_names(categorical, table.names)))


def _targets(table: Table, wanted: Sequence[str]) -> list[str]:
    """The columns that --target names, or the one that the file's format marks."""
    from featsieve.cli.naming import resolve_names
    from featsieve.io.names import listing

    # svmlight and MATLAB files say which column is the target, but people call it many things.
    if table.target and all(name.casefold() in ("y", "label", "target") for name in wanted):
        return [table.target]
    try:
        targets = resolve_names(wanted, [name for name in table.names if name != table.weight])
    except OptionError as error:
        raise OptionError(error.message, transposing_hint(table, wanted)) from None
    if targets:
        return targets
    raise OptionError(
        f"Say which column to predict with --target. The columns are {listing(table.names)}."
    )


def transposing_hint(table: Table, targets: Sequence[str]) -> str:
    """A sentence to add to an error, if a target is among the labels of the rows."""
    from featsieve.cli.labels import row_labels
    from featsieve.io.names import match_name
    from featsieve.io.tables import DenseTable

    if not isinstance(table, DenseTable) or table.options.transpose:
        return ""
    labels = row_labels(table)[:_MAX_LABELS_SEARCHED].drop_null().unique().to_pylist()
    found = [
        name for name in targets if match_name(name, labels) and not match_name(name, table.names)
    ]
    if not found:
        return ""
    return f" A row is labelled {found[0]!r}: if the features are in rows, give --transpose."


def _target_kind(given: str | None, targets: list[str], event: str | None) -> str | None:
    """The selector's option `target`: as given, or "survival" if there is an event."""
    if event is None:
        return given
    if len(targets) > 1:
        raise OptionError("--event goes with one --target, which holds the times.")
    if given not in (None, "survival"):
        raise OptionError(f"--event makes the target a survival time, so it cannot be {given}.")
    return "survival"


def _refuse_clashes(roles: dict[str, Any], others: dict[str, Any]) -> None:
    """Refuse a column that has one of `roles` and another of `others`. Both hold lists of names."""
    for role, names in roles.items():
        for other, taken in others.items():
            both = sorted({*names} & {*taken} - {None})
            if both and role != other:
                raise OptionError(f"{both[0]!r} cannot be both {role} and {other}.")
