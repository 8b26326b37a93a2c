"""The one check for columns that probably hold the answer: probable leaks."""

from typing import Any

import numpy as np

from featsieve.errors import Message
from featsieve.information.chance import FALSE_DISCOVERY_RATE
from featsieve.information.directions import class_heights
from featsieve.information.levels import LevelTables
from featsieve.information.local import LocalSource
from featsieve.information.provider import total
from featsieve.information.statistics import Statistics
from featsieve.table import Dataset
from featsieve.table.coded import Part
from featsieve.table.columns import column_names
from featsieve.table.sampling import some_rows
from featsieve.table.scheme import Coding, Scheme

NEAR_COPY = 0.85  # of the target's entropy: what is left of a copy with one label in 50 wrong
NEAR_RANKS = 0.95  # of the variance of an ordered target's bins, whose edges blur a near copy
ROWS_A_LEVEL = 3  # with fewer, any column's levels would all but name the class
MANY_ROWS = 200  # in fewer, a strong column leaves its outer bins pure by luck
RARELY = 0.02  # a class lacks a mark if it has it at under this share of the highest rate
OFTEN = 0.25  # and the others must have it at least this often
SURPRISE = 25.0  # nats: chance would not keep so many marked rows out of those classes
TRACE = 0.05  # of the target's entropy: a column that tells less is harmless
MANY_AMOUNTS = 20  # distinct values; with fewer a column is a code, and one class may well own some
FEW_CLASSES = 4  # among more, it is ordinary for a measurement to be flat in some
SUSPECTS, SAMPLED_ROWS = 50, 2_000  # that are held against each outcome of a compound target
MOST_WARNINGS = 3


def find_leaks(stats: Statistics) -> dict[int, str]:
    """What makes each probable leak suspect, the most telling column first."""
    if stats.given:  # allowing for other columns must not hide a leak
        stats = Statistics(stats.scheme, stats.provider, "category")
    shares = stats.relevance / stats.class_entropy
    found = _telling_gaps(stats) | _one_sided_amounts(stats, shares) | _near_copies(stats, shares)
    if stats.target.is_compound:
        found = _of_one_outcome(stats) | found
    return dict(sorted(found.items(), key=lambda item: (-round(shares[item[0]], 9), item[0])))


def leak_warnings(leaks: dict[int, str], scheme: Scheme) -> list[Message]:
    """One warning for each of the first leaks. The last also names the others."""
    names = column_names(scheme.header, len(scheme)) if leaks else []
    texts = [
        f"Column {names[column]!r} is a probable leak: {why}. Leave it out unless it is known "
        "before the target is."
        for column, why in list(leaks.items())[:MOST_WARNINGS]
    ]
    if others := [repr(names[column]) for column in list(leaks)[MOST_WARNINGS:]]:
        more = f" and {len(others) - 10:,} more" * (len(others) > 10)
        texts[-1] += f" The same goes for {', '.join(others[:10])}{more}."
    return list(map(Message, texts))


def _of_one_outcome(stats: Statistics) -> dict[int, str]:
    """The same check against each of several targets, or against the time and the event.

    The table's bins were cut for the target as a whole, so a sample is coded again for each.
    """
    scheme = stats.scheme
    columns = stats.live[np.argsort(-stats.relevance[stats.live], kind="stable")[:SUSPECTS]]
    if not len(columns):
        return {}
    gaps = np.where(scheme.has_gaps[columns], scheme.levels[columns] - 1, -1)
    pieces = total(stats.provider, _sampled, columns, gaps, SAMPLED_ROWS / scheme.n_rows)
    values, outcomes, masses = (np.concatenate(own) for own in zip(*pieces, strict=True))
    coding, found = Coding(np.flatnonzero(scheme.nominal[columns]).tolist()), dict[int, str]()
    for outcome in outcomes.T[np.ptp(outcomes, axis=0) > 0]:
        source = LocalSource(Dataset(values, outcome, masses if np.ptp(masses) else None), coding)
        own = find_leaks(Statistics(*source.code(source.study, 0), "category"))
        found |= {int(columns[j]): why for j, why in own.items()}
    return found


