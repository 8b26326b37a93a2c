"""The codebook of a coded table: each column's levels, their counts, and whether it can help."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from featsieve.errors import Message
from featsieve.table import screening
from featsieve.table.coded import level_totals, start_offsets
from featsieve.table.columns import Columns
from featsieve.table.summary import ColumnSummary


@dataclass(frozen=True, eq=False)
class Coding:
    """The options that decide how a table is coded."""

    categorical: Any = "auto"
    n_bins: int = 0  # 0 for MDL
    target: str = "auto"
    with_values: bool = False  # must a cluster hold the raw values beside the codes?
    adjust: Any = None
    counts_pairs: bool = True  # will pairs of columns be counted? It only steers what is prepared

    def covers(self, other: "Coding") -> bool:
        """Does a table coded like this hold all the codes that `other` asks for?"""
        return (
            (self.n_bins, self.target) == (other.n_bins, other.target)
            and np.array_equal(self.adjust, other.adjust)
            and np.array_equal(self.categorical, other.categorical)
        )


class Codebook:
    """What is known of a table once it is coded. It holds no rows.

    A level is a bin or a label of a column. The levels of all columns form one list, in which
    column j has the places `starts[j]` to `starts[j + 1]`. A gap is a column's last level. Arrays
    have an entry for each column unless their comment says otherwise.
    """

    repeated_id: int | None = None  # the column that was found to name groups

    def __init__(
        self, columns: Columns, n_rows: int, summary: ColumnSummary, margins: np.ndarray
    ) -> None:
        self.summary = summary
        self.target = summary.context.target
        self.evidence = summary.context.evidence
        self.adjusted = summary.context.adjusted  # the positions of the columns adjusted for
        self.n_rows = n_rows  # that count

        # How the columns were read: see `Columns`.
        self.header = columns.header
        self.kinds = columns.kinds
        self.nominal = columns.nominal
        self.origins = columns.origins
        self.parsers = columns.parsers
        self.time_zones = columns.time_zones

        self.levels = summary.levels  # how many each column has
        self.starts = start_offsets(self.levels)
        self.margins = margins  # (levels, classes) the weight of each level in each class
        self.totals = level_totals(margins)  # (levels,)
        self.class_weights = self.table(0).sum(axis=0)  # (classes,)
        self.total = float(self.class_weights.sum())
        self.has_gaps = summary.has_gaps
        self.missing_share = self.totals[self.starts[1:] - 1] * self.has_gaps / self.total
        self.n_cuts = summary.n_cuts
        self.split_gain = summary.gains / self.total  # in bits, of the best cut, accepted or not

        empty_levels = np.flatnonzero(self.totals <= 0)
        their_columns = np.searchsorted(self.starts, empty_levels, side="right") - 1
        self.populated = self.levels - np.bincount(their_columns, minlength=len(self))  # levels
        counted = self.populated - self.has_gaps
        self.distinct = np.where(summary.distinct > 0, summary.distinct, counted)  # values

        self.warnings = [message for _, message in sorted(columns.warnings.items())]
        n_left_out = summary.context.n_gaps
        if n_left_out:
            rows = "1 row has" if n_left_out == 1 else f"{n_left_out:,} rows have"
            self.warnings.append(Message(f"{rows} a missing target and took no part."))
        n_present = n_rows * (1 - self.missing_share)
        self.looks_like_id = screening.looks_like_id(
            columns, self.distinct, n_present, summary.spans, n_rows
        )
        self.screened = self._screen(columns)  # a reason from `screening`
        self.usable = self.screened == screening.USABLE
        self.scorable = self.usable & (self.populated > 1)  # can the column score above 0?
        # The positions of columns that score 0 because they failed a test of chance.
        self.dismissed: np.ndarray = np.zeros(0, int)

    def __len__(self) -> int:
        return len(self.levels)

    def table(self, column: int) -> np.ndarray:
        """The column's (levels, classes) counts."""
        return self.margins[self.starts[column] : self.starts[column + 1]]

    def level_numbers(self, columns: np.ndarray) -> np.ndarray:
        """The places of these columns' levels in the list of all levels."""
        sizes = self.levels[columns]
        shifts = np.repeat(self.starts[columns] - start_offsets(sizes)[:-1], sizes)
        return np.asarray(shifts + np.arange(len(shifts)))

    def cuts(self, by_mdl_alone: bool = False) -> list[np.ndarray | None]:
        """Each column's cuts, less its origin; None for a nominal column.

        `by_mdl_alone` leaves out the cut between two values that MDL would not have parted.
        """
        no_cuts = np.zeros(0)
        cuts = [None if is_nominal else no_cuts for is_nominal in self.nominal.tolist()]
        is_shown = ~(self.nominal | (self.summary.is_forced & by_mdl_alone)) & (self.n_cuts > 0)
        for positions, batch in self.summary.cuts:
            for index in np.flatnonzero(is_shown[positions]).tolist():
                cuts[positions[index]] = batch.of_column(index)
        return cuts

    def _screen(self, columns: Columns) -> np.ndarray:
        """Each column's screening reason. Doubts about identifiers are added to the warnings."""
        summary = self.summary
        aside = summary.context.aside
        screened = self.looks_like_id * np.int8(screening.IDENTIFIER)
        screened[list(aside)] = screening.USABLE
        numbers = np.flatnonzero((screened > 0) & ~self.nominal).tolist()
        if numbers and self.target.n_classes > 1:
            names = columns.names
            for j in numbers:
                is_measurement, warning = summary.suspects[j].verdict(
                    names[j], summary.context, summary.gains[j], self.distinct[j], summary.spans[j]
                )
                if is_measurement:
                    screened[j] = screening.USABLE
                if warning is not None:
                    self.warnings.append(warning)
        screened[(self.distinct == 1) & ~self.has_gaps] = screening.CONSTANT
        screened[self.distinct == 0] = screening.EMPTY
        screened[list(aside)] = list(aside.values())
        return screened
