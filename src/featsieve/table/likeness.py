"""How alike two columns are, from 0 to 1, whatever their kinds.

Likeness is the absolute rank correlation between numbers or dates, Cramer's V between columns of
labels, and the correlation ratio between one of each. A pair is measured on the rows in which
neither has a gap. It is 0 if one of the two is constant there, or if those rows are too few.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from featsieve import threads
from featsieve.table.association import Association, OneHot, correlation_ratio, cramers_v, rescaled
from featsieve.table.columns import BOOLEAN, Columns
from featsieve.table.rank_correlation import RankCorrelations, Ranks

FEWEST_SHARED_ROWS = 10  # or half of the rows, in a shorter table
NEGLIGIBLE_CHANCE = 0.1  # a squared likeness that unrelated columns may be expected to have
SCREENING_ROWS = 4_096  # in the sample on which the pairs of a long table are measured first
SCREENING_ERRORS = 5  # a pair within so many standard errors of the limit is measured on all rows
TILE_CELLS = 1 << 22  # values of one side that the measures for labels hold at once
TILE_COLUMNS = 256


def likeness(
    raw: Columns, rows: np.ndarray | None, first: Any, second: Any, limit: float = 0.0
) -> np.ndarray:
    """The likeness of each of the columns `first` to each of `second`.

    Parameters
    ----------
    raw : Columns
        The table, dense or sparse.
    rows : array of row numbers, or None for all rows
        The rows to measure on. All weigh the same.
    first, second : arrays of column positions
    limit : float
        Values under the limit may be estimates, which saves most of the work on a long table.
        So `likeness(..., limit) > limit` marks the pairs above the limit on all of `rows`.

    Returns
    -------
    array of shape (len(first), len(second))
    """
    first = np.asarray(first, int)
    second = np.asarray(second, int)
    return LikenessMeter(raw, rows, np.union1d(first, second), limit).between(first, second)


class LikenessMeter:
    """Measures likeness as `likeness` does, for many calls. It ranks each of `columns` once."""

    def __init__(
        self, raw: Columns, rows: np.ndarray | None, columns: np.ndarray, limit: float = 0.0
    ) -> None:
        self.raw = raw
        self.rows = rows
        self.limit = limit
        self.n_rows = raw.n_rows if rows is None else len(rows)

        # Ranking is the cost of a long table, so a sample first shows most pairs to be unalike.
        ranked_rows = rows
        self.is_screening = limit > 0 and self.n_rows > 4 * SCREENING_ROWS
        if self.is_screening:
            drawn = np.random.default_rng(0).choice(self.n_rows, SCREENING_ROWS, replace=False)
            ranked_rows = np.sort(drawn if rows is None else rows[drawn])
        ranked = columns[raw.kinds[columns] <= BOOLEAN]  # numbers, dates, durations and flags
        self.places = np.zeros(len(raw), int)  # of the table's columns in `ranks`
        self.places[ranked] = np.arange(len(ranked))
        self.ranks = Ranks.of(raw, ranked_rows, ranked) if len(ranked) else None

    def between(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The (len(first), len(second)) matrix of likenesses."""
        is_number = ~self.raw.nominal
        is_flag = self.raw.kinds == BOOLEAN
        is_label = self.raw.nominal & ~is_flag
        measures = [  # masks of the columns on each side, and the measure of such pairs
            (is_number, is_number, self._rank_correlation),
            (is_flag, is_flag, self._rank_correlation),  # it equals Cramer's V, and is quicker
            (is_label, ~is_number, self._cramers_v),
            (is_flag, is_label, self._cramers_v),
            (~is_number, is_number, self._correlation_ratio),
            (is_number, ~is_number, lambda left, right: self._correlation_ratio(right, left).T),
        ]
        out = np.zeros((len(first), len(second)))
        for first_kind, second_kind, measure in measures:
            down = np.flatnonzero(first_kind[first])
            across = np.flatnonzero(second_kind[second])
            if not (len(down) and len(across)):
                continue
            values = measure(first[down], second[across])
            if values.shape == out.shape:  # all pairs are of one kind
                return values
            out[np.ix_(down, across)] = values
        return out

    def _rank_correlation(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        assert self.ranks is not None
        left = self.ranks.take(self.places[first])
        right = left if np.array_equal(first, second) else self.ranks.take(self.places[second])
        found = RankCorrelations(left, right)
        if not self.is_screening:
            found.rank_again(self.limit)  # pairs with gaps are estimates until then
            return self._allow_for_chance(found.values, found.n_shared, n_levels=2)

        # Fisher's z, the inverse tanh of a correlation, has a standard error of 1 / sqrt(rows).
        # A pair that reaches `least` in the sample may reach the limit on all rows.
        margin = SCREENING_ERRORS / np.sqrt(found.effective_rows.clip(1e-9))
        least = np.tanh(np.arctanh(min(self.limit, 0.999)) - margin)
        found.rank_again(least)
        in_doubt = found.values >= least
        # A column that varies in the sample is certainly like itself.
        in_doubt &= (first[:, None] != second) | (found.values < 0.5)
        if left is right:
            in_doubt |= np.diag(in_doubt.any(axis=0))  # so that both sides are ranked as one
        for down, across in _connected_blocks(in_doubt):
            found.values[np.ix_(down, across)] = self._on_all_rows(first[down], second[across])
        return found.values

    def _on_all_rows(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The rank correlations without the sample, for which these columns are ranked anew."""
        left = Ranks.of(self.raw, self.rows, first)
        right = left if np.array_equal(first, second) else Ranks.of(self.raw, self.rows, second)
        found = RankCorrelations(left, right)
        found.rank_again(self.limit)
        return self._allow_for_chance(found.values, found.n_shared, n_levels=2)

    def _cramers_v(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return self._by_tiles(cramers_v, first, second, OneHot.of)

    def _correlation_ratio(self, labels: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        return self._by_tiles(correlation_ratio, labels, numbers, rescaled)

    def _by_tiles(
        self,
        measure: Callable[..., Association],
        labels: np.ndarray,
        others: np.ndarray,
        prepare_others: Callable[[np.ndarray], Any],
    ) -> np.ndarray:
        """(labels, others) Apply a measure to a few columns of each side at a time, to save memory.

        `measure` takes the one-hot `labels`, and what `prepare_others` makes of the others' values.
        """
        rows = slice(None) if self.rows is None else self.rows
        step = int(np.clip(TILE_CELLS // self.n_rows, 8, TILE_COLUMNS))
        label_tiles = [
            (span, OneHot.of(self.raw.floats(labels[span], rows)))
            for span in threads.spans(len(labels), step)
        ]
        out = np.empty((len(labels), len(others)))

        def measure_tiles(across: slice) -> None:
            prepared = prepare_others(self.raw.floats(others[across], rows))
            for down, indicators in label_tiles:
                out[down, across] = self._allow_for_chance(*measure(indicators, prepared))

        threads.run(measure_tiles, threads.spans(len(others), step))
        return out

    def _allow_for_chance(
        self, values: np.ndarray, n_shared: np.ndarray, n_levels: np.ndarray | int
    ) -> np.ndarray:
        """Lower the likeness of pairs with under about ten rows for each level.

        Under all three measures, unrelated columns have an expected squared likeness of
        (levels - 1) / (rows - 1), where a number has two levels. What that exceeds
        NEGLIGIBLE_CHANCE by is taken off, as in an adjusted R squared. A copy keeps its 1.
        """
        chance = (n_levels - 1) / np.maximum(n_shared - 1, 1)
        too_few = (n_shared < min(FEWEST_SHARED_ROWS, self.n_rows / 2)) | (chance >= 1)
        if too_few.any() or chance.max() > NEGLIGIBLE_CHANCE:
            excess = ((chance - NEGLIGIBLE_CHANCE) / (1 - NEGLIGIBLE_CHANCE)).clip(0, 1 - 1e-9)
            adjusted = np.sqrt(((values**2 - excess) / (1 - excess)).clip(0))
            values = np.where(too_few, 0.0, adjusted)
        return np.asarray(np.minimum(values, 1.0, out=values))


def _connected_blocks(mask: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The rows and columns of the smallest separate blocks that hold all of a matrix's marks."""
    from scipy import sparse
    from scipy.sparse.csgraph import connected_components

    height, width = mask.shape
    down, across = np.nonzero(mask)
    edges = sparse.coo_array((np.ones(len(down)), (down, height + across)), (height + width,) * 2)
    components = connected_components(edges, directed=False)[1]
    for component in np.unique(components[down]):
        is_member = components == component
        yield np.flatnonzero(is_member[:height]), np.flatnonzero(is_member[height:])
