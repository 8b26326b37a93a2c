"""Which columns cannot help: constant, empty, identifiers, and many levels of noise."""

from typing import Any

import numpy as np

from featsieve.kernels.layout import GAP
from featsieve.table.rows import Rows

USABLE, CONSTANT, EMPTY, IDENTIFIER, GROUPS, ORDER, ADJUSTED = range(7)
SCREEN_NAMES = np.array(
    ["", "constant", "empty", "identifier", "used as groups", "used as order", "adjusted for"]
)
MANY_LEVELS = 32  # a nominal column with more must prove that it beats chance


def names_its_rows(distinct: Any, present: Any, n_rows: int) -> np.ndarray:
    """Is a nominal column an identifier: mostly filled, and nearly every value its own level?"""
    return np.asarray((distinct >= 0.9 * present) & (distinct >= 5) & (2 * present > n_rows))


def numbers_its_rows(distinct: np.ndarray, span: np.ndarray, integer: np.ndarray) -> np.ndarray:
    """Is a column of distinct whole numbers, on a grid of `span` places, an identifier?

    It is if a measurement would almost surely have repeated a value, as in the birthday problem,
    or if integers fill their grid.
    """
    filled = distinct / span
    with np.errstate(divide="ignore", invalid="ignore"):
        surprise = distinct + np.nan_to_num((span - distinct) * np.log1p(-filled))  # in nats
    return np.asarray((surprise > 12) | (integer & (filled == 1) & (distinct >= 5)))


def evidence(counts: np.ndarray, prior: np.ndarray | None = None) -> float:
    """The log odds, in nats, that the classes of a levels x classes table depend on the level.

    Each level draws its class shares from a Dirichlet law around the overall ones. A level of
    one row says nothing, and chance passes odds of n at most once in n times.
    """
    from scipy.special import gammaln

    prior = counts.sum(axis=0) / counts.sum() if prior is None else prior
    level, label = np.nonzero(counts)
    cells, sizes = counts[level, label], counts.sum(axis=1)
    odds = [
        (gammaln(strength * prior[label] + cells) - gammaln(strength * prior[label])).sum()
        - (gammaln(strength + sizes) - gammaln(strength)).sum()
        for strength in 4.0 ** np.arange(6)
    ]
    return float(max(odds) - cells @ np.log(prior[label]) - np.log(len(odds)))


def beats_chance(counts: np.ndarray) -> bool:
    return evidence(counts) > np.log(max(counts.sum(), 100))


def merged_levels(levels: np.ndarray, n_levels: int, rows: Rows) -> tuple[np.ndarray, int]:
    """A column's byte codes, with GAP for level -1, and how many distinct levels it had."""
    counts = rows.count(levels + 1, n_levels + 1)[1:]
    distinct, present = np.count_nonzero(counts.any(axis=1)), np.count_nonzero(levels >= 0)
    codes = byte_codes(counts, int(distinct), int(present), len(levels))
    return np.append(codes, GAP).astype(np.uint8)[levels], int(distinct)


def byte_codes(counts: np.ndarray, distinct: int, present: int, n_rows: int) -> np.ndarray:
    """A code below GAP for each level of a nominal column, given its levels x classes counts.

    More levels than a byte holds are merged into groups that favour one class about equally.
    """
    if distinct < GAP:
        return np.asarray((np.cumsum(counts.any(axis=1)) - 1).clip(0))
    if names_its_rows(distinct, present, n_rows) or not beats_chance(counts):
        return np.zeros(len(counts), np.uint8)
    prior = counts.sum(axis=0) / counts.sum()
    rank = np.argsort(-prior, kind="stable")
    shares = ((counts + prior) / (counts.sum(axis=1, keepdims=True) + 1))[:, rank]
    favoured = np.argmax(shares - prior[rank], axis=1)
    grades = int(np.clip(MANY_LEVELS // len(prior), 1, 4))
    grade = (shares[np.arange(len(counts)), favoured] * grades).astype(int).clip(max=grades - 1)
    groups = np.unique(favoured * grades + grade, return_inverse=True)[1]
    return np.asarray(groups.clip(max=GAP - 2).astype(np.uint8))
