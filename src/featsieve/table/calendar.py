"""The hour, weekday and month of dates, in the dates' own time zone."""

from datetime import tzinfo

import numpy as np
import pandas as pd

HOUR = 3_600
DAY = 86_400
_MAX_SECONDS = 1e15  # about 30 million years; anything further from 1970 is no date
_MAX_ZONED_SECONDS = 9e9  # pandas knows the offsets of a zone for about 285 years around 1970
_WEEKDAY_OF_EPOCH = 3  # 1 January 1970 was a Thursday


def local_seconds(seconds: np.ndarray, zone: tzinfo | None) -> np.ndarray:
    """Turn seconds since 1970 in UTC into what the clocks of `zone` showed, in the same unit.

    The result has the shape of `seconds`, and keeps its NaN. Without a zone it is `seconds`.
    """
    if zone is None:
        return seconds
    known = np.nan_to_num(seconds).clip(-_MAX_ZONED_SECONDS, _MAX_ZONED_SECONDS)
    utc = pd.DatetimeIndex(np.floor(known).astype(np.int64).astype("datetime64[s]").ravel())
    local = utc.tz_localize("UTC").tz_convert(zone).tz_localize(None)
    offsets = (local - utc).total_seconds().to_numpy()
    return np.asarray(seconds + offsets.reshape(seconds.shape))


def calendar_parts(seconds: np.ndarray, zone: tzinfo | None = None) -> dict[str, np.ndarray]:
    """The hour, weekday and month in `zone` of times given as seconds since 1970 in UTC.

    Each part has the shape of `seconds`, is NaN for a gap, and counts from 0: at midnight, on
    Monday and in January.
    """
    seconds = np.where(np.abs(seconds) < _MAX_SECONDS, seconds, np.nan)
    seconds = local_seconds(seconds, zone)
    days = seconds // DAY
    dates = np.nan_to_num(days).astype(np.int64).astype("datetime64[D]")
    months = dates.astype("datetime64[M]").astype(np.int64)
    return {
        "hour of day": seconds // HOUR % 24,
        "weekday": (days + _WEEKDAY_OF_EPOCH) % 7,
        "month": np.where(np.isnan(days), np.nan, months % 12),
    }
