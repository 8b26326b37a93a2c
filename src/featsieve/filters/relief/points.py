"""The rows of one part of a table as points for ReliefF, dense or sparse.

A part is all the rows in memory, or one partition on a cluster. A space holds its points: numbers
scaled to [0, 1], labels as whole numbers, and NaN for a gap. Two points differ in a column by
min(|a - b|, 1), or by Weka's rules if one has a gap, and their distance is the sum over columns.

Both kinds of space have the same methods. "Probes" are the rows whose neighbours are sought. They
come from `points`, of this part or of any other. `Pairs` are three arrays: each pair's position
among the probes, its row, and a factor.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from featsieve import threads
from featsieve.filters.relief.quantised import QuantisedPoints, Quantiser
from featsieve.filters.standardised import finite_range
from featsieve.information.statistics import Statistics
from featsieve.kernels.differences import (
    TILE,
    Pairs,
    compare_dense,
    compare_sparse,
    copy_into_tiles,
)
from featsieve.kernels.jit import aligned
from featsieve.kernels.quantised import PANEL
from featsieve.kernels.scaling import rescale
from featsieve.table.coded import Part, SparsePart

MANY_COLUMNS = 2_000  # beside comparing this many, it costs little to sort the pairs


@dataclass
class Metric:
    """How raw values become coordinates. Each array has an entry for each of `columns`."""

    columns: np.ndarray  # the numeric ones first
    nominal: np.ndarray
    low: np.ndarray  # the least finite value
    high: np.ndarray
    width: np.ndarray  # what a numeric column is divided by; 1 for a nominal one
    # How much a gap differs from anything: 1 - 1 / labels in a nominal column. A numeric one has 0
    # here, as its gap differs from v by max(v, 1 - v). None if no column has a gap.
    gap_differences: np.ndarray | None

    @classmethod
    def learn(cls, stats: Statistics, columns: np.ndarray) -> "Metric":
        codebook = stats.codebook
        nominal = codebook.nominal[columns]
        low, high = finite_range(stats, columns)
        width = np.where(nominal | (high == low), 1.0, high - low)
        gap_differences = None
        if codebook.has_gaps[columns].any():
            gap_differences = nominal * (1 - 1 / np.maximum(codebook.distinct[columns], 2))
        return cls(columns, nominal, low, high, width, gap_differences)


class DenseSpace:
    """Exact coordinates in tiles of TILE columns, and small integers for approximate distances.

    If `are_all_probes`, the probes will be this part's rows, in order. Each approximate distance
    is then found once, in advance, and a probe is just a row number.
    """

    def __init__(self, part: Part, metric: Metric, are_all_probes: bool) -> None:
        n_rows = len(part.rows)
        self.n_columns = len(metric.columns)
        self._gap_differences = metric.gap_differences
        if metric.gap_differences is not None:
            self._gap_differences = np.pad(metric.gap_differences, (0, -self.n_columns % TILE))
        self._quantiser = Quantiser(
            metric.nominal, metric.high - metric.low, metric.gap_differences
        )
        self.steps = self._quantiser.steps
        self.error = self._quantiser.error

        # Levels alone need no floats, and bytes are several times quicker to compare.
        in_bytes = (
            metric.nominal.all()
            and metric.gap_differences is None
            and self._quantiser.levels_fit_bytes
        )
        n_tiles = -(-self.n_columns // TILE)
        tiles = aligned(n_tiles, n_rows * TILE, np.uint8 if in_bytes else np.float64)
        self._tiles = tiles.reshape(n_tiles, n_rows, TILE)
        quantised = QuantisedPoints(self._quantiser, n_rows)

        def fill(rows: slice) -> None:
            values = np.ascontiguousarray(part.floats(metric.columns, rows))
            rescale(values, metric.low, metric.high, metric.width)
            values = values.astype(tiles.dtype, copy=False)
            copy_into_tiles(values, rows.start, self._tiles)
            quantised.fill(rows.start, values)

        threads.run(fill, threads.spans(n_rows, PANEL * max((1 << 11) // self.n_columns, 1)))
        self._matrix = quantised.distance_matrix() if are_all_probes else None
        self._quantised = None if are_all_probes else quantised

    def points(self, rows: np.ndarray) -> np.ndarray:
        """These rows as probes: (len(rows), n_tiles, TILE), or just `rows` if all are probes."""
        if self._matrix is not None:
            return rows
        return np.asarray(self._tiles[:, rows].transpose(1, 0, 2))

    def approximate_distances(self, probes: np.ndarray) -> np.ndarray:
        """Each probe's distance to each row, times `steps` and to within `error`.

        The result may have further columns, which are padding.
        """
        if self._matrix is not None:  # the probes are consecutive rows
            return self._matrix[probes[0] : probes[-1] + 1]
        assert self._quantised is not None
        quantised = QuantisedPoints(self._quantiser, len(probes))
        quantised.fill(0, probes.reshape(len(probes), -1)[:, : self.n_columns].copy())
        return self._quantised.distances_from(quantised)[: len(probes)]

    def distances(self, probes: np.ndarray, of_probes: np.ndarray, rows: np.ndarray) -> np.ndarray:
        """The exact distance of each pair (`probes[of_probes[p]]`, `rows[p]`)."""
        pairs = (of_probes, rows, np.zeros(len(rows)))
        return self._compare(probes, pairs, by_column=False)

    def differences(self, probes: np.ndarray, pairs: Pairs) -> np.ndarray:
        """For each column, the sum over `pairs` of their factor times their difference."""
        if self._matrix is not None and self.n_columns > MANY_COLUMNS:
            # Two rows that are each other's neighbours need to be compared only once.
            of_probes, rows, factors = pairs
            n_rows = self._tiles.shape[1]
            probe_rows = probes[of_probes]
            keys = np.minimum(probe_rows, rows) * n_rows + np.maximum(probe_rows, rows)
            keys, merged = np.unique(keys, return_inverse=True)
            probes = np.arange(n_rows)
            pairs = (keys // n_rows, keys % n_rows, np.bincount(merged, factors))
        return self._compare(probes, pairs, by_column=True)[: self.n_columns]

    def _compare(self, probes: np.ndarray, pairs: Pairs, by_column: bool) -> np.ndarray:
        """Each pair's distance or, if `by_column`, `differences` padded to whole tiles."""
        of_probes, rows, factors = pairs
        if self._matrix is not None:
            probe_tiles = self._tiles
            of_probes = probes[of_probes]
        else:
            probe_tiles = np.ascontiguousarray(probes.transpose(1, 0, 2))
        # The pairs are read again for each tile, so narrow indices save time.
        pairs = (of_probes.astype(np.uint32), rows.astype(np.uint32), factors)
        n_tiles = len(self._tiles)

        def compare(span: slice) -> np.ndarray:
            out = np.zeros(n_tiles * TILE if by_column else len(rows))
            tiles = (span.start, span.stop)
            compare_dense(
                probe_tiles, self._tiles, self._gap_differences, tiles, pairs, by_column, out
            )
            return out

        # The jobs do not depend on the number of threads, so that the sums repeat exactly.
        n_jobs = min(len(rows) * n_tiles // (1 << 17) + 1, 8)
        return np.asarray(sum(threads.run(compare, threads.even_spans(n_tiles, n_jobs))))


class SparseSpace:
    """Coordinates as a CSR matrix. Its "approximate" distances are exact."""

    steps = 1
    error = 0.0

    def __init__(self, part: Part, metric: Metric) -> None:
        assert part.raw is not None
        self.n_columns = len(metric.columns)
        self._gap_differences = metric.gap_differences
        self._rows = part.raw.sparse[:, metric.columns][part.rows.order].tocsr()
        # For each column, the coordinate of the zeros that the matrix does not store.
        self._zeros = -metric.low / metric.width * ~metric.nominal

        stored = self._rows.data
        columns = self._rows.indices
        is_level = metric.nominal[columns] & ~np.isnan(stored)
        # Levels may be any numbers here, so renumber them to differ by at least 1, and from 0.
        level_numbers = np.unique(stored[is_level], return_inverse=True)[1] + 1
        rescale(stored[None], metric.low[columns], metric.high[columns], metric.width[columns])
        stored[is_level] = level_numbers

    def points(self, rows: np.ndarray) -> Any:
        return self._rows[rows]

    def approximate_distances(self, probes: Any) -> np.ndarray:
        shape = (probes.shape[0], self._rows.shape[0])
        of_probes, rows = np.indices(shape).reshape(2, -1)
        return self.distances(probes, of_probes, rows).reshape(shape)

    def distances(self, probes: Any, of_probes: np.ndarray, rows: np.ndarray) -> np.ndarray:
        distances, _ = self._compare(probes, (of_probes, rows, np.zeros(len(rows))))
        return distances

    def differences(self, probes: Any, pairs: Pairs) -> np.ndarray:
        _, by_column = self._compare(probes, pairs)
        return by_column

    def _compare(self, probes: Any, pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
        """Each pair's distance, and for each column the sum of factor times difference."""
        distances = np.zeros(len(pairs[0]))
        by_column = np.zeros(self.n_columns)
        compare_sparse(
            (probes.indptr, probes.indices, probes.data),
            (self._rows.indptr, self._rows.indices, self._rows.data),
            self._zeros,
            self._gap_differences,
            pairs,
            self._zeros.copy(),
            distances,
            by_column,
        )
        return distances, by_column


Space = DenseSpace | SparseSpace


def space_of(part: Part, metric: Metric, are_all_probes: bool) -> Space:
    """`are_all_probes` says that the probes are this part's rows, all of them and no others."""
    if isinstance(part, SparsePart):
        return SparseSpace(part, metric)
    # The matrix of all distances is allowed twice the memory of the points.
    has_room_for_matrix = len(part.rows) <= 4 * len(metric.columns)
    return DenseSpace(part, metric, are_all_probes and has_room_for_matrix)
