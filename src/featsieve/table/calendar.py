"""The parts of a date that come round again."""

import numpy as np

HOUR, DAY = 3_600, 86_400


def calendar_parts(seconds: np.ndarray) -> dict[str, np.ndarray]:
    """The hour, weekday and month of times since 1970, from 0 at midnight, Monday and January."""
    seconds = np.where(np.abs(seconds) < 1e15, seconds, np.nan)
    days = seconds // DAY
    months = np.nan_to_num(days).astype(int).astype("M8[D]").astype("M8[M]").astype(int)
    return {
        "hour of day": seconds // HOUR % 24,
        "weekday": (days + 3) % 7,
        "month": np.where(np.isnan(days), np.nan, months % 12),
    }
