"""A part's rows as points for ReliefF, dense or sparse."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from featsieve import threads
from featsieve.kernels import distances
from featsieve.kernels.coarse import PANEL
from featsieve.kernels.jit import aligned
from featsieve.statistics.features import finite_range
from featsieve.statistics.information import Statistics
from featsieve.statistics.relief.rounded_distances import RoundedDistances
from featsieve.table.coded import Part, SparsePart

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
    """`rough` gives the distance of each probe to each row, times `unit` and to within `error`."""

    def __init__(self, part: Part, metric: Metric) -> None:
        self.unknown, width = metric.unknown, len(metric.columns)
        self.points = aligned(len(part.rows), width, float)
        self.rough = RoundedDistances(
            len(part.rows), metric.nominal, metric.high - metric.low, self.unknown
        )
        self.unit, self.error = self.rough.unit, self.rough.error

        def fill(slots: slice) -> None:
            metric.scale(part.floats(metric.columns, slots), self.points[slots])
            self.rough.fill(slots.start, self.points[slots])

        threads.run(fill, threads.spans(len(part.rows), PANEL * max((1 << 13) // width, 1)))

    def compare(self, probes: np.ndarray, pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
        count, width = len(pairs[0]), self.points.shape[1]
        jobs = min(count * width // (1 << 21) + 1, 8)  # not by thread, so that sums repeat exactly
        across = threads.spans(width, -(-width // (jobs * distances.TILE)) * distances.TILE)
        down = threads.spans(count, -(-count * len(across) // jobs))
        by_pair, by_column = np.zeros((len(across), count)), np.zeros((len(down), width))

        def compare(job: tuple[int, int]) -> None:
            columns, some = across[job[0]], down[job[1]]
            probe_of, row_of, factors = (side[some] for side in pairs)
            distances.compare_dense(
                probes, self.points, self.unknown, columns.start, probe_of, row_of, factors,
                by_pair[job[0], some], by_column[job[1], columns],
            )  # fmt: skip

        threads.run(compare, list(np.ndindex(len(across), len(down))))
        return by_pair.sum(axis=0), by_column.sum(axis=0)


class SparseSpace:
    unit, error = 1, 0.0

    def __init__(self, part: Part, metric: Metric) -> None:
        assert part.raw is not None
        self.unknown = metric.unknown
        self.points = part.raw.sparse[:, metric.columns][part.rows.order].tocsr()
        stored, at = self.points.data, self.points.indices
        levels = metric.nominal[at] & ~np.isnan(stored)
        numbers = np.unique(stored[levels], return_inverse=True)[1] + 1  # so that all differ by 1
        metric.scale(stored[None], stored[None], at)
        stored[levels] = numbers
        self.zeros = -metric.low / metric.width * ~metric.nominal

    def rough(self, probes: Any) -> np.ndarray:
        shape = probes.shape[0], self.points.shape[0]
        probe_of, row_of = np.indices(shape).reshape(2, -1)
        return self.compare(probes, (probe_of, row_of, np.zeros(len(row_of))))[0].reshape(shape)

    def compare(self, probes: Any, pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
        near, far = ((m.indptr, m.indices, m.data) for m in (probes, self.points))
        out, zeros = (np.zeros(len(pairs[0])), np.zeros(len(self.zeros))), self.zeros
        distances.compare_sparse(near, far, zeros, zeros.copy(), self.unknown, *pairs, *out)
        return out


Space = DenseSpace | SparseSpace


def space_of(part: Part, metric: Metric) -> Space:
    return (SparseSpace if isinstance(part, SparsePart) else DenseSpace)(part, metric)
