"""From the options that name columns to a request, and from a method's picks to a selection."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from featsieve.errors import InputError, Option, OptionError
from featsieve.information.statistics import Statistics
from featsieve.picks import Picks, Request, ranking
from featsieve.table.columns import column_names, column_positions
from featsieve.table.scheme import Scheme


@dataclass
class Selection:
    """The kept columns in order, with how each came in if the method did not pick it."""

    named: list[int]  # by `keep`
    sets: dict[int, list[int]]  # for each member, its set of `together`
    size: int | None
    scores: dict[int, float] = field(default_factory=dict)  # by kept column
    brought_by: dict[int, int] = field(default_factory=dict)  # member: the pick of its set
    next_best: list[int] = field(default_factory=list)  # added to reach the size
    passed_over: list[int] = field(default_factory=list)  # picks whose set did not fit

    @classmethod
    def asked(cls, scheme: Scheme, size: int | None, keep: Any, together: Any) -> "Selection":
        """An empty selection, once the options are known to agree with the table."""
        named = column_positions(keep, scheme.header, len(scheme), "keep").tolist()
        selection = cls(named, _find_sets(scheme, together), None)
        forced = selection.forced
        for option, columns in (("keep", named), ("together", selection.sets)):
            if both := [column for column in columns if column in scheme.adjusted]:
                name = column_names(scheme.header, len(scheme))[both[0]]
                raise OptionError(
                    f"{name!r} is in both ", Option(option), " and ", Option("adjust"),
                    ", but a column that is adjusted for is never returned.",
                )  # fmt: skip
        available = scheme.usable.copy()
        available[forced] = True
        for column, members in selection.sets.items():
            available[column] = available[members].any()
        if not available.any():
            raise InputError(
                "Every column is constant, empty or an identifier, so there is nothing to select. "
                "To use such a column anyway, name it in ", Option("keep"), ".",
            )  # fmt: skip
        if size is not None and size < len(forced):
            raise OptionError(
                Option("n_features"), f" is {size}, but ", Option("keep"),
                f" names {len(forced)} columns{' with their sets' * (forced != named)}.",
            )  # fmt: skip
        return replace(selection, size=size and min(int(size), int(available.sum())))

    @property
    def columns(self) -> list[int]:
        return list(self.scores)

    @property
    def forced(self) -> list[int]:
        """The named columns, and the others of their sets."""
        members = (member for column in self.named for member in self.sets.get(column, ()))
        return list(dict.fromkeys([*self.named, *members]))

    def request(self, scheme: Scheme, given: list[int]) -> Request:
        """A screened column is kept on request, but nothing can be conditioned on it."""
        keep = [column for column in self.forced if scheme.usable[column]]
        size = self.size and self.size - len(self.forced) + len(keep)
        sets = [members for column, members in self.sets.items() if column == members[0]]
        return Request(size, keep, given, sets)

    def take(self, scheme: Scheme, picks: Picks, most: int | None = None) -> None:
        """Keep the first `most` picks in order, each with its set, while there is room."""
        scores = dict(zip(picks.columns, picks.scores, strict=True))
        aside = [column for column in self.forced if not scheme.usable[column]]
        self.scores, self.brought_by, self.passed_over = {}, {}, []
        for column in [*aside, *self.forced, *picks.columns[:most]]:
            if len(self.scores) != self.size and not self._add(column, scores):
                self.passed_over.append(column)
        self.scores.update(dict.fromkeys(aside, 0.0))

    def top_up(self, stats: Statistics, size: int) -> None:
        """Add uncut columns that show a trend, then others by relevance or by their best cut."""
        if (count := size - len(self.scores)) <= 0:
            return
        others = stats.scheme.usable.copy()
        others[self.columns] = False
        merit = np.where(stats.relevance > 0, stats.relevance + 64, stats.scheme.split_gain)
        trending = stats.has_signal & (stats.relevance <= 0)
        merit[trending] = 128 - stats.log_p[trending]
        for column in ranking(merit, np.flatnonzero(others), count + len(self.sets)).tolist():
            if len(self.scores) < size and column not in self.scores and self._add(column, {}):
                self.next_best.append(column)

    def _add(self, column: int, scores: dict[int, float]) -> bool:
        if column in self.scores:
            return True
        others = [member for member in self.sets.get(column, ()) if member != column]
        if self.size is not None and len(self.scores) + len(others) >= self.size:
            return False
        self.scores |= {member: scores.get(member, np.nan) for member in (column, *others)}
        self.brought_by |= dict.fromkeys(others, column)
        return True


def _find_sets(scheme: Scheme, together: Any) -> dict[int, list[int]]:
    sets: dict[int, list[int]] = {}
    if together is None:
        return sets
    for wanted in together if np.iterable(together) else [together]:
        if isinstance(wanted, str) or not np.iterable(wanted):
            raise OptionError(Option("together"), " takes lists of columns: [['a', 'b'], ...].")
        members = column_positions(wanted, scheme.header, len(scheme), "together").tolist()
        if twice := [member for member in members if member in sets]:
            name = column_names(scheme.header, len(scheme))[twice[0]]
            raise OptionError(Option("together"), f" has {name!r} in two sets. Join them in one.")
        sets |= dict.fromkeys(members, members)
    return sets
