"""The second pass: count the classes on a fine grid of each column, and list the distinct rows."""

from typing import Any

import numpy as np

from featsieve.distributed.reader import PartitionReader, each_column
from featsieve.distributed.survey import Survey
from featsieve.kernels.counting import count_levels
from featsieve.kernels.search import locate
from featsieve.table.evidence.distinct_rows import (
    ROWS_TO_CHECK,
    DistinctRows,
    are_whole,
    segment_columns,
)
from featsieve.table.hashing import hash_floats, odd_factors
from featsieve.table.targets import Labels

Counted = tuple[np.ndarray, DistinctRows]


def count_partition(
    reader: PartitionReader, survey: Survey, X: Any, labels: Labels, offset: int
) -> Counted:
    """The (cells, classes) counts, in the layout of `Survey.grid_starts`, and the distinct rows."""
    columns, rows = reader.read(X, labels, offset)
    starts = survey.grid_starts
    counts = np.zeros((starts[-1], rows.n_classes))
    cells = np.empty(len(rows), np.int64)
    runs = segment_columns(reader.context.compared(survey.is_identifier))
    segment_of = {j: segment for segment, run in enumerate(runs) for j in run.tolist()}
    segments = np.zeros((len(runs), len(rows)), np.uint64)
    factors = odd_factors(np.arange(len(columns)))
    is_discrete = True
    for j, values in each_column(columns, rows.order):
        locate(values, survey.grid(j), cells)
        count_levels(cells, rows.classes, rows.weights, counts[starts[j] : starts[j + 1]])
        if j in segment_of:
            segments[segment_of[j]] += hash_floats(values) * factors[j]
            is_discrete = is_discrete and (columns.nominal[j] or are_whole(values[:ROWS_TO_CHECK]))
    hashes = segments.sum(axis=0)
    return counts, DistinctRows.of(rows, hashes, lambda some: segments[:, some].T, is_discrete)


def add_counts(left: Counted, right: Counted) -> Counted:
    return left[0] + right[0], left[1] + right[1]
