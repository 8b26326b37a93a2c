"""A part's rows as points for ReliefF, dense or sparse."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from featsieve import threads
from featsieve.kernels import distances
from featsieve.statistics.features import finite_range, row_blocks
from featsieve.statistics.information import Statistics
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

    def scale(self, values: np.ndarray, at: Any = slice(None)) -> np.ndarray:
        """In place. An infinity becomes the nearest finite value."""
        if np.isinf(values).any():
            np.clip(values, self.low[at], self.high[at], out=values)
        values -= self.low[at]
        values /= self.width[at]
        return values


class DenseSpace:
    def __init__(self, part: Part, metric: Metric) -> None:
        self.unknown = metric.unknown
        self.points = np.empty((len(part.rows), len(metric.columns)))
        self.rough_points = _padded(self.points, 2)

        def fill(slots: slice) -> None:
            self.points[slots] = metric.scale(part.floats(metric.columns, slots))
            self.rough_points[slots] = self.points[slots]

        threads.run(fill, row_blocks(part, len(metric.columns)))

    def rough(self, probes: np.ndarray) -> np.ndarray:
        """The distance of each probe to each row, to within `error`."""
        narrow = _padded(probes, 4)
        narrow[: len(probes)] = probes
        out = np.zeros((len(narrow), len(self.rough_points)), np.float32)
        unknown = None if self.unknown is None else self.unknown.astype(np.float32)
        distances.add_rough_distances(narrow, self.rough_points, unknown, out)
        return out[: len(probes), : len(self.points)]

    def compare(self, probes: np.ndarray, pairs: Pairs) -> tuple[np.ndarray, np.ndarray]:
        out = np.zeros(len(pairs[0])), np.zeros(self.points.shape[1])
        distances.compare_dense(probes, self.points, self.unknown, *pairs, *out)
        return out


class SparseSpace:
    def __init__(self, part: Part, metric: Metric) -> None:
        assert part.raw is not None
        self.unknown = metric.unknown
        self.points = part.raw.sparse[:, metric.columns][part.rows.order].tocsr()
        stored, at = self.points.data, self.points.indices
        levels = metric.nominal[at] & ~np.isnan(stored)
        numbers = np.unique(stored[levels], return_inverse=True)[1] + 1  # so that all differ by 1
        metric.scale(stored, at)[levels] = numbers
        self.zeros = metric.scale(np.zeros(len(metric.columns))) * ~metric.nominal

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


def error(distance: np.ndarray, n_columns: int) -> np.ndarray:
    """The most that float32 can be off: once for each coordinate, and once for each addition."""
    additions = min(n_columns, distances.TILE) + n_columns / distances.TILE + 1
    return np.asarray(2.0**-23 * (n_columns + distance * additions))


def _padded(like: np.ndarray, multiple: int) -> np.ndarray:
    return np.zeros((-(-len(like) // multiple) * multiple, like.shape[1]), np.float32)
