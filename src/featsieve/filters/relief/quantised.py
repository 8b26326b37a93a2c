"""ReliefF's distances in small integers: quick, and right to within a known error.

A distance is the sum of a term for each of the two rows and of sums over their coordinates:

- Numbers: |a - b| = a + b - 2 min(a, b). The a and b go into the rows' terms.
- Levels: the number of mismatches.
- A numeric gap differs from v by |v - ½| + ½. So it is placed at ½, and adds ½ to its row's term.
- A nominal gap differs from anything by u = 1 - 1 / levels. It counts as a level, and adds u / 2
  to its row's term. A further coordinate, 1 - u / 2 for a gap and 0 otherwise, has its difference
  subtracted. One gap then gives 1 + u / 2 - (1 - u / 2) = u, and two gaps give u / 2 + u / 2 = u.
  That coordinate is the "gap mark".

For vector instructions, coordinates are packed into 32-bit "words", and rows are interleaved in
"panels" of PANEL rows each.
"""

from dataclasses import dataclass

import numpy as np

from featsieve import threads
from featsieve.kernels.jit import aligned
from featsieve.kernels.quantised import (
    MINIMA_16,
    MISMATCHES_8,
    MISMATCHES_16,
    PANEL,
    add_sums,
    quantise,
)

MAX_STEPS = 65_534  # in a difference of 1. It fits 16 bits, and is even so that ½ is exact
MAX_LEVELS = 65_535  # higher level numbers wrap around in 16 bits, and may then seem equal


