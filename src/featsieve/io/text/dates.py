"""Cells as dates or durations."""

import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from featsieve.io.text.numbers import TEXT, mask, matches

ZONED = r":\d\d[\d.]*(?: ?[AaPp][Mm])? ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?)$"
_MOST_YEARS_AHEAD = 10  # of a year in two digits
_MONTHS = "January February March April May June July August September October November December"
_MONTH_STARTS = pa.array([month[:3].lower() for month in _MONTHS.split()], TEXT)
_MONTH = "(?P<month>(?i:sept|" + "|".join(f"{m[:3]}|{m}" for m in _MONTHS.split()) + r"))\.?"
_D, _M, _Y = r"(?P<day>\d\d?)", r"(?P<month>\d\d?)", r"(?P<year>\d\d|\d{4})"
_DAYS = (
    rf"(?P<year>\d{{4}})[-/.年]{_M}[-/.月]{_D}日?",
    rf"{_D}\.{_M}\.{_Y}",  # nobody writes the month first with points
    rf"{_D}[- ]{_MONTH}[- ]{_Y}",
    rf"{_MONTH} {_D},? (?P<year>\d{{4}})",
)
_ORDERED_DAYS = {"dmy": rf"{_D}[-/]{_M}[-/]{_Y}", "mdy": rf"{_M}[-/]{_D}[-/]{_Y}"}
_CLOCK = (
    r"(?:[ T]+(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)"
    r"(?::(?P<second>[0-5]\d)(?:\.(?P<fraction>\d+))?)?(?: ?(?P<half>[AaPp])[Mm])?"
    r" ?(?:Z|UTC|(?P<sign>[-+])(?P<zone_hour>\d\d)(?::?(?P<zone_minute>\d\d))?)?)?"
)
_DURATION = r"^(?:(?:-?\d{1,5} days?,? \+?)?\d{1,4}:[0-5]\d:[0-5]\d(?:\.\d+)?|\d\d?:[0-5]\d)$"


def full_year(short: np.ndarray) -> np.ndarray:
    latest = datetime.date.today().year + _MOST_YEARS_AHEAD
    return latest - (latest - short) % 100


def parse_dates(cells: pa.Array, order: str, unit: str = "us") -> np.ndarray:
    """Each cell as a moment, in UTC if it has an offset; NaT where it is no date."""
    moments = np.full(len(cells), "NaT", f"datetime64[{unit}]")
    for day in (*_DAYS, _ORDERED_DAYS[order]):
        if (rows := matches(cells, pattern := f"^{day}{_CLOCK}$")).any():
            moments[rows] = _moments(pc.extract_regex(cells.filter(rows), pattern), unit)
    return moments


def _moments(fields: pa.StructArray, unit: str) -> np.ndarray:
    def number(name: str) -> np.ndarray:
        return pc.ascii_lpad(fields.field(name), 1, "0").cast(pa.int64()).to_numpy()

    def has(name: str, letter: str) -> np.ndarray:
        return mask(pc.starts_with(fields.field(name), letter, ignore_case=True))

    starts = pc.utf8_slice_codeunits(pc.ascii_lower(fields.field("month")), 0, 3)
    named = pc.index_in(starts, _MONTH_STARTS)
    month = number("month") - 1 if named.null_count else named.to_numpy()
    year, hour = number("year"), number("hour")
    year = np.where(pc.binary_length(fields.field("year")).to_numpy() == 2, full_year(year), year)
    hour = np.select([has("half", "a"), has("half", "p")], [hour % 12, hour % 12 + 12], hour)
    zone = (number("zone_hour") * 60 + number("zone_minute")) * np.where(has("sign", "-"), -1, 1)
    seconds = (hour * 60 + number("minute") - zone) * 60 + number("second")
    nanos = pc.utf8_slice_codeunits(pc.ascii_rpad(fields.field("fraction"), 9, "0"), 0, 9)
    time = (seconds * 10**9 + nanos.cast(pa.int64()).to_numpy()).astype("timedelta64[ns]")
    months = ((year - 1970) * 12 + month).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (number("day") - 1)
    exists = (month >= 0) & (month < 12) & (days.astype("datetime64[M]") == months) & (year > 0)
    days[~exists] = "NaT"
    return days + time.astype(f"timedelta64[{unit}]")


def parse_durations(cells: pa.Array) -> np.ndarray:
    durations = np.full(len(cells), "NaT", "timedelta64[us]")
    if (rows := matches(cells, _DURATION)).any():
        text = pc.replace_substring_regex(cells.filter(rows), r"^(\d+:\d+)$", r"\1:00")
        durations[rows] = pd.to_timedelta(text.to_pandas(), errors="coerce")
    return durations
