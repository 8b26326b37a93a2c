"""Find gaps, constant columns and identifiers, without coding the table."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from featsieve import threads
from featsieve.table import screening
from featsieve.table.columns import BOOLEAN, NUMBER, Columns

CHUNK_CELLS = 1 << 22
GLANCE = 32  # rows, in which most columns of numbers show that they are no identifier


@dataclass
class Profile:
    """What one pass over all rows shows of each column. All arrays are (n_columns,)."""

    missing_share: np.ndarray
    is_constant: np.ndarray  # one value and no gap
    is_identifier: np.ndarray

    @classmethod
    def of(cls, raw: Columns) -> Self:
        """Only columns that may be identifiers are sorted, so this is quicker than `describe`."""
        n_gaps, has_one_value = _count_gaps(raw)
        n_distinct = np.zeros(len(raw))
        # For whole numbers without repeats: the places on the coarsest regular grid through them.
        spans = np.zeros(len(raw))
        for column in _possible_identifiers(raw, np.flatnonzero(~has_one_value)):
            values = raw.floats([column])[:, 0]
            distinct = np.sort(pd.unique(values[~np.isnan(values)]))
            n_distinct[column] = len(distinct)
            if len(distinct) + n_gaps[column] == raw.n_rows and not raw.nominal[column]:
                spans[column] = screening.grid_span(distinct)
        n_present = raw.n_rows - n_gaps
        is_identifier = screening.looks_like_id(raw, n_distinct, n_present, spans, raw.n_rows)
        return cls(n_gaps / raw.n_rows, has_one_value & (n_gaps == 0), is_identifier)


def _count_gaps(raw: Columns) -> tuple[np.ndarray, np.ndarray]:
    """For each column, the number of gaps, and whether it has at most one distinct value."""
    if raw.sparse is not None:
        matrix = raw.sparse
        column = np.repeat(np.arange(len(raw)), np.diff(matrix.indptr))
        stored_gaps = np.bincount(column, np.isnan(matrix.data), len(raw))
        low = matrix.nanmin(axis=0).toarray().ravel()
        high = matrix.nanmax(axis=0).toarray().ravel()
        return stored_gaps, ~(low < high)
    n_gaps = np.zeros(len(raw))
    has_one_value = np.zeros(len(raw), bool)
    for block in raw.blocks:
        step = max(CHUNK_CELLS // raw.n_rows, 64)
        for span in threads.spans(len(block.positions), step):
            values = block.floats(span) if block.nominal else block.values[:, span]
            if values.dtype.kind == "f":
                n_gaps[block.positions[span]] = np.isnan(values).sum(axis=0)
            varies = np.fmin.reduce(values, axis=0) < np.fmax.reduce(values, axis=0)
            has_one_value[block.positions[span]] = ~varies
    return n_gaps, has_one_value


def _possible_identifiers(raw: Columns, columns: np.ndarray) -> np.ndarray:
    """Those of `columns` that hold labels, or numbers whose first rows are whole and all differ."""
    is_possible = raw.kinds[columns] > BOOLEAN  # categories and text
    for span in threads.spans(len(columns), CHUNK_CELLS // GLANCE):
        values = np.sort(raw.floats(columns[span], slice(GLANCE)), axis=0)
        repeats = (values[1:] == values[:-1]).any(axis=0)
        has_fractions = (values > np.floor(values)).any(axis=0)
        is_possible[span] |= (raw.kinds[columns[span]] == NUMBER) & ~repeats & ~has_fractions
    return np.asarray(columns[is_possible])
