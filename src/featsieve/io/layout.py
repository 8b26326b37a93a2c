"""Finding the table in a grid: titles, the header, row labels, empty columns and a total row."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from featsieve.errors import InputError
from featsieve.io.columns import typed_frame
from featsieve.io.grid import Grid, is_blank, trimmed
from featsieve.io.names import clean_names
from featsieve.io.numbers import NUMBER_GAPS
from featsieve.io.options import ReadOptions
from featsieve.io.tables import DenseTable

_ROWS_JUDGED = 50
_COLUMNS_JUDGED = 40  # at each end of a wide table
# Loosely, a number or a date: what a value looks like and a name does not.
_FIGURE = re.compile(
    r"[-+\u2212(]?[$€£¥]?[.,]?\d[-+\d.,:/ \u00a0'eETZ]*\)?(?:%|\s[^\d\s]+)?|[-+]?inf(?:inity)?",
    re.IGNORECASE,
)
_TOTAL = re.compile(r"(?:(?:grand )?totals?|sum|summe|gesamt|合计|总计|合計)\s*:?", re.IGNORECASE)
_INDEX_NAMES = ("", "Unnamed: 0")


def first_table_row(rows: Sequence[Sequence[str]], width: int, options: ReadOptions) -> int:
    """The position of the header, or first data row, below any titles and comments."""
    if options.header is not None or width == 1:
        return 0
    for position, row in enumerate(rows):
        filled = [cell.strip() for cell in row if cell.strip()]
        below = rows[position + 1 :]
        if len(row) == width and (len(filled) == width or (width == 2 and not row[0].strip())):
            is_title = filled[0].startswith("#") and _starts_with_names(below, width)
        elif len(filled) == 1 or filled[0].startswith("#"):
            is_title = not _is_figure(filled[0])
        else:  # a title with separators in it, or names of groups of columns
            is_title = _starts_with_names(below, width)
        if not is_title:
            return position
    return 0


def _starts_with_names(rows: Sequence[Sequence[str]], width: int) -> bool:
    """Whether the first full row has nothing but words above the columns of figures."""
    full = [
        [cell.strip() for cell in row[:_COLUMNS_JUDGED]]
        for row in rows
        if len(row) == width and not row[0].startswith("#")
    ]
    tops = [top for top, *body in zip(*full, strict=True) if _holds_figures(body)]
    return bool(tops) and all(top not in NUMBER_GAPS and not _is_figure(top) for top in tops)


def _is_figure(cell: str) -> bool:
    return bool(_FIGURE.fullmatch(cell))


def _holds_figures(cells: Sequence[str]) -> bool:
    present = [cell for cell in cells if cell not in NUMBER_GAPS]
    return 2 * sum(map(_is_figure, present)) > len(present)


def table_of_grid(
    top: Sequence[str],
    top_line: int,
    grid: Grid,
    options: ReadOptions,
    decisions: list[str],
    separator: str | None = None,
) -> DenseTable:
    """Make the table whose first row, names or values, is `top` and whose others are `grid`."""
    grid = grid.without_blank_rows()
    used = [j for j, cell in enumerate(top) if cell.strip() or not is_blank(grid.cells[j]).all()]
    if len(used) < len(top):
        top, grid = [top[j] for j in used], grid.select(used)

    labels = None
    if _is_header(top, top_line, grid) if options.header is None else options.header:
        decisions.append(f"names on line {top_line}")
        if len(top) > 1 and top[0].strip() in _INDEX_NAMES and _labels_rows(grid):
            labels = trimmed(grid.cells[0]).to_pylist()
            top, grid = top[1:], grid.select(range(1, len(top)))
            decisions.append("unnamed first column as row labels")
        names = clean_names(top)
    else:
        decisions.append("no header" + (f", data from line {top_line}" if top_line > 1 else ""))
        names, grid = clean_names([""] * len(top)), grid.below(top, top_line)
    if not len(grid):
        raise InputError("It has no rows of data.")
    if _ends_with_totals(grid, labels):
        decisions.append(f"totals on line {grid.lines[-1]} left out")
        grid = grid.without_last_row()

    frame = typed_frame(grid, names, options, separator, decisions)
    if labels is not None:
        frame.index = pd.Index(labels[: len(frame)])
    return DenseTable(
        names=names,
        frame=frame,
        stored=grid.cells,
        stored_as_text=True,
        separator=separator,
        decisions=decisions,
    )


def _is_header(top: Sequence[str], line: int, grid: Grid) -> bool:
    """Names differ in kind from the values below them; a first row of values does not."""
    ends = {*range(len(top))[:_COLUMNS_JUDGED], *range(len(top))[-_COLUMNS_JUDGED:]}
    over_figures: list[str] = []
    figures_below: list[str] = []
    recurs: list[bool] = []  # for each column of repeated words: is its top one of them?
    for j in sorted(ends):
        cell, column = top[j].strip(), grid.cells[j]
        body = trimmed(column[:_ROWS_JUDGED]).to_pylist()
        if cell in NUMBER_GAPS:
            continue
        if _holds_figures(body):
            over_figures.append(cell)
            figures_below.append(body[0])
        elif pc.index(trimmed(column), cell).as_py() >= 0:
            recurs.append(True)
        elif 2 * len(set(body)) <= len(body) and not NUMBER_GAPS.issuperset(body):
            recurs.append(False)

    figures = [cell for cell in over_figures if _is_figure(cell)]
    if not figures:
        return bool(over_figures) or 2 * sum(recurs) <= len(recurs)
    if 2 * len(figures) < len(over_figures):
        return True
    # Years, wavelengths and pandas' 0, 1, 2 are names too, and they run in order.
    in_order = _is_ordered(figures)
    signs_of_names = len(figures) < len(over_figures) or (bool(recurs) and not any(recurs))
    counts_up = figures in ([str(n + start) for n in range(len(figures))] for start in (0, 1))
    stands_out = len(figures) >= 8 or (counts_up and len(figures) >= 4)
    if in_order and len(figures) > 1 and signs_of_names:
        if stands_out or len(figures) < len(over_figures) or not _is_ordered(figures_below):
            return True
    elif in_order and stands_out and not any(recurs) and not _is_ordered(figures_below):
        return True
    elif not signs_of_names or len(set(top)) < len(top):
        return False
    raise InputError(
        f"Line {line} could hold either the names or the first values. "
        "Give --header or --no-header."
    )


def _is_ordered(cells: Sequence[str]) -> bool:
    numbers = [_rough_number(cell) for cell in cells]
    steps = [later - earlier for earlier, later in pairwise(numbers)]
    return all(step > 0 for step in steps) or all(step < 0 for step in steps)


def _rough_number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return np.nan


def _labels_rows(grid: Grid) -> bool:
    column = grid.cells[0]
    has_fractions = pc.any(pc.match_substring_regex(column, r"^\s*-?\d*[.,]\d+\s*$")).as_py()
    return len(pc.unique(column)) == len(grid) and not has_fractions


def _ends_with_totals(grid: Grid, labels: list[str] | None) -> bool:
    """Whether the last row calls itself a total, and some column does add up to it."""
    if len(grid) < 3:
        return False
    last = grid.rows(len(grid) - 1, len(grid), _COLUMNS_JUDGED)[0]
    if not any(map(_TOTAL.fullmatch, last + (labels or [])[-1:])):
        return False
    for j, total in enumerate(map(_rough_number, last)):
        if total and np.isfinite(total):
            above = np.nansum([_rough_number(cell) for cell in grid.cells[j][:-1].to_pylist()])
            if np.isclose(above, total, rtol=1e-4, atol=0):
                return True
    return False
