"""Decide what kind of target y is."""

from dataclasses import replace
from typing import Any

import numpy as np

from featsieve.errors import InputError
from featsieve.table.targets.base import Target
from featsieve.table.targets.censored import learn_censored
from featsieve.table.targets.labels import AllLabels, Labels
from featsieve.table.targets.several import learn_several
from featsieve.table.targets.single import learn_single


def learn_target(everyone: AllLabels, kind: str, scale: float = 1.0) -> Target:
    """`kind` is the user's option, and `scale` the number of rows that a weight of 1 is worth."""
    names, is_censored = everyone.total(_outline, merge=_first)
    if kind == "survival" or (kind == "auto" and is_censored):
        return learn_censored(everyone, names, scale)
    parts = []
    for position, name in enumerate(names):
        if not len((tally := everyone.tally(position)).values):
            raise InputError("No row has both a target and a weight above zero.")
        parts.append(
            learn_single(replace(tally, counts=tally.counts * scale), kind, name, position)
        )
    if len(parts) == 1:
        return parts[0]
    return learn_several(everyone, parts, tally.counts.sum() * scale)


def _outline(labels: Labels) -> tuple[list[Any], bool]:
    """The names of y's columns, and whether it is scikit-survival's array of event and time."""
    columns = [outcome.values for outcome in labels.outcomes]
    flags = [column.dtype == np.bool_ for column in columns] if labels.has_fields else []
    return [column.name for column in columns], sorted(flags) == [False, True]


def _first(left: Any, right: Any) -> Any:
    return left


def target_of(y: Any, target: str = "auto") -> Target:
    """The target that selectors take y, which is in memory, to be."""
    return learn_target(Labels(y), target)


def target_kind(y: Any, target: str = "auto") -> str:
    """The label of that target's kind."""
    return target_of(y, target).kind
