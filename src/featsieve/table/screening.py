"""Which columns cannot help: constant, empty, identifiers, and those with another role."""

from typing import Any

import numpy as np

from featsieve.table.columns import NUMBER, Columns

USABLE, CONSTANT, EMPTY, IDENTIFIER, GROUPS, ORDER, ADJUSTED = range(7)
SCREEN_NAMES = np.array(
    ["", "constant", "empty", "identifier", "used as groups", "used as order", "adjusted for"]
)
MIN_ID_VALUES = 5  # distinct ones
MIN_DISTINCT_SHARE = 0.9  # of the labels of an identifier
MIN_LOG_ODDS = 12  # against a measurement having no repeated value, for an identifier


def looks_like_id(
    columns: Columns, distinct: np.ndarray, present: np.ndarray, spans: np.ndarray, n_rows: int
) -> np.ndarray:
    """Marks the columns that look like identifiers, going by their own values alone.

    For each column, `distinct` counts its values and `present` its rows without a gap. `spans`
    holds the `grid_span` of a column in which no value is repeated, and otherwise 0.
    """
    is_identifier = columns.nominal & names_its_rows(distinct, present, n_rows)
    whole = np.flatnonzero(spans)
    whole = whole[(columns.kinds[whole] == NUMBER) & (2 * present[whole] > n_rows)]
    if len(whole):
        # Columns with an origin hold integers too large for floats, and had it subtracted.
        is_integer = np.isin(whole, columns.integers) & ~np.isin(whole, list(columns.origins))
        is_identifier[whole] = numbers_its_rows(distinct[whole], spans[whole], is_integer)
    return np.asarray(is_identifier)


def names_its_rows(distinct: Any, present: Any, n_rows: int) -> np.ndarray:
    """Is a nominal column an identifier: mostly filled, and nearly every value its own level?"""
    are_distinct = (distinct >= MIN_DISTINCT_SHARE * present) & (distinct >= MIN_ID_VALUES)
    return np.asarray(are_distinct & (2 * present > n_rows))


def numbers_its_rows(distinct: Any, span: Any, is_integer: Any) -> np.ndarray:
    """Do `distinct` unrepeated whole numbers, on a grid of `span` places, look like an identifier?

    They do if a measurement would almost surely have repeated a value, or if they have an integer
    dtype and fill their grid. As in the birthday problem, d draws from s places all differ with the
    chance p = s! / ((s - d)! s^d). By Stirling's formula, -ln p is about d + (s - d) ln(1 - d / s).
    """
    filled = distinct / span
    with np.errstate(divide="ignore", invalid="ignore"):
        log_odds = distinct + np.nan_to_num((span - distinct) * np.log1p(-filled))
    fills_grid = is_integer & (filled == 1) & (distinct >= MIN_ID_VALUES)
    return np.asarray((log_odds > MIN_LOG_ODDS) | fills_grid)


def grid_span(values: np.ndarray) -> float:
    """How many places the coarsest regular grid through these rising whole numbers has, from the
    first to the last. It is 0 if they are not whole."""
    if len(values) < 2 or max(-values[0], values[-1]) > 2**53 or (values > np.floor(values)).any():
        return 0.0
    step = np.gcd.reduce(np.diff(values).astype(np.int64))
    return float((values[-1] - values[0]) / step + 1)
