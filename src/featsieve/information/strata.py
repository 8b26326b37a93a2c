"""Divide the rows into strata, within which the adjusted columns say little about the target.

The adjusted columns are the user's confounders. Each row falls into a cell by its levels in them,
and cells are then joined into strata. `terms[i][level]` is a whole number for each level of the
i-th adjusted column, and a row's cell is the sum of its terms. A part is the whole coded table in
memory, or one partition on a cluster. `total` sums a function's results over the parts.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from featsieve.information.provider import Provider, total
from featsieve.table.codebook import Codebook
from featsieve.table.coded import Part, start_offsets

ROWS_PER_CELL = 20  # for each combination of the adjusted columns to be a cell
MAX_CELLS = 512
SCORE_STEPS = 4_096  # otherwise, the cells are so many steps of a predicted score
ROWS_PER_CLASS = 50  # in a stratum; chance inflates the information in thinner ones
MIN_STRATA = 4
MAX_LAYERS = 30_000  # strata x classes, which are numbered in 16 bits


@dataclass(frozen=True)
class Strata:
    """A row's cell follows from its adjusted columns. Cells with like targets form a stratum."""

    count: int
    # A copy of each part, whose "class" is stratum * n_classes + class. Passed as an argument of
    # some work, it gives each part its own copy.
    parts: Any
    margins: np.ndarray  # (levels of all columns, strata x classes) the counts

    @classmethod
    def learn(cls, codebook: Codebook, provider: Provider) -> "Strata":
        """Each combination of the adjusted columns is a cell, if the rows can fill them.

        Otherwise rows are ranked by what those columns predict, as by a propensity score.
        """
        columns = np.array(codebook.adjusted)
        sizes = codebook.levels[columns]
        n_rows = codebook.evidence.n_units  # independent ones: copies count once
        n_classes = codebook.target.n_classes
        affordable = max(int(n_rows / ROWS_PER_CLASS / n_classes), MIN_STRATA)
        allowed = codebook.summary.context.n_strata  # about sqrt(n_rows)
        most = min(affordable, allowed, MAX_LAYERS // n_classes)

        n_combinations = np.prod(sizes, dtype=float)
        if n_combinations <= max(min(n_rows / ROWS_PER_CELL, MAX_CELLS), sizes.max()):
            strides = np.cumprod(sizes) // sizes  # the levels are the digits of the cell's number
            terms = [np.arange(size) * stride for size, stride in zip(sizes, strides, strict=True)]
            counts = total(provider, _class_counts, columns, terms, int(n_combinations))
            strata = _join_alike(counts, most)
        else:
            terms = _predicted_terms(codebook, provider, columns)
            n_cells = SCORE_STEPS + len(columns)  # each column's term may have been rounded up
            counts = total(provider, _class_counts, columns, terms, n_cells)
            strata = _quantile_groups(counts.sum(axis=1), most)

        count = int(strata.max()) + 1
        parts = provider.each(_stratify, columns, terms, strata, count)
        return cls(count, parts, total(provider, _margins, parts))


def _join_alike(counts: np.ndarray, most: int) -> np.ndarray:
    """A stratum for each cell, given `counts` (cells, classes). There are at most `most`.

    If cells must be joined, they are ordered along the first principal axis of their class shares.
    """
    sizes = counts.sum(axis=1)
    if np.count_nonzero(sizes) <= most:  # each cell that has rows is a stratum
        return np.asarray((np.cumsum(sizes > 0) - 1).clip(0))
    excess = counts / sizes.clip(1e-300)[:, None] - counts.sum(axis=0) / sizes.sum()
    axis = np.linalg.eigh((excess.T * sizes) @ excess)[1][:, -1]
    ranks = np.unique((excess @ axis).round(9), return_inverse=True)[1]
    return np.asarray(_quantile_groups(np.bincount(ranks, sizes), most)[ranks])


def _quantile_groups(sizes: np.ndarray, count: int) -> np.ndarray:
    """Join neighbouring cells of these `sizes` into at most `count` groups of about equal size.

    Returns each cell's group. They are numbered from 0, and none is empty.
    """
    groups = ((sizes.cumsum() - sizes / 2) / sizes.sum() * count).astype(int)
    return np.searchsorted(np.unique(groups[sizes > 0])[:-1], groups)


def _predicted_terms(
    codebook: Codebook, provider: Provider, columns: np.ndarray
) -> list[np.ndarray]:
    """For each column, its levels' terms in an additive model of the target.

    The model is a ridge regression on the levels' indicators. With several classes, it is reduced
    to the direction that it predicts best. The terms are whole numbers that sum to at most about
    SCORE_STEPS.
    """
    sizes = codebook.levels[columns]
    # With X the indicators, the tables of all pairs of columns are the blocks of X'X.
    first = columns.repeat(len(columns))
    second = np.tile(columns, len(columns))
    flat_tables = total(provider, _count_pairs, first, second)
    tables = iter(np.split(flat_tables, np.cumsum(np.outer(sizes, sizes))[:-1]))
    gram = np.block([[next(tables).reshape(height, width) for width in sizes] for height in sizes])

    # X'Y, where Y has the centred indicators of the classes, or for a quantity their rank.
    counts = codebook.margins[codebook.level_numbers(columns)]  # (levels, classes)
    excess = counts - np.outer(counts.sum(axis=1), codebook.class_weights / codebook.total)
    if codebook.target.ordered and codebook.target.heights is not None:
        excess = excess @ codebook.target.heights[:, None]
    # The penalty is the weight of one independent row.
    ridge = np.eye(len(gram)) * codebook.total / codebook.evidence.effective_rows
    effects = np.linalg.solve(gram + ridge, excess)
    best_direction = np.linalg.eigh(effects.T @ excess)[1][:, -1]  # as in reduced-rank regression
    leading = effects @ best_direction

    terms = [own - own.min() for own in np.split(leading, start_offsets(sizes)[1:-1])]
    step = max(sum(own.max() for own in terms), 1e-12) / SCORE_STEPS
    return [np.rint(own / step).astype(int) for own in terms]


def _count_pairs(part: Part, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return part.count(first, second, by_class=False)


def _cells(part: Part, columns: np.ndarray, terms: list[np.ndarray]) -> np.ndarray:
    """The cell of each row of the part."""
    by_column = zip(terms, part.by_column(columns), strict=True)
    return np.asarray(sum(own.take(codes) for own, codes in by_column))


def _class_counts(part: Part, columns: np.ndarray, terms: list[np.ndarray], n_cells: int) -> Any:
    """(cells, classes) The weight of the part's rows."""
    rows = part.rows
    places = _cells(part, columns, terms) * rows.n_classes + rows.classes
    return np.bincount(places, rows.full_weights, n_cells * rows.n_classes).reshape(n_cells, -1)


def _stratify(
    part: Part, columns: np.ndarray, terms: list[np.ndarray], strata: np.ndarray, count: int
) -> Part:
    """A copy of the part, to be counted by stratum and class. `strata` has each cell's stratum."""
    n_classes = part.rows.n_classes
    layers = strata[_cells(part, columns, terms)] * n_classes + part.rows.classes
    return part.regrouped(layers, count * n_classes)


def _margins(part: Part, stratified: Part) -> np.ndarray:
    """The counts of the stratified copy. A provider always passes the `part` itself first."""
    return stratified.margins
