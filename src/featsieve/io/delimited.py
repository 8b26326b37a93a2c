"""Delimited text: from bytes to a grid of text cells."""

import re
from collections.abc import Iterable
from itertools import dropwhile, islice

import numpy as np
import pyarrow as pa
from pyarrow import csv as arrow_csv

from featsieve.errors import InputError
from featsieve.io.dialect import Record, find_separator, records, sample, usual_width
from featsieve.io.grid import Grid, grid_of_rows
from featsieve.io.layout import first_table_row, table_of_grid
from featsieve.io.limits import check_columns, check_memory
from featsieve.io.options import SEPARATOR_NAMES, ReadOptions
from featsieve.io.tables import DenseTable

_CELL_BYTES = 24  # an offset, the value, and the value's copy in the frame
_CELLS_PER_BATCH = 1 << 20
_ROWS_PER_BLOCK = 512  # Arrow pays for each column once a block, so wide files need large ones
_LINE = re.compile(rb"[^\r\n]*+(?:\r\n?|\n|$)")


def read_csv(data: bytes, options: ReadOptions) -> DenseTable:
    data = _without_skipped_lines(data, options)
    separator = options.separator or find_separator(data)
    if separator != " ":
        first_line = _line_at(data, 0)
        if b'"' not in first_line:
            check_columns(first_line.count(separator.encode()) + 1)
    head = sample(data, separator)
    if not head:
        raise InputError("It has no rows of data.")
    width = usual_width(head)
    check_columns(width)
    n_lines = _count_lines(data)
    check_memory(min(n_lines, len(data) // width + 1), width, _CELL_BYTES, options)

    start = first_table_row([fields for _, fields in head], width, options)
    top_line, top = head[start]
    body = head[start + 1 :]
    if options.header is not False and _lacks_name_for_row_labels(top, body, width, separator):
        top = ["", *top]
    else:
        top = _fitted((top_line, top), width, separator)
    grid = _split(data, body[0][0] if body else n_lines + 1, n_lines, width, separator)

    decisions = [f"{SEPARATOR_NAMES.get(separator, repr(separator))}-separated text"]
    return table_of_grid(top, top_line, grid, options, decisions, separator)


def _without_skipped_lines(data: bytes, options: ReadOptions) -> bytes:
    """Empty the skipped lines rather than remove them, so that the others keep their numbers."""
    if not options.skip_lines:
        return data
    lines = data.splitlines(keepends=True)
    for position in options.skipped(len(lines)):
        lines[position] = b"\r\n"
    return b"".join(lines)


def _line_at(data: bytes, offset: int) -> bytes:
    line = _LINE.match(data, offset)
    return line[0] if line else b""


def _count_lines(data: bytes) -> int:
    ends = np.frombuffer(data, np.uint8)
    step = 1 << 20  # NumPy on pieces that fit the cache is several times faster than bytes.count
    count = sum(np.count_nonzero(ends[i : i + step] == 10) for i in range(0, len(data), step))
    return int(count or data.count(b"\r")) + (not data.endswith((b"\n", b"\r")))


def _lacks_name_for_row_labels(
    top: list[str], body: list[Record], width: int, separator: str
) -> bool:
    """R's write.table gives no name to its first column, which labels the rows."""
    labels = {fields[0] for _, fields in body}
    ends_blank = not any(fields[-1].strip() for _, fields in body)
    is_like_r = separator in " \t" or labels == set(map(str, range(1, len(body) + 1)))
    has_names = not any(re.fullmatch(r"[-+.\d]+", name) for name in top)
    return (
        len(top) == width - 1
        and len(labels) == len(body)
        and (is_like_r and has_names and not ends_blank)
    )


def _split(data: bytes, first_line: int, n_lines: int, width: int, separator: str) -> Grid:
    """Split from `first_line` on: with Arrow if each line is one regular row, else one by one."""
    offset = 0
    for _ in range(first_line - 1):
        offset += len(_line_at(data, offset))
    has_quotes = data.find(b'"', offset) >= 0
    has_padded_quotes = has_quotes and data.find(f'{separator} "'.encode(), offset) >= 0
    if separator != " " and not has_padded_quotes:
        cells = _split_with_arrow(data, offset, width, separator, has_quotes)
        if cells is not None and len(cells) == n_lines - first_line + 1:
            if has_quotes:  # a quote left open on the last line changes no count
                _check_last_line(data, n_lines, separator)
            return Grid(cells, np.arange(first_line, n_lines + 1))
    rest = dropwhile(lambda record: record[0] < first_line, records(data, separator))
    return _split_records(rest, width, separator)


def _split_with_arrow(
    data: bytes, offset: int, width: int, separator: str, has_quotes: bool
) -> pa.Table | None:
    names = list(map(str, range(width)))
    block_size = min(max(1 << 22, _ROWS_PER_BLOCK * len(_line_at(data, offset))), 1 << 30)
    try:
        return arrow_csv.read_csv(
            pa.BufferReader(pa.py_buffer(data).slice(offset)),
            arrow_csv.ReadOptions(column_names=names, block_size=block_size),
            arrow_csv.ParseOptions(
                delimiter=separator, newlines_in_values=has_quotes, ignore_empty_lines=False
            ),
            arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), null_values=[], check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        return None


def _check_last_line(data: bytes, n_lines: int, separator: str) -> None:
    last = data[data.rfind(b"\n", 0, -1) + 1 :]
    if last.count(b'"') % 2:
        list(records(b"\n" * (n_lines - 1) + last, separator))


def _split_records(rest: Iterable[Record], width: int, separator: str) -> Grid:
    grids = [grid_of_rows([], [], width)]
    while batch := list(islice(rest, _CELLS_PER_BATCH // width + 1)):
        rows = [_fitted(record, width, separator) for record in batch]
        grids.append(grid_of_rows(rows, [line for line, _ in batch], width))
    cells = pa.concat_tables(grid.cells for grid in grids)
    return Grid(cells, np.concatenate([grid.lines for grid in grids]))


def _fitted(record: Record, width: int, separator: str) -> list[str]:
    line, fields = record
    if len(fields) != width:
        raise InputError(
            f"Line {line} has {len(fields)} fields where other lines have {width}, split at each "
            f"{SEPARATOR_NAMES.get(separator, repr(separator))}. Mend the line, or give "
            f"--skip-lines {line} or another --separator."
        )
    return fields
