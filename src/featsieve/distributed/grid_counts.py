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

Counted = tuple[np.ndarray, DistinctRows]  # the (cells, classes) counts, and the distinct rows


def count_partition(
    reader: PartitionReader, survey: Survey, X: Any, labels: Labels, offset: int
) -> Counted:
    """Count the partition X, whose target and weights are in `labels`.

    Column j has the cells from `survey.grid_starts[j]` to the next column's start: one for each of
    its fine bins, and a last one for gaps. `offset` rows count in earlier partitions.

    The distinct rows are listed with their weights; of too many, a sample chosen by hash. Their
    hashes by segment later serve to estimate how often two rows would be equal by chance.
    """
    columns, rows = reader.read(X, labels, offset)
    starts = survey.grid_starts
    counts = np.zeros((starts[-1], rows.n_classes))
    cells = np.empty(len(rows), np.int64)

    # Rows are compared by hashes, without the identifiers. A segment is a run of columns, and a
    # row's hash in it is the sum of its cells' hashes, each times a factor for the column.
    runs = segment_columns(reader.context.compared(survey.is_identifier))
    segment_of = {j: segment for segment, run in enumerate(runs) for j in run.tolist()}
    segment_hashes = np.zeros((len(runs), len(rows)), np.uint64)
    factors = odd_factors(np.arange(len(columns)))
    is_discrete = True  # do the compared columns hold only labels and whole numbers?

    for j, values in each_column(columns, rows.order):
        locate(values, survey.grid(j), cells)  # writes each row's cell to `cells`
        count_levels(cells, rows.classes, rows.weights, counts[starts[j] : starts[j + 1]])
        if j in segment_of:
            segment_hashes[segment_of[j]] += hash_floats(values) * factors[j]
            is_discrete = is_discrete and (columns.nominal[j] or are_whole(values[:ROWS_TO_CHECK]))
    hashes = segment_hashes.sum(axis=0)
    distinct = DistinctRows.of(rows, hashes, lambda some: segment_hashes[:, some].T, is_discrete)
    return counts, distinct


def add_counts(left: Counted, right: Counted) -> Counted:
    return left[0] + right[0], left[1] + right[1]
