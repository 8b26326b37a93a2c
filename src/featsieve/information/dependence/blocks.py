"""Blocks of rows that belong together, and sums over them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from featsieve.information.dependence.scores import Scores
from featsieve.information.provider import Provider, batches, total
from featsieve.kernels.sums import add_block_sums
from featsieve.table.coded import Part
from featsieve.table.scheme import Scheme

MOST_GROUPS = 4_096  # more are pooled, and pools are as independent of each other as groups
MOST_TIMES = 16_384
STRETCHES = 128, 1_024  # of time: at least and at most, with about four times in each


@dataclass
class Blocks:
    provider: Provider
    numbers: Any  # each part's block in each slot
    masses: np.ndarray

    @classmethod
    def numbered(cls, provider: Provider, count: int, work: Any, *arguments: Any) -> "Blocks":
        numbers = provider.each(work, *arguments)
        return cls(provider, numbers, total(provider, _masses, numbers, count))

    @classmethod
    def of_groups(cls, provider: Provider) -> "Blocks":
        units = total(provider, _distinct, "units", merge=_least_of_both)
        return cls.numbered(provider, min(len(units), MOST_GROUPS), _group_numbers, units)

    @classmethod
    def of_times(cls, provider: Provider) -> "Blocks":
        times = total(provider, _distinct, "times", merge=_least_of_both)
        count = min(int(np.clip(len(times) // 4, *STRETCHES)), len(times))
        edges = times[np.arange(1, count) * len(times) // count]
        return cls.numbered(provider, count, _stretch_numbers, edges)

    def measure(
        self, scheme: Scheme, columns: np.ndarray, finish: Callable[..., np.ndarray]
    ) -> np.ndarray:
        """`finish(sums, masses, scores)` for the columns, a few at a time and joined.

        The sums are of x, y and x y, as 3 x pairs of scores x columns x occupied blocks.
        """
        count, occupied = len(self.masses), self.masses > 0
        tables = int(scheme.levels[columns].max()) * scheme.target.n_classes
        cells, steps = (len(columns) * size for size in (6 * count + tables, 4 * scheme.n_rows))
        jobs = [
            (self.numbers, count, Scores.of(scheme, columns[span]))
            for span in batches(self.provider, len(columns), cells, steps)
        ]

        def finished(sums: np.ndarray, *job: Any) -> np.ndarray:
            sums = sums if occupied.all() else sums.compress(occupied, axis=-1)
            return finish(sums, self.masses[occupied], job[-1])

        return np.concatenate(self.provider.gather(_sums, jobs, finish=finished), axis=-1)


def _least(values: np.ndarray) -> np.ndarray:
    """The distinct values with the least hashes, rising."""
    values = pd.unique(values)
    if len(values) > MOST_TIMES:
        values = values[np.argpartition(pd.util.hash_array(values), MOST_TIMES)[:MOST_TIMES]]
    return np.sort(values)


def _distinct(part: Part, name: str) -> np.ndarray:
    return _least(getattr(part.rows, name))


def _least_of_both(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return _least(np.append(left, right))


def _group_numbers(part: Part, units: np.ndarray) -> np.ndarray:
    if len(units) <= MOST_GROUPS:
        return np.searchsorted(units, part.rows.units)
    return np.asarray(pd.util.hash_array(part.rows.units) % MOST_GROUPS, np.int64)


def _stretch_numbers(part: Part, edges: np.ndarray) -> np.ndarray:
    return np.searchsorted(edges, part.rows.times, side="right")


def _masses(part: Part, numbers: np.ndarray, count: int) -> np.ndarray:
    return np.bincount(numbers, part.rows.masses, count)


def _sums(part: Part, numbers: np.ndarray, count: int, scores: Scores) -> np.ndarray:
    rows, sums = part.rows, np.zeros((3, *scores.levels.shape[:2], count))
    lines = part.lines(scores.columns)
    add_block_sums(lines, rows.classes, rows.masses, numbers, scores.levels, scores.classes, sums)
    return sums
