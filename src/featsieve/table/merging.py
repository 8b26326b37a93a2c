"""Code a nominal column of many levels so that new rows would confirm its score.

With few rows to a level, counts overrate a column. So each row gets a code for what the other
rows of its level say about the target, which is all that a new row of that level could go by.
"""

from dataclasses import dataclass

import numpy as np

from featsieve.kernels.counting import count_levels
from featsieve.kernels.layout import GAP
from featsieve.table import screening
from featsieve.table.rows import Rows
from featsieve.table.study import Study

MANY_LEVELS = 32  # a nominal column with more must prove that it beats chance
ROWS_PER_CELL = 50  # with fewer, counts overrate a column by over 0.014 bits
LARGE_LEVEL = 256  # rows, beside which a row's own say is nothing
MOST_GRADES, ROWS_PER_GRADE = 8, 200
STRENGTHS = 4.0 ** np.arange(6)


@dataclass
class Cells:
    """The occupied cells of a levels x classes table, by rising level. Levels have no holes."""

    levels: np.ndarray
    classes: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, levels: np.ndarray, classes: np.ndarray, counts: np.ndarray) -> "Cells":
        return cls(np.cumsum(np.diff(levels, prepend=levels[:1]) > 0), classes, counts)

    @property
    def impure(self) -> int:
        """How many levels hold more than one class."""
        return int(np.count_nonzero(np.bincount(self.levels) > 1))

    def odds(self) -> tuple[float, float]:
        """The log odds that the classes depend on the level, and the likeliest strength.

        Each level draws its class shares from a Dirichlet law of that strength around the overall
        ones. A level of one row says nothing, and chance passes odds of n once in n times at most.
        """
        from scipy.special import gammaln

        priors = (np.bincount(self.classes, self.counts) / self.counts.sum())[self.classes]
        sizes = np.bincount(self.levels, self.counts)
        odds = [
            (gammaln(strength * priors + self.counts) - gammaln(strength * priors)).sum()
            - (gammaln(strength + sizes) - gammaln(strength)).sum()
            for strength in STRENGTHS
        ]
        log_odds = max(odds) - self.counts @ np.log(priors) - np.log(len(odds))
        return float(log_odds), float(STRENGTHS[np.argmax(odds)])


def merged_line(
    levels: np.ndarray, rows: Rows, study: Study, column: int
) -> tuple[np.ndarray, int, int]:
    """Byte codes for the level in each slot, with GAP for -1, and how many levels are distinct
    and impure."""
    places, k = np.add(levels, 1, dtype=np.int64), rows.n_classes
    if (height := int(places.max()) + 1) * k <= 4 * len(places):
        table = np.zeros((height, k))
        count_levels(places, rows.classes, rows.weights, table)
        keys = np.flatnonzero(table[1:]) + k
        counts: np.ndarray = table.ravel()[keys]
        cell_of = None
    else:  # a table of levels x classes would dwarf the column
        keys, cell_of = np.unique(places * k + rows.classes, return_inverse=True)
        counts = np.bincount(cell_of, rows.masses)
    codes, filled = np.where(keys < k, GAP, 0).astype(np.uint8), keys >= k
    cells = Cells.of(keys[filled] // k, keys[filled] % k, counts[filled])
    distinct = int(cells.levels.max(initial=-1)) + 1
    if distinct and not screening.names_its_rows(distinct, np.count_nonzero(places), len(places)):
        codes[filled] = cell_codes(cells, study, column)
    if cell_of is None:
        lookup = np.full(height * k, GAP, np.uint8)
        lookup[keys], cell_of = codes, places
        places *= k
        places += rows.classes
        codes = lookup
    return codes.take(cell_of), distinct, cells.impure


def cell_codes(cells: Cells, study: Study, column: int) -> np.ndarray:
    """A code below GAP for the rows of each cell."""
    distinct, evidence, target = int(cells.levels[-1]) + 1, study.evidence, study.target
    fits = distinct < GAP
    if study.is_blind or distinct <= MANY_LEVELS or (fits and column in study.adjusted):
        return np.asarray(cells.levels % (GAP - 1))
    counts = cells.counts / evidence.lumps[cells.classes] / evidence.inflation[column]
    cells = Cells(cells.levels, cells.classes, counts)
    log_odds, strength = cells.odds()
    if log_odds <= np.log(max(counts.sum(), 100)):
        return np.zeros(len(counts), int)
    if fits and counts.sum() >= ROWS_PER_CELL * distinct * (target.n_classes - 1):
        return cells.levels
    sizes = np.bincount(cells.levels, counts)[cells.levels]
    own = np.minimum(counts, 1) * (sizes < LARGE_LEVEL)
    if target.heights is not None and (target.ordered or target.n_classes == 2):
        codes = _by_mean(cells, own, sizes - own + strength, target.heights[cells.classes])
    else:
        codes = _by_favourite(cells, own, sizes - own, strength)
    return np.asarray(np.unique(codes, return_inverse=True)[1].clip(max=GAP - 2))


def _by_mean(cells: Cells, own: np.ndarray, sizes: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """Quantile grades of the other rows' shrunken mean, which never straddle the overall mean."""
    total = cells.counts.sum()
    heights = heights - cells.counts @ heights / total
    sums = np.bincount(cells.levels, cells.counts * heights)[cells.levels] - own * heights
    means, places = np.unique((sums / sizes).round(9), return_inverse=True)
    shares = np.bincount(places, cells.counts) / total
    count = np.clip(total // ROWS_PER_GRADE, 2, MOST_GRADES)
    return np.asarray((np.floor((shares.cumsum() - shares / 2) * count) + np.sign(means))[places])


def _by_favourite(cells: Cells, own: np.ndarray, sizes: np.ndarray, strength: float) -> np.ndarray:
    """The class that the other rows exceed their share of by most, and if they do so by much."""
    prior = np.bincount(cells.classes, cells.counts) / cells.counts.sum()
    ranks = np.argsort(-prior, kind="stable").argsort()[cells.classes]
    lifts = cells.counts - sizes * prior[cells.classes] - 1e-9 * (1 + ranks)
    order = np.lexsort((-lifts, cells.levels))
    starts = np.searchsorted(cells.levels, cells.levels)
    first, second = order[starts], order[(starts + 1).clip(max=len(order) - 1)]
    rival = np.where(first == np.arange(len(order)), second, first)
    has_rival = (cells.levels[rival] == cells.levels) & (rival != np.arange(len(order)))
    rival_lifts, own_lifts = np.where(has_rival, lifts[rival], 0), lifts - own
    favourite = np.where(own_lifts > rival_lifts, ranks, ranks[rival])
    lifts = (np.maximum(own_lifts, rival_lifts) / (sizes + strength)).round(7)
    is_graded = cells.counts.sum() >= ROWS_PER_GRADE * 2 * len(prior)
    much = is_graded & (lifts > cells.counts @ lifts.clip(0) / cells.counts.sum())
    return np.asarray(np.where(lifts > 0, 2 * favourite + much, -1))
