"""A time to an event, which for some rows is only known to be later than their last visit."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from featsieve.errors import InputError, Option
from featsieve.table import values as typed
from featsieve.table.columns import BOOLEAN, NUMBER
from featsieve.table.targets.base import Target
from featsieve.table.targets.labels import AllLabels, Labels
from featsieve.table.targets.responses import Hazards, Response
from featsieve.table.targets.risk_sets import RiskSets

MAX_CLASSES = 6


@dataclass(eq=False)
class Censored(Target):
    """Its outcomes are the time, and the event as 0 or 1. A higher class is a later event.

    A censored row gets the class of a time drawn from the survival curve beyond its own. Any
    class that told censored rows apart would reward a column that only drives the censoring.
    """

    names: tuple[Any, Any]  # of the time and the event
    positions: tuple[int, int]  # of the same, among the columns of y
    times: np.ndarray  # (t,) the distinct times, rising
    hazard: np.ndarray  # (t,) Nelson and Aalen's cumulative hazard
    survival: np.ndarray  # (t,) Kaplan and Meier's chance to outlive each time
    cuts: np.ndarray  # the index into `times` at which each class but the last ends

    kind = "survival"
    description = "a censored target"
    ordered = True
    is_compound = True
    classes_suffice = False

    def __post_init__(self) -> None:
        self.n_classes = len(self.cuts) + 1

    def outcomes(self, labels: Labels) -> np.ndarray:
        return np.column_stack([labels.outcomes[j].numbers() for j in self.positions])

    def response(self, classes: np.ndarray, outcomes: np.ndarray, weights: np.ndarray) -> Response:
        time, event = outcomes.T
        expected_events = self.hazard[_time_index(self.times, time)]
        return Hazards(time, event, expected_events, weights)

    def classes(self, labels: Labels) -> np.ndarray:
        time, event = self.outcomes(labels).T
        index = _time_index(self.times, time)
        # If the event time T is later than t, S(T) is uniform between 0 and S(t). Each row has a
        # fixed "random share" from 0 to 1 for this draw.
        survival_at_event = self.survival[index] * labels.random_shares
        # Its class is the number of class ends at which the curve is still above that value.
        drawn = np.searchsorted(-self.survival[self.cuts], -survival_at_event)
        return np.asarray(np.where(event == 1, np.searchsorted(self.cuts, index), drawn))


def learn_censored(labels: AllLabels, names: list[Any], rows_per_weight: float) -> Censored:
    """The survival curve of all rows, and classes that share its events evenly.

    `names` are those of y's columns. A weight of 1 is worth `rows_per_weight` independent rows.
    """
    if len(names) != 2:
        raise InputError(
            Option("target", "survival"),
            f" needs two columns, the time and the event, but y has {len(names)}.",
        )
    values = [labels.tally(position).values for position in range(2)]
    # The positions in y. The event comes second, unless only the first column is a flag.
    event = 0 if is_flag(values[0]) and not is_flag(values[1]) else 1
    time = 1 - event
    if not is_flag(values[event]):
        raise InputError(
            "The event must be true or 1 where it was seen, and false or 0 where the time is "
            f"censored, but it holds {values[event][:4].tolist()}."
        )
    times = _distinct_times(pd.Series(values[time]))

    # The life table lists each time twice: with the weight censored, and with the weight seen.
    life_table = labels.total(_life_table, times, time, event) * rows_per_weight
    risk_sets = RiskSets(np.tile(times, 2), np.arange(2).repeat(len(times)), life_table.ravel())
    if not risk_sets.events.any():
        raise InputError("Every time is censored, so no column can say anything about the event.")
    hazard = risk_sets.hazard()
    survival = np.cumprod(1 - hazard)
    cuts = _class_ends(risk_sets.events.cumsum(), survival)
    pair = names[time], names[event]
    return Censored(pair, (time, event), times, hazard.cumsum(), survival, cuts)


def is_flag(values: pd.Index) -> bool:
    """Are these distinct values only false and true, or 0 and 1?"""
    if len(values) > 2 or typed.kind_of(pd.Series(values)) not in (NUMBER, BOOLEAN):
        return False
    return set(values.tolist()) <= {0, 1}


def _distinct_times(column: pd.Series) -> np.ndarray:
    kind = typed.kind_of(column)
    if kind >= BOOLEAN:  # flags, categories or text
        raise InputError("The time of a censored target must hold numbers or durations.")
    times = np.unique(typed.as_numbers(column, kind, origin=0)[0])
    if not np.isfinite(times).all():
        raise InputError("The time of a censored target must be finite.")
    return np.asarray(times)


def _class_ends(events_so_far: np.ndarray, survival: np.ndarray) -> np.ndarray:
    """The index of the last time of each class but the last, which someone must live to reach.

    Both arrays have an entry for each time. There are about n^(1/3) classes for n events, which end
    at quantiles of the events' times.
    """
    n_events = events_so_far[-1]
    n_classes = int(np.clip(round(n_events ** (1 / 3)), 2, MAX_CLASSES))
    ends = np.unique(np.searchsorted(events_so_far, n_events * np.arange(1, n_classes) / n_classes))
    ends = ends[survival[ends] > 0]
    if not len(ends):  # make two classes, at the last time that has events behind it and survivors
        ends = np.flatnonzero((events_so_far > 0) & (survival > 0))[-1:]
    if not len(ends):
        raise InputError("All events are at one time, and no row is known to outlive it.")
    return np.asarray(ends)


def _time_index(times: np.ndarray, time: np.ndarray) -> np.ndarray:
    """The index of each `time` among the rising `times`. A gap or a later one gets the last."""
    return np.asarray(np.searchsorted(times[:-1], time))


def _life_table(labels: Labels, times: np.ndarray, time: int, event: int) -> np.ndarray:
    """(2, t) The weight that is censored at each time, and the weight that has the event there.

    `time` and `event` are the positions of those columns in y.
    """
    index = _time_index(times, labels.outcomes[time].numbers())
    is_seen = labels.outcomes[event].numbers() == 1
    weights = labels.full_weights
    return np.stack([np.bincount(index, weights * own, len(times)) for own in (~is_seen, is_seen)])
