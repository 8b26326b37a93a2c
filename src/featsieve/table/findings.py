"""What coding finds out about each column, filled in a few columns at a time."""

import numpy as np

from featsieve.kernels.cuts import Entries
from featsieve.kernels.mdl import MAX_CUTS
from featsieve.table import screening
from featsieve.table.study import Study
from featsieve.table.trends import Trends


class Findings:
    def __init__(self, nominal: np.ndarray, study: Study, n_bins: int) -> None:
        """`n_bins` is the number of quantile bins, or 0 for MDL."""
        count, self.study, self.nominal, self.n_bins = len(nominal), study, nominal, n_bins
        self.levels = np.ones(count, np.int64)
        self.has_gaps = np.zeros(count, np.bool_)
        self.distinct = np.zeros(count, np.int64)  # 0 leaves it to be counted from the levels
        self.impure = np.full(count, -1)  # values with several classes; -1 leaves that too
        self.n_cuts = np.zeros(count, np.int64)
        self.forced = np.zeros(count, np.bool_)  # two values, which MDL would not have parted
        self.gains, self.spans = np.zeros(count), np.zeros(count)
        self.cuts: list[tuple[np.ndarray, np.ndarray]] = []  # positions, and their cuts joined
        self.trends = Trends(count, study.target.heights)
        self.walks: dict[int, screening.Walk] = {}  # of whole numbers that may be identifiers

    def cut(
        self, positions: np.ndarray, entries: Entries, table: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Cut columns whose `has_gaps` is set. Returns their splits and cuts."""
        # With this many bins, each value of a nominal column has its own, if a byte can.
        n_bins = np.where(
            self.nominal[positions], MAX_CUTS + 1, self.study.bins(positions, self.n_bins)
        )
        marks, self.gains[positions] = entries.split(
            n_bins, table, self.study.evidence.worth(positions)
        )
        if len(pairs := np.flatnonzero((entries.distinct == 2) & (n_bins == 0))):
            self.forced[positions[pairs]] = ~marks[entries.ranks.last[pairs]]
            marks[entries.ranks.last[pairs]] = True
        splits = np.flatnonzero(marks)
        n_cuts = np.searchsorted(splits, entries.stops) - np.searchsorted(splits, entries.starts)
        self.levels[positions] = n_cuts + 1 + self.has_gaps[positions]
        self.n_cuts[positions], self.distinct[positions] = n_cuts, entries.distinct
        self.spans[positions], self.impure[positions] = entries.spans(), entries.ranks.impure
        self.cuts.append((positions, cuts := entries.cuts(splits)))
        self.trends.measure(positions, entries)
        self._note_walks(positions, entries)
        return splits, cuts

    def _note_walks(self, positions: np.ndarray, entries: Entries) -> None:
        masses, distinct = entries.ranks.masses, entries.distinct
        rows, wanted = masses @ (1 / self.study.evidence.copies), self.spans[positions] > 0
        many = np.flatnonzero((distinct >= screening.FEWEST_GROUPS) & (distinct < rows))
        if len(many):
            own = distinct[many], entries.ranks.impure[many], rows[many], masses[many]
            wanted[many] |= screening.repeats_purely(*own)
        for j in np.flatnonzero(wanted).tolist():
            span = slice(entries.starts[j], entries.stops[j])
            if (entries.values[span] == np.floor(entries.values[span])).all():
                self.note_walk(int(positions[j]), entries.values[span], entries.classes[span])

    def note_walk(self, column: int, values: np.ndarray, classes: np.ndarray) -> None:
        self.walks[column] = screening.Walk.of(values, classes, self.study.target.ordered)
