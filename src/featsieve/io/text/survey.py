"""One look at every cell of a grid, and at whether the table ends with a row of totals."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from featsieve.io.pieces import Run
from featsieve.io.text import tally as are
from featsieve.io.text.grid import Grid, Key
from featsieve.io.text.numbers import Gaps, matches, trimmed, undecorated, with_mark
from featsieve.io.text.tally import Group, tally

_COLUMNS_SUMMED = 40
_TOTAL = re.compile(r"(?i)\s*(?:(?:grand )?totals?|sum|summe|gesamt|合计|总计|合計)\s*:?\s*")


@dataclass
class Survey:
    n_rows: int
    tallies: dict[Key, list[Group]]
    gaps: set[str]  # those seen in plain columns
    claims_totals: bool  # whether the last row calls itself a total
    has_labels: bool  # whether an unnamed first column tells the rows apart


def survey(grid: Grid) -> Survey:
    columns, gaps, seen = grid.cells(), Gaps.of(grid.options), set[str]()
    first, plain = columns[grid.keys[0]], grid.plain(columns, gaps, seen)
    grid.held = None if grid.options.on_cluster else columns | plain
    tallies = tally({key: cells for key, cells in columns.items() if key not in plain}, gaps)
    fractions = are.PLAIN_NUMBER | are.READABLE[grid.mark or "."]
    kinds = {pa.int64(): are.PLAIN_NUMBER, pa.float64(): fractions}
    groups = {kind: [Group(traits, "", len(first), [])] for kind, traits in kinds.items()}
    dates = [Group(are.PLAIN_DATE, "", len(first), [])]
    tallies |= {key: groups.get(values.type, dates) for key, values in plain.items()}
    last = [columns[key][-1].as_py() or "" for key in grid.keys[:_COLUMNS_SUMMED] if len(first)]
    has_labels = grid.keys[0] == 0 and grid.habits["header"] and len(first.unique()) == len(first)
    has_labels = has_labels and not matches(first, r"^\s*-?\d*[.,]\d+\s*$").any()
    return Survey(len(first), tallies, seen, any(map(_TOTAL.fullmatch, last)), has_labels)


def find_totals(surveys: dict[Any, Survey], run: Run) -> list[Grid]:
    """The grids that end a file with the totals of a column, be it of that file or of all."""
    grids = [grid for grid, found in surveys.items() if found.n_rows]
    ends = {grid.source: grid for grid in grids}.values()
    claims = [grid for grid in ends if surveys[grid].claims_totals]
    if not claims or sum(found.n_rows for found in surveys.values()) < 3:
        return []
    sums = dict(zip(grids, run(_sums, grids), strict=True))

    def adds_up(grid: Grid, above: list[Grid]) -> bool:
        total = sums[grid][1]
        rest = sum(sums[other][0] - sums[other][1] * (other in claims) for other in above)
        return bool((np.isclose(rest, total, rtol=1e-4, atol=0) & (total != 0)).any())

    own = {grid: [other for other in grids if other.source == grid.source] for grid in claims}
    return [grid for grid in claims if adds_up(grid, own[grid]) or adds_up(grid, grids)]


def _sums(grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """The sums of the first columns under each decimal mark, and the last row's part in them."""
    columns = list(grid.cells().values())[:_COLUMNS_SUMMED]
    bare, _ = undecorated(trimmed(pa.concat_arrays(columns)))
    numbers = np.zeros((2, _COLUMNS_SUMMED, len(columns[0])))
    for own, mark in zip(numbers, ".,", strict=True):
        own[: len(columns)].flat[:] = with_mark(bare, mark).to_numpy(zero_copy_only=False)
    numbers = np.nan_to_num(numbers, posinf=0, neginf=0)
    return numbers.sum(axis=2), numbers[:, :, -1]
