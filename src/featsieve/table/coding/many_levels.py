"""Code a nominal column of many levels so that new rows would confirm its score.

With few rows to a level, counts overrate a column. So each row gets a code for what the other
rows of its level say about the target, which is all that a new row of that level could go by.
This is leave-one-out target encoding, cut into a few grades.

A level is one label of the column, and a class is a label or a bin of the target. The stored rows
are those that take part, sorted by class. GAP is the byte that stands for a missing value.
"""

from dataclasses import dataclass

import numpy as np

from featsieve.kernels.counting import count_levels
from featsieve.kernels.layout import GAP
from featsieve.table import screening
from featsieve.table.context import CodingContext
from featsieve.table.rows import Rows

MANY_LEVELS = 32  # a nominal column with more must prove that it beats chance
MIN_ODDS = 100  # of that proof; and at least the number of rows
ROWS_PER_CELL = 50  # with fewer, counts overrate a column by over 0.014 bits
LARGE_LEVEL = 256  # rows, among which one row's own class makes no difference
MAX_GRADES = 8
ROWS_PER_GRADE = 200
PRIOR_STRENGTHS = 4.0 ** np.arange(6)  # in rows; the concentrations of a Dirichlet prior to try


@dataclass
class Cells:
    """The occupied cells of a (levels, classes) table, by rising level.

    Each array has an entry for each cell, and levels are numbered from 0 without a hole.
    """

    levels: np.ndarray
    classes: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, levels: np.ndarray, classes: np.ndarray, counts: np.ndarray) -> "Cells":
        """The same from rising level numbers that may have holes."""
        return cls(np.cumsum(np.diff(levels, prepend=levels[:1]) > 0), classes, counts)

    @property
    def n_mixed(self) -> int:
        """How many levels hold more than one class."""
        return int(np.count_nonzero(np.bincount(self.levels) > 1))

    @property
    def prior(self) -> np.ndarray:
        """(classes,) The share of each class."""
        return np.asarray(np.bincount(self.classes, self.counts) / self.counts.sum())

    def dependence(self) -> tuple[float, float]:
        """The log Bayes factor for the classes depending on the level, and the likeliest strength.

        In the model, each level draws its class shares from a Dirichlet distribution of that
        strength around the overall shares. A level of one row then says nothing, and chance passes
        a factor of n at most once in n times.
        """
        from scipy.special import gammaln

        priors = self.prior[self.classes]
        sizes = np.bincount(self.levels, self.counts)
        log_likelihoods = [
            (gammaln(strength * priors + self.counts) - gammaln(strength * priors)).sum()
            - (gammaln(strength + sizes) - gammaln(strength)).sum()
            for strength in PRIOR_STRENGTHS
        ]
        if_independent = self.counts @ np.log(priors)
        log_factor = max(log_likelihoods) - if_independent - np.log(len(PRIOR_STRENGTHS))
        return float(log_factor), float(PRIOR_STRENGTHS[np.argmax(log_likelihoods)])


