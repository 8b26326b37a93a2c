"""ReliefF's distances in whole steps: quickly, and to within a known error.

A numeric gap differs from v by |v - ½| + ½, so it lies at ½ and adds ½ to its row's own term. A
nominal gap differs by u = 1 - 1/levels. It is a level, adds u/2 to its row's term, and has a
further coordinate of 1 - u/2 whose differences are subtracted.
"""

import numpy as np

from featsieve import threads
from featsieve.kernels import coarse
from featsieve.kernels.jit import aligned

MOST_STEPS = 65_534
LEVELS = 65_535  # higher level numbers wrap around, and may then seem equal
STRIP = 96  # rows: whole numbers of PANEL and of PROBES


class RoundedDistances:
    """For points whose numbers, scaled to [0, 1], come before their level numbers."""

    def __init__(
        self,
        n_rows: int,
        nominal: np.ndarray,
        high: np.ndarray,
        unknown: np.ndarray | None,
        are_probes: bool = False,
    ) -> None:
        """`unknown` is what a gap in each nominal column differs by; None if there are no gaps.

        If the rows `are_probes` too, they are also kept in the layout of probes.
        """
        self.n_numbers = int(np.count_nonzero(~nominal))
        self.unit = min(MOST_STEPS, 2**30 // (len(nominal) + 2) * 2)  # a distance fits in int32
        self.halves = None if unknown is None else np.where(nominal, unknown, 1.0) / 2
        n_levels = len(nominal) - self.n_numbers
        rounded = self.n_numbers + (0 if unknown is None else n_levels + 1)
        self.error = rounded / self.unit + np.count_nonzero(nominal & (high >= LEVELS))
        n_panels = -(-n_rows // coarse.PANEL)
        self.terms = np.zeros(n_panels * coarse.PANEL, np.int32)
        kinds = self._coordinates(np.zeros((1, len(nominal))), 1)[1]
        self.panels = [
            aligned(n_panels, pairs.size * coarse.PANEL, np.int32).reshape(
                n_panels, -1, coarse.PANEL
            )
            for pairs, _, _ in kinds
        ]
        height = (len(self.terms) + coarse.PROBES) * are_probes
        self.lines = [
            (np.zeros((height, pairs.size), np.int32), mismatch, factor)
            for pairs, mismatch, factor in kinds
        ]

    def fill(self, start: int, points: np.ndarray) -> None:
        """Set the rows from `start`, a multiple of PANEL."""
        terms, kinds = self._coordinates(points, coarse.PANEL)
        self.terms[start : start + len(terms)] = terms
        for panels, (lines, *_), (pairs, _, _) in zip(self.panels, self.lines, kinds, strict=True):
            stacked = pairs.reshape(-1, coarse.PANEL, pairs.shape[1]).transpose(0, 2, 1)
            panels[start // coarse.PANEL :][: len(stacked)] = stacked
            if len(lines):
                lines[start : start + len(pairs)] = pairs

    def among_themselves(self) -> np.ndarray:
        """The distances between all rows. Each strip meets the later rows, and is then mirrored."""
        size = len(self.terms)
        matrix = np.empty((size, size), np.int32)
        step = STRIP if size > 8 * STRIP else STRIP // 2

        def strip(span: slice) -> None:
            count = span.stop - span.start
            out = np.zeros((count + -count % coarse.PROBES, size - span.start), np.int32)
            out[:count] = self.terms[span, None] + self.terms[span.start :]
            for panels, (lines, mismatch, factor) in zip(self.panels, self.lines, strict=True):
                later = panels[span.start // coarse.PANEL :]
                coarse.add_sums(lines[span.start :][: len(out)], later, mismatch, factor, out)
            matrix[span, span.start :], matrix[span.start :, span] = out[:count], out[:count].T

        threads.run(strip, threads.spans(size, step), "distances")
        self.panels, self.lines = [], []
        return matrix

    def __call__(self, probes: np.ndarray) -> np.ndarray:
        """The distance of each probe to each row, times `unit`. Lines end in padding."""
        terms, kinds = self._coordinates(probes, coarse.PROBES)
        out = terms[:, None] + self.terms
        for panels, (pairs, mismatch, factor) in zip(self.panels, kinds, strict=True):
            coarse.add_sums(pairs, panels, mismatch, factor, out)
        return np.asarray(out[: len(probes)])

    def _coordinates(
        self, points: np.ndarray, multiple: int
    ) -> tuple[np.ndarray, list[tuple[np.ndarray, int, int]]]:
        """Each row's own term, and each kind of coordinate with its arguments to `add_sums`."""
        terms, kinds = np.zeros(-(-len(points) // multiple) * multiple), []

        def add_kind(count: int, mismatch: int, factor: int) -> np.ndarray:
            lanes = np.zeros((len(terms), count + count % 2), np.int16)
            kinds.append((lanes.view(np.int32), mismatch, factor))
            return lanes

        def add_numbers(values: np.ndarray, count: int, sign: int) -> None:
            sums = np.zeros(len(terms))
            coarse.quantise(values, count, self.unit, add_kind(count, 0, -2 * sign), sums)
            terms[:] += sign * sums

        if self.n_numbers:
            add_numbers(points, self.n_numbers, 1)
        levels = points[:, self.n_numbers :]
        if count := levels.shape[1]:
            numbers = np.fmax(levels, -1).astype(np.int32)  # a gap becomes -1
            add_kind(count, 1, self.unit)[: len(points), :count] = numbers
        if self.halves is not None:
            gaps = np.isnan(points)
            terms[: len(points)] += np.rint(np.einsum("ij,j->i", gaps, self.halves) * self.unit)
            if count:
                marks = gaps[:, self.n_numbers :] * (1 - self.halves[self.n_numbers :])
                add_numbers(marks, count, -1)
        return terms.astype(np.int64).astype(np.int32), kinds
