"""What coding learns about each column, filled in a few columns at a time.

Numbers are cut at quantiles, or by minimum description length (MDL). They come as sorted entries of
(value, class, weight). A split is the index of an entry that begins a bin, and a cut is the value
at which the bins part. `lookup` is a table of x log x for whole x, which speeds up MDL.
"""

import numpy as np

from featsieve.kernels.information import XLOGX
from featsieve.kernels.mdl import MAX_CUTS
from featsieve.table import screening
from featsieve.table.binning import Cuts
from featsieve.table.context import CodingContext
from featsieve.table.identifiers import Suspect
from featsieve.table.sketch import Sketch
from featsieve.table.sorted_columns import SortedColumns


class ColumnSummary:
    """Each array has an entry for every column. Threads may fill in different columns at once."""

    def __init__(self, nominal: np.ndarray, context: CodingContext, n_bins: int) -> None:
        """`n_bins` is the number of quantile bins, or 0 for MDL."""
        n_columns = len(nominal)
        self.nominal = nominal
        self.context = context
        self.n_bins = n_bins
        self.levels = np.ones(n_columns, np.int64)  # the number of codes, with one for any gaps
        self.has_gaps = np.zeros(n_columns, np.bool_)
        self.distinct = np.zeros(n_columns, np.int64)  # values; 0 if each has a code of its own
        self.n_mixed = np.full(n_columns, -1)  # values with several classes; -1 if not counted
        self.n_cuts = np.zeros(n_columns, np.int64)
        self.is_forced = np.zeros(n_columns, np.bool_)  # two values, which MDL would not part
        self.gains = np.zeros(n_columns)  # of the best split, accepted or not; bits times weight
        # For whole numbers without repeats, the places on the coarsest regular grid through them.
        self.spans = np.zeros(n_columns)
        self.cuts: list[tuple[np.ndarray, Cuts]] = []  # the positions and cuts of each batch
        self.suspects: dict[int, Suspect] = {}  # columns of numbers that may be identifiers

    def cut(
        self, positions: np.ndarray, columns: SortedColumns, lookup: np.ndarray = XLOGX
    ) -> tuple[np.ndarray, Cuts]:
        """Cut the columns at `positions`, whose `has_gaps` is set. Returns the splits and cuts."""
        n_distinct, self.n_mixed[positions] = columns.count_values()
        self.distinct[positions] = n_distinct
        splits = self._splits(positions, columns, lookup)
        cuts = Cuts.from_splits(columns.values, columns.starts, splits)
        self.cuts.append((positions, cuts))
        self.n_cuts[positions] = cuts.counts
        self.levels[positions] = cuts.counts + 1 + self.has_gaps[positions]

        # Identifiers are whole, and none of them is repeated.
        sizes = columns.stops - columns.starts
        unrepeated = np.flatnonzero((n_distinct == sizes) & (sizes >= screening.MIN_ID_VALUES))
        lowest = columns.values[columns.starts[unrepeated]]
        for j in unrepeated[lowest == np.floor(lowest)]:
            span = screening.grid_span(columns.values[columns.entries(j)])
            self._note_span(positions[j], span, columns, j)
        return splits, cuts

    def cut_histogram(
        self, position: int, sketch: Sketch, counts: np.ndarray, lookup: np.ndarray = XLOGX
    ) -> Cuts:
        """Cut one column from its (values of the sketch, classes) counts.

        The `sketch` lists the column's distinct values, or a sample of them. Each cell counts the
        numbers above the value before it and up to its own, and the last also those beyond.
        """
        column = SortedColumns.of_histogram(sketch.values, counts)
        splits, cuts = self.cut(np.array([position]), column, lookup)
        self.distinct[position] = sketch.distinct
        self._note_span(position, sketch.span(), column, 0)
        if not sketch.exact:
            cuts.points[0] = column.values[splits - 1]  # where the cells end, and not halfway
            if position in self.suspects:
                self.suspects[position].is_counter = sketch.is_counter()
        return cuts

    def _splits(
        self, positions: np.ndarray, columns: SortedColumns, lookup: np.ndarray
    ) -> np.ndarray:
        """The rising splits of all the columns, each by its own rule."""
        n_bins = self.context.bins(positions, self.n_bins)
        n_bins[self.nominal[positions]] = MAX_CUTS + 1  # a bin for each label, if a byte has room
        splits = [np.zeros(0, np.int64)]
        by_mdl = np.flatnonzero(n_bins == 0)
        if len(by_mdl):
            rows_per_weight = self.context.evidence.rows_per_weight
            accepted, gains = columns.mdl_splits(by_mdl, rows_per_weight, lookup)
            self.gains[positions[by_mdl]] = gains
            splits.append(accepted)
            # Two values need no cut to be paid for, so that 0/1 numbers score as flags do.
            flags = by_mdl[self.distinct[positions[by_mdl]] == 2]
            if len(flags):
                between = columns.quantile_splits(flags, 2)
                is_forced = ~np.isin(between, accepted)
                self.is_forced[positions[flags]] = is_forced
                splits.append(between[is_forced])
        for count in set(n_bins[n_bins > 1].tolist()):
            splits.append(columns.quantile_splits(np.flatnonzero(n_bins == count), count))
        return np.sort(np.concatenate(splits))

    def _note_span(self, position: int, span: float, columns: SortedColumns, index: int) -> None:
        """Record a column's span, and if it may be an identifier, how it goes with the target."""
        self.spans[position] = span
        if span and screening.numbers_its_rows(self.distinct[position], span, np.True_):
            self.suspects[int(position)] = Suspect.of(columns, index, self.context.target.heights)