def code_many_levels(
    levels: np.ndarray, rows: Rows, context: CodingContext, position: int
) -> tuple[np.ndarray, int, int]:
    """Code the column at `position`, given each stored row's level number, or -1 for a gap.

    Returns a byte for each row, which is GAP for a gap; the number of distinct levels; and how
    many of them hold more than one class.
    """
    # A cell is a level and a class, as the number (level + 1) * n_classes + class.
    n_classes = rows.n_classes
    shifted = np.add(levels, 1, dtype=np.int64)
    n_cells = (int(shifted.max()) + 1) * n_classes
    cell_of_row = shifted * n_classes + rows.classes
    if n_cells <= 4 * len(levels):
        table: np.ndarray = np.zeros(n_cells)
        count_levels(shifted, rows.classes, rows.weights, table.reshape(-1, n_classes))
        listed: np.ndarray = np.arange(n_cells)
    else:  # a full table would dwarf the column, so list only the cells that occur
        listed, cell_of_row = np.unique(cell_of_row, return_inverse=True)
        table = np.bincount(cell_of_row, rows.full_weights)

    is_gap = listed < n_classes
    codes = np.where(is_gap, GAP, 0).astype(np.uint8)
    occupied = np.flatnonzero(~is_gap & (table > 0))
    cells = Cells.of(listed[occupied] // n_classes, listed[occupied] % n_classes, table[occupied])
    n_distinct = int(cells.levels.max(initial=-1)) + 1
    is_identifier = screening.names_its_rows(n_distinct, np.count_nonzero(shifted), len(levels))
    if n_distinct and not is_identifier:
        codes[occupied] = cell_codes(cells, context, position)
    return codes.take(cell_of_row), n_distinct, cells.n_mixed


def cell_codes(cells: Cells, context: CodingContext, position: int) -> np.ndarray:
    """A code below GAP for the rows of each cell of the column at `position`.

    The levels stay apart if they are few or well filled, or if the codes must owe nothing to the
    target. Otherwise they become grades. A column of many levels that does not beat chance gets a
    single code, and so scores nothing by its labels.
    """
    n_levels = int(cells.levels[-1]) + 1
    target = context.target
    fits_a_byte = n_levels < GAP
    if (
        context.is_blind
        or n_levels <= MANY_LEVELS
        or (fits_a_byte and position in context.adjusted)
    ):
        return np.asarray(cells.levels % (GAP - 1))  # levels beyond a byte share codes

    counts = cells.counts / context.evidence.design_effects[cells.classes]  # in independent rows
    cells = Cells(cells.levels, cells.classes, counts)
    log_factor, strength = cells.dependence()
    if log_factor <= np.log(max(counts.sum(), MIN_ODDS)):
        return np.zeros(len(counts), int)
    if fits_a_byte and counts.sum() >= ROWS_PER_CELL * n_levels * (target.n_classes - 1):
        return cells.levels

    level_sizes = np.bincount(cells.levels, counts)[cells.levels]
    left_out = np.minimum(counts, 1) * (level_sizes < LARGE_LEVEL)  # the row that is being coded
    n_others = level_sizes - left_out
    # A quantity's bins, or two classes, have ranks ("heights") whose mean says all.
    if target.heights is not None and (target.ordered or target.n_classes == 2):
        grades = _grade_by_mean(cells, left_out, n_others + strength, target.heights)
    else:
        grades = _grade_by_class(cells, left_out, n_others, strength)
    return np.asarray(np.unique(grades, return_inverse=True)[1].clip(max=GAP - 2))


def _grade_by_mean(
    cells: Cells, left_out: np.ndarray, divisors: np.ndarray, heights: np.ndarray
) -> np.ndarray:
    """For each cell, a quantile grade of the mean class rank among the other rows of its level.

    `heights` (classes,) are those ranks. `left_out` and `divisors` are by cell: the weight of the
    row that is being coded, and that of the others plus the prior's. The prior shrinks the mean
    towards the overall one, which no grade straddles.
    """
    total = cells.counts.sum()
    deviations = heights[cells.classes]
    deviations = deviations - cells.counts @ deviations / total
    level_sums = np.bincount(cells.levels, cells.counts * deviations)[cells.levels]
    means = ((level_sums - left_out * deviations) / divisors).round(9)
    distinct_means, index = np.unique(means, return_inverse=True)
    shares = np.bincount(index, cells.counts) / total
    n_grades = np.clip(total // ROWS_PER_GRADE, 2, MAX_GRADES)
    grades = np.floor((shares.cumsum() - shares / 2) * n_grades) + np.sign(distinct_means)
    return np.asarray(grades[index])


def _grade_by_class(
    cells: Cells, left_out: np.ndarray, n_others: np.ndarray, strength: float
) -> np.ndarray:
    """For each cell, a grade for the class that most exceeds its share among its level's others.

    The grade is twice that class's rank by frequency, plus 1 if it exceeds its share by much. It is
    -1 if no class does. `left_out` and `n_others` are by cell: the weight of the row that is being
    coded, and that of the other rows of its level. `strength` is the prior's, in rows.
    """
    prior = cells.prior
    class_ranks = np.argsort(-prior, kind="stable").argsort()[cells.classes]
    tie_breaks = 1e-9 * (1 + class_ranks)  # the commoner class wins
    excess = cells.counts - n_others * prior[cells.classes] - tie_breaks

    # A cell's rival is the other cell of its level with the greatest excess.
    indices = np.arange(len(excess))
    by_excess = np.lexsort((-excess, cells.levels))
    level_starts = np.searchsorted(cells.levels, cells.levels)
    best = by_excess[level_starts]
    second = by_excess[(level_starts + 1).clip(max=len(indices) - 1)]
    rival = np.where(best == indices, second, best)
    has_rival = (cells.levels[rival] == cells.levels) & (rival != indices)
    rival_excess = np.where(has_rival, excess[rival], 0)
    own_excess = excess - left_out

    winners = np.where(own_excess > rival_excess, class_ranks, class_ranks[rival])
    lifts = (np.maximum(own_excess, rival_excess) / (n_others + strength)).round(7)
    has_two_grades = cells.counts.sum() >= ROWS_PER_GRADE * 2 * len(prior)
    is_large = has_two_grades & (lifts > np.average(lifts.clip(0), weights=cells.counts))
    return np.asarray(np.where(lifts > 0, 2 * winners + is_large, -1))
