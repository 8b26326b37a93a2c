"""What coding learned about each column."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from featsieve.kernels.cuts import Entries
from featsieve.kernels.search import locate
from featsieve.table import screening
from featsieve.table.coded import level_totals, running
from featsieve.table.columns import NUMBER, Columns
from featsieve.table.study import Study


class Findings:
    """What coding finds out about each column, filled in a few columns at a time."""

    def __init__(self, count: int) -> None:
        self.levels = np.ones(count, np.int64)
        self.has_gaps = np.zeros(count, np.bool_)
        self.distinct = np.zeros(count, np.int64)  # 0 leaves it to be counted from the levels
        self.n_cuts = np.zeros(count, np.int64)
        self.gains, self.spans = np.zeros(count), np.zeros(count)
        self.cuts: list[tuple[np.ndarray, np.ndarray]] = []  # positions, and their cuts joined

    def cut(
        self, positions: np.ndarray, entries: Entries, n_bins: Any, table: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Cut columns whose `has_gaps` is set. Returns their splits and cuts."""
        splits, self.gains[positions] = entries.split(np.full(len(positions), n_bins), table)
        n_cuts = np.searchsorted(splits, entries.stops) - np.searchsorted(splits, entries.starts)
        self.levels[positions] = n_cuts + 1 + self.has_gaps[positions]
        self.n_cuts[positions], self.distinct[positions] = n_cuts, entries.distinct
        self.spans[positions] = entries.spans()
        self.cuts.append((positions, cuts := entries.cuts(splits)))
        return splits, cuts


@dataclass(frozen=True, eq=False)
class Coding:
    """The options that decide how a table is coded."""

    categorical: Any = "auto"
    n_bins: int = 0  # 0 for MDL
    target: str = "auto"
    fine_bins: int = 0  # if not 0, the table is also coded in this many quantile bins
    with_values: bool = False  # must a cluster hold the raw values beside the codes?

    @property
    def binnings(self) -> list[int]:
        return [self.n_bins, self.fine_bins] if self.fine_bins else [self.n_bins]

    def covers(self, other: "Coding") -> bool:
        """Does a table coded like this hold all the codes that `other` asks for?"""
        same = (self.n_bins, self.target) == (other.n_bins, other.target)
        same = same and other.fine_bins in (0, self.fine_bins)
        return same and np.array_equal(self.categorical, other.categorical)


class Scheme:
    """The levels of each column, their counts by class, and whether the column can help.

    A gap, where there is one, is a column's last level.
    """

    def __init__(
        self,
        columns: Columns,
        n_rows: int,
        found: Findings,
        margins: np.ndarray,
        study: Study,
    ) -> None:
        self.target = study.target
        self.header, self.kinds, self.nominal = columns.header, columns.kinds, columns.nominal
        self.origins = columns.origins
        self.levels = levels = found.levels
        self.n_rows, self.margins, self._cuts = n_rows, margins, found.cuts
        self.starts = running(levels)
        self.totals = level_totals(margins)
        self.class_weights = margins[: levels[0]].sum(axis=0)
        self.total = float(self.class_weights.sum())
        self.has_gaps = found.has_gaps
        self.missing_share = self.totals[self.starts[1:] - 1] * self.has_gaps / self.total
        self.n_cuts = found.n_cuts
        self.split_gain = found.gains / self.total  # of the best cut, accepted or not

        vacant = np.searchsorted(self.starts, np.flatnonzero(self.totals <= 0), side="right") - 1
        populated = levels - np.bincount(vacant, minlength=len(levels))
        self.distinct = np.where(found.distinct > 0, found.distinct, populated - self.has_gaps)
        self.screened = self._screen(found.spans, columns.integers)
        self.screened[list(study.aside)] = list(study.aside.values())
        self.usable = self.screened == screening.USABLE
        self.live = self.usable & (populated > 1)  # usable, and left with something to count
        for j in np.flatnonzero(
            self.live & self.nominal & (levels > screening.MANY_LEVELS)
        ).tolist():
            self.live[j] = screening.beats_chance(self.table(j))

    def __len__(self) -> int:
        return len(self.levels)

    def table(self, column: int) -> np.ndarray:
        """The column's levels x classes counts."""
        return self.margins[self.starts[column] : self.starts[column + 1]]

    def level_numbers(self, columns: np.ndarray) -> np.ndarray:
        """The places of these columns' levels in the list of all levels."""
        sizes = self.levels[columns]
        offsets = np.repeat(self.starts[columns] - running(sizes)[:-1], sizes)
        return np.asarray(offsets + np.arange(len(offsets)))

    def cuts(self) -> list[np.ndarray | None]:
        """Each column's cuts, less its origin; None for a nominal column."""
        nominal, uncut = self.nominal.tolist(), np.zeros(0)
        cuts: list[np.ndarray | None] = [None if own else uncut for own in nominal]
        for positions, joined in self._cuts:
            ends = running(self.n_cuts[positions]).tolist()
            for j, low, high in zip(positions.tolist(), ends, ends[1:], strict=False):
                if high > low and not nominal[j]:
                    cuts[j] = joined[low:high]
        return cuts

    def _screen(self, span: np.ndarray, integers: np.ndarray) -> np.ndarray:
        screened = np.zeros(len(self), np.int8)
        present = self.n_rows * (1 - self.missing_share)
        named = screening.names_its_rows(self.distinct, present, self.n_rows)
        screened[self.nominal & named] = screening.IDENTIFIER
        grid = np.flatnonzero((span > 0) & (self.kinds == NUMBER) & (2 * present > self.n_rows))
        if len(grid):
            integer = np.isin(grid, integers) & ~np.isin(grid, list(self.origins))
            numbered = screening.numbers_its_rows(self.distinct[grid], span[grid], integer)
            screened[grid[numbered]] = screening.IDENTIFIER
        screened[(self.distinct == 1) & ~self.has_gaps] = screening.CONSTANT
        screened[self.distinct == 0] = screening.EMPTY
        return screened


def bin_lines(lines: np.ndarray, cuts: list[Any]) -> np.ndarray:
    """The bin of each value under its line's cuts, as floats with NaN for a gap."""
    bins = np.zeros(lines.shape)
    for j, own in enumerate(cuts):
        if len(own):
            bins[j] = locate(lines[j], own)
    bins[np.isnan(lines)] = np.nan
    return bins
