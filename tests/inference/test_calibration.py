"""A quick part of the calibration benchmark."""

import runpy
from pathlib import Path

import pytest

from featsieve import AllRelevant, InfoGain

BENCHMARK = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "calibration.py"))
MADE_UP = [cell for cell in BENCHMARK["MADE_UP"] if cell.size <= 15_000]
REAL = [cell for cell in BENCHMARK["REAL"] if cell.table == "breast-cancer"]  # scikit-learn has it


@pytest.mark.parametrize(
    ("selector", "cells", "runs"), [(InfoGain, MADE_UP, 4), (AllRelevant, REAL, 6)]
)
def test_noise_passes_no_more_often_than_promised(selector, cells, runs):
    """Each cell is too short to judge but for a gross fault, so they are also judged together."""
    counts = {str(cell): BENCHMARK["count_false_alarms"](cell, selector, runs) for cell in cells}
    assert not [name for name, count in counts.items() if count > runs / 2]
    assert not BENCHMARK["is_too_many"](sum(counts.values()), runs * len(counts))
