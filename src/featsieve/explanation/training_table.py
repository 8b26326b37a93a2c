"""Turn some rows of a sample back into the arguments of `fit`, to choose columns again on them."""

from typing import Any

import numpy as np
import pandas as pd

from featsieve.sample import Sample
from featsieve.table import Dataset
from featsieve.table.calendar import local_seconds
from featsieve.table.columns import DATE
from featsieve.table.targets import Classes, Several


class TrainingTables:
    """The sample as a table that has the positions and the names of the original's columns.

    Only `columns` keep their values. The others, such as identifiers and the column that names
    the groups, hold zeros, so that a selector sets them aside again. A nominal column holds level
    numbers, so a selector must be told of `nominal`, which lists the positions of those columns.
    """

    def __init__(self, sample: Sample, columns: np.ndarray) -> None:
        self.sample = sample
        codebook = sample.codebook
        self.nominal: list[int] = columns[codebook.nominal[columns]].tolist()
        self._dates: list[int] = columns[codebook.kinds[columns] == DATE].tolist()
        if sample.raw.sparse is None:
            self._matrix = np.zeros((len(sample), len(codebook)), order="F")
            self._matrix[:, columns] = sample.values(columns).T
        else:
            self._matrix = sample.raw.sparse[sample.rows].tocsr()
            self._matrix.data[~np.isin(self._matrix.indices, columns)] = 0

    def dataset(self, rows: np.ndarray) -> Dataset:
        """The table, target, weights, groups and order of these rows of the sample."""
        sample = self.sample
        weights = sample.weights[rows]
        return Dataset(
            self._table(rows),
            self._target(rows),
            sample_weight=weights / weights.mean() if np.ptp(weights) > 1e-9 else None,
            groups=None if sample.groups is None else sample.groups[rows],
            order=None if sample.times is None else sample.times[rows],
            names=sample.codebook.header,
        )

    def _table(self, rows: np.ndarray) -> Any:
        matrix = self._matrix[rows]
        if not (self._dates and isinstance(matrix, np.ndarray)):
            return matrix
        frame = pd.DataFrame(matrix, copy=False)  # only a frame can say which columns are dates
        for column in self._dates:
            seconds = local_seconds(matrix[:, column], self.sample.codebook.time_zones.get(column))
            frame[column] = (seconds * 1_000).astype("datetime64[ms]")
        return frame

    def _target(self, rows: np.ndarray) -> Any:
        """A Series of labels; or a frame of a number, of time and event, or of several targets."""
        target = self.sample.codebook.target
        if isinstance(target, Classes):
            return pd.Series(target.labels.take(self.sample.classes[rows]))
        outcomes = pd.DataFrame(self.sample.outcomes[rows])
        if isinstance(target, Several):
            for position, part in enumerate(target.parts):
                if isinstance(part, Classes):
                    outcomes[position] = outcomes[position].astype("category")
        return outcomes
