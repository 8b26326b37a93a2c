"""Delimited text: from bytes to a grid of text cells."""

import re
from itertools import dropwhile

from featsieve.errors import InputError
from featsieve.io.dialect import find_separator, records, sample, usual_width
from featsieve.io.errors import NoRowsError
from featsieve.io.grid import Grid, Record, grid_of_records
from featsieve.io.heading import first_table_row
from featsieve.io.layout import table_of_grid
from featsieve.io.limits import check_columns, check_memory
from featsieve.io.options import SEPARATOR_NAMES, ReadOptions
from featsieve.io.tables import DenseTable

# A smaller file is read in less time than the compiled scanner takes to load.
SMALLEST_SCANNED = 1 << 21
_SAMPLE_BYTES = 1 << 21
_CELL_BYTES = 24  # where it starts, its value, and the value's copy in the frame
_WITH_POINT = re.compile(r"-?\d+\.\d+(?:,\d+)?")
_WITH_COMMA = re.compile(r"-?(?![1-9]\d{0,2},\d{3}$)\d+,\d+", re.ASCII)
_LINE = re.compile(rb"[^\r\n]*+(?:\r\n?|\n|$)")


def read_csv(data: bytes, options: ReadOptions) -> DenseTable:
    data = _without_skipped_lines(data, options)
    first_line = data[: _end_of_line(data, 0)]
    if b'"' not in first_line:  # before anything is split
        marks = options.separator or "\t;|,"
        check_columns(max(first_line.count(mark.encode()) for mark in marks) + 1)
    separator = options.separator or find_separator(data)
    head = sample(data, separator)
    if not head:
        raise NoRowsError
    width = usual_width(head)
    check_columns(width)
    check_memory(_estimated_rows(data, width), width, _CELL_BYTES, options)

    top, *body = head[first_table_row([fields for _, fields in head], width, options) :]
    header = None if options.header is False else _uneven_header(top, body, width, separator)
    mark = "." if separator == "," else options.decimal or _likely_mark(body)
    grid = _split(data, (top if header is None else body[0])[0], width, separator, mark)
    decisions = [f"{_name(separator)}-separated"]
    return table_of_grid(grid, options, decisions, separator, header)


def _name(separator: str) -> str:
    return SEPARATOR_NAMES.get(separator, repr(separator))


def _without_skipped_lines(data: bytes, options: ReadOptions) -> bytes:
    """Empty the skipped lines rather than remove them, so that the others keep their numbers."""
    if not options.skip_lines:
        return data
    lines = data.splitlines(keepends=True)
    for position in options.skipped(len(lines)):
        lines[position] = b"\r\n"
    return b"".join(lines)


def _end_of_line(data: bytes, offset: int) -> int:
    line = _LINE.match(data, offset)
    return line.end() if line else offset


def _estimated_rows(data: bytes, width: int) -> int:
    middle = data[len(data) // 2 : len(data) // 2 + _SAMPLE_BYTES]
    n_line_ends = max(middle.count(b"\n"), middle.count(b"\r"))
    return min(n_line_ends * len(data) // len(middle), len(data) // width)


def _uneven_header(top: Record, body: list[Record], width: int, separator: str) -> Record | None:
    """The names, one for each column, if a known habit explains why `top` has more or fewer."""
    line, names = top
    if len(names) == width or not body or any(re.fullmatch(r"[-+.\d]+", name) for name in names):
        return None
    shared = min(len(names), width)
    if not any(field.strip() for _, fields in (top, *body) for field in fields[shared:]):
        return line, [*names, *[""] * width][:width]  # only some lines end with separators
    # R's write.table gives no name to its first column, which labels the rows.
    labels = {fields[0] for _, fields in body}
    is_like_r = separator in " \t" or labels == set(map(str, range(1, len(body) + 1)))
    if len(names) == width - 1 and len(labels) == len(body) and is_like_r:
        return line, ["", *names]
    return None


def _likely_mark(body: list[Record]) -> str:
    """A comma if the first rows hold one that can only be decimal, and no decimal point."""
    cells = [cell for _, fields in body for cell in fields[:100]][:2_000]
    has_points = any(map(_WITH_POINT.fullmatch, cells))
    return "," if not has_points and any(map(_WITH_COMMA.fullmatch, cells)) else "."


def _split(data: bytes, first_line: int, width: int, separator: str, mark: str) -> Grid:
    # The scanner takes neither tabs for spaces nor a part of a number for a separator.
    is_scannable = separator in ",;|\t" or (separator == " " and b"\t" not in data)
    if len(data) >= SMALLEST_SCANNED and is_scannable:
        from featsieve.io.scanning import scan

        offset = 0
        for _ in range(first_line - 1):
            offset = _end_of_line(data, offset)
        if (grid := scan(data, offset, first_line, width, separator, mark)) is not None:
            return grid
    rest = dropwhile(lambda record: record[0] < first_line, records(data, separator))
    return grid_of_records((_checked(record, width, separator) for record in rest), width)


def _checked(record: Record, width: int, separator: str) -> Record:
    line, fields = record
    if len(fields) != width:
        raise InputError(
            f"Line {line} has a field count of {len(fields)} where others have {width}, "
            f"split at each {_name(separator)}. Mend the line, or give --skip-lines {line} "
            "or another --separator."
        )
    return record
