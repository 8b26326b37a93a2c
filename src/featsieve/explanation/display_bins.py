"""Split a column into a few named bins for a reader, without a look at the target."""

import calendar
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import tzinfo
from functools import partial

import numpy as np
import pandas as pd

from featsieve.sample import Sample
from featsieve.table.binning import quantile_cuts
from featsieve.table.calendar import DAY, calendar_parts, local_seconds
from featsieve.table.columns import DATE, DURATION

MAX_BINS = 10
FIFTHS = (0.2, 0.4, 0.6, 0.8)
FIFTHS_AND_TAILS = (0.05, *FIFTHS, 0.95)
MIN_ROWS_FOR_TAILS = 400  # so that a twentieth is enough rows to show
SPECIAL_SHARE = 0.05  # a value this common, such as 0 in an amount, may get a bin to itself
MAX_SPECIAL_VALUES = 2
MAX_CODES = 100  # whole numbers with more distinct values are an amount, never labels
MIN_ROWS_PER_CODE = 5  # on average for labels, and at least for a special value
YEARS = (1_000, 3_000)  # whole numbers in this range are written without a separator
HOURS_PER_BIN = 3

Writer = Callable[[float, int], str]  # writes a value with so many significant digits


@dataclass(frozen=True)
class Bins:
    """One way to bin a column."""

    numbers: np.ndarray  # the bin of each row
    names: list[str]  # the name of each bin
    view: str = ""  # such as "by weekday"; empty for plain ranges or levels


def candidate_bins(sample: Sample, column: int) -> list[Bins]:
    """The ways to bin a column of the sample, the plainest first. The gaps are a last bin."""
    values = sample.values(np.array([column]))[0]
    is_present = ~np.isnan(values)
    candidates = []
    for bins in _bins_of_present(sample, column, values[is_present]):
        numbers = np.full(len(values), len(bins.names))
        numbers[is_present] = bins.numbers
        candidates.append(Bins(numbers, [*bins.names, "(missing)"], bins.view))
    return candidates


def _bins_of_present(sample: Sample, column: int, values: np.ndarray) -> Iterator[Bins]:
    """The ways to bin the column's `values` that are not missing.

    They are floats: level numbers for a nominal column, and seconds for dates and durations.
    """
    raw = sample.raw
    labels = raw.labels(column) if raw.nominal[column] else None
    origin = raw.origins.get(column, 0)  # what was taken off integers too large for floats
    if not len(values):
        yield Bins(values, [])
    elif labels is not None:
        yield _commonest_levels(values, lambda level: str(labels[int(level)]))
    elif raw.nominal[column]:  # the values of a sparse column are their own labels
        yield _commonest_levels(values, partial(_write_number, digits=17, grouping=""))
    elif raw.kinds[column] == DATE:
        yield from _bins_of_dates(values, raw.time_zones.get(column))
    elif raw.kinds[column] == DURATION:
        yield _ranges(values, lambda seconds, _: str(pd.Timedelta(round(seconds, 3), "s")))
    else:
        yield from _bins_of_numbers(values, origin)


def _bins_of_numbers(values: np.ndarray, origin: int) -> Iterator[Bins]:
    """Ranges and, if the numbers could be codes such as those of a depot, their commonest."""
    are_whole = (values == values.round()).all()
    are_years = are_whole and YEARS[0] <= values.min() and values.max() < YEARS[1] and not origin
    yield _ranges(values, partial(_write_number, origin=origin, grouping="" if are_years else ","))
    max_codes = min(MAX_CODES, len(values) / MIN_ROWS_PER_CODE)
    if are_whole and MAX_BINS < len(pd.unique(values)) <= max_codes:
        write = partial(_write_number, digits=17, origin=origin, grouping="")
        yield _commonest_levels(values, write, "as labels")


def _bins_of_dates(seconds: np.ndarray, zone: tzinfo | None) -> Iterator[Bins]:
    """Ranges of time, and then the hours, weekdays and months, by the clocks of `zone`."""
    unit = "D" if np.ptp(seconds) > 10 * DAY else "s"

    def write(value: float, _: int) -> str:
        return str(np.datetime64(int(value), "s").astype(f"datetime64[{unit}]"))

    yield _ranges(local_seconds(seconds, zone), write)
    hours, weekdays, months = np.nan_to_num(list(calendar_parts(seconds, zone).values()))
    starts = range(0, 24, HOURS_PER_BIN)
    periods = [f"{hour:02}:00 to {hour + HOURS_PER_BIN - 1:02}:59" for hour in starts]
    yield Bins(hours.astype(int) // HOURS_PER_BIN, periods, "by hour of day")
    yield Bins(weekdays.astype(int), list(calendar.day_name), "by weekday")
    yield Bins(months.astype(int), list(calendar.month_name)[1:], "by month")


def _commonest_levels(values: np.ndarray, write: Callable[[float], str], view: str = "") -> Bins:
    """A bin for each of the commonest values, and one for all others."""
    levels, level_of_row, counts = np.unique(values, return_inverse=True, return_counts=True)
    n_shown = len(levels) if len(levels) <= MAX_BINS else MAX_BINS - 1
    contenders = np.flatnonzero(counts >= np.sort(counts)[-n_shown])
    names = np.array([write(level) for level in levels[contenders].tolist()], object)
    # Ties go by name, since the numbering of the levels follows the order of the rows.
    order = np.lexsort((names, -counts[contenders]))[:n_shown]
    shown = contenders[order]
    bin_of_level = np.full(len(levels), n_shown)
    bin_of_level[shown] = np.arange(n_shown)
    others = f"({len(levels) - n_shown:,} others)"
    return Bins(bin_of_level[level_of_row], [*names[order], others], view)


def _ranges(values: np.ndarray, write: Writer) -> Bins:
    """Quantile bins, each named by its lowest and highest value.

    If there are at most MAX_BINS distinct values, each gets a bin.
    """
    shares = FIFTHS_AND_TAILS if len(values) >= MIN_ROWS_FOR_TAILS else FIFTHS
    special_rows = max(round(SPECIAL_SHARE * len(values)), MIN_ROWS_PER_CODE)
    cuts = quantile_cuts(values[None], shares, None, special_rows, MAX_SPECIAL_VALUES)
    n_bins = cuts.counts[0] + 1
    if n_bins < cuts.n_distinct[0] <= MAX_BINS:
        cuts = quantile_cuts(values[None], MAX_BINS)
    numbers = cuts.codes(values[None])[0]

    sizes = np.bincount(numbers)
    lows = cuts.sorted_values[0, sizes.cumsum() - sizes].tolist()
    highs = cuts.sorted_values[0, sizes.cumsum() - 1].tolist()
    for digits in range(3, 18):  # as few as tell the bins apart
        low_texts = [write(value, digits) for value in lows]
        if len(set(low_texts)) == len(lows):
            break
    high_texts = [write(value, digits) for value in highs]
    names = [
        low if low == high else f"{low} to {high}"
        for low, high in zip(low_texts, high_texts, strict=True)
    ]
    return Bins(numbers, names)


def _write_number(value: float, digits: int, origin: int = 0, grouping: str = ",") -> str:
    """Write `origin + value` with so many significant `digits`, and `grouping` between thousands.

    Below 1e19, its whole part is written in full. An `origin` comes only with whole values.
    """
    if abs(value) < 1e19 and (value == round(value) or abs(value) >= 10 ** (digits - 1)):
        return format(round(value) + origin, f"{grouping}d")
    return format(value, f"z{grouping}.{digits}g")
