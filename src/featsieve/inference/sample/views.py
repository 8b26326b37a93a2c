"""Columns as models read them: as bins or levels, and as standardised values."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from featsieve import threads
from featsieve.kernels import trees
from featsieve.kernels.cuts import write_codes
from featsieve.kernels.grid import mark_grid, standardise
from featsieve.kernels.layout import GAP
from featsieve.kernels.sorting import sort_lines
from featsieve.table.coded import running
from featsieve.table.targets.responses import fences

MOST_LEVELS = 64  # rarer levels are pooled
MOST_IN_FULL = GAP - 2  # for a column that must be allowed for
LEAST_ROWS = 8  # in the bin of a tail, or of a special value
SPIKE_SHARE = 0.0025  # of the rows, for a special value
OUTER_SHARE = 0.01


@dataclass
class Views:
    """Each view is one reading of a column, and has a line in `codes` and in `values`.

    A gap is a view's last level. A nominal view's value marks its commonest level.
    """

    columns: np.ndarray
    readings: np.ndarray  # empty for the column as it is, or else how it is read
    nominal: np.ndarray
    levels: np.ndarray
    has_gaps: np.ndarray
    distinct: np.ndarray
    codes: np.ndarray
    values: np.ndarray

    def __len__(self) -> int:
        return len(self.columns)

    @classmethod
    def blank(cls, columns: np.ndarray, n_rows: int, reading: str = "") -> "Views":
        count = len(columns)
        flags, sizes = np.zeros((2, count), bool), np.ones((2, count), np.int64)
        lines = np.zeros((count, n_rows), np.uint8), np.zeros((count, n_rows), np.float32)
        readings = np.full(count, reading, object)
        return cls(columns, readings, flags[0], sizes[0], flags[1], sizes[1], *lines)

    @classmethod
    def joined(cls, sets: Sequence["Views"]) -> "Views":
        if len(sets) == 1:
            return sets[0]
        return cls(*(np.concatenate([getattr(own, f.name) for own in sets]) for f in fields(cls)))

    @cached_property
    def starts(self) -> np.ndarray:
        return running(self.levels)

    @cached_property
    def kinds(self) -> np.ndarray:
        """How a tree may split each view."""
        return np.where(self.nominal, trees.NOMINAL, self.has_gaps * trees.GAPPED)

    def set_numbers(self, places: np.ndarray, lines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Fill the views at `places` from lines of numbers. Returns them sorted, and the order."""
        rising, order, present = self._cut(places, lines, _grid(lines.shape[1]))
        low, high = np.nan_to_num(fences(rising, present, OUTER_SHARE))
        standardise(lines, low, high, places, self.values)
        self.nominal[places] = self.distinct[places] == 2  # 0 and 1 are as no and yes
        return rising, order

    def set_labels(self, places: np.ndarray, lines: np.ndarray, most: Any = MOST_LEVELS) -> None:
        """Fill the views at `places` from lines of labels, of which the `most` commonest count."""
        self._cut(places, lines, np.full(MOST_IN_FULL, np.inf))
        for j in np.flatnonzero(self.distinct[places] > most):
            levels = pd.factorize(lines[j])[0]
            counts = np.bincount(levels + 1)[1:]
            common = counts > np.sort(counts)[-np.broadcast_to(most, len(lines))[j]]
            if 2 * counts[common].sum() < counts.sum():  # their means will serve better than flags
                common[:] = False
            used, place = np.count_nonzero(common), places[j]
            codes = np.append(np.where(common, common.cumsum() - 1, used), used + 1)
            self.codes[place] = codes.astype(np.uint8)[levels]
            self.levels[place] = used + 1 + self.has_gaps[place]
        codes, starts = self.codes[places], running(self.levels[places])
        cells = codes + starts[:-1, None]
        shares = np.bincount(cells.ravel(), minlength=starts[-1]) / lines.shape[1]
        shares[starts[1:][self.has_gaps[places]] - 1] = 0
        first = np.arange(len(lines)), shares.take(cells).argmax(axis=1)  # ties cannot go by name
        share = shares[cells[first]][:, None].astype(np.float32)
        marks = ((codes == codes[first][:, None]) - share) * (share > 0)
        self.values[places] = marks / np.sqrt(share * (1 - share) + 1e-12)
        self.nominal[places] = True

    def _cut(
        self, places: np.ndarray, lines: np.ndarray, grid: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        count, n = lines.shape
        rising, order, _ = sort_lines(lines, np.zeros(n, np.int16))
        has_gaps, present = np.isnan(rising[:, -1]), np.full(count, n)
        present[has_gaps] -= np.isnan(rising[has_gaps]).sum(axis=1)
        marks, distinct = np.zeros(lines.shape, np.bool_), np.zeros(count, np.int64)
        mark_grid(rising, present, grid, max(LEAST_ROWS, n * SPIKE_SHARE), marks, distinct)
        starts, splits = np.arange(0, lines.size, n), np.flatnonzero(marks)
        write_codes(order.ravel(), splits, starts, starts + present, places, self.codes)
        self.levels[places] = np.bincount(splits // n, minlength=count) + 1 + has_gaps
        self.has_gaps[places], self.distinct[places] = has_gaps, distinct
        return rising, order, present

    def fill_gaps(self) -> None:
        """Move the gaps to each view's commonest level, so that they say nothing."""
        for j in np.flatnonzero(self.has_gaps & (self.distinct > 0)):
            line, gap = self.codes[j], self.levels[j] - 1
            line[line == gap] = line[np.argmax(np.append(np.bincount(line)[:gap], 0)[line])]
            self.levels[j], self.has_gaps[j] = gap, False

    def level_sums(
        self, places: np.ndarray, bundles: np.ndarray, cells: np.ndarray | None = None
    ) -> np.ndarray:
        """Each of `bundles` summed over the levels of some views: bundles x cells x levels x 4."""
        starts, n = running(self.levels[places]), self.codes.shape[1]
        cells = np.zeros(n, np.int64) if cells is None else cells
        sums = np.zeros((len(bundles), cells.max() + 1, starts[-1], trees.LANES), np.float32)
        offsets = cells * starts[-1]

        def add(span: slice) -> None:
            for bundle, out in zip(bundles, sums.reshape(len(sums), -1, trees.LANES), strict=True):
                trees.sum_by_level(self.codes, places[span], starts[span], offsets, bundle, out)

        threads.run(add, threads.spans(len(places), (1 << 20) // n))
        return sums


def bundled(columns: np.ndarray, masses: np.ndarray) -> np.ndarray:
    """Rows x columns in the kernels' layout: three columns and the masses to a bundle."""
    bundles = np.zeros((-(-columns.shape[1] // trees.MASS), len(columns), trees.LANES), np.float32)
    for k, column in enumerate(columns.T):
        bundles[k // trees.MASS, :, k % trees.MASS] = column
    bundles[..., trees.MASS] = masses
    return bundles


def unbundled(bundles: np.ndarray, count: int) -> np.ndarray:
    """The first `count` columns back, as lines."""
    return np.stack([bundles[k // trees.MASS, :, k % trees.MASS] for k in range(count)])


def _grid(n_rows: int) -> np.ndarray:
    """Even quantiles, more of them for more rows, and tails that halve down to a few rows."""
    bins = 12 if n_rows < 2_500 else 24 if n_rows < 30_000 else 48
    tails = 0.5 ** np.arange(1, 12) / bins
    tails = tails[tails * n_rows >= LEAST_ROWS]
    return np.concatenate([tails[::-1], np.arange(1, bins) / bins, 1 - tails, [np.inf]])
