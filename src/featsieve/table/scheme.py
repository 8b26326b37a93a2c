"""What coding learned about each column."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from featsieve.errors import Message
from featsieve.kernels.search import locate
from featsieve.table import screening
from featsieve.table.coded import level_totals, running
from featsieve.table.columns import Columns
from featsieve.table.findings import Findings
from featsieve.table.identifiers import measurements


@dataclass(frozen=True, eq=False)
class Coding:
    """The options that decide how a table is coded."""

    categorical: Any = "auto"
    n_bins: int = 0  # 0 for MDL
    target: str = "auto"
    with_values: bool = False  # must a cluster hold the raw values beside the codes?
    adjust: Any = None
    counts_pairs: bool = True

    def covers(self, other: "Coding") -> bool:
        """Does a table coded like this hold all the codes that `other` asks for?"""
        same = (self.n_bins, self.target) == (other.n_bins, other.target)
        same = same and np.array_equal(self.adjust, other.adjust)
        return same and np.array_equal(self.categorical, other.categorical)


class Scheme:
    """The levels of each column, their counts by class, and whether the column can help.

    A gap, where there is one, is a column's last level.
    """

    repeated_id: int | None = None  # the column that was found to name groups

    def __init__(self, columns: Columns, n_rows: int, found: Findings, margins: np.ndarray) -> None:
        study, self.found, self.trends = found.study, found, found.trends
        self.target, self.evidence, self.adjusted = study.target, study.evidence, study.adjusted
        self.header, self.kinds, self.nominal = columns.header, columns.kinds, columns.nominal
        self.origins = columns.origins
        self.parsers = columns.parsers
        self.time_zones = columns.time_zones
        self.levels = levels = found.levels
        self.n_rows, self.margins = n_rows, margins
        self.starts = running(levels)
        self.totals = level_totals(margins)
        self.class_weights = margins[: levels[0]].sum(axis=0)
        self.total = float(self.class_weights.sum())
        self.has_gaps = found.has_gaps
        self.missing_share = self.totals[self.starts[1:] - 1] * self.has_gaps / self.total
        self.n_cuts = found.n_cuts
        self.split_gain = found.gains / self.total  # of the best cut, accepted or not

        vacant = np.searchsorted(self.starts, np.flatnonzero(self.totals <= 0), side="right") - 1
        self.populated = populated = levels - np.bincount(vacant, minlength=len(levels))
        self.distinct = np.where(found.distinct > 0, found.distinct, populated - self.has_gaps)
        self.warnings = [message for _, message in sorted(columns.warnings.items())]
        if study.n_gaps:
            rows = "1 row has" if study.n_gaps == 1 else f"{study.n_gaps:,} rows have"
            self.warnings.append(Message(f"{rows} a missing target and took no part."))
        present = n_rows * (1 - self.missing_share)
        self.tells_rows_apart = screening.tells_rows_apart(
            columns, self.distinct, present, found.spans, n_rows
        )
        self.screened = self._screen(columns)
        self.usable = self.screened == screening.USABLE
        self.live = self.usable & (populated > 1)  # usable, and left with something to count
        self.dismissed: np.ndarray = np.zeros(0, int)
        self.dismissed_log_p: np.ndarray = np.zeros(0)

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

    def dismiss(self, columns: np.ndarray, log_p: np.ndarray) -> None:
        """Make columns score 0, and keep the result of their tests."""
        self.dismissed, self.dismissed_log_p = columns, log_p[columns]
        self.live[columns] = False

    def cuts(self, by_mdl_alone: bool = False) -> list[np.ndarray | None]:
        """Each column's cuts, less its origin; None for a nominal column."""
        nominal, uncut = self.nominal.tolist(), np.zeros(0)
        cuts: list[np.ndarray | None] = [None if own else uncut for own in nominal]
        skipped = (self.nominal | (self.found.forced & by_mdl_alone)).tolist()
        for positions, joined in self.found.cuts:
            ends = running(self.n_cuts[positions]).tolist()
            for j, low, high in zip(positions.tolist(), ends, ends[1:], strict=False):
                if high > low and not skipped[j]:
                    cuts[j] = joined[low:high]
        return cuts

    def _screen(self, columns: Columns) -> np.ndarray:
        screened = self.tells_rows_apart * np.int8(screening.IDENTIFIER)
        aside = self.found.study.aside
        screened[list(aside)] = screening.USABLE
        numbers = np.flatnonzero((screened > 0) & ~self.nominal)
        if len(numbers) and self.target.n_classes > 1:
            prior = self.class_weights / self.total
            kept, warnings = measurements(self.found, numbers, prior, columns.names)
            screened[kept] = screening.USABLE
            self.warnings += warnings
        screened[(self.distinct == 1) & ~self.has_gaps] = screening.CONSTANT
        screened[self.distinct == 0] = screening.EMPTY
        screened[list(aside)] = list(aside.values())
        return screened


def bin_lines(lines: np.ndarray, cuts: list[Any]) -> np.ndarray:
    """The bin of each value under its line's cuts, as floats with NaN for a gap."""
    bins = np.zeros(lines.shape)
    for j, own in enumerate(cuts):
        if len(own):
            bins[j] = locate(lines[j], own)
    bins[np.isnan(lines)] = np.nan
    return bins
