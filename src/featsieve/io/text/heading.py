"""Where a table starts below its titles, and whether its first row holds names."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from featsieve.errors import InputError, Option
from featsieve.io.options import ReadOptions
from featsieve.io.text.dialect import Record
from featsieve.io.text.numbers import NUMBER_GAPS, rough_number

_ROWS_SEARCHED, _CELLS_SEARCHED = 5000, 200_000
_ROWS_JUDGED = 50
_COLUMNS_JUDGED = 40  # at each end of a wide table
# Loosely, a number or a date: what a value looks like and a name does not.
_FIGURE = re.compile(
    r"[-+\u2212(]?[$€£¥]?[.,]?\d[-+\d.,:/ \u00a0'eETZ]*\)?(?:%|\s[^\d\s]+)?|[-+]?inf(?:inity)?",
    re.IGNORECASE,
)


def first_table_row(rows: Sequence[Sequence[str]], width: int, options: ReadOptions) -> int:
    """The position of the header, or first data row, below any titles and comments."""
    if options.header is not None or width == 1:
        return 0
    for position, row in enumerate(rows):
        filled = [cell.strip() for cell in row if cell.strip()]
        below = rows[position + 1 :]
        if len(row) == width and (len(filled) == width or (width == 2 and not row[0].strip())):
            is_title = filled[0].startswith("#") and _starts_with_names(below, width, 0)
        elif len(filled) == 1 or filled[0].startswith("#"):
            is_title = not _is_figure(filled[0])
        else:  # a title with separators in it, or names of groups of columns
            is_title = _starts_with_names(below, width, len(filled))
        if not is_title:
            return position
    return 0


def _starts_with_names(rows: Sequence[Sequence[str]], width: int, more_than: int) -> bool:
    """Whether the first full row has `more_than` cells, and only words above the figures."""
    full = [row for row in rows if len(row) == width and not row[0].startswith("#")]
    if not full or sum(bool(cell.strip()) for cell in full[0]) <= more_than:
        return False
    columns = zip(*(map(str.strip, row[:_COLUMNS_JUDGED]) for row in full), strict=True)
    tops = [top for top, *body in columns if _holds_figures(body) and top]
    return bool(tops) and all(top not in NUMBER_GAPS and not _is_figure(top) for top in tops)


def _is_figure(cell: str) -> bool:
    return bool(_FIGURE.fullmatch(cell))


def _holds_figures(cells: Sequence[str]) -> bool:
    present = [cell for cell in cells if cell not in NUMBER_GAPS]
    return 2 * sum(map(present.count, filter(_is_figure, set(present)))) > len(present)


def has_header(records: Iterator[Record], options: ReadOptions) -> bool:
    """Whether the first of `records` holds names."""
    if options.header is not None:
        return options.header
    line, top = next(records)
    top, usual = [cell.strip() for cell in top], options.habits.get("header")
    if usual is not None and set(options.habits.get("names") or [None]) <= set(top):
        return True
    rows = (row for _, row in records if len(row) == len(top))
    found = usual is not False and _differs_in_kind(top, rows)
    if found is None and usual is None:
        problem = f"Line {line} could hold either the names or the first values. Give "
        choice = Option("header", True), " or ", Option("header", False), "."
        raise InputError(problem, *choice, line=line)
    return found is not False


def _differs_in_kind(top: list[str], rows: Iterator[list[str]]) -> bool | None:
    """Names differ in kind from the values below them; a first row of values does not."""
    below = list(islice(rows, min(_ROWS_JUDGED, _CELLS_SEARCHED // 10 // len(top) + 5)))
    ends = {*range(len(top))[:_COLUMNS_JUDGED], *range(len(top))[-_COLUMNS_JUDGED:]}
    ends = {j for j in ends if top[j] not in NUMBER_GAPS}
    if not any(_is_figure(top[j]) or top[j] in [row[j].strip() for row in below] for j in ends):
        return True
    below += islice(rows, min(_ROWS_SEARCHED, _CELLS_SEARCHED // len(top)))
    over_figures: list[str] = []
    figures_below: list[str] = []
    recurs: list[bool] = []  # for each column of repeated words: is its top one of them?
    for j in sorted(ends):
        body = [row[j].strip() for row in below[:_ROWS_JUDGED]]
        if _holds_figures(body):
            over_figures.append(top[j])
            figures_below.append(body[0])
        elif any(row[j].strip() == top[j] for row in below):
            recurs.append(True)
        elif 2 * len(set(body)) <= len(body) and not NUMBER_GAPS.issuperset(body):
            recurs.append(False)

    figures = [cell for cell in over_figures if _is_figure(cell)]
    if not figures:
        return bool(over_figures) or 2 * sum(recurs) <= len(recurs)
    if 2 * len(figures) < len(over_figures):
        return True
    has_words = len(figures) < len(over_figures)
    has_new_levels = bool(recurs) and not any(recurs)
    # Years, wavelengths and pandas' 0, 1, 2 are names too, and they run in order.
    if len(figures) > 1 and _is_ordered(figures):
        counts_up = figures in ([str(n + start) for n in range(len(figures))] for start in (0, 1))
        is_unlike_data = not _is_ordered(figures_below)
        is_long = len(figures) >= (4 if counts_up else 8)
        if has_words or (has_new_levels and (counts_up or is_long or is_unlike_data)):
            return True
        if is_long and is_unlike_data and not any(recurs):
            return True
    return None if (has_words or has_new_levels) and len(set(top)) == len(top) else False


def _is_ordered(cells: Sequence[str]) -> bool:
    numbers = [rough_number(cell) for cell in cells]
    steps = [later - earlier for earlier, later in pairwise(numbers)]
    return all(step > 0 for step in steps) or all(step < 0 for step in steps)