def _sampled(part: Part, columns: np.ndarray, gaps: np.ndarray, share: float) -> list[Any]:
    """Codes stand in for nominal values, and for all where a cluster holds nothing else."""
    if not len(rows := part.rows):
        return []
    slots = some_rows(len(rows), share * len(rows))
    codes = part.lines(columns, slots).T
    values = np.where(codes == gaps, np.nan, codes)
    if part.raw is not None:
        values = np.where(part.raw.nominal[columns], values, part.floats(columns, slots))
    return [(values, rows.outcomes[slots], rows.masses[slots])]


def _near_copies(stats: Statistics, shares: np.ndarray) -> dict[int, str]:
    scheme = stats.scheme
    columns = np.flatnonzero(shares >= 0.5)
    columns = columns[scheme.levels[columns] * ROWS_A_LEVEL <= stats.evidence.independent]
    if not len(columns):
        return {}
    near = shares[columns] >= NEAR_COPY
    if stats.n_classes > 2 and (heights := class_heights(stats)) is not None:
        near |= _explained_variance(stats, columns, heights) >= NEAR_RANKS
    if stats.n_classes == 2:  # bins that ignore the target leave a perfect cut inside one of them
        tables = LevelTables(stats, columns)
        mixed = tables.by_column(tables.raw_counts.all(axis=1).astype(int))
        near |= (scheme.n_cuts[columns] >= 3) & (mixed <= 1) & (stats.evidence.rows >= MANY_ROWS)
    if near.any():
        near &= stats.q_values[columns] <= FALSE_DISCOVERY_RATE
    return dict.fromkeys(columns[near].tolist(), "alone it all but gives the target")


def _explained_variance(stats: Statistics, columns: np.ndarray, centred: np.ndarray) -> np.ndarray:
    tables, weights = LevelTables(stats, columns), stats.scheme.class_weights
    between = (tables.raw_counts @ centred) ** 2 / np.where(tables.totals > 0, tables.totals, 1)
    return np.asarray(tables.by_column(between) / (weights @ centred**2))


def _telling_gaps(stats: Statistics) -> dict[int, str]:
    """Columns that are filled in, or wiped, only once the outcome is known."""
    scheme = stats.scheme
    columns = np.flatnonzero(scheme.live & scheme.has_gaps)
    gaps = scheme.margins[scheme.starts[columns + 1] - 1]
    sides = {"empty": gaps, "filled": scheme.class_weights - gaps}
    return {
        column: f"it is {side} only for some values of the target"
        for side, counts in sides.items()
        for column in columns[_confined(stats, columns, counts)].tolist()
    }


def _one_sided_amounts(stats: Statistics, shares: np.ndarray) -> dict[int, str]:
    """The same where 0 stands in for the gap: the amounts are cut off from one common value."""
    scheme = stats.scheme
    if stats.n_classes > FEW_CLASSES and not stats.target.ordered:
        return {}
    columns = np.flatnonzero(shares >= TRACE)
    columns = columns[(scheme.n_cuts[columns] > 0) & (scheme.distinct[columns] >= MANY_AMOUNTS)]
    starts = scheme.starts[columns]
    filled = (
        scheme.class_weights
        - scheme.margins[scheme.starts[columns + 1] - 1] * scheme.has_gaps[columns, None]
    )
    found = np.zeros(len(columns), bool)
    for end in (starts, starts + scheme.n_cuts[columns]):
        amounts = filled - scheme.margins[end]
        count = amounts.sum(axis=1) * scheme.n_rows / scheme.total
        one_value = (scheme.distinct[columns] <= count + 1) & (
            count <= 2 * scheme.distinct[columns]
        )
        found |= one_value & _confined(stats, columns, amounts)
    return dict.fromkeys(columns[found].tolist(), "it varies only for some values of the target")


def _confined(stats: Statistics, columns: np.ndarray, marked: np.ndarray) -> np.ndarray:
    """For each line of counts by class: are these rows common in some classes, and in no other?"""
    scheme = stats.scheme
    rates, count = marked / scheme.class_weights, marked.sum(axis=1)
    lacking = rates <= RARELY * rates.max(axis=1, keepdims=True)
    room = (~lacking @ scheme.class_weights).clip(1e-12)
    surprise = count * np.log(scheme.total / room)
    telling = surprise >= TRACE * np.log(2) * stats.class_entropy * scheme.total
    certain = surprise * stats.evidence.worth(columns) >= SURPRISE
    return np.asarray((count >= OFTEN * room) & certain & telling)
