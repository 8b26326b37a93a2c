"""Rough-set reducts: few columns that tell the classes apart as well as all of them do."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from featsieve import progress
from featsieve.filters.equivalence import Blocks
from featsieve.information.statistics import Statistics
from featsieve.picks import TOLERANCE, Picks, Request, best, ranking


@dataclass
class Reduct:
    picks: Picks
    significance: np.ndarray


def reduct(
    stats: Statistics,
    request: Request,
    columns: np.ndarray,
    search: str,
    tolerance: float,
    prune: bool,
) -> Reduct:
    """Reduce the live `columns`, those to keep among them. Ties go by their order."""
    keep = [column for column in request.keep if stats.scheme.live[column]]
    start = Blocks.of_no_columns(stats)
    full = _refine(start, columns, 1.0).dependency
    significance = np.zeros(len(stats.su))
    _find_significance(start, columns, full, significance)
    goal = full - tolerance - TOLERANCE

    picks, blocks = Picks(), start
    for column in request.keep:
        blocks = blocks.refined(column) if column in keep else blocks
        picks.add(column, blocks.dependency)
    waiting = request.others(columns)
    if search == "significance":
        waiting = ranking(significance, waiting)
    while blocks.dependency < goal and len(waiting) and (prune or len(picks) != request.size):
        progress.report("selecting", len(picks))
        pick, waiting = (_best_next if search == "greedy" else _first_useful)(blocks, waiting)
        if pick is not None:
            blocks = blocks.refined(pick)
            picks.add(pick, blocks.dependency)
    if prune:
        picks = _pruned(start, picks, len(request.keep), goal)
    picks.stop = f"The kept columns resolve {blocks.dependency:.1%} of the rows; all, {full:.1%}."
    return Reduct(picks, significance)


def dependency(stats: Statistics, columns: Iterable[int]) -> float:
    """The share of the rows that agree on `columns` only with rows of their own class."""
    return _refine(Blocks.of_no_columns(stats), columns, 1.0).dependency


def _refine(blocks: Blocks, columns: Iterable[int], enough: float) -> Blocks:
    for column in columns:
        if blocks.dependency >= enough - TOLERANCE:
            break
        if blocks.stats.scheme.live[column]:
            blocks = blocks.refined(column)
    return blocks


def _find_significance(others: Blocks, columns: np.ndarray, full: float, out: np.ndarray) -> None:
    """Set `out` for `columns`, given the blocks of all other columns.

    Each half is judged under the blocks of the other half. Once those reach the full dependency,
    no column inside can be significant, which on most tables happens at the first split.
    """
    if others.dependency >= full - TOLERANCE:
        return
    if len(columns) == 1:
        out[columns] = full - others.dependency
        return
    even, odd = columns[::2], columns[1::2]  # so that both halves have strong columns first
    _find_significance(_refine(others, odd, full), even, full, out)
    _find_significance(_refine(others, even, full), odd, full, out)


def _first_useful(blocks: Blocks, waiting: np.ndarray) -> tuple[int | None, np.ndarray]:
    """The first column that separates an unresolved pair of rows, and the columns after it."""
    batch = 1
    while len(waiting):
        splits = blocks.trial(waiting[:batch])[1]
        if splits.any():
            first = int(splits.argmax())
            return int(waiting[first]), waiting[first + 1 :]
        waiting, batch = waiting[batch:], 4 * batch
    return None, waiting


def _best_next(blocks: Blocks, waiting: np.ndarray) -> tuple[int | None, np.ndarray]:
    """The column that raises the dependency most, and the others that may still be of use."""
    dependencies, splits = blocks.trial(waiting)
    if not splits.any():
        return None, waiting[:0]
    waiting, winner = waiting[splits], best(dependencies[splits])
    return int(waiting[winner]), np.delete(waiting, winner)


def _pruned(start: Blocks, picks: Picks, fixed: int, goal: float) -> Picks:
    """Drop, from the last pick back, each column without which the goal is still met."""
    columns = picks.columns
    for column in columns[fixed:][::-1]:
        rest = [other for other in columns if other != column]
        if _refine(start, rest, 1.0).dependency >= goal:
            columns = rest
    pruned, blocks = Picks(), start
    for column in columns:
        blocks = _refine(blocks, [column], 1.0)
        pruned.add(column, blocks.dependency)
    return pruned
