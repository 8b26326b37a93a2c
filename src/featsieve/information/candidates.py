"""Columns that are all measured against one pick after another."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from featsieve import threads
from featsieve.information.provider import LocalProvider
from featsieve.information.statistics import Statistics
from featsieve.kernels.information import XLOGX, xlogx_table
from featsieve.kernels.jit import aligned
from featsieve.kernels.panels import LINES, fill_panels, sum_cells
from featsieve.table.coded import DensePart

MOST_WORDS = 96  # in a class; longer bit sets are as quick to count pair by pair
FEWEST_COLUMNS = 64
JOB_STEPS = 1 << 18  # worth a thread

Measure = Callable[[np.ndarray, int], np.ndarray]


class Candidates:
    """The same measures as `Statistics` gives, by panels where the table allows them."""

    def __init__(self, stats: Statistics, columns: np.ndarray) -> None:
        self.stats, self.columns = stats, columns

    def joint(self, pick: int) -> np.ndarray:
        """I(column, pick; y)."""
        if not (panels := self._panels_for(pick)):
            return self.stats.joint(self.columns, pick)
        found = self.stats.class_entropy + panels.sums(pick, True) / self.stats.scheme.total
        return self._with_the_rest(found, self.stats.joint, pick)

    def mutual(self, pick: int) -> np.ndarray:
        """I(column; pick)."""
        if not (panels := self._panels_for(pick)):
            return self.stats.mutual(self.columns, pick)
        shared = self._entropies + panels.entropy(pick) - panels.joint_entropies(pick)
        return self._with_the_rest(shared.clip(0) / panels.n_rows, self.stats.mutual, pick)

    def uncertainty(self, pick: int) -> np.ndarray:
        """SU(column, pick)."""
        if not (panels := self._panels_for(pick)):
            return self.stats.uncertainty(self.columns, pick)
        found = 2 - 2 * panels.joint_entropies(pick) / (self._entropies + panels.entropy(pick))
        return self._with_the_rest(found, self.stats.uncertainty, pick)

    @property
    def are_prepared(self) -> bool:
        """Are they quicker to measure here than pair by pair?"""
        return self._panels is not None

    def _panels_for(self, pick: int) -> "_Panels | None":
        panels = self._panels
        return panels if panels and panels.part.packed[pick] else None

    @cached_property
    def _panels(self) -> "_Panels | None":
        stats, provider = self.stats, self.stats.provider
        plain = stats.shares is None and not stats.given and isinstance(provider, LocalProvider)
        if not (plain and isinstance(part := getattr(provider, "part", None), DensePart)):
            return None
        packed = part.packed[self.columns]
        if packed.sum() < FEWEST_COLUMNS or part.word_bounds[-1] > MOST_WORDS * stats.n_classes:
            return None
        return _Panels(part, self.columns[packed])

    @cached_property
    def _entropies(self) -> np.ndarray:
        """Of the columns in the panels, times the number of rows."""
        panels = self._panels
        assert panels
        return np.asarray(panels.joint_entropies(None))

    def _with_the_rest(self, found: np.ndarray, measure: Measure, pick: int) -> np.ndarray:
        if len(found) == len(self.columns):
            return found
        assert self._panels
        packed, every = self._panels.part.packed[self.columns], np.empty(len(self.columns))
        every[packed], every[~packed] = found, measure(self.columns[~packed], pick)
        return every


class _Panels:
    def __init__(self, part: DensePart, columns: np.ndarray) -> None:
        self.part, self.count, self.n_rows = part, len(columns), len(part.rows)
        self.table = XLOGX if self.n_rows < len(XLOGX) else xlogx_table(self.n_rows + 1)
        self.bits = part.bits
        levels, words = part.levels[columns], int(part.word_bounds[-1])
        steps = levels @ levels * (words / 8 + part.rows.n_classes)
        jobs = int(min(steps // JOB_STEPS + 1, 2 * threads.count()))

        def filled(span: slice) -> tuple[np.ndarray, np.ndarray, slice]:
            lines = np.arange(span.stop - span.start, dtype=np.uint32).repeat(levels[span])
            owners = np.append(lines, lines[:1].repeat(-len(lines) % LINES)).reshape(-1, LINES)
            panels = aligned(len(owners), words * LINES, np.uint64).reshape(-1, words, LINES)
            panels[-1] = 0
            fill_panels(self.bits, part.bit_starts, columns[span], part.row_bits, panels)
            return panels, owners, span

        self.jobs = threads.run(filled, threads.spans(self.count, -(-self.count // jobs)))

    def entropy(self, column: int) -> float:
        """Times the number of rows, as the joint ones are."""
        totals = self.part.totals[slice(*self.part.starts[column : column + 2])]
        return float(self.table[self.n_rows] - self.table[totals.astype(int)].sum())

    def joint_entropies(self, other: int | None) -> np.ndarray:
        return np.asarray(self.table[self.n_rows] - self.sums(other, False))

    def sums(self, other: int | None, by_class: bool) -> np.ndarray:
        """What `sum_cells` gives for each column with one other, or alone."""
        part, out = self.part, np.zeros(self.count)
        lines = slice(0) if other is None else slice(*part.bit_starts[other : other + 2])
        stored = self.bits[lines]
        others = np.concatenate([stored, ~np.bitwise_or.reduce(stored, keepdims=True)])
        bounds = part.word_bounds if by_class else part.word_bounds[[0, -1]]

        def add(job: tuple[np.ndarray, np.ndarray, slice]) -> None:
            scratch = np.zeros((2, LINES), np.uint64), np.zeros(LINES)
            sum_cells(*job[:2], others, bounds, self.table, *scratch, out[job[2]])

        threads.run(add, self.jobs)
        return out
