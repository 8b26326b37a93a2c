"""What a selection method is asked for, what it answers, and the one rule for ties.

Everywhere, a column is given by its position in the table. A usable column is one that is not
constant, empty or an identifier, and has no other role, such as naming the groups.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

TOLERANCE = 1e-10  # scores this close are tied, and the lower column wins


@dataclass(frozen=True)
class Request:
    """What the user's options ask of a method."""

    size: int | None  # how many columns, those of `keep` included; None leaves it to the method
    keep: list[int]  # columns that must be kept, and count as the first picks
    given: list[int] = field(default_factory=list)  # those of `adjust`: conditioned on, not picked
    together: list[list[int]] = field(default_factory=list)  # sets kept or dropped as one
    max_size: int | None = None  # a cap on the method's own size; picks beyond it are cut off

    def others(self, columns: np.ndarray) -> np.ndarray:
        """Those of `columns` that are not already chosen."""
        return columns[~np.isin(columns, self.keep)] if self.keep else columns


@dataclass
class Picks:
    """A method's answer. Only `columns` and `scores` are required of it."""

    columns: list[int] = field(default_factory=list)  # in the order picked, `keep` first
    scores: list[float] = field(default_factory=list)  # the method's criterion at each pick
    stop: str = ""  # why the method's own rule ended here
    fewest: int = 0  # with no size asked for, fewer picks are topped up with the next best columns
    shortfall: str = ""  # if set, no column may be added to reach a size, and this says why
    ranking: np.ndarray | None = None  # all usable columns, best first, if the method ranks them
    stands_for: dict[int, int] = field(default_factory=dict)  # dropped column: the kept one
    partners: dict[int, int] = field(default_factory=dict)  # column: the one it matters beside
    remarks: dict[int, str] = field(default_factory=dict)  # for the user, by column
    # More remarks, too costly to find in `fit`. `explain` calls it with the table's statistics.
    deferred_remarks: Callable[[Any], dict[int, str]] | None = None

    # A method that runs tests of its own sets these, in place of the tests that all methods share.
    # The arrays have an entry for every column of the table.
    p_values: np.ndarray | None = None
    q_values: np.ndarray | None = None
    directions: np.ndarray | None = None  # 1 if the target rises with it, -1 if it falls, else 0
    found_signal: bool | None = None  # is any column related to the target beyond chance?

    def __len__(self) -> int:
        return len(self.columns)

    def add(self, column: int, score: float) -> None:
        self.columns.append(int(column))
        self.scores.append(float(score))


@dataclass
class Selection:
    """The kept columns, once the options for size, `keep` and `together` are applied to picks."""

    named: list[int]  # the columns that the user listed in `keep`
    scores: dict[int, float] = field(default_factory=dict)  # by kept column; NaN if not picked
    brought_by: dict[int, int] = field(default_factory=dict)  # member of a set: the set's pick
    next_best: list[int] = field(default_factory=list)  # added to reach the size
    passed_over: list[int] = field(default_factory=list)  # picks whose set did not fit

    def __len__(self) -> int:
        return len(self.scores)

    @property
    def columns(self) -> list[int]:
        """The kept columns, in order."""
        return list(self.scores)


def best(scores: np.ndarray, columns: np.ndarray | None = None) -> int:
    """The index of the highest score.

    A tie goes to the first index or, if `columns` gives each score's column, to the lowest column.
    """
    is_tied = scores >= scores.max() - TOLERANCE
    if columns is None:
        return int(np.argmax(is_tied))
    tied = is_tied.nonzero()[0]
    return int(tied[columns[tied].argmin()])


def ranking(scores: np.ndarray, columns: np.ndarray, size: int | None = None) -> np.ndarray:
    """The first `size` of `columns` by falling `scores[column]`. Ties keep their order."""
    values = scores[columns]
    if size is not None and 0 < size < len(values):  # spare the sorting of the rest
        is_contender = values >= np.partition(values, -size)[-size] - TOLERANCE
        columns = columns[is_contender]
        values = values[is_contender]
    order = np.argsort(-values)
    falling = values[order]
    tie_groups = np.zeros(len(values), int)  # a new one starts at each fall of over TOLERANCE
    (falling[1:] < falling[:-1] - TOLERANCE).cumsum(out=tie_groups[1:])
    # Sort by tie group and then by index. One integer key is quicker than `lexsort`.
    offsets = tie_groups * len(values)
    order = np.sort(offsets + order) - offsets
    return np.asarray(columns[order[:size]])


def top(scores: np.ndarray, columns: np.ndarray, request: Request) -> Picks:
    """Pick the columns of `request.keep`, and then the best of the other `columns`."""
    n_wanted = None if request.size is None else request.size - len(request.keep)
    chosen = [*request.keep, *ranking(scores, request.others(columns), n_wanted).tolist()]
    return Picks(chosen, scores[chosen].tolist())
