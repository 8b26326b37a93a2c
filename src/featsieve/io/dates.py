"""Reading a column of text as dates or durations."""

import re
import warnings

import pandas as pd

_CLOCK = (
    r"(?:[ T]+\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])? ?(?:Z|UTC|[-+]\d\d(?::?\d\d)?)?)?"
)
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_YEAR_FIRST = r"^(\d{4})[-/.年](\d\d?)[-/.月](\d\d?)日?"
_YEAR_LAST = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})"
_SHORT_YEAR = r"^(\d\d?/\d\d?/)({}\d)( |$)"
_NAMED_MONTH = rf"(?:\d\d?[- ]{_MONTH}[- ]\d\d(?:\d\d)?|{_MONTH} \d\d?,? \d{{4}})"
_DATE = re.compile(
    rf"(?:{_YEAR_FIRST}|{_YEAR_LAST}|\d\d?/\d\d?/\d\d|{_NAMED_MONTH}){_CLOCK}".replace("^", "")
)
_DURATION = re.compile(r"(?:-?\d{1,5} days?,? \+?)?\d{1,4}:[0-5]\d:[0-5]\d(?:\.\d+)?|\d\d?:[0-5]\d")


def looks_like_time(cell: str) -> bool:
    return bool(_DATE.fullmatch(cell) or _DURATION.fullmatch(cell))


def time_readings(text: pd.Series, example: str) -> dict[str, pd.Series]:
    """The column read like `example`: by "dmy" and by "mdy" if that matters; NaT where it fails."""
    if _DURATION.fullmatch(example):
        text = text.where(text.str.fullmatch(_DURATION.pattern, na=False))
        text = text.str.replace(r"^(\d+:\d+)$", r"\1:00", regex=True)
        return {"": pd.to_timedelta(text, errors="coerce")}
    text = text.where(text.str.fullmatch(f"(?:{_DATE.pattern})", na=False))
    text = text.str.replace(_YEAR_FIRST, r"\1-\2-\3", regex=True)
    for decades, century in (("[0-6]", "20"), ("[7-9]", "19")):
        text = text.str.replace(_SHORT_YEAR.format(decades), rf"\1~{century}\2\3", regex=True)
    text = text.str.replace("~", "", regex=False)
    if not text.str.match(_YEAR_LAST, na=False).any():
        return {"": _parse(text)}
    # Nobody writes the month first with points.
    orders = (
        {"dmy": r"\3-\2-\1"} if "." in example[:3] else {"dmy": r"\3-\2-\1", "mdy": r"\3-\1-\2"}
    )
    return {
        order: _parse(text.str.replace(_YEAR_LAST, year_first, regex=True))
        for order, year_first in orders.items()
    }


def _parse(text: pd.Series) -> pd.Series:
    # The lenient parser, needed for month names and AM, would swap a month above 12 with the day.
    text = text.mask(text.str.match(r"\d{4}-(?:1[3-9]|[2-9]\d)", na=False))
    has_words = text.str.contains("[A-SU-Ya-z]", na=False).any()
    has_zone = text.str.contains(r":\d.*(?:Z|UTC|[-+]\d\d(?::?\d\d)?)$", na=False).any()
    with warnings.catch_warnings(action="ignore"):
        form = "mixed" if has_words else "ISO8601"
        times = pd.to_datetime(text, format=form, errors="coerce", utc=True)
    return times if has_zone else times.dt.tz_localize(None)
