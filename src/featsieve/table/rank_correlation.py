"""Spearman's rank correlation between many columns at once, dense or sparse, with gaps."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from featsieve import threads
from featsieve.kernels.ranks import shared_rank_correlations
from featsieve.table.columns import Columns

CHUNK_CELLS = 1 << 18  # values that one job ranks
SPARSE_RANKING = 0.3  # with a smaller share of non-zero cells, only those are sorted
SPARSE_PRODUCT = 0.08  # with a smaller share, a sparse matrix product beats a dense one


@dataclass
class Ranks:
    """The ranks of some columns, each among its own values. Ties share their average rank.

    Both matrices are (n_columns, n_rows), and dense or CSR. A column's ranks are shifted by a
    constant, which changes no correlation: in a sparse matrix, so that the value 0 has rank 0.
    """

    ranks: Any  # 0 at a gap
    gaps: Any  # 1 at a gap, or None if no column has one
    n_present: np.ndarray  # (n_columns,) the number of values that are no gap
    sums: np.ndarray  # (n_columns,) of the ranks
    squares: np.ndarray  # (n_columns,) the sum of the squared ranks

    @classmethod
    def of(cls, raw: Columns, rows: np.ndarray | None, columns: np.ndarray) -> Self:
        """Rank `columns` on `rows`, or on all rows if that is None."""
        wanted = slice(None) if rows is None else rows
        n_rows = raw.n_rows if rows is None else len(rows)
        if raw.sparse is not None:
            ranks, gaps = _rank_sparse(raw.sparse[:, columns][wanted].T)
        elif _nonzero_share(raw, columns) < SPARSE_RANKING:
            ranks, gaps = _rank_sparse(_as_sparse(raw, wanted, columns, n_rows))
        else:
            ranks, gaps = _rank_dense(raw, wanted, columns, n_rows)
        n_present = np.full(len(columns), float(n_rows))
        if gaps is not None:
            n_present -= gaps.sum(axis=1)
        if isinstance(ranks, np.ndarray):
            squares = np.einsum("jr,jr->j", ranks, ranks)
        else:
            squares = (ranks * ranks).sum(axis=1)
        return cls(ranks, gaps, n_present, ranks.sum(axis=1), squares)

    @property
    def n_rows(self) -> int:
        return int(self.ranks.shape[1])

    def take(self, places: np.ndarray | slice) -> "Ranks":
        """The ranks of the columns at these places."""
        n_present = self.n_present[places]
        gaps = self.gaps[places] if (n_present < self.n_rows).any() else None
        return Ranks(self.ranks[places], gaps, n_present, self.sums[places], self.squares[places])

    def codes(self, places: np.ndarray) -> np.ndarray:
        """(len(places), n_rows) whole numbers from 0 that rise with the values; -1 at a gap."""
        ranks = as_dense(self.ranks[places])
        # Unequal ranks differ by at least 1, so they stay apart when halves are cut off.
        codes = (ranks - ranks.min(axis=1, keepdims=True)).astype(np.int32)
        if self.gaps is not None:
            codes[as_dense(self.gaps[places]) > 0] = -1
        return codes


class RankCorrelations:
    """The absolute rank correlation of each column of `first` with each of `second`.

    A pair is measured on the `n_shared` rows in which neither has a gap. Where it has gaps, its
    entry in `values` is an estimate from each column's own ranks, until `rank_again` is called.
    `first_squares` and `second_squares` are the ranks' sums of squares about their means in those
    rows. Each of these arrays broadcasts to the shape (n_first, n_second).
    """

    def __init__(self, first: Ranks, second: Ranks) -> None:
        self.first = first
        self.second = second
        self.n_shared = _count_shared_rows(first, second)
        first_sums, first_squares = _sums_where_present(first, second)
        second_sums, second_squares = (sums.T for sums in _sums_where_present(second, first))

        # Pearson's formula: each sum of products, less what the means contribute.
        first_means = first_sums / np.maximum(self.n_shared, 1)
        second_means = second_sums / np.maximum(self.n_shared, 1)
        self.first_squares = first_squares - first_sums * first_means
        self.second_squares = second_squares - second_sums * second_means
        products = as_dense(first.ranks @ second.ranks.T)
        if first_sums.any():
            products -= first_means * second_sums
        products *= _inverse_root(self.first_squares)
        products *= _inverse_root(self.second_squares)
        self.values = np.abs(products, out=products)

    def rank_again(self, limit: float | np.ndarray) -> None:
        """Rank a pair with gaps on its shared rows alone, as pandas does, if it may reach `limit`.

        Leaving out m rows lowers each remaining rank by 0 to m, a change whose standard deviation
        is at most m / 2. Over that of the ranks, it bounds the change of the correlation.
        """
        first = self.first
        second = self.second
        if first.gaps is None and second.gaps is None:
            return
        # m / 2 over sqrt(squares / n_shared), summed over the two columns.
        change = (first.n_present[:, None] - self.n_shared) * _inverse_root(self.first_squares)
        change += (second.n_present - self.n_shared) * _inverse_root(self.second_squares)
        change *= np.sqrt(self.n_shared) / 2
        is_wanted = (change > 0) & (self.values + change >= limit)
        down, across = np.nonzero(np.triu(is_wanted) if first is second else is_wanted)
        self.values[down, across] = _correlate_on_shared_rows(first, second, down, across)
        if first is second:
            self.values[across, down] = self.values[down, across]

    @property
    def effective_rows(self) -> np.ndarray:
        """How many rows a pair's correlation rests on, going by the variance of the ranks.

        For a column of n values it is 4 sum((rank - mean)^2) / n^2: a third of the rows if all
        differ, and for a rare flag the rows where it is set. The larger of the two counts: a column
        that hardly varies cannot be like one that does.
        """
        of_first = self.first_squares / np.maximum(self.first.n_present[:, None], 1) ** 2
        of_second = self.second_squares / np.maximum(self.second.n_present, 1) ** 2
        return np.asarray(4 * np.maximum(of_first, of_second))


def as_dense(matrix: Any) -> np.ndarray:
    """A dense or sparse matrix as an array."""
    return matrix if isinstance(matrix, np.ndarray) else np.asarray(matrix.toarray())


def dense_if_quicker(matrix: Any) -> Any:
    """A sparse matrix as it is, or as an array if it is too full for sparse products to pay."""
    is_full = matrix.nnz > SPARSE_PRODUCT * matrix.shape[0] * matrix.shape[1]
    return matrix.toarray() if is_full else matrix


def _sums_where_present(own: Ranks, other: Ranks) -> tuple[np.ndarray, np.ndarray]:
    """The sums of `own` ranks, and of their squares, over the rows where each `other` has no gap.

    Both broadcast to (n_own, n_other).
    """
    sums = own.sums[:, None]
    squares = own.squares[:, None]
    if other.gaps is not None:
        sums = sums - as_dense(own.ranks @ other.gaps.T)
        squares = squares - as_dense((own.ranks * own.ranks) @ other.gaps.T)
    return sums, squares


def _count_shared_rows(first: Ranks, second: Ranks) -> np.ndarray:
    if first.gaps is None and second.gaps is None:
        return np.full((1, 1), float(first.n_rows))
    n_shared = first.n_present[:, None] + second.n_present - first.n_rows
    if first.gaps is not None and second.gaps is not None:
        n_shared += as_dense(first.gaps @ second.gaps.T)
    return np.asarray(n_shared)


def _inverse_root(squares: np.ndarray) -> np.ndarray:
    """1 / sqrt(squares), and 0 for a constant column. Two ranks that differ give at least 1/2."""
    return np.asarray(1 / np.sqrt(np.where(squares > 0.25, squares, np.inf)))


def _correlate_on_shared_rows(
    first: Ranks, second: Ranks, first_places: np.ndarray, second_places: np.ndarray
) -> np.ndarray:
    """The exact correlation of each pair (first_places[k], second_places[k])."""
    out = np.zeros(len(first_places))
    if not len(out):
        return out
    first_used, left = np.unique(first_places, return_inverse=True)
    second_used, right = np.unique(second_places, return_inverse=True)
    codes = np.concatenate([first.codes(first_used), second.codes(second_used)])
    right += len(first_used)  # `left` and `right` now index `codes`
    n_codes = int(codes.max()) + 1

    def correlate(span: slice) -> None:
        shared_rank_correlations(codes, left[span], right[span], np.zeros((2, n_codes)), out[span])

    threads.run(correlate, threads.spans(len(out), 16 * CHUNK_CELLS // first.n_rows))
    return out


def _nonzero_share(raw: Columns, columns: np.ndarray) -> float:
    """The share of cells that are not 0, going by a few evenly spaced rows."""
    values = raw.floats(columns, slice(None, None, max(raw.n_rows // 32, 1)))
    return float(np.count_nonzero(values) / max(values.size, 1))


def _as_sparse(raw: Columns, rows: Any, columns: np.ndarray, n_rows: int) -> Any:
    """Dense columns as a CSR matrix of shape (n_columns, n_rows)."""
    from scipy import sparse

    def compress(span: slice) -> tuple[np.ndarray, np.ndarray]:
        values = raw.floats(columns[span], rows).T.ravel()
        cells = np.flatnonzero(values != 0)
        return values[cells], cells + span.start * n_rows

    chunks = threads.run(compress, threads.spans(len(columns), max(CHUNK_CELLS // n_rows, 8)))
    values, cells = (np.concatenate(arrays) for arrays in zip(*chunks, strict=True))
    starts = np.searchsorted(cells, np.arange(len(columns) + 1) * n_rows)
    return sparse.csr_array((values, cells % n_rows, starts), shape=(len(columns), n_rows))


def _rank_dense(raw: Columns, rows: Any, columns: np.ndarray, n_rows: int) -> tuple[Any, Any]:
    """The matrices `ranks` and `gaps` of `Ranks`, with ranks whose mean is 0."""
    ranks = np.empty((len(columns), n_rows))
    is_gap = np.empty(ranks.shape, bool)

    def rank(span: slice) -> None:
        values = np.ascontiguousarray(raw.floats(columns[span], rows).T)
        is_gap[span] = np.isnan(values)
        starts = np.arange(len(values)) * n_rows
        order = (np.argsort(values, axis=1) + starts[:, None]).ravel()  # gaps come last
        own = ranks[span]
        own.ravel()[order] = _average_places(values.ravel()[order], starts)
        n_present = n_rows - is_gap[span].sum(axis=1)
        own -= (starts + n_present / 2)[:, None]  # the middle of each column's places
        own[is_gap[span]] = 0

    threads.run(rank, threads.spans(len(columns), max(CHUNK_CELLS // n_rows, 8)))
    return ranks, is_gap.astype(float) if is_gap.any() else None


def _rank_sparse(matrix: Any) -> tuple[Any, Any]:
    """The same from a CSR matrix of shape (n_columns, n_rows). Its zeros are never sorted."""
    n_columns, n_rows = matrix.shape
    values = matrix.data
    n_stored = np.diff(matrix.indptr)
    column = np.repeat(np.arange(n_columns), n_stored)
    # By column, and within it by value with the gaps last. Two sorts are quicker than `lexsort`.
    by_value = np.argsort(values)
    narrow_column = column.astype(np.min_scalar_type(n_columns))
    order = by_value[np.argsort(narrow_column[by_value], kind="stable")]
    starts = matrix.indptr[:-1]
    places = np.empty(len(values))
    places[order] = _average_places(values[order], starts[n_stored > 0])

    # The zeros lie between the negative and the positive values, and their average rank is 0.
    zero_place = starts + np.bincount(column, values < 0, n_columns)
    half_of_zeros = (n_rows - n_stored) / 2
    ranks = places - zero_place[column] + np.sign(values) * half_of_zeros[column]

    def like_matrix(data: np.ndarray) -> Any:
        """`matrix` with `data` in its stored cells."""
        result = type(matrix)((data, matrix.indices, matrix.indptr), matrix.shape, copy=True)
        result.eliminate_zeros()
        return dense_if_quicker(result)

    is_gap = np.isnan(values)
    ranks[is_gap] = 0
    return like_matrix(ranks), like_matrix(is_gap.astype(float)) if is_gap.any() else None


def _average_places(values: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """For each value, the middle of its run of equal values. The first place is 0.5.

    `values` holds the sorted columns one after another, and `starts` is where each begins.
    """
    begins_run = np.ones(len(values) + 1, bool)
    begins_run[1:-1] = values[1:] != values[:-1]
    begins_run[starts] = True
    edges = np.flatnonzero(begins_run)
    return np.repeat((edges[:-1] + edges[1:]) / 2, np.diff(edges))
