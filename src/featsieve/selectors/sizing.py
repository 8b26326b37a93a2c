"""The options `n_features`, `max_features`, `keep` and `together`, for every selector.

They become a `Request` to the method, and then turn the method's `Picks` into a `Selection`.

Columns are positions in the table. A usable one is not constant, empty or an identifier, and has no
other role. A set is one of the lists in `together`, whose columns are kept or dropped as one.
"""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Self

import numpy as np

from featsieve.errors import InputError, Message, Option, OptionError
from featsieve.information.statistics import Statistics
from featsieve.picks import Picks, Request, Selection, ranking
from featsieve.selectors.options import check_number
from featsieve.table.codebook import Codebook
from featsieve.table.columns import column_names, column_positions


def check_sizes(n_features: Any, max_features: Any) -> None:
    """Raise OptionError for sizes that no table could satisfy."""
    check_number("max_features", max_features, 1, whole=True, optional=True)
    if n_features is None:
        return
    is_number = isinstance(n_features, Real) and not isinstance(n_features, bool)
    is_count = is_number and isinstance(n_features, Integral) and int(n_features) >= 1
    if not (is_count or (is_number and 0 < n_features <= 1)):
        raise OptionError(
            Option("n_features"),
            " must be a whole number of at least 1, a share of the usable columns above 0 and up "
            f"to 1.0, or None, not {n_features!r}.",
        )
    if is_count and max_features is not None and n_features > max_features:
        raise OptionError(
            Option("n_features"), f" is {n_features}, which is more than the {max_features} that ",
            Option("max_features"), " allows. Give only one of them.",
        )  # fmt: skip


def count_of_share(share: float, n_usable: int) -> int:
    """How many columns a share stands for: rounded down, as in scikit-learn, but at least one."""
    # 0.29 * 100 is just under 29, and a float32 is further off.
    return max(int(float(share) * n_usable * (1 + 1e-7)), 1)


