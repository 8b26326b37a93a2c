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


@dataclass(eq=False)
class Censored(Target):
    """Its outcomes are the time, and the event as 0 or 1. A higher class is a later event.

    A censored row gets the class of a time drawn from the survival curve beyond its own. Any
    class that told censored rows apart would reward a column that only drives the censoring.
    """

    names: tuple[Any, Any]  # of the time and the event
    positions: tuple[int, int]
    times: np.ndarray  # rising
    hazard: np.ndarray  # Nelson and Aalen's cumulative hazard at each time
    survival: np.ndarray  # Kaplan and Meier's chance to outlive each time
    cuts: np.ndarray  # the place in `times` where each class but the last ends

    kind, description, ordered = "survival", "a censored target", True
    is_compound, faithful = True, False

    def __post_init__(self) -> None:
        self.n_classes = len(self.cuts) + 1

    def outcomes(self, labels: Labels) -> np.ndarray:
        return np.column_stack([labels.outcomes[j].numbers() for j in self.positions])

    def response(self, classes: np.ndarray, outcomes: np.ndarray, masses: np.ndarray) -> Response:
        time, event = outcomes.T
        return Hazards(time, event, self.hazard[_places(self.times, time)], masses)

    def classes(self, labels: Labels, offset: int = 0) -> np.ndarray:
        time, event = self.outcomes(labels).T
        places = _places(self.times, time)
        chance = pd.util.hash_array(labels.counted.cumsum() + offset) / 2.0**64
        drawn = np.searchsorted(-self.survival[self.cuts], -self.survival[places] * chance)
        return np.asarray(np.where(event == 1, np.searchsorted(self.cuts, places), drawn))


def learn_censored(everyone: AllLabels, names: list[Any], scale: float) -> Censored:
    if len(names) != 2:
        raise InputError(
            Option("target", "survival"),
            f" needs two columns, the time and the event, but y has {len(names)}.",
        )
    tallies = everyone.tally(0), everyone.tally(1)
    flags = [_is_flag(tally.values) for tally in tallies]
    time, event = (1, 0) if flags[0] and not flags[1] else (0, 1)
    if not flags[event]:
        raise InputError(
            "The event must be true or 1 where it was seen, and false or 0 where the time is "
            f"censored, but it holds {tallies[event].values[:4].tolist()}."
        )
    column = pd.Series(tallies[time].values)
    if (kind := typed.kind_of(column)) >= BOOLEAN:
        raise InputError("The time of a censored target must hold numbers or durations.")
    times = np.unique(typed.as_numbers(column, kind, origin=0)[0])
    if not np.isfinite(times).all():
        raise InputError("The time of a censored target must be finite.")
    leaving, events = everyone.total(_life_table, times, time, event) * scale
    if not events.any():
        raise InputError("Every time is censored, so no column can say anything about the event.")
    risk = events / leaving[::-1].cumsum()[::-1]
    survival, seen = np.cumprod(1 - risk), events.cumsum()
    # Classes share the events evenly. The last also holds whoever outlives most of them.
    count = int(np.clip(round(seen[-1] ** (1 / 3)), 2, 6))
    cuts = np.unique(np.searchsorted(seen, seen[-1] * np.arange(1, count) / count))
    if not len(cuts := cuts[survival[cuts] > 0]):
        cuts = np.flatnonzero((seen > 0) & (survival > 0))[-1:]
    if not len(cuts):
        raise InputError("All events are at one time, and no row is known to outlive it.")
    pair = names[time], names[event]
    return Censored(pair, (time, event), times, risk.cumsum(), survival, cuts)


def _is_flag(values: pd.Index) -> bool:
    few = len(values) <= 2 and typed.kind_of(pd.Series(values)) in (NUMBER, BOOLEAN)
    return few and set(values.tolist()) <= {0, 1}


def _places(times: np.ndarray, time: np.ndarray) -> np.ndarray:
    return np.asarray(np.searchsorted(times[:-1], time))


def _life_table(labels: Labels, times: np.ndarray, time: int, event: int) -> np.ndarray:
    """The weight that leaves at each time, and the weight that has the event there."""
    places, seen = _places(times, labels.outcomes[time].numbers()), labels.outcomes[event].numbers()
    masses = labels.masses, labels.masses * (seen == 1)
    return np.stack([np.bincount(places, own, len(times)) for own in masses])
