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

    categorical: Any = "auto"  # the columns to read as labels
    n_bins: int = 0  # quantile bins, or 0 for cuts by minimum description length (MDL)
    target: str = "auto"  # its kind
    with_values: bool = False  # must a cluster hold the raw values beside the codes?
    adjust: Any = None  # the columns to adjust for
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

    `summary` is what coding noted of each column, and its `context` is what coding was told.
    """

    repeated_id: int | None = None  # the column that was found to name groups

    def __init__(
        self, columns: Columns, n_rows: int, summary: ColumnSummary, margins: np.ndarray
    ) -> None:
        self.summary = summary
        self.target = summary.context.target
        self.evidence = summary.context.evidence  # the effective sample size
        self.adjusted = summary.context.adjusted  # the positions of the columns adjusted for
        self.n_rows = n_rows  # those with a target and a weight above 0

        # How the columns were read. The last three are dicts by position.
        self.header = columns.header  # the frame's column labels, or None
        self.kinds = columns.kinds  # NUMBER, DATE and so on
        self.nominal = columns.nominal
        self.origins = columns.origins  # subtracted from integers that are too large for floats
        self.parsers = columns.parsers  # of text that holds numbers or dates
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
        # The number of levels that hold any rows.
        self.populated = self.levels - np.bincount(their_columns, minlength=len(self))
        # The number of distinct values. The summary has 0 where each has a level of its own.
        counted = self.populated - self.has_gaps
        self.distinct = np.where(summary.distinct > 0, summary.distinct, counted)

        self.warnings = [message for _, message in sorted(columns.warnings.items())]
        n_left_out = summary.context.n_gaps
        if n_left_out:
            rows = "1 row has" if n_left_out == 1 else f"{n_left_out:,} rows have"
            self.warnings.append(Message(f"{rows} a missing target and took no part."))
        n_present = n_rows * (1 - self.missing_share)
        self.looks_like_id = screening.looks_like_id(
            columns, self.distinct, n_present, summary.spans, n_rows
        )
        self.screened = self._screen(columns)  # USABLE, or why not: CONSTANT, EMPTY and so on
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
        """Each column's rising cuts, less its entry in `origins` if any; None for a nominal column.

        A column of two values is always cut between them. `by_mdl_alone` leaves out that cut where
        MDL would not have made it.
        """
        no_cuts = np.zeros(0)
        cuts = [None if is_nominal else no_cuts for is_nominal in self.nominal.tolist()]
        is_shown = ~(self.nominal | (self.summary.is_forced & by_mdl_alone)) & (self.n_cuts > 0)
        for positions, batch in self.summary.cuts:  # columns were cut several at a time
            for index in np.flatnonzero(is_shown[positions]).tolist():
                cuts[positions[index]] = batch.of_column(index)
        return cuts

    def _screen(self, columns: Columns) -> np.ndarray:
        """Each column's screening reason. Doubts about identifiers are added to the warnings."""
        summary = self.summary
        role_of_column = summary.context.aside  # groups, order and the adjusted columns
        screened = self.looks_like_id * np.int8(screening.IDENTIFIER)
        screened[list(role_of_column)] = screening.USABLE  # for now, so that they get no warning
        # Numbers that look like an identifier may be a measurement, if they go with the target.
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
        screened[list(role_of_column)] = list(role_of_column.values())
        return screened
