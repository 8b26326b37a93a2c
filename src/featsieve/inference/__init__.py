"""Tests of association, q-values and effect sizes."""

from featsieve.inference.columns import ColumnTests, find_pairs, test_columns
from featsieve.inference.design import StudyDesign, varies_within_groups
from featsieve.inference.pairs import Pairs

__all__ = [
    "ColumnTests",
    "Pairs",
    "StudyDesign",
    "find_pairs",
    "test_columns",
    "varies_within_groups",
]
