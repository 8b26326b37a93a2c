"""Run all checks on a fitted selection. Each starts with a quick test that most tables pass."""

from dataclasses import dataclass

import numpy as np

from featsieve.diagnostics import interpolation, totals
from featsieve.diagnostics.drift import drift_warnings
from featsieve.diagnostics.leaks import find_leaks, leak_warnings
from featsieve.diagnostics.rows import random_rows
from featsieve.diagnostics.shift import shift_warnings
from featsieve.errors import Message
from featsieve.information.statistics import Statistics
from featsieve.table.columns import NUMBER

FEWEST_ROWS = 2_048  # that are read for the checks of numbers, if the table has so many
MOST_ROWS = 65_536
CELLS_A_ROW = 1_000  # one row is read for so many cells, which keeps it a small share of a fit


@dataclass(frozen=True)
class Diagnosis:
    """What the checks found."""

    leaks: dict[int, str]  # each probable leak's position, the most telling first, and why in words
    leak_warnings: list[Message]  # these go ahead of any other warning
    warnings: list[Message]


def check(stats: Statistics, selected: np.ndarray) -> Diagnosis:
    """Check a coded table, and the positions of the columns that were kept, best first."""
    leaks = find_leaks(stats)
    warnings = [
        *_check_numbers(stats),
        *drift_warnings(stats, selected),
        *shift_warnings(stats, selected),
    ]
    return Diagnosis(leaks, leak_warnings(leaks, stats.codebook), warnings)


def _check_numbers(stats: Statistics) -> list[Message]:
    """The checks for made-up rows and for row totals, which share one reading of the table."""
    codebook = stats.codebook
    numbers = np.flatnonzero(codebook.usable & (codebook.kinds == NUMBER) & (codebook.distinct > 2))
    if len(numbers) < interpolation.FEWEST_COLUMNS:
        return []
    # Both checks want the columns with the most distinct values first.
    numbers = numbers[np.argsort(-codebook.distinct[numbers], kind="stable")]
    columns = np.array([*numbers[: totals.MOST_COLUMNS], *codebook.adjusted])
    n_rows = min(max(codebook.n_rows * len(codebook) // CELLS_A_ROW, FEWEST_ROWS), MOST_ROWS)
    excerpt = random_rows(stats, columns, n_rows)
    return [
        *interpolation.interpolation_warnings(codebook, excerpt, numbers),
        *totals.totals_warnings(codebook, excerpt, numbers),
    ]