@dataclass(frozen=True)
class SizeRules:
    """The options that decide how many columns are kept and which must be, for one table."""

    codebook: Codebook
    n_features: int | float | None  # as the user gave it
    max_features: int | None
    named: list[int]  # the columns that the user listed in `keep`
    sets: dict[int, list[int]]  # for each member of a set of `together`, the whole set
    forced: list[int]  # the named columns, and then the other members of their sets
    size: int | None  # `n_features` as a count that the table and `max_features` allow

    @classmethod
    def from_options(
        cls, codebook: Codebook, n_features: Any, max_features: int | None, keep: Any, together: Any
    ) -> Self:
        """Resolve the options, and raise an error where they do not agree with the table."""
        named = column_positions(keep, codebook.header, len(codebook), "keep").tolist()
        sets = _find_sets(codebook, together)
        _refuse_adjusted(codebook, "keep", named)
        _refuse_adjusted(codebook, "together", list(sets))
        set_members = [member for column in named for member in sets.get(column, ())]
        forced = list(dict.fromkeys(named + set_members))
        n_available = _count_available(codebook, forced, sets)

        size = n_features
        if n_features is not None and not isinstance(n_features, Integral):
            size = count_of_share(n_features, int(np.count_nonzero(codebook.usable)))
        if size is not None:
            size = int(min(size, n_available, max_features or size))
        rules = cls(codebook, n_features, max_features, named, sets, forced, size)
        if rules.limit is not None and rules.limit < len(forced):
            with_sets = "" if forced == named else " with their sets"
            raise OptionError(
                rules._describe_limit(), ", but ", Option("keep"),
                f" names {len(forced)} columns{with_sets}.",
            )  # fmt: skip
        return rules

    @property
    def limit(self) -> int | None:
        """The most columns that may be kept."""
        return self.size or self.max_features

    @property
    def distinct_sets(self) -> list[list[int]]:
        return [members for column, members in self.sets.items() if column == members[0]]

    def request(self) -> Request:
        """What to ask of the method.

        A forced column that is not usable, such as an identifier, takes up a place, but the
        method is not told of it because nothing can be conditioned on it.
        """
        keep = [column for column in self.forced if self.codebook.usable[column]]
        n_hidden = len(self.forced) - len(keep)
        size = None if self.size is None else self.size - n_hidden
        max_size = None if self.max_features is None else self.max_features - n_hidden
        return Request(size, keep, self.codebook.adjusted, self.distinct_sets, max_size)

    def apply(self, picks: Picks, n_picks: int | None = None) -> Selection:
        """Keep the forced columns and then the first `n_picks` picks, each with its set.

        It stops at `limit`. A pick whose set would exceed that is noted in `passed_over`.
        """
        scores = dict(zip(picks.columns, picks.scores, strict=True))
        unusable = [column for column in self.forced if not self.codebook.usable[column]]
        selection = Selection(self.named)
        limit = self.limit
        for column in [*unusable, *self.forced, *picks.columns[:n_picks]]:
            if len(selection) == limit:
                break
            if column not in selection.scores and not self._add(selection, column, scores):
                selection.passed_over.append(column)
        selection.scores.update(dict.fromkeys(unusable, 0.0))
        return selection

    def top_up(self, selection: Selection, stats: Statistics, size: int) -> None:
        """Add the next best columns until `selection` has `size` of them, or the limit."""
        size = min(size, self.limit or size)
        if len(selection) >= size:
            return
        is_left = self.codebook.usable.copy()
        is_left[selection.columns] = False
        n_tried = size - len(selection) + len(self.sets)  # a set may not fit
        next_best = ranking(_top_up_scores(stats, size), np.flatnonzero(is_left), n_tried)
        for column in next_best.tolist():
            if len(selection) >= size:
                break
            if column not in selection.scores and self._add(selection, column, {}):
                selection.next_best.append(column)

    def describe_stop(self, picks: Picks) -> str:
        """Say what decided the size: one of the options, or the method's own rule.

        `picks.shortfall` is the method's reason, if it has one, why no column may be added.
        `picks.fewest` is the size to which the method wants its picks filled by `top_up`, so it
        counts towards the size that the method would have had without `max_features`.
        """
        if self.size is not None and picks.shortfall and len(picks) < self.size:
            return picks.shortfall
        if self.size is not None and not self._is_capped:
            return Message("The size was set by ", Option("n_features", self.n_features), ".")
        if self.max_features is not None:
            wanted = {member for pick in picks.columns for member in self.sets.get(pick, [pick])}
            own_size = max(len(wanted.union(self.forced)), picks.fewest)
            if self.size is not None or own_size > self.max_features:
                cap = Option("max_features", self.max_features)
                return Message("The size was limited by ", cap, ".")
        return picks.stop

    def review(self, selection: Selection, picks: Picks) -> list[Message]:
        """The warnings that are due if the selection is not what the options asked for.

        Raises OptionError if nothing is kept because no set fits.
        """
        if self.limit is None:
            return []
        asked = self._describe_limit()
        if not len(selection) and (self.size or selection.passed_over) and self.sets:
            raise OptionError(asked, ", but each set of ", Option("together"), " is larger.")
        is_short = self.size is not None and len(selection) < self.size
        if is_short and picks.shortfall:
            kept = _count_columns(len(selection))
            return [Message(asked, f", but only {kept} kept. ", picks.shortfall)]
        if isinstance(self.n_features, Integral) and self.size != self.n_features:
            usable = _count_columns(len(selection))
            return [Message(asked, f", but only {usable} usable, so all of those are kept.")]
        if not (is_short or selection.passed_over):
            return []
        which = "a further set"
        if selection.passed_over:
            which = f"the set of {_name(self.codebook, selection.passed_over[0])!r}"
        rule = Message("Each column of a set of ", Option("together"), " counts.")
        return [Message(asked, f", which leaves no room for {which}. ", rule)]

    def _add(self, selection: Selection, column: int, scores: dict[int, float]) -> bool:
        """Add a column with the rest of its set if they all fit, and say whether they did."""
        others = [member for member in self.sets.get(column, ()) if member != column]
        if others and len(selection) + 1 + len(others) > (self.limit or np.inf):
            return False
        selection.scores[column] = scores.get(column, np.nan)
        for member in others:
            selection.scores[member] = scores.get(member, np.nan)
            selection.brought_by[member] = column
        return True

    @property
    def _is_capped(self) -> bool:
        """Is it `max_features` rather than `n_features` that sets the limit?"""
        return self.limit == self.max_features and not isinstance(self.n_features, Integral)

    def _describe_limit(self) -> Message:
        """The start of a sentence about the option that sets the limit."""
        if self._is_capped:
            return Message(Option("max_features"), f" is {self.max_features}")
        if isinstance(self.n_features, Integral):
            return Message(Option("n_features"), f" is {self.n_features}")
        n_usable = np.count_nonzero(self.codebook.usable)
        share = f" is {self.n_features}, or {self.size} of the {n_usable} usable columns"
        return Message(Option("n_features"), share)


