"""Cut numeric columns into bins.

Every search reads sorted lists of (value, class, weight) entries, so dense columns, the stored
values of sparse ones, and merged histograms are all cut by the same code.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from featsieve.kernels.information import XLOGX
from featsieve.kernels.jit import kernel, unsigned
from featsieve.kernels.mdl import BLOCK_POWER, MAX_CUTS, mark_mdl_splits
from featsieve.kernels.quantiles import mark_quantile_splits


@dataclass
class Ranks:
    """For each list, what one pass over its runs of equal values shows."""

    distinct: np.ndarray
    impure: np.ndarray  # how many values have several classes
    last: np.ndarray  # the entry at which the highest value begins
    masses: np.ndarray  # by class
    sums: np.ndarray  # of weight times middle rank, by class
    squares: np.ndarray  # of weight times squared rank
    gains: np.ndarray  # of the best cut, where `CutCosts` gave it on the way; else 0


class CutCosts(NamedTuple):
    """What the cost of a cut is made of, in any list that holds each row once, with weight 1."""

    firsts: np.ndarray  # the number of each class's first row, if they are counted class by class
    by_row: np.ndarray  # what the gain changes by as that many of a class come to lie below the cut
    by_place: np.ndarray  # the rest of the gain of a cut after each entry

    @classmethod
    def of(cls, bounds: np.ndarray) -> "CutCosts":
        """For rows whose classes have these bounds."""
        n, sizes = bounds[-1], np.diff(bounds)
        below = np.arange(n) - bounds[:-1].repeat(sizes)
        above = sizes.repeat(sizes) - below
        by_row = XLOGX[below + 1] - XLOGX[below] + XLOGX[above - 1] - XLOGX[above]
        by_place = XLOGX[n] - XLOGX[1 : n + 1] - XLOGX[:n][::-1]
        return cls(bounds[:-1].astype(np.uint64), by_row, by_place)


NO_COSTS = CutCosts(np.zeros(0, np.uint64), np.zeros(0), np.zeros(0))


@dataclass
class Entries:
    """Column j has the entries from `starts[j]` to `stops[j]`, by rising value and without gaps."""

    values: np.ndarray
    classes: np.ndarray
    weights: np.ndarray  # int8 if all are 1, which is quicker
    starts: np.ndarray
    stops: np.ndarray
    n_classes: int
    costs: CutCosts = NO_COSTS

    @cached_property
    def ranks(self) -> Ranks:
        count = len(self.starts)
        runs, sums = np.zeros((3, count), np.int64), np.zeros((2, self.n_classes, count))
        squares, gains, whole = (
            np.zeros(count),
            np.zeros(count),
            np.zeros((2, self.n_classes), "u8"),
        )
        lists = self.values, self.classes, self.weights, self.starts, self.stops
        _rank(*lists, *self.costs, runs, sums, squares, gains, whole)
        return Ranks(runs[0], runs[1], runs[2], sums[0].T, sums[1].T, squares, gains)

    @property
    def distinct(self) -> np.ndarray:
        return self.ranks.distinct

    def split(
        self, n_bins: np.ndarray, table: np.ndarray, worths: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Marks on the entries that begin a new bin, and the gain of each column's best MDL cut.

        A column is cut by MDL where `n_bins` is 0, and by quantiles elsewhere.
        """
        marks, gains = np.zeros(len(self.values), np.bool_), self.ranks.gains * (n_bins == 0)
        lists = self.starts, self.stops, n_bins
        weights = self.weights if self.weights.dtype.kind == "f" else np.zeros(0)
        for count in np.unique(n_bins[n_bins > 1]):
            own = n_bins == count
            mark_quantile_splits(
                self.values, weights, self.starts[own], self.stops[own],
                np.arange(1, count) / count, 0, 0, np.empty_like(weights),
                np.empty_like(self.starts), marks,
            )  # fmt: skip
        if not n_bins.all():
            room = int(1.2 * (self.stops - self.starts).max() ** (1 - BLOCK_POWER)) + 32
            kind = np.float64 if self.weights.dtype.kind == "f" else np.int64
            mark_mdl_splits(
                self.values, self.classes, self.weights, *lists, worths, table, marks, gains,
                np.zeros((room, self.n_classes), kind), np.zeros(self.n_classes),
                np.zeros(room), np.zeros(2 * (2 * MAX_CUTS + 1), np.int64),
            )  # fmt: skip
        return marks, gains

    def cuts(self, splits: np.ndarray) -> np.ndarray:
        """The midpoints at the splits. A value equal to a cut goes to the lower bin."""
        below, above = self.values[splits - 1], self.values[splits]
        with np.errstate(invalid="ignore"):
            middle = below / 2 + above / 2
        return np.where(middle < above, middle, below)  # an infinity, or neighbouring floats

    def spans(self) -> np.ndarray:
        """For each column of distinct whole numbers, the places on their grid; 0 for the rest."""
        spans = np.zeros(len(self.starts))
        unique = np.flatnonzero((self.distinct == self.stops - self.starts) & (self.distinct > 4))
        firsts = self.values[self.starts[unique]]
        for j in unique[firsts == np.floor(firsts)]:
            spans[j] = grid_span(self.values[self.starts[j] : self.stops[j]])
        return spans


