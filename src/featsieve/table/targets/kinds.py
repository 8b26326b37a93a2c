"""Decide what kind of target y is."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from featsieve.errors import InputError, Option
from featsieve.table.targets.base import Target
from featsieve.table.targets.censored import is_flag, learn_censored
from featsieve.table.targets.labels import AllLabels, Labels
from featsieve.table.targets.several import learn_several
from featsieve.table.targets.single import learn_single

# Words in the names of y's two columns that show a time to an event.
TIME_WORDS = {
    "time",
    "futime",
    "duration",
    "tenure",
    "survival",
    "days",
    "weeks",
    "months",
    "years",
}
EVENT_WORDS = {"event", "status", "fustat", "observed", "death", "dead", "died"}
CENSORING_WORDS = {"censored", "censoring", "censor", "cens"}


def learn_target(labels: AllLabels, kind: str, rows_per_weight: float = 1.0) -> Target:
    """The target of a table, whose y and weights are in `labels`.

    `kind` is the user's option `target`. A weight of 1 is worth `rows_per_weight` independent rows,
    whose number decides how many bins a quantity gets.
    """
    names, is_survival_array = labels.total(_outline, merge=_first)
    if kind == "survival" or (
        kind == "auto" and (is_survival_array or _is_named_as_survival(labels, names))
    ):
        return learn_censored(labels, names, rows_per_weight)
    parts = []  # a target for each column of y
    for position, name in enumerate(names):
        tally = labels.tally(position)  # the distinct values, and the weight of each
        if not len(tally.values):
            raise InputError("No row has both a target and a weight above zero.")
        tally = replace(tally, counts=tally.counts * rows_per_weight)
        parts.append(learn_single(tally, kind, name, position))
    if len(parts) == 1:
        return parts[0]
    return learn_several(labels, parts, n_rows=tally.counts.sum())  # the same in every column


def target_of(y: Any, target: str = "auto") -> Target:
    """The target that y, which is in memory, appears to be by itself."""
    return learn_target(Labels(y), target)


def target_kind(y: Any, target: str = "auto") -> str:
    """The name of that target's kind: "classes", "numeric", "survival" or "several".

    A fit agrees, unless y looks like a count and the table shows that its values are labels.
    """
    return target_of(y, target).kind


def _outline(labels: Labels) -> tuple[list[Any], bool]:
    """The names of y's columns, and whether it is scikit-survival's array of event and time."""
    columns = [outcome.values for outcome in labels.outcomes]
    n_flags = sum(column.dtype == np.bool_ for column in columns)
    is_survival_array = labels.has_fields and len(columns) == 2 and n_flags == 1
    return [column.name for column in columns], is_survival_array


def _first(left: Any, right: Any) -> Any:
    """Merges what all partitions agree on."""
    return left


def _is_named_as_survival(labels: AllLabels, names: list[Any]) -> bool:
    """Are y's columns named as a time and an event? Where that is in doubt, raise an error."""
    if len(names) != 2:
        return False
    # The words of each name, whether it is written as days_to_event or as daysToEvent.
    words = [{word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+", str(n))} for n in names]
    for time, event in [(0, 1), (1, 0)]:
        names_time = bool(words[time] & TIME_WORDS)
        names_event = bool(words[event] & EVENT_WORDS)
        names_censoring = bool(words[event] & CENSORING_WORDS)
        if not (names_time or names_event or names_censoring):
            continue
        event_values = labels.tally(event).values
        time_values = labels.tally(time).values
        could_be_time = len(time_values) > 2 and time_values.dtype.kind in "iufm"  # m: durations
        if len(event_values) > 2 or not could_be_time:
            continue
        # A column named for censoring is in doubt, since 1 may mean that the event was not seen.
        if names_time and names_event and not names_censoring:
            return True
        if is_flag(event_values):
            raise InputError(
                f"{names[time]!r} and {names[event]!r} look like a time and an event. If they are, "
                "make the event true or 1 where it was seen, and set ",
                Option("target", "survival"),
                ". If they are two targets, rename them, or pass y.to_numpy().",
            )
    return False
