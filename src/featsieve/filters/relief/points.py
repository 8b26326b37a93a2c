"""A part's rows as points for ReliefF, dense or sparse."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from featsieve import threads
from featsieve.filters.features import finite_range
from featsieve.filters.relief.rounded_distances import RoundedDistances
from featsieve.information.statistics import Statistics
from featsieve.kernels import distances
from featsieve.kernels.coarse import PANEL
from featsieve.kernels.distances import TILE
from featsieve.kernels.jit import aligned
from featsieve.table.coded import Part, SparsePart

WIDE = 2_000  # columns, beside which it costs little to sort the pairs
Pairs = tuple[np.ndarray, np.ndarray, np.ndarray]  # probes, rows and factors


@dataclass
class Metric:
    """How raw values become coordinates, and what a gap differs by."""

    columns: np.ndarray
    nominal: np.ndarray
    low: np.ndarray
    high: np.ndarray
    width: np.ndarray
    unknown: np.ndarray | None

    @classmethod
    def learn(cls, stats: Statistics, columns: np.ndarray) -> "Metric":
        scheme, nominal = stats.scheme, stats.scheme.nominal[columns]
        low, high = finite_range(stats, columns)
        width = np.where(nominal | (high == low), 1.0, high - low)
        unknown = (1 - 1 / np.maximum(scheme.distinct[columns], 2)) * nominal
        return cls(
            columns, nominal, low, high, width, unknown if scheme.has_gaps[columns].any() else None
        )

    def scale(self, values: np.ndarray, out: np.ndarray, at: Any = slice(None)) -> None:
        ends = self.low[at], self.high[at], self.width[at]
        distances.rescale(np.ascontiguousarray(values), *ends, out)


class DenseSpace:
    """`rough` gives the distance of each probe to each row, times `unit` and to within `error`.

    `among_themselves` says that the probes are the part's rows, all of them. They then need no
    points of their own, and each distance is found only once.
    """

    def __init__(self, part: Part, metric: Metric, among_themselves: bool) -> None:
        n_rows, self.width = len(part.rows), len(metric.columns)
        n_tiles = -(-self.width // TILE)
        self.tiles = aligned(n_tiles, n_rows * TILE, float).reshape(n_tiles, n_rows, TILE)
        self.tiles[-1] = 0
        self.unknown = metric.unknown
        if metric.unknown is not None:
            self.unknown = np.pad(metric.unknown, (0, -self.width % TILE))
        self.rounded = rounded = RoundedDistances(
            n_rows, metric.nominal, metric.high - metric.low, metric.unknown, among_themselves
        )
        self.unit, self.error = rounded.unit, rounded.error

        def fill(slots: slice) -> None:
            values = np.empty((slots.stop - slots.start, self.width))
            metric.scale(part.floats(metric.columns, slots), values)
            rounded.fill(slots.start, values)
            whole, rest = divmod(self.width, TILE)
            tiled = values[:, : whole * TILE].reshape(len(values), whole, TILE)
            self.tiles[:whole, slots] = tiled.transpose(1, 0, 2)
            self.tiles[-1, slots, :rest] = values[:, whole * TILE :]

        threads.run(fill, threads.spans(n_rows, PANEL * max((1 << 12) // self.width, 1)))
        self.matrix = rounded.among_themselves() if among_themselves else None

    def points(self, slots: np.ndarray) -> np.ndarray:
        """These rows as probes."""
        if self.matrix is not None:
            return slots
        return np.asarray(self.tiles[:, slots].transpose(1, 0, 2))

    def rough(self, probes: np.ndarray) -> np.ndarray:
        if self.matrix is not None:
            return np.asarray(self.matrix[probes])
        return self.rounded(probes.reshape(len(probes), -1)[:, : self.width].copy())

    def distances(self, probes: np.ndarray, probe_of: np.ndarray, row_of: np.ndarray) -> np.ndarray:
        pairs = probe_of, row_of, np.zeros(len(row_of))
        return self._compare(probes, pairs, False, len(row_of))

    def differences(self, probes: np.ndarray, pairs: Pairs) -> np.ndarray:
        if self.matrix is not None and self.width > WIDE:  # mutual neighbours are compared once
            ends, n_rows = (probes[pairs[0]], pairs[1]), self.tiles.shape[1]
            keys, at = np.unique(
                np.minimum(*ends) * n_rows + np.maximum(*ends), return_inverse=True
            )
            probes, pairs = np.arange(n_rows), (*np.divmod(keys, n_rows), np.bincount(at, pairs[2]))
        return self._compare(probes, pairs, True, len(self.tiles) * TILE)[: self.width]

    def _compare(self, probes: np.ndarray, pairs: Pairs, weighs: bool, size: int) -> np.ndarray:
        if self.matrix is not None:
            near, pairs = self.tiles, (probes[pairs[0]], *pairs[1:])
        else:
            near = np.ascontiguousarray(probes.transpose(1, 0, 2))
        # The jobs do not go by the number of threads, so that sums repeat exactly.
        jobs = min(len(pairs[0]) * len(self.tiles) // (1 << 17) + 1, 8)
        spans = threads.spans(len(self.tiles), -(-len(self.tiles) // jobs))

        def compare(span: slice) -> np.ndarray:
            out, ends = np.zeros(size), (span.start, span.stop)
            distances.compare_dense(near, self.tiles, self.unknown, ends, pairs, weighs, out)
            return out

        return np.asarray(sum(threads.run(compare, spans)))


class SparseSpace:
    unit, error = 1, 0.0

    def __init__(self, part: Part, metric: Metric) -> None:
        assert part.raw is not None
        self.unknown, self.width = metric.unknown, len(metric.columns)
        self.rows = part.raw.sparse[:, metric.columns][part.rows.order].tocsr()
        stored, at = self.rows.data, self.rows.indices
        levels = metric.nominal[at] & ~np.isnan(stored)
        numbers = np.unique(stored[levels], return_inverse=True)[1] + 1  # so that all differ by 1
        metric.scale(stored[None], stored[None], at)
        stored[levels] = numbers
        self.zeros = -metric.low / metric.width * ~metric.nominal

    def points(self, slots: np.ndarray) -> Any:
        return self.rows[slots]

    def rough(self, probes: Any) -> np.ndarray:
        shape = probes.shape[0], self.rows.shape[0]
        return self.distances(probes, *np.indices(shape).reshape(2, -1)).reshape(shape)

    def distances(self, probes: Any, probe_of: np.ndarray, row_of: np.ndarray) -> np.ndarray:
        return self._compare(probes, (probe_of, row_of, np.zeros(len(row_of))))[0]

    def differences(self, probes: Any, pairs: Pairs) -> np.ndarray:
        return self._compare(probes, pairs)[1]

    def _compare(self, probes: Any, pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
        near, far = ((m.indptr, m.indices, m.data) for m in (probes, self.rows))
        out, zeros = (np.zeros(len(pairs[0])), np.zeros(len(self.zeros))), self.zeros
        distances.compare_sparse(near, far, zeros, zeros.copy(), self.unknown, *pairs, *out)
        return out


Space = DenseSpace | SparseSpace


def space_of(part: Part, metric: Metric, are_all_probes: bool) -> Space:
    """`are_all_probes` says that the probes are this part's rows, and no others."""
    if isinstance(part, SparsePart):
        return SparseSpace(part, metric)
    # The matrix of all distances may take twice the room of the points.
    return DenseSpace(part, metric, are_all_probes and len(part.rows) <= 4 * len(metric.columns))
