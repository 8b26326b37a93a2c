"""Which columns cannot help: constant, empty, identifiers, and those with another role."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from featsieve.table.columns import NUMBER, Columns

USABLE, CONSTANT, EMPTY, IDENTIFIER, GROUPS, ORDER, ADJUSTED = range(7)
SCREEN_NAMES = np.array(
    ["", "constant", "empty", "identifier", "used as groups", "used as order", "adjusted for"]
)
FEWEST_GROUPS = 12  # a column with fewer values that decides the target is a predictor
STRAY_SHARE = 0.02  # of the groups may change their target


def names_its_rows(distinct: Any, present: Any, n_rows: int) -> np.ndarray:
    """Is a nominal column an identifier: mostly filled, and nearly every value its own level?"""
    return np.asarray((distinct >= 0.9 * present) & (distinct >= 5) & (2 * present > n_rows))


def numbers_its_rows(distinct: np.ndarray, span: np.ndarray, integer: np.ndarray) -> np.ndarray:
    """Does a column of distinct whole numbers, on a grid of `span` places, look like an identifier?

    It does if a measurement would almost surely have repeated a value, as in the birthday problem,
    or if integers fill their grid.
    """
    filled = distinct / span
    with np.errstate(divide="ignore", invalid="ignore"):
        surprise = distinct + np.nan_to_num((span - distinct) * np.log1p(-filled))  # in nats
    return np.asarray((surprise > 12) | (integer & (filled == 1) & (distinct >= 5)))


def tells_rows_apart(
    columns: Columns, distinct: np.ndarray, present: np.ndarray, spans: np.ndarray, n_rows: int
) -> np.ndarray:
    """Which columns look like identifiers, going by their own values alone?"""
    found = columns.nominal & names_its_rows(distinct, present, n_rows)
    grid = np.flatnonzero(spans)
    if len(grid := grid[(columns.kinds[grid] == NUMBER) & (2 * present[grid] > n_rows)]):
        integer = np.isin(grid, columns.integers) & ~np.isin(grid, list(columns.origins))
        found[grid] = numbers_its_rows(distinct[grid], spans[grid], integer)
    return np.asarray(found)


def repeats_purely(
    distinct: np.ndarray, impure: np.ndarray, rows: Any, class_weights: np.ndarray
) -> np.ndarray:
    """Do a column's values repeat with a constant target, where chance would have mixed many?"""
    shares = class_weights / class_weights.sum(axis=-1, keepdims=True)
    by_chance = (rows - distinct) * (1 - (shares**2).sum(axis=-1))
    constant = impure <= STRAY_SHARE * np.minimum(distinct, by_chance)
    return np.asarray(constant & (by_chance >= 8) & (rows >= 1.25 * distinct))


@dataclass
class Walk:
    """How the target moves as a column of whole numbers rises."""

    is_counter: bool  # does it go up in ones from 0 or 1?
    sorts_classes: bool  # does each class take one stretch of it?
    is_erratic: bool  # do neighbouring values differ in their target as any two do?

    @classmethod
    def of(cls, values: np.ndarray, classes: np.ndarray, ordered: bool) -> "Walk":
        is_counter = values[0] in (0, 1) and values[-1] - values[0] == len(values) - 1
        classes = classes[np.diff(values, prepend=np.nan) != 0].astype(float)
        steps, shares = np.diff(classes), np.bincount(classes.astype(int)) / len(classes)
        if ordered:
            is_erratic = np.mean(steps**2) > classes.var()
        else:
            is_erratic = np.mean(steps != 0) > (1 - shares @ shares) / 2
        sorts_classes = np.count_nonzero(steps) < np.count_nonzero(shares)
        return cls(bool(is_counter), bool(sorts_classes), bool(is_erratic))
