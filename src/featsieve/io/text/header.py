"""Where a table starts below its titles, and whether its first row holds names.

A "figure" is a cell that looks like a number or a date. Names are words above columns of figures.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from featsieve.cells.numbers import NUMBER_GAPS, to_float
from featsieve.errors import InputError, Option
from featsieve.io.options import ReadOptions
from featsieve.io.text.dialect import Record

_MAX_ROWS_SEARCHED = 5000  # for a level that equals the cell at the top of its column
_MAX_CELLS_SEARCHED = 200_000
_ROWS_JUDGED = 50
_COLUMNS_JUDGED = 40  # at each end of a wide table
_FIGURE = re.compile(
    r"[-+\u2212(]?[$€£¥]?[.,]?\d[-+\d.,:/ \u00a0'eETZ]*\)?(?:%|\s[^\d\s]+)?|[-+]?inf(?:inity)?",
    re.IGNORECASE,
)


def find_header(
    head: list[Record], records: Iterator[Record], width: int, separator: str, options: ReadOptions
) -> tuple[Record, Record | None]:
    """Return the table's first record, and its header with `width` names or None if it has none.

    A record is a line number and a list of fields. `head` holds the first records of the file, and
    `records` all of them from the start. `width` is the table's number of columns. The record that
    is returned first lies just below any titles, so it is the header's own line if there is one.
    """
    position = _count_titles([fields for _, fields in head], width, options)
    top = head[position]
    if options.header is not False and len(top.fields) != width:
        return top, _uneven_header(top, head[position + 1 :], width, separator)
    below = (fields for _, fields in islice(records, position + 1, None) if len(fields) == width)
    if _holds_names(top, below, options):
        return top, top
    # Above a table with no header, what looked like a padded title is a row with gaps: Ann,,
    while position and len(head[position - 1].fields) == width:
        if head[position - 1].fields[0].startswith("#"):
            break
        position -= 1
    return head[position], None


def is_figure(cell: str) -> bool:
    return bool(_FIGURE.fullmatch(cell))


def _count_titles(rows: Sequence[Sequence[str]], width: int, options: ReadOptions) -> int:
    """How many of the first rows are titles and comments; 0 if all of them look so."""
    if options.header is not None or width == 1:
        return 0
    for position, row in enumerate(rows):
        filled = [cell.strip() for cell in row if cell.strip()]
        below = rows[position + 1 :]
        # Of two columns, the first may be an index with no name: `,price` is not a title.
        is_full = len(filled) == width or (width == 2 and not row[0].strip())
        if len(row) == width and is_full:
            # A full row is a comment only if the names follow it, since a name may start with #.
            is_title = filled[0].startswith("#") and _starts_with_names(below, width, 0)
        elif len(filled) == 1 or filled[0].startswith("#"):
            is_title = not is_figure(filled[0])
        else:  # a title with separators in it, or names of groups of columns
            is_title = _starts_with_names(below, width, len(filled))
        if not is_title:
            return position
    return 0


def _starts_with_names(rows: Sequence[Sequence[str]], width: int, n_title_cells: int) -> bool:
    """Whether the first of `rows` that has `width` fields and is no comment looks like a header.

    It must fill more cells than the supposed title above it, which fills `n_title_cells`. And it
    must have a word above some column of figures, and no figure or word for a gap above any.
    """
    full = [row for row in rows if len(row) == width and not row[0].startswith("#")]
    if not full or sum(bool(cell.strip()) for cell in full[0]) <= n_title_cells:
        return False
    columns = zip(*(map(str.strip, row[:_COLUMNS_JUDGED]) for row in full), strict=True)
    tops = [top for top, *body in columns if _holds_figures(body) and top]
    return bool(tops) and all(top not in NUMBER_GAPS and not is_figure(top) for top in tops)


def _holds_figures(cells: Sequence[str]) -> bool:
    present = [cell for cell in cells if cell not in NUMBER_GAPS]
    return 2 * sum(map(is_figure, present)) > len(present)


def _uneven_header(top: Record, body: list[Record], width: int, separator: str) -> Record | None:
    """A name for each column, if a known custom explains why `top` has more or fewer fields."""
    line, names = top
    if not body or any(re.fullmatch(r"[-+.\d]+", name) for name in names):
        return None
    n_shared = min(len(names), width)
    if not any(field.strip() for _, fields in (top, *body) for field in fields[n_shared:]):
        return Record(line, (names + [""] * width)[:width])  # some lines end with separators
    # R's write.table gives no name to its first column, which labels the rows.
    labels = {fields[0] for _, fields in body}
    is_like_r = separator in " \t" or labels == set(map(str, range(1, len(body) + 1)))
    if len(names) == width - 1 and len(labels) == len(body) and is_like_r:
        return Record(line, ["", *names])
    return None


def _holds_names(record: Record, below: Iterator[list[str]], options: ReadOptions) -> bool:
    """Whether `record` is a header: by the options, by a related file, or by the rows `below`.

    The hints say whether a related file, such as an earlier part of the table, had a header, and
    what its names were. A record that repeats those names is a header. Otherwise it is none if the
    related file had none. If the rows leave it unclear, the hint decides, or InputError is raised.
    """
    if options.header is not None:
        return options.header
    top = [cell.strip() for cell in record.fields]
    related_has_header = options.hints.get("header")  # None if there is no related file
    related_names = options.hints.get("names")
    if related_has_header is not None and related_names and set(related_names) <= set(top):
        return True
    if related_has_header is False:
        return False
    differs = _differs_in_kind(top, below)
    if differs is not None:
        return differs
    if related_has_header is None:
        problem = f"Line {record.line} could hold either the names or the first values. Give "
        choice = Option("header", True), " or ", Option("header", False), "."
        raise InputError(problem, *choice, line=record.line)
    return True


def _differs_in_kind(top: list[str], rows: Iterator[list[str]]) -> bool | None:
    """Whether the cells of `top` differ in kind from the `rows` below, as names do.

    None means that it is unclear. A word above figures speaks for names, and so does a new word
    above repeated labels. A figure above figures, or a word that recurs below, speaks for values.
    """
    below = list(islice(rows, min(_ROWS_JUDGED, _MAX_CELLS_SEARCHED // 10 // len(top) + 5)))
    positions = range(len(top))
    judged = sorted({*positions[:_COLUMNS_JUDGED], *positions[-_COLUMNS_JUDGED:]})
    bodies = {j: [row[j].strip() for row in below] for j in judged}
    numeric = [j for j in judged if _holds_figures(bodies[j])]
    # Gaps above all the figures are values, as in Ann,NA,NA. But an index column has no name.
    if numeric and numeric != [0] and all(top[j] in NUMBER_GAPS for j in numeric):
        return False
    filled = [j for j in judged if top[j] not in NUMBER_GAPS]
    if not any(is_figure(top[j]) or top[j] in bodies[j] for j in filled):
        return True  # the usual header: only words, and none that recurs

    below += islice(rows, min(_MAX_ROWS_SEARCHED, _MAX_CELLS_SEARCHED // len(top)))
    recurs = []  # for each column of repeated words: whether its top is one of them
    for j in set(filled) - set(numeric):
        if any(row[j].strip() == top[j] for row in below):
            recurs.append(True)
        elif 2 * len(set(bodies[j])) <= len(bodies[j]) and not NUMBER_GAPS.issuperset(bodies[j]):
            recurs.append(False)

    numeric = [j for j in numeric if j in filled]
    figures = [top[j] for j in numeric if is_figure(top[j])]  # those above columns of figures
    if not figures:
        # Words above figures are names. With no figures at all, the columns of labels vote.
        return bool(numeric) or 2 * sum(recurs) <= len(recurs)
    if 2 * len(figures) < len(numeric):
        return True  # most columns of figures have a word on top

    has_words = len(figures) < len(numeric)
    has_new_levels = bool(recurs) and not any(recurs)
    # Years, wavelengths and pandas' 0, 1, 2 are names too, and they run in order.
    if len(figures) > 1 and _is_ordered(figures):
        from_zero = [str(n) for n in range(len(figures))]
        from_one = [str(n + 1) for n in range(len(figures))]
        counts_up = figures in (from_zero, from_one)
        is_unlike_data = not _is_ordered([bodies[j][0] for j in numeric])  # the next row
        is_long = len(figures) >= (4 if counts_up else 8)  # too long to be in order by chance
        if has_words or (has_new_levels and (counts_up or is_long or is_unlike_data)):
            return True
        if is_long and is_unlike_data and not any(recurs):
            return True
    # Some sign of names is left, but not enough. Names would at least differ from each other.
    if (has_words or has_new_levels) and len(set(top)) == len(top):
        return None
    return False


def _is_ordered(cells: Sequence[str]) -> bool:
    steps = [later - earlier for earlier, later in pairwise(map(to_float, cells))]
    return all(step > 0 for step in steps) or all(step < 0 for step in steps)
