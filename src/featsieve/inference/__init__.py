"""Tests of association, q-values and effect sizes.

One test serves every selector. To follow it, read in this order:

- `design`, with `adjustment` and `timeline`: what is regressed out of the target and the columns.
- `responses`: the target as residuals.
- `shuffles` and `score_test`: the statistic, and its distribution by chance.
- `shapes`, `labels` and `pairs`: the ways in which a column is tried.
- `features`, `weighting` and `columns`: from many tests to one q-value for each column.
- `table` and `counts`: from a sample to the whole table.
"""

from featsieve.inference.columns import ColumnTests, test_columns
from featsieve.inference.design import StudyDesign, varies_within_groups
from featsieve.inference.features import find_pairs
from featsieve.inference.pairs import Pairs

__all__ = [
    "ColumnTests",
    "Pairs",
    "StudyDesign",
    "find_pairs",
    "test_columns",
    "varies_within_groups",
]
