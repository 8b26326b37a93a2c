"""Finding a last row of totals, which is no data."""

import re

import numpy as np
import pyarrow as pa

from featsieve.cells.arrays import trimmed
from featsieve.cells.numbers import parse_with_mark, split_units
from featsieve.io.pieces import Run
from featsieve.io.text.grid import COLUMNS_SEARCHED_FOR_TOTALS, Grid, Scans

_TOTAL = re.compile(r"(?i)\s*(?:(?:grand )?totals?|sum|summe|gesamt|合计|总计|合計)\s*:?\s*")


def find_totals(scans: Scans, run: Run) -> list[Grid]:
    """The grids that end a file with a row that is named a total and is the sum of some column.

    The sum may be over that file or over all files.
    """
    last_grids = {grid.source: grid for grid in scans}.values()
    named = [grid for grid in last_grids if any(map(_TOTAL.fullmatch, scans[grid].last_row))]
    if not named or sum(scan.n_rows for scan in scans.values()) < 3:
        return []
    data_sums, totals = {}, {}
    for grid, (sums, last_row) in zip(scans, run(_sums, list(scans)), strict=True):
        totals[grid] = last_row
        data_sums[grid] = sums - last_row if grid in named else sums

    def adds_up(total: np.ndarray, file: str | None = None) -> bool:
        data = sum(data_sums[grid] for grid in scans if file in (None, grid.source))
        return bool((np.isclose(data, total, rtol=1e-4, atol=0) & (total != 0)).any())

    return [grid for grid in named if adds_up(totals[grid], grid.source) or adds_up(totals[grid])]


def _sums(grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """The sums of the first columns, and their last row: both (2 decimal marks, columns)."""
    columns = list(grid.cells().values())[:COLUMNS_SEARCHED_FOR_TOTALS]
    bare, _ = split_units(trimmed(pa.concat_arrays(columns)))
    numbers = np.zeros((2, COLUMNS_SEARCHED_FOR_TOTALS, len(columns[0])))
    for under_mark, mark in zip(numbers, ".,", strict=True):
        under_mark[: len(columns)].flat[:] = np.array(parse_with_mark(bare, mark), float)
    numbers = np.nan_to_num(numbers, posinf=0, neginf=0)
    return numbers.sum(axis=2), numbers[:, :, -1]