def grid_span(values: np.ndarray) -> float:
    """How many places rising whole numbers have on their grid; 0 if they are not whole."""
    if len(values) < 2 or max(-values[0], values[-1]) > 2**53 or (values % 1).any():
        return 0.0
    return float((values[-1] - values[0]) / np.gcd.reduce(np.diff(values).astype(np.int64)) + 1)


@kernel
def _rank(
    values: np.ndarray,
    classes: np.ndarray,
    weights: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    firsts: np.ndarray,
    by_row: np.ndarray,
    by_place: np.ndarray,
    runs: np.ndarray,
    sums: np.ndarray,
    squares: np.ndarray,
    gains: np.ndarray,
    whole: np.ndarray,
) -> None:
    for j in range(len(starts)):
        low, stop, one = unsigned(starts[j]), unsigned(stops[j]), unsigned(1)
        size, rises = stops[j] - starts[j], 1
        for i in range(low + one, stop):
            rises += values[i - one] < values[i]
        if rises == size and weights.itemsize == 1:
            # The ranks are the places, and the best cut costs little more to find.
            is_costed, gain, best = size == len(by_row), 0.0, 0.0
            for c in range(whole.shape[1]):
                whole[0, c] = whole[1, c] = 0
            for i in range(stop - low):
                own = unsigned(classes[low + i])
                if is_costed:
                    gain += by_row[firsts[own] + whole[0, own]]
                    best = max(best, gain + by_place[i])
                whole[0, own] += one
                whole[1, own] += i
            for c in range(whole.shape[1]):
                sums[0, c, j], sums[1, c, j] = whole[0, c], whole[1, c] + whole[0, c] / 2
            runs[0, j], runs[2, j], squares[j] = size, stops[j] - 1, size * (size**2 / 3 - 1 / 12)
            gains[j] = best
            continue
        distinct, impure, last, below, square = 0, 0, low, 0.0, 0.0
        while low < stop:
            high, mass, mixed = low + one, weights[low] * 1.0, False
            while high < stop and values[high] == values[low]:
                mass += weights[high]
                mixed |= classes[high] != classes[low]
                high += one
            rank, last = below + mass / 2, low
            while low < high:
                sums[0, unsigned(classes[low]), j] += weights[low]
                sums[1, unsigned(classes[low]), j] += weights[low] * rank
                low += one
            distinct, impure = distinct + 1, impure + mixed
            below, square = below + mass, square + mass * rank * rank
        runs[0, j], runs[1, j], runs[2, j], squares[j] = distinct, impure, last, square


@kernel
def write_codes(
    slots: np.ndarray,
    splits: np.ndarray,
    starts: np.ndarray,
    stops: np.ndarray,
    columns: np.ndarray,
    codes: np.ndarray,
) -> None:
    """Code `columns` of a zeroed table. Entries come from `slots`, and gaps follow each stop."""
    at = 0
    for j in range(len(columns)):
        line, code, low, end = codes[columns[j]], 0, starts[j], starts[j] + codes.shape[1]
        while low < end:
            high = stops[j] if low < stops[j] or not code else end
            if at < len(splits) and splits[at] < high:
                high = splits[at]
                at += 1
            for i in range(low if code else high, high):
                line[unsigned(slots[unsigned(i)])] = code
            code, low = code + 1, high
