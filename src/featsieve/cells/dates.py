"""Cells as dates and durations."""

import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from featsieve.cells.arrays import TEXT, matches

# Offsets from UTC that change with the season are matched against these zones.
SEASONAL_ZONES = [
    *(f"America/{city}" for city in ("New_York", "Chicago", "Denver", "Los_Angeles", "Anchorage")),
    *(f"Europe/{city}" for city in ("London", "Berlin", "Helsinki")),
    *("America/Halifax", "Australia/Sydney", "Australia/Adelaide", "Pacific/Auckland"),
]
_MAX_YEARS_AHEAD = 10  # a year in two digits is read as at most this far in the future
_MONTHS = "January February March April May June July August September October November December"
_MONTH_ABBREVIATIONS = pa.array([month[:3].lower() for month in _MONTHS.split()], TEXT)
_MONTH = "(?P<month>(?i:sept|" + "|".join(f"{m[:3]}|{m}" for m in _MONTHS.split()) + r"))\.?"
_D, _M, _Y = r"(?P<day>\d\d?)", r"(?P<month>\d\d?)", r"(?P<year>\d\d|\d{4})"
_DAY_FORMS = (
    rf"(?P<year>\d{{4}})[-/.年]{_M}[-/.月]{_D}日?",
    rf"{_D}\.{_M}\.{_Y}",  # nobody writes the month first with points
    rf"{_D}[- ]{_MONTH}[- ]{_Y}",
    rf"{_MONTH} {_D},? (?P<year>\d{{4}})",
)
_DAY_FORM_BY_ORDER = {"dmy": rf"{_D}[-/]{_M}[-/]{_Y}", "mdy": rf"{_M}[-/]{_D}[-/]{_Y}"}
_OPTIONAL_TIME = (
    r"(?:[ T]+(?P<hour>[01]?\d|2[0-3]):(?P<minute>[0-5]\d)"
    r"(?::(?P<second>[0-5]\d)(?:\.(?P<fraction>\d+))?)?(?: ?(?P<half>[AaPp])[Mm])?"
    r" ?(?P<zone>Z|UTC|[-+](?P<zone_hour>\d\d)(?::?(?P<zone_minute>\d\d))?)?)?"
)
_DURATION = r"^(?:(?:-?\d{1,5} days?,? \+?)?\d{1,4}:[0-5]\d:[0-5]\d(?:\.\d+)?|\d\d?:[0-5]\d)$"


def full_year(two_digits: np.ndarray) -> np.ndarray:
    """The latest year that ends in these digits and is at most ten years ahead."""
    latest = datetime.date.today().year + _MAX_YEARS_AHEAD
    return latest - (latest - two_digits) % 100


def parse_dates(cells: pa.Array, order: str, unit: str = "us") -> tuple[np.ndarray, np.ndarray]:
    """Return each cell as a datetime64, and its offset from UTC as a timedelta64 in minutes.

    A cell with an offset is converted to UTC. NaT stands for no date, and for no offset. `order`
    is "dmy" or "mdy", and matters only for forms such as 01/02/2024.
    """
    times = np.full(len(cells), "NaT", f"datetime64[{unit}]")
    offsets = np.full(len(cells), "NaT", "timedelta64[m]")
    for day_form in (*_DAY_FORMS, _DAY_FORM_BY_ORDER[order]):
        pattern = f"^{day_form}{_OPTIONAL_TIME}$"
        rows = matches(cells, pattern)
        if rows.any():
            fields = pc.extract_regex(cells.filter(rows), pattern)
            times[rows] = _days(fields) + _time_of_day(fields).astype(f"timedelta64[{unit}]")
            minutes = _integers(fields, "zone_hour") * 60 + _integers(fields, "zone_minute")
            minutes[matches(fields.field("zone"), "-")] *= -1
            minutes = minutes.astype(offsets.dtype)
            times[rows] -= minutes
            minutes[matches(fields.field("zone"), "^$")] = "NaT"
            offsets[rows] = minutes
    return times, offsets


def _integers(fields: pa.StructArray, name: str) -> np.ndarray:
    """A group of the regular expression as integers, with 0 where it is absent."""
    return pc.ascii_lpad(fields.field(name), 1, "0").cast(pa.int64()).to_numpy()


def _days(fields: pa.StructArray) -> np.ndarray:
    """The days that the groups year, month and day give, with NaT for such as 30 February."""
    abbreviations = pc.utf8_slice_codeunits(pc.ascii_lower(fields.field("month")), 0, 3)
    named = pc.index_in(abbreviations, _MONTH_ABBREVIATIONS)
    # Months count from 0. The cells share one form, so either all name their month or none does.
    month = _integers(fields, "month") - 1 if named.null_count else named.to_numpy()
    year = _integers(fields, "year")
    year = np.where(pc.binary_length(fields.field("year")).to_numpy() == 2, full_year(year), year)
    months = ((year - 1970) * 12 + month).astype("datetime64[M]")
    days = months.astype("datetime64[D]") + (_integers(fields, "day") - 1)
    exists = (month >= 0) & (month < 12) & (days.astype("datetime64[M]") == months) & (year > 0)
    days[~exists] = "NaT"
    return days


def _time_of_day(fields: pa.StructArray) -> np.ndarray:
    """The time since midnight that the groups hour, minute, second, fraction and half give.

    `half` is the A or P of AM or PM, and empty for a 24-hour clock.
    """
    hour = _integers(fields, "hour")
    hour = np.where(matches(fields.field("half"), "."), hour % 12, hour)
    hour += 12 * matches(fields.field("half"), "[Pp]")
    seconds = (hour * 60 + _integers(fields, "minute")) * 60 + _integers(fields, "second")
    nanoseconds = pc.utf8_slice_codeunits(pc.ascii_rpad(fields.field("fraction"), 9, "0"), 0, 9)
    return (seconds * 10**9 + nanoseconds.cast(pa.int64()).to_numpy()).astype("timedelta64[ns]")


def matching_zones(times: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """For each time in UTC, an integer whose bit i says that SEASONAL_ZONES[i] had its offset."""
    utc = pd.DatetimeIndex(times, tz="UTC")
    local = [utc.tz_convert(zone).tz_localize(None).to_numpy() for zone in SEASONAL_ZONES]
    return (np.array(local) - times == offsets).T @ (1 << np.arange(len(SEASONAL_ZONES)))


def parse_durations(cells: pa.Array) -> np.ndarray:
    """Cells such as 26:00:05, "2 days 01:00:00" and 1:30 (hours) as timedelta64, or NaT."""
    durations = np.full(len(cells), "NaT", "timedelta64[us]")
    rows = matches(cells, _DURATION)
    if rows.any():
        with_seconds = pc.replace_substring_regex(cells.filter(rows), r"^(\d+:\d+)$", r"\1:00")
        durations[rows] = pd.to_timedelta(with_seconds.to_pandas(), errors="coerce")
    return durations
