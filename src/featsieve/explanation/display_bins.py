"""A few named bins of a column, for a reader. They do not look at the target."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from featsieve.table.calendar import DAY, calendar_parts
from featsieve.table.columns import DATE, DURATION

MOST_BINS = 10
ROWS_FOR_TAILS = 400  # so that a twentieth is enough rows to show
ROWS_A_LABEL = 5
_FIFTHS, _WITH_TAILS = [0.2, 0.4, 0.6, 0.8], [0.05, 0.2, 0.4, 0.6, 0.8, 0.95]
_MONTHS = "January February March April May June July August September October November December"
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday"


@dataclass(frozen=True)
class Bins:
    """Each row's bin, and the name of each bin. `view` says what they are bins of."""

    numbers: np.ndarray
    names: list[str]
    view: str = ""


def readings(values: np.ndarray, kind: int, labels: Any, origin: int = 0) -> Iterator[Bins]:
    """The ways to bin a column, the plainest first. Gaps are a last bin.

    A nominal column holds level numbers, which `labels` names.
    """
    present = ~np.isnan(values)
    for bins in _readings(values[present], kind, labels, origin):
        numbers = np.full(len(values), len(bins.names))
        numbers[present] = bins.numbers
        yield Bins(numbers, [*bins.names, "(missing)"], bins.view)


def _readings(values: np.ndarray, kind: int, labels: Any, origin: int) -> Iterator[Bins]:
    if not len(values):
        yield Bins(values, [])
    elif labels is not None:
        yield _levels(values, lambda level: str(labels[int(level)]))
    elif kind == DATE:
        yield from _of_dates(values)
    elif kind == DURATION:
        yield _ranges(values, lambda value, _: str(pd.Timedelta(round(value, 3), "s")))
    else:
        yield _ranges(values, lambda value, digits: _number(value, digits, origin))
        commonest = np.sort(np.unique(values, return_counts=True)[1])[-MOST_BINS:]
        if (values == values.round()).all() and commonest[0] >= ROWS_A_LABEL:
            levels = _levels(values, lambda value: _number(value, 17, origin))
            yield Bins(levels.numbers, levels.names, "as labels")


def _of_dates(seconds: np.ndarray) -> Iterator[Bins]:
    unit: Any = "D" if np.ptp(seconds) > 10 * DAY else "s"
    yield _ranges(
        seconds, lambda value, _: str(np.datetime64(int(value), "s").astype(f"M8[{unit}]"))
    )
    hours = [f"{hour:02}:00 to {hour + 2:02}:59" for hour in range(0, 24, 3)]
    parts = zip(
        calendar_parts(seconds).items(), (hours, _DAYS.split(), _MONTHS.split()), strict=True
    )
    for (view, line), names in parts:
        numbers = np.nan_to_num(line).astype(int) // (3 if names is hours else 1)
        yield Bins(numbers, names, f"by {view}")


def _levels(values: np.ndarray, name: Callable[[float], str]) -> Bins:
    """The commonest levels, and one bin for the others."""
    levels, own, counts = np.unique(values, return_inverse=True, return_counts=True)
    shown = np.argsort(-counts, kind="stable")[: MOST_BINS - (len(levels) > MOST_BINS)]
    places = np.full(len(levels), len(shown))
    places[shown] = np.arange(len(shown))
    others = f"({len(levels) - len(shown):,} others)"
    return Bins(places[own], [*map(name, levels[shown]), others])


def _ranges(values: np.ndarray, name: Callable[[float, int], str]) -> Bins:
    """Bins of about equal size. A very common value has a bin to itself."""
    distinct, own, counts = np.unique(values, return_inverse=True, return_counts=True)
    places = np.arange(len(distinct))
    if len(distinct) > MOST_BINS:
        heavy = counts > len(values) / len(_WITH_TAILS)
        light = np.where(heavy, 0, counts)
        shares = (light.cumsum() - light / 2) / light.sum()
        steps = np.searchsorted(_WITH_TAILS if light.sum() >= ROWS_FOR_TAILS else _FIFTHS, shares)
        places = np.append(0, ((np.diff(steps) > 0) | heavy[1:] | heavy[:-1]).cumsum())
    lows = distinct[np.diff(places, prepend=-1) > 0]
    highs = distinct[np.diff(places, append=len(places)) > 0]
    for digits in range(3, 18):  # as few as tell the bins apart
        ends = [
            (name(low, digits), name(high, digits)) for low, high in zip(lows, highs, strict=True)
        ]
        if len({low for low, _ in ends}) == len(ends):
            break
    return Bins(places[own], [low if low == high else f"{low} to {high}" for low, high in ends])


def _number(value: float, digits: int, origin: int) -> str:
    if abs(value) < 1e19 and (value == round(value) or abs(value) >= 10**digits):
        whole = round(value) + origin
        return f"{whole:,}" if abs(whole) >= 100_000 and digits < 17 else str(whole)
    return f"{value:z.{digits}g}"
