"""Rough-set reducts: few columns that tell the classes apart as well as all of them do.

The dependency of some columns is the share of the rows that agree on those columns only with rows
of their own class. A column's significance is the dependency lost when it alone is left out.

A partition divides the rows into blocks that agree on some columns. A block is resolved if its rows
are of one class. To refine a partition by a column is to split its blocks by that column's levels.
A level is a bin or a label, and a "scorable" column is a usable one with more than one level.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from featsieve import progress
from featsieve.filters.noise import candidate_columns
from featsieve.filters.partition import Partition
from featsieve.information.statistics import Statistics
from featsieve.picks import TOLERANCE, Picks, Request, best, ranking


@dataclass
class Reduct:
    picks: Picks  # scored by the dependency after each
    significance: np.ndarray  # of every column of the table; 0 for one that is no candidate


def reduct(
    stats: Statistics,
    request: Request,
    columns: np.ndarray,
    search: str,
    tolerance: float,
    prune: bool,
) -> Reduct:
    """Add columns until their dependency is within `tolerance` of that of all candidates.

    `columns` holds those to choose from, in the order that breaks ties, and any to keep. The
    candidates are those of them that `candidate_columns` does not rule out as noise. `search`
    is "significance" (by falling significance) or "greedy" (the highest dependency at each step).
    The columns of `request.keep` come first, and the search also ends at `request.size` picks.
    With `prune`, it goes on past that size, and then drops the picks that are not needed, other
    than those of `request.keep`.
    """
    columns = columns[np.isin(columns, candidate_columns(stats, request.keep))]
    start = Partition.by_no_columns(stats)
    full_dependency = _refine(start, columns).dependency
    significance = np.zeros(len(stats.su))  # one for each column of the table
    _find_significance(start, columns, full_dependency, significance)
    goal = full_dependency - tolerance - TOLERANCE  # the latter allows for rounding

    picks, partition = _with_dependencies(start, request.keep)
    waiting = request.others(columns)  # all but those to keep
    if search == "significance":
        waiting = ranking(significance, waiting)
    next_column = _best_column if search == "greedy" else _first_useful_column
    max_size = None if prune else request.size  # pruning needs the whole reduct
    while partition.dependency < goal and len(waiting) and len(picks) != max_size:
        progress.report("selecting", len(picks))
        column, waiting = next_column(partition, waiting)
        if column is not None:
            partition = partition.refined(column)
            picks.add(column, partition.dependency)

    if prune:
        needed = _pruned(start, picks.columns, len(request.keep), goal)
        picks, partition = _with_dependencies(start, needed)
    picks.stop = (
        f"The kept columns resolve {partition.dependency:.1%} of the rows; "
        f"all candidates, {full_dependency:.1%}."
    )
    return Reduct(picks, significance)


def dependency(stats: Statistics, columns: Iterable[int]) -> float:
    """The share of the rows that agree on `columns` only with rows of their own class."""
    return _refine(Partition.by_no_columns(stats), columns).dependency


def has_few_combinations(stats: Statistics, columns: list[int]) -> bool:
    """Are there several columns, with at least two rows for each combination of their levels?

    Only then is a high dependency evidence that the columns matter together. Rows are counted by
    the effective sample size, which discounts copies and uneven weights.
    """
    log_combinations = np.log(stats.codebook.levels[columns]).sum()
    return len(columns) > 1 and bool(log_combinations <= np.log(stats.evidence.effective_rows / 2))


def _refine(partition: Partition, columns: Iterable[int], enough: float = 1.0) -> Partition:
    """Add the columns in turn, but stop once the dependency is `enough`."""
    for column in columns:
        if partition.dependency >= enough - TOLERANCE:
            break
        if partition.stats.codebook.scorable[column]:
            partition = partition.refined(column)
    return partition


def _with_dependencies(partition: Partition, columns: list[int]) -> tuple[Picks, Partition]:
    """The columns as picks, each with the dependency so far, and the partition after the last."""
    picks = Picks()
    for column in columns:
        partition = _refine(partition, [column])
        picks.add(column, partition.dependency)
    return picks, partition


def _find_significance(
    by_others: Partition, columns: np.ndarray, full_dependency: float, out: np.ndarray
) -> None:
    """Set `out[columns]` to their significance, given the partition by all other candidates.

    Each half of the columns is handled in turn, with the other half added to the partition. Once
    that reaches the full dependency, no column in the half can be significant. On most tables this
    happens at the first split.
    """
    if by_others.dependency >= full_dependency - TOLERANCE:
        return
    if len(columns) == 1:
        out[columns] = full_dependency - by_others.dependency
        return
    even = columns[::2]  # alternating, so that both halves begin with strong columns
    odd = columns[1::2]
    _find_significance(_refine(by_others, odd, full_dependency), even, full_dependency, out)
    _find_significance(_refine(by_others, even, full_dependency), odd, full_dependency, out)


def _first_useful_column(
    partition: Partition, waiting: np.ndarray
) -> tuple[int | None, np.ndarray]:
    """The first column that splits an unresolved block, if any, and the columns after it.

    Columns are tried in growing batches, so that neither an early nor a late find costs much.
    """
    batch_size = 1
    while len(waiting):
        _, splits = partition.try_columns(waiting[:batch_size])
        if splits.any():
            first = int(splits.argmax())
            return int(waiting[first]), waiting[first + 1 :]
        waiting = waiting[batch_size:]
        batch_size *= 4
    return None, waiting


def _best_column(partition: Partition, waiting: np.ndarray) -> tuple[int | None, np.ndarray]:
    """The column that raises the dependency most, if any, and the others that split a block."""
    dependencies, splits = partition.try_columns(waiting)
    useful = waiting[splits]
    if not len(useful):
        return None, useful
    winner = best(dependencies[splits])
    return int(useful[winner]), np.delete(useful, winner)


def _pruned(start: Partition, columns: list[int], n_fixed: int, goal: float) -> list[int]:
    """Going backwards, drop each column without which the dependency still reaches `goal`.

    The first `n_fixed` columns always stay.
    """
    for column in reversed(columns[n_fixed:]):
        rest = [other for other in columns if other != column]
        if _refine(start, rest).dependency >= goal:
            columns = rest
    return columns