def _top_up_scores(stats: Statistics, size: int) -> np.ndarray:
    """For each column, a score by which to fill the places that a method has left empty.

    Relevance is the mutual information with the target, so it is 0 for a column left in one bin.
    First come such columns that a test finds related all the same, by p-value, since the methods
    cannot see those; then the others by relevance; and last, those without relevance by the
    information gain of their best cut.
    """
    tier = 64  # more bits than any column has, so that the three kinds never mix
    scores = np.where(stats.relevance > 0, tier + stats.relevance, stats.codebook.split_gain)
    # 0 for a column without a signal. To test all of a wide table is slow, so only so many are.
    log_p = stats.leading_signals(max(2 * size, 128))
    is_unseen = (log_p < 0) & (stats.relevance <= 0)
    scores[is_unseen] = 2 * tier - log_p[is_unseen]
    return scores


def _find_sets(codebook: Codebook, together: Any) -> dict[int, list[int]]:
    """For each column that `together` names, the positions of its whole set."""
    sets: dict[int, list[int]] = {}
    if together is None:
        return sets
    for wanted in together if np.iterable(together) else [together]:
        if isinstance(wanted, str) or not np.iterable(wanted):
            raise OptionError(Option("together"), " takes lists of columns: [['a', 'b'], ...].")
        members = column_positions(wanted, codebook.header, len(codebook), "together").tolist()
        for member in members:
            if member in sets:
                problem = f" has {_name(codebook, member)!r} in two sets. Join them in one."
                raise OptionError(Option("together"), problem)
            sets[member] = members
    return sets


def _refuse_adjusted(codebook: Codebook, option: str, columns: list[int]) -> None:
    """Raise OptionError if one of these columns, which `option` names, is also in `adjust`."""
    for column in columns:
        if column in codebook.adjusted:
            raise OptionError(
                f"{_name(codebook, column)!r} is in both ",
                Option(option), " and ", Option("adjust"),
                ", but a column that is adjusted for is never returned.",
            )  # fmt: skip


def _count_available(codebook: Codebook, forced: list[int], sets: dict[int, list[int]]) -> int:
    """How many columns could be kept: the usable and forced ones, with the rest of their sets."""
    is_available = codebook.usable.copy()
    is_available[forced] = True
    for column, members in sets.items():
        is_available[column] = is_available[members].any()
    count = int(np.count_nonzero(is_available))
    if not count:
        raise InputError(
            "Every column is constant, empty or an identifier, so there is nothing to select. "
            "To use such a column anyway, name it in ", Option("keep"), ".",
        )  # fmt: skip
    return count


def _name(codebook: Codebook, column: int) -> Any:
    return column_names(codebook.header, len(codebook))[column]


def _count_columns(count: int) -> str:
    return "1 column is" if count == 1 else f"{count} columns are"