class Quantiser:
    """How points become 16-bit coordinates, or bytes for columns of few levels.

    A point has its numbers, scaled to [0, 1], before its level numbers, and NaN for a gap.

    Parameters
    ----------
    nominal : (n_columns,) bool
    ranges : (n_columns,)
        The highest level number of each nominal column.
    gap_differences : (n_columns,) or None
        The u of each nominal column; None if the table has no gaps.

    Attributes
    ----------
    steps : int
        A difference of 1 becomes this many steps.
    levels_fit_bytes : bool
        Whether every level number, and one more for a gap, is below 256.
    error : float
        The most by which a quantised distance, divided by `steps`, can be wrong.
    """

    def __init__(
        self, nominal: np.ndarray, ranges: np.ndarray, gap_differences: np.ndarray | None
    ) -> None:
        self.n_nominal = int(np.count_nonzero(nominal))
        self.n_numeric = len(nominal) - self.n_nominal
        self.steps = min(MAX_STEPS, 2**30 // (len(nominal) + 2) * 2)  # a distance fits in int32
        self.levels_fit_bytes = bool(ranges[nominal].max(initial=0) < 255)
        self.gap_terms = None  # (n_columns,) what a gap adds to its row's term
        n_rounded = self.n_numeric  # each rounding moves a distance by at most one step
        if gap_differences is not None:
            self.gap_terms = np.where(nominal, gap_differences, 1.0) / 2
            n_rounded += self.n_nominal + 1
        self.error = n_rounded / self.steps + np.count_nonzero(nominal & (ranges >= MAX_LEVELS))


@dataclass
class _Coordinates:
    """One kind of coordinate of all points, with the arguments that `add_sums` takes for it."""

    panels: np.ndarray  # (n_panels, n_words, PANEL) int32
    dtype: np.dtype  # of one coordinate
    sum_kind: int  # what is summed over the coordinates of two rows: minima or mismatches
    factor: int  # what that sum is multiplied by in the distance

    @classmethod
    def empty(cls, n_panels: int, n_columns: int, sum_kind: int, factor: int) -> "_Coordinates":
        dtype = np.dtype(np.int8 if sum_kind == MISMATCHES_8 else np.int16)
        n_words = -(-n_columns * dtype.itemsize // 4)
        panels = aligned(n_panels, n_words * PANEL, np.int32).reshape(n_panels, n_words, PANEL)
        return cls(panels, dtype, sum_kind, factor)

    def buffer(self, n_rows: int) -> np.ndarray:
        """Zeroed coordinates for `n_rows`, padded to whole panels and words."""
        words = np.zeros((n_rows + -n_rows % PANEL, self.panels.shape[1]), np.int32)
        return words.view(self.dtype)

    def store(self, first_row: int, buffer: np.ndarray) -> None:
        """Interleave a filled `buffer` into the panels, from `first_row`, a multiple of PANEL."""
        words = buffer.view(np.int32).reshape(-1, PANEL, self.panels.shape[1])
        first_panel = first_row // PANEL
        self.panels[first_panel : first_panel + len(words)] = words.transpose(0, 2, 1)


class QuantisedPoints:
    """Some rows in quantised coordinates. Distances are in steps, and padded to whole panels."""

    def __init__(self, quantiser: Quantiser, n_rows: int) -> None:
        """Make room for `n_rows`, which `fill` then sets."""
        self._quantiser = quantiser
        n_panels = -(-n_rows // PANEL)
        n_marks = 0 if quantiser.gap_terms is None else quantiser.n_nominal
        mismatches = MISMATCHES_8 if quantiser.levels_fit_bytes else MISMATCHES_16
        self._terms = np.zeros(n_panels * PANEL, np.int32)  # each row's own term, in steps
        self._numbers = _Coordinates.empty(n_panels, quantiser.n_numeric, MINIMA_16, factor=-2)
        self._levels = _Coordinates.empty(
            n_panels, quantiser.n_nominal, mismatches, quantiser.steps
        )
        self._gap_marks = _Coordinates.empty(n_panels, n_marks, MINIMA_16, factor=2)

    def fill(self, first_row: int, points: np.ndarray) -> None:
        """Set the rows from `first_row`, a multiple of PANEL, to (n_rows, n_columns) `points`."""
        quantiser = self._quantiser
        n_numeric = quantiser.n_numeric
        terms = np.zeros(len(points))
        if n_numeric:
            terms += self._store_numbers(self._numbers, first_row, points, n_numeric)
        if quantiser.n_nominal:
            levels = points[:, n_numeric:]
            if quantiser.gap_terms is not None:
                levels = np.fmax(levels, -1)  # a gap becomes level -1
            buffer = self._levels.buffer(len(points))
            if levels.dtype.kind == "f":  # only a cast between integers is sure to wrap around
                levels = levels.astype(np.int32)
            buffer[: len(points), : quantiser.n_nominal] = levels
            self._levels.store(first_row, buffer)
        if quantiser.gap_terms is not None:
            is_gap = np.isnan(points)
            terms += np.rint(np.einsum("ij,j->i", is_gap, quantiser.gap_terms) * quantiser.steps)
            if quantiser.n_nominal:
                marks = is_gap[:, n_numeric:] * (1 - quantiser.gap_terms[n_numeric:])
                terms -= self._store_numbers(self._gap_marks, first_row, marks, marks.shape[1])
        # A term may wrap around in 32 bits, as the sums of minima do.
        self._terms[first_row : first_row + len(points)] = terms.astype(np.int64).astype(np.int32)

    def distances_from(self, probes: "QuantisedPoints") -> np.ndarray:
        """(probes, rows) The distance of each of the points `probes` to each of these."""
        return self._distances(probes, slice(None), slice(None))

    def distance_matrix(self) -> np.ndarray:
        """The distances between all of these rows. Each is found once, and mirrored."""
        size = len(self._terms)
        matrix = np.empty((size, size), np.int32)

        def fill_strip(panels: slice) -> None:
            strip = self._distances(self, panels, slice(panels.start, None))
            rows = slice(panels.start * PANEL, panels.stop * PANEL)
            matrix[rows, rows.start :] = strip
            matrix[rows.start :, rows] = strip.T

        # Taller strips reuse more of what they load, but repeat more work beside the diagonal.
        n_panels = size // PANEL
        strips = threads.spans(n_panels, 3 if n_panels > 24 else 1)
        threads.run(fill_strip, strips, "distances")
        return matrix

    def _distances(
        self, probes: "QuantisedPoints", probe_panels: slice, row_panels: slice
    ) -> np.ndarray:
        probe_terms = probes._terms.reshape(-1, PANEL)[probe_panels].ravel()
        row_terms = self._terms.reshape(-1, PANEL)[row_panels].ravel()
        distances = probe_terms[:, None] + row_terms
        for of_probes, of_rows in zip(probes._coordinates, self._coordinates, strict=True):
            if of_rows.panels.size:
                add_sums(
                    of_probes.panels[probe_panels],
                    of_rows.panels[row_panels],
                    of_rows.sum_kind,
                    of_rows.factor,
                    distances,
                )
        return np.asarray(distances)

    @property
    def _coordinates(self) -> tuple[_Coordinates, ...]:
        return self._numbers, self._levels, self._gap_marks

    def _store_numbers(
        self, coordinates: _Coordinates, first_row: int, values: np.ndarray, n_columns: int
    ) -> np.ndarray:
        """Round and store the first `n_columns` of `values`. Returns each row's sum of them."""
        buffer = coordinates.buffer(len(values))
        sums = np.zeros(len(values))
        quantise(values, n_columns, self._quantiser.steps, buffer, sums)
        coordinates.store(first_row, buffer)
        return sums
