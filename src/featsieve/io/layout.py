"""Finding the table in a grid: its names, row labels, empty columns and a row of totals."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from featsieve.io.columns import typed_frame
from featsieve.io.errors import NoRowsError
from featsieve.io.grid import Grid, Record
from featsieve.io.heading import has_header
from featsieve.io.names import clean_names
from featsieve.io.numbers import rough_number
from featsieve.io.options import ReadOptions
from featsieve.io.tables import DenseTable

_COLUMNS_SUMMED = 40
_TOTAL = re.compile(r"(?:(?:grand )?totals?|sum|summe|gesamt|合计|总计|合計)\s*:?", re.IGNORECASE)
_INDEX_NAMES = ("", "Unnamed: 0")


def table_of_grid(
    grid: Grid,
    options: ReadOptions,
    decisions: list[str],
    separator: str | None = None,
    header: Record | None = None,
) -> DenseTable:
    """Make the table of `grid`. Unless `header` is given, the grid's first row may be one."""
    grid = grid.without_blank_rows()
    if (
        len(grid)
        and header is None
        and (options.header or (options.header is None and has_header(grid)))
    ):
        header, grid = (grid.lines[0], grid.row(0)), grid.with_rows(slice(1, None))
    if not len(grid):
        raise NoRowsError
    top = [""] * grid.width if header is None else [name.strip() for name in header[1]]
    first = grid.row(0)
    used = [j for j in range(grid.width) if top[j] or first[j] or not grid.is_blank(j).all()]
    if len(used) < grid.width:
        top, grid = [top[j] for j in used], grid.with_columns(used)

    if header is not None:
        decisions.append(f"names on line {header[0]}")
    else:
        decisions.append("no header" + f", data from line {grid.lines[0]}" * int(grid.lines[0] > 1))
    if _ends_with_totals(grid):
        decisions.append(f"totals on line {grid.lines[-1]} left out")
        grid = grid.with_rows(slice(-1))
    labels = None
    if header is not None and len(top) > 1 and top[0] in _INDEX_NAMES and _labels_rows(grid):
        decisions.append("unnamed first column as row labels")
        labels, top, grid = grid.text(0), top[1:], grid.with_columns(slice(1, None))

    names = clean_names(top)
    frame = typed_frame(grid, names, options, separator, decisions)
    if labels is not None:
        frame.index = pd.Index(labels.to_pandas())
    return DenseTable(
        names=names,
        frame=frame,
        spellings=replace(grid, numbers=None),
        separator=separator,
        decisions=decisions,
    )


def _labels_rows(grid: Grid) -> bool:
    column = grid.text(0)
    has_fractions = pc.match_substring_regex(column, r"^-?\d*[.,]\d+$").true_count > 0
    return len(pc.unique(column)) == len(grid) and not has_fractions


def _ends_with_totals(grid: Grid) -> bool:
    """Whether the last row calls itself a total, and some column does add up to it."""
    last = grid.row(-1)[:_COLUMNS_SUMMED]
    if len(grid) < 3 or not any(map(_TOTAL.fullmatch, last)):
        return False
    for j, total in enumerate(map(rough_number, last)):
        if total and np.isfinite(total):
            above = np.nansum(list(map(rough_number, grid.text(j)[:-1].to_pylist())))
            if np.isclose(above, total, rtol=1e-4, atol=0):
                return True
    return False
